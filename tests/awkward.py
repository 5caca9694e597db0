"""One face in the many forms that files really take, and files that hold no face."""

import struct
import zlib

import numpy as np
import pillow_heif
from PIL import ExifTags, Image

TURNS = dict(zip((2, 4, 8, 3, 6, 5, 7), map(Image.Transpose, (0, 1, 4, 3, 2, 5, 6)), strict=True))
"""For each EXIF orientation, what a camera did to the upright image."""


def save_turned(image, path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = image.transpose(TURNS[orientation]) if orientation in TURNS else image
    stored.save(path, exif=exif.tobytes(), **({"quality": 95} if path.suffix == ".jpg" else {}))


def write_same(face, folder):
    folder.mkdir()
    grey, colour = np.asarray(face), face.convert("RGB")
    for name in ("a.png", "a.bmp", "a.gif", "a.pgm", "a.tif", "Doe, Jane.png", "人脸.png"):
        face.save(folder / name)
    for name in ("a.jpg", "UPPER.JPG", "a.webp", "a.avif"):
        colour.save(folder / name, quality=95)
    face.save(folder / "no_extension", "GIF")
    face.save(folder / "really_png.jpg", "PNG")
    colour.convert("CMYK").save(folder / "cmyk.jpg", quality=95)
    colour.save(folder / "mpo.jpg", "MPO", save_all=True, append_images=[colour.reduce(2)])
    face.resize((8 * face.width, 8 * face.height)).save(folder / "large.jpg", quality=95)
    pillow_heif.from_pillow(colour).save(folder / "a.heic", quality=95)
    for name, scale in (("16bit.png", 257), ("12bit.tif", 16), ("16bit.pgm", 257)):
        Image.fromarray(grey.astype(np.uint16) * scale).save(folder / name)
    Image.fromarray(grey / np.float32(255)).save(folder / "float.tif")
    samples = " ".join(map(str, grey.ravel()))
    (folder / "ascii.pgm").write_text(f"P2\n# note\n{face.width} {face.height}\n255\n{samples}\n")
    alpha, hiding = np.full_like(grey, 255), grey.copy()
    alpha[:5, :5], hiding[:5, :5] = 0, np.eye(5) * 255
    Image.fromarray(np.dstack([hiding, alpha])).save(folder / "alpha.png")
    inverted = Image.fromarray(255 - grey)
    inverted.putpalette(np.repeat(np.arange(255, -1, -1, dtype=np.uint8), 3).tobytes())
    inverted.save(folder / "palette.png")
    for orientation in range(1, 9):
        save_turned(colour, folder / f"exif{orientation}.jpg", orientation)
    save_turned(face, folder / "exif6.tif", 6)
    return folder


def write_refused(face, folder):
    folder.mkdir()
    (folder / "empty.png").touch()
    (folder / "text.jpg").write_text("A note.\n")
    (folder / "postscript.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    for name in ("cut.jpg", "cut.png", "cut.pgm"):
        face.save(folder / name)
        (folder / name).write_bytes((folder / name).read_bytes()[:-300])
    face.resize((1, 1)).save(folder / "dot.png")
    Image.new("L", face.size).save(folder / "black.png")
    face.save(folder / "huge.png")
    png = bytearray((folder / "huge.png").read_bytes())
    png[16:24] = struct.pack(">II", 18_000, 18_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (folder / "huge.png").write_bytes(png)
    return folder
