"""Files as cameras, phones and scanners really write them."""

import io
import os
import struct
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import kfda_face
from kfda_face.base.errors import ImageError
from kfda_face.media.datasets.labelled import open_dataset
from kfda_face.media.pictures import Picture
from tests.generated import crowd, face, write_people

FACE = face(3, 50, (184, 224))


def saved(image, form, **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def error_of(picture):
    return np.abs(np.asarray(picture.grey, float) - np.asarray(FACE)).mean()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixel(options):
    whole = saved(FACE.convert("RGB"), "JPEG", **options)
    assert Picture(whole[:-2]).digest == Picture(whole[:-1]).digest == Picture(whole).digest
    restart = whole.rfind(b"\xff\xd3")
    for length in (len(whole) // 2, len(whole) - 40, *[restart, restart + 2] * (restart > 0)):
        with pytest.raises(ImageError, match="damaged"):
            _ = Picture(whole[:length]).grey


@pytest.mark.parametrize(
    ("name", "tags"),
    [("a.NEF", {}), ("a.tif", {ExifTags.Base.DNGVersion: b"\1\4\0\0"}), ("a", {254: 1, 330: 8})],
)
def test_a_raw_files_preview_is_not_taken_for_the_photo(kfda, model, name, tags):
    Path(name).write_bytes(saved(FACE.resize((160, 120)), "TIFF", tiffinfo=tags))
    assert "RAW" in kfda.json("identify", name, status=1)[0]["error"]
    assert "RAW" in kfda("enroll", "x", name, status=1).stderr


def test_a_broken_exif_block_costs_no_picture():
    for block in (b"Exif\0\0not a TIFF header", b"Exif\0\0II*\0\xff\xff\xff\x7f"):
        assert error_of(Picture(saved(FACE, "JPEG", exif=block, quality=95))) < 2
    entries = struct.pack("<HHIHH", 0x112, 3, 1, 6, 0) + struct.pack("<HHI4s", 0x11A, 2, 3, b"72")
    turned = FACE.transpose(Image.Transpose.ROTATE_90)
    block = b"Exif\0\0II*\0\x08\0\0\0\2\0" + entries + bytes(4)  # XResolution is text.
    picture = Picture(saved(turned, "JPEG", exif=block, quality=95))
    assert (picture.size, error_of(picture) < 2) == (FACE.size, True)


def test_odd_tiffs():
    pixels = np.asarray(FACE)
    negative = saved(Image.fromarray((255 - pixels).astype(np.uint16) * 257), "TIFF")
    black_is_zero = struct.pack("<HHIH", 262, 3, 1, 1)
    assert black_is_zero in negative
    assert error_of(Picture(negative.replace(black_is_zero, black_is_zero[:-2] + bytes(2)))) < 0.01
    floats = pixels / np.float32(255)
    floats[0, :2] = 1.02, -0.01
    assert error_of(Picture(saved(Image.fromarray(floats), "TIFF"))) < 0.1
    assert error_of(Picture(saved(FACE.convert("RGB").convert("LAB"), "TIFF"))) < 2
    bits = struct.pack("<HHIH", 258, 3, 1, 16)
    with pytest.raises(ImageError, match=r"a TIFF.*layout"):
        _ = Picture(negative.replace(bits, bits[:-2] + b"\x40\0")).grey


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_huge_png_with_alpha_is_held_once():
    Image.linear_gradient("L").convert("RGBA").resize((6000, 6000), 0).save(
        "big.png", compress_level=1
    )
    code = """
from kfda_face.media.pictures import Picture
Picture("big.png").colour
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) * 1024 < 2 * 4 * 6000**2


def test_a_quoted_cell_may_span_lines(tmp_path):
    write_people(tmp_path, crowd(2, 1))
    Path("list.csv").write_text(
        'path,label,note\np0/0.png,a,"one\n#two,\np1/0.png,x"\n# "\np1/0.png,b,\n'
    )
    assert open_dataset("list.csv", ()).people == ["a", "b"]
    Path("list.csv").write_text('p0/0.png,"a\np1/0.png,b\n')
    with pytest.raises(kfda_face.KfdaError, match=r"line 1.*close each quote"):
        open_dataset("list.csv", ())


def test_a_list_may_come_from_a_pipe(kfda, tmp_path):
    write_people(tmp_path, crowd(2, 1))
    os.mkfifo("pipe")
    writer = threading.Thread(
        target=Path("pipe").write_text, args=["p0/0.png;a\np1/0.png;b\n"], daemon=True
    )
    writer.start()
    assert "2 people" in kfda("train", "pipe").stdout
    assert "2 people" in kfda("train", "/dev/stdin", input="p0/0.png;a\np1/0.png;b\n").stdout
