"""Faces that are turned, huge, tiny or dark, and pictures with no face, under default settings."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data as pictures

from benchmarks.measure import KFDA, heading, row, run
from benchmarks.photos import BACKDROPS, backdrop, divide, identify

LFW_FACE = 95
"""How wide a face is in LFW's 250x250 frames."""
PROBES = 120


def turned(degrees):
    """Return a function that turns a photo, without an EXIF tag."""
    return lambda photo: photo.rotate(degrees, Image.Resampling.BICUBIC, expand=True)


ALONE = {
    "As they are": lambda photo: photo,
    **{f"Turned by {degrees} degrees": turned(degrees) for degrees in (30, 90, 180, 270)},
    "Cropped to the face and enlarged to 1,500 pixels": lambda photo: photo.crop(
        (78, 70, 172, 188)
    ).resize((1195, 1500)),
    "A close-up that overflows the frame": lambda photo: photo.crop((88, 92, 162, 178)).resize(
        (1290, 1500)
    ),
    "Darkened to a tenth": lambda photo: photo.point(lambda value: value / 10),
    "Faces of 24 pixels": lambda photo: photo.resize((round(250 * 24 / LFW_FACE),) * 2),
}
TOGETHER = {
    "24 faces of 60 pixels in 12 MP": ((4000, 3000), (6, 4), 60, 0),
    "24 faces of 40 pixels in 12 MP": ((4000, 3000), (6, 4), 40, 0),
    "24 faces of 60 pixels in 12 MP, sideways": ((4000, 3000), (6, 4), 60, 90),
    "12 faces of 150 pixels in 10000x2000": ((10_000, 2000), (12, 1), 150, 0),
}


def share_named(model, folder, wanted):
    """Return how many of the (file, name) pairs are among the records."""
    found = {(Path(r["file"]).name, r["name"]) for faces in identify(model, folder) for r in faces}
    return f"{100 * np.mean([pair in found for pair in wanted]):.1f}%"


def main(data, scratch):
    """Print the share named in each case, against 62 people with five photos each."""
    random, model = np.random.default_rng(0), scratch / "model.kfda"
    rest = divide(data / "lfw62", 5, scratch / "faces", random)
    run(KFDA, "train", scratch / "faces", "--model", model)
    probes = [rest[15 * (n % 62) + n // 62] for n in range(PROBES)]  # Neighbours differ.
    heading("Hard photos", "Case", "Named")
    for number, (case, change) in enumerate(ALONE.items()):
        (folder := scratch / f"alone{number}").mkdir()
        for path in probes:
            change(Image.open(path)).save(folder / path.name, quality=92)
        row(case, share_named(model, folder, [(path.name, path.parent.name) for path in probes]))
    for number, (case, (size, (across, down), width, degrees)) in enumerate(TOGETHER.items()):
        (folder := scratch / f"together{number}").mkdir()
        count, side, wanted = across * down, round(250 * width / LFW_FACE), []
        for index in range(PROBES // count):
            photo = backdrop(index, size)
            for place, path in enumerate(probes[index * count :][:count]):
                corner = (
                    place % across * size[0] // across + 99,
                    place // across * size[1] // down + 99,
                )
                photo.paste(Image.open(path).resize((side, side)), corner)
                wanted.append((f"{index}.jpg", path.parent.name))
            photo.rotate(degrees, expand=True).save(folder / f"{index}.jpg", quality=92)
        row(case, share_named(model, folder, wanted))

    (folder := scratch / "scenery").mkdir()
    for name in (*BACKDROPS, "gravel", "hubble_deep_field", "immunohistochemistry", "clock"):
        for degrees in (0, 90, 180, 270):
            Image.fromarray(getattr(pictures, name)()).rotate(degrees, expand=True).save(
                folder / f"{name}{degrees}.png"
            )
    records = [record for faces in identify(model, folder) for record in faces]
    counts = [sum(r["status"] == status for r in records) for status in ("unknown", "known")]
    heading("Scenery and a cat", "Pictures", "Taken for a face", "Named")
    row(len(list(folder.iterdir())), *counts)
