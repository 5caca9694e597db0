"""Camera RAW, JPEG XL and HEIC, and what a search says of the files that it cannot read."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import kfda_face
from kfda_face.base.errors import ImageError
from kfda_face.media import formats
from kfda_face.media.datasets.folders import list_folder
from kfda_face.media.datasets.naming import is_occasion
from kfda_face.media.heic import reduced_heic
from kfda_face.media.pictures import Picture
from tests.album.scenes import film
from tests.generated import crowd, face, save_face, write_people

FACE = face(3, 50, (184, 224)).convert("RGB")


def shows(picture, image, within=4):
    if picture.size != image.size:
        return False
    return np.abs(np.asarray(picture.colour, float) - np.asarray(image)).mean() < within


def turned_by(orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    return exif


def shown(image, orientation):
    image = image.copy()
    image.info["exif"] = turned_by(orientation).tobytes()
    return ImageOps.exif_transpose(image)


def write_dng(path, image, preview, orientation=1):
    """Write a DNG as cameras do: a JPEG preview first, and the sensor's data below it."""

    def directory(entries):
        packed = [struct.pack("<HHII", tag, *entries[tag]) for tag in sorted(entries)]
        return struct.pack("<H", len(entries)) + b"".join(packed) + bytes(4)

    def layout(size, start, length):
        numbers = {256: size[0], 257: size[1], 273: start, 278: size[1], 279: length}
        return {tag: (4, 1, number) for tag, number in numbers.items()}

    def shorts(numbers):
        return {tag: (3, 1, number) for tag, number in numbers.items()}

    jpeg = io.BytesIO()
    preview.save(jpeg, "JPEG", quality=95)
    sensor = (np.asarray(image.convert("L"), "<u2") * 257).tobytes()
    date = b"2019:07:14 15:30:00\0"
    first = layout(preview.size, 1024 + len(sensor), jpeg.tell())
    first |= shorts({254: 1, 258: 8, 259: 7, 262: 6, 274: orientation, 277: 3})
    first |= {330: (4, 1, 512), 36867: (2, len(date), 900), 50706: (1, 4, 0x0401)}
    second = layout(image.size, 1024, len(sensor))
    second |= shorts({254: 0, 258: 16, 259: 1, 262: 32803, 277: 1})
    second |= {33421: (3, 2, 0x00020002), 33422: (1, 4, 0x02010100)}
    head = (b"II*\0\x08\0\0\0" + directory(first)).ljust(512, b"\0") + directory(second)
    head = (head.ljust(900, b"\0") + date).ljust(1024, b"\0")
    Path(path).write_bytes(head + sensor + jpeg.getvalue())
    return str(path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_raw_file_is_read_by_its_preview(orientation):
    sensor = face(4, 1, FACE.size)
    for content in (write_dng("a.DNG", sensor, FACE, orientation), Path("a.DNG").read_bytes()):
        assert shows(Picture(content), shown(FACE, orientation))
        assert Picture(content).taken == "2019-07-14T15:30:00"


def test_a_raw_file_with_a_tiny_preview_is_developed():
    picture = Picture(write_dng("a.dng", FACE, face(4, 1, (32, 40)).convert("RGB"), 6))
    expected = np.asarray(shown(FACE, 6).convert("L"))
    assert np.corrcoef(np.asarray(picture.grey).ravel(), expected.ravel())[0, 1] > 0.9


def test_jpeg_xl_and_raw_are_named_in_a_search(kfda, model):
    import pillow_jxl  # noqa: F401

    Path("album").mkdir()
    exif = turned_by(1)
    exif.get_ifd(0x8769)[0x9003] = "2019:07:14 15:30:00"
    FACE.save("album/a.jxl", exif=exif.tobytes(), xmp=b"<packet/>")
    with Picture("album/a.jxl").opened() as image:
        assert image.info["xmp"] == b"<packet/>"
    assert Picture("album/a.jxl").taken == "2019-07-14T15:30:00"
    write_dng("album/b.dng", FACE, FACE)
    Path("album/c.jxl").write_bytes(Path("album/a.jxl").read_bytes()[:100])
    records = kfda.json("identify", "album", status=1)
    assert [record["name"] for record in records] == ["p3", "p3", None]
    assert "damaged" in records[2]["error"]


def test_a_jpeg_packed_as_jpeg_xl_is_upright():
    import pillow_jxl  # noqa: F401

    FACE.save("a.jpg", quality=95, exif=turned_by(6))
    with Image.open("a.jpg") as image:
        image.save("a.jxl", lossless_jpeg=True)
    assert shows(Picture("a.jxl"), shown(FACE, 6))
    # Without the box that rebuilds the JPEG, it is the decoder that turns the pixels.
    assert shows(Picture(Path("a.jxl").read_bytes().replace(b"jbrd", b"free")), shown(FACE, 6))


@pytest.mark.parametrize(("irot", "exif"), [(6, 6), (6, 1), (1, 6), (6, 8), (3, 6)])
def test_a_heic_is_turned_by_its_irot_box_alone(irot, exif):
    from pillow_heif import register_heif_opener

    def entry(orientation):
        return struct.pack(">HHIH", 0x112, 3, 1, orientation)

    register_heif_opener()
    FACE.save("a.heic", quality=95, exif=turned_by(irot).tobytes())
    content = Path("a.heic").read_bytes()
    assert content.count(entry(irot)) == 1
    assert (b"irot" in content) == (irot != 1)
    assert shows(Picture(content.replace(entry(irot), entry(exif))), shown(FACE, irot))


def tiled_heic(orientation=1, **options):
    from pillow_heif import register_heif_opener

    register_heif_opener()
    colours = Image.merge("RGB", [face(person, 1, (300, 204)) for person in range(3)])
    exif = turned_by(orientation).tobytes()
    colours.save("a.heic", quality=60, tile_size=128, exif=exif, **options)
    return Path("a.heic").read_bytes()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_ffmpeg_decodes_a_phones_heic_as_libheif_does(orientation):
    content = tiled_heic(orientation)
    with Picture(content).opened() as image:
        quick = reduced_heic(image, image.fp, 2)
    slow = Picture(content).colour.reduce(2)
    assert np.abs(np.asarray(quick, float) - np.asarray(slow)).mean() < 1
    assert Picture(content).decode("RGB", 150).tobytes() == quick.tobytes()


def test_any_other_heic_is_left_to_libheif():
    for options in ({"chroma": 444}, {"matrix_coefficients": 1}, {"full_range_flag": 0}):
        content = tiled_heic(**options)
        expected = Picture(content).colour.reduce(2)
        assert Picture(content).decode("RGB", 150).tobytes() == expected.tobytes()


def test_a_heic_that_is_cut_short_is_an_error():
    with pytest.raises(ImageError, match="cut short"):
        _ = Picture(tiled_heic()[:-300]).colour


def test_what_is_not_read_is_counted(model, monkeypatch, recwarn):
    monkeypatch.setattr(formats, "has_extra", lambda extra: False)
    save_face(Path("album/a.png"), 1, 100)
    for name in ("a.CR2", "b.nef", "c.dng", "d.jxl", "e.avi", "f.psd", "g.txt"):
        Path("album", name).touch()
    assert [match.name for match in kfda_face.identify("album")] == ["p1"]
    notes = "\n".join(str(warning.message) for warning in recwarn)
    for part in ("1 camera RAW file, and", "2 camera RAW files", "1 JPEG XL", "1 video", "1 .psd"):
        assert part in notes
    assert "[raw]" in kfda_face.identify("album/b.nef")[0].error


def test_a_camcorders_files_and_an_animated_avif_are_not_passed_over_in_silence(model, recwarn):
    Path("album").mkdir()
    other = face(4, 50, FACE.size).convert("RGB")
    FACE.save("album/a.avif", save_all=True, append_images=[other], duration=600)
    FACE.save("album/b.avif")
    film("clip.mpg", [FACE], rate=25, codec="mpeg2video").rename("album/MOV001.MOD")
    Path("album/broadcast.ts").touch()
    found = {(Path(one.file).name, one.name) for one in kfda_face.identify("album")}
    assert found == {("a.avif", "p3"), ("a.avif", "p4"), ("b.avif", "p3"), ("MOV001.MOD", "p3")}
    assert "Passed over 1 .ts file" in str(recwarn.pop().message)


def test_training_counts_the_videos_that_it_leaves():
    write_people(Path("faces"), crowd(2, 2))
    Path("faces/p0/clip.mov").touch()
    assert list_folder("faces", ()).notes[0].startswith("Passed over 1 video.")


def test_training_says_that_it_reads_one_page_of_a_tiff():
    write_people(Path("faces"), crowd(2, 2))
    first, second = map(Image.open, sorted(Path("faces/p0").iterdir()))
    with first, second:
        first.save("faces/p0/scans.tif", save_all=True, append_images=[second])
    (note,) = list_folder("faces", ()).notes
    assert note.startswith("Only the first page or frame is used of 1 file, such as faces/p0/scans")


def test_years_are_not_people(kfda):
    write_people(Path("Takeout/Photos"), {"Photos from 2019": 3, "Photos from 2020": 3, "Zoo": 2})
    assert "kfda group Takeout/Photos" in kfda("train", "Takeout", status=1).stderr
    assert not Path("model.kfda").exists()
    assert "3 people" in kfda("train", "Takeout", "--names-from", "folders").stdout


def test_people_may_have_numbers():
    write_people(Path("faces"), {str(number): 1 for number in range(1780, 1820, 9)} | {"5": 2})
    assert len(list_folder("faces", ()).people) == 7
    assert all(map(is_occasion, ["2019", "2019-07 Italy", "20190714", "Xmas_1998", "100APPLE"]))
    assert not any(map(is_occasion, ["s2019", "2099", "0002019", "20190042x", "yaleB01", "June"]))
