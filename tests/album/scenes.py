"""Photos and videos of ORL faces, side by side on a plain backdrop."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

PEOPLE = {"alice": "s8", "bob": "s7", "carol": "s32", "dan": "s21"}
STRANGER = "s14"


def scene(orl, *faces):
    image = Image.new("RGB", (160 * max(len(faces), 2), 240), (90, 120, 150))
    for place, name in enumerate(faces):
        image.paste(Image.open(orl / f"{name}.pgm"), (30 + 160 * place, 30))
    return image


def photo(orl, path, *faces):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    scene(orl, *faces).save(path, quality=92)
    return Path(path)


def film(path, images, rate=10, codec="libx264", rotation=0, mirrored=False, tags=(), **options):
    """Write a second of video for each image, stored so that `rotation` sets it upright."""
    import av

    with av.open(path, "w", options=options) as file:
        stream = file.add_stream(codec, rate, {"g": str(rate)})
        file.metadata.update(tags)
        stream.codec_context.bit_rate = 2_000_000 if codec != "libx264" else 0
        if codec == "mjpeg":
            stream.codec_context.pix_fmt = "yuvj420p"
        images = [ImageOps.mirror(image) if mirrored else image for image in images]
        stored = [image.rotate(-rotation, expand=True) for image in images]
        stream.codec_context.width, stream.codec_context.height = stored[0].size
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for image in stored:
            for _ in range(rate):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image))))
        file.mux(stream.encode())
    return Path(path)


def contents(folder):
    """Return each visible file's bytes by its path below the folder."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in files if p.name[0] != "."}
