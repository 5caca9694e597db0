"""A tag is learned for the right face or for none."""

from pathlib import Path

import pillow_heif
import pytest
from PIL import Image

import kfda_face
from kfda_face.media.xmp.statements import said_about
from kfda_face.media.xmp.tags import tagged_faces
from tests.album.libraries import LEFT, LIGHTROOM, exiftool, regions_in, stored_area
from tests.album.scenes import PEOPLE, photo, scene
from tests.awkward import save_turned

SIZE = (320, 240)
BOXES = {"alice": (30, 20, 64, 80), "bob": (180, 40, 64, 80)}
EVENLY = {name: (110 + 375 * n, 200, 150, 190) for n, name in enumerate(PEOPLE)}
UNEVENLY = dict(zip(PEOPLE, [(x, 200, 150, 190) for x in (60, 290, 800, 1200)], strict=True))


def tag_boxes(path, boxes, size, orientation=1, microsoft=False):
    """Tag the boxes of a shown picture, in the frame that `orientation` turns into it."""
    areas = {name: stored_area(box, size, orientation) for name, box in boxes.items()}
    if microsoft:
        listed = (
            f"{{PersonDisplayName={name},Rectangle={x - w / 2}|, {y - h / 2}|, {w}|, {h}}}"
            for name, ((x, y, w, h), _) in areas.items()
        )
        return exiftool(f"-RegionInfoMP={{Regions=[{','.join(listed)}]}}", path)
    listed = (
        f"{{Name={name},Type=Face,Area={{X={x},Y={y},W={w},H={h},Unit=normalized}}}}"
        for name, ((x, y, w, h), _) in areas.items()
    )
    frame = "W={},H={},Unit=pixel".format(*next(iter(areas.values()))[1])
    regions = f"AppliedToDimensions={{{frame}}},RegionList=[{','.join(listed)}]"
    return exiftool(f"-RegionInfo={{{regions}}}", path)


def names_of(path, boxes, size=SIZE):
    words = said_about(str(path), list(boxes), size)
    return [words[face].name if face in words else None for face in range(len(boxes))]


@pytest.mark.parametrize(
    ("boxes", "left", "scale", "microsoft", "settled"),
    [
        (EVENLY, 0, 1, False, False),
        (EVENLY, 375, 1, False, False),
        (EVENLY, 0, 1, True, False),
        (UNEVENLY, 0, 1, False, True),
        (UNEVENLY, 260, 1, False, True),
        (UNEVENLY, 260, 2, False, True),
        ({"dan": EVENLY["dan"]}, 0, 1, False, False),
    ],
)
def test_a_cropped_photo(boxes, left, scale, microsoft, settled):
    size = (1125 * scale, 600 * scale)
    Image.new("L", size).save("a.jpg")
    tag_boxes("a.jpg", boxes, (1500, 600), microsoft=microsoft)
    found = {
        name: tuple(scale * pixels for pixels in (x - left, *rest))
        for name, (x, *rest) in (EVENLY | boxes).items()
        if 0 <= x - left <= 1125 - 150
    }
    assert names_of("a.jpg", found.values(), size) == [name if settled else None for name in found]


def test_a_resized_photo_whose_other_face_was_missed():
    Image.new("L", SIZE).save("a.jpg")
    tag_boxes("a.jpg", {name: [4 * n for n in box] for name, box in BOXES.items()}, (1280, 960))
    assert names_of("a.jpg", [BOXES["bob"]]) == ["bob"]


def test_train_skips_a_cropped_photo_and_says_why(kfda, orl, weights):
    Path("library").mkdir()
    boxes = {name: (45 + 160 * n, 50, 66, 84) for n, name in enumerate(PEOPLE)}
    for n in (1, 2, 3):
        image = scene(orl, *(f"{person}/{n}" for person in PEOPLE.values()))
        image.crop((0, 0, 480 if n == 3 else 640, 240)).save(f"library/IMG_{n}.jpg")
    tag_boxes("library", boxes, (640, 240))
    assert "cropped after it was tagged" in kfda("train", "library").stderr
    assert kfda_face.load("model.kfda").photo_counts == dict.fromkeys(PEOPLE, 2)


@pytest.mark.parametrize("orientation", [3, 5, 6, 8])
@pytest.mark.parametrize("forms", ["shown", "MWG stored and Microsoft shown"])
def test_a_turned_photo(orientation, forms):
    save_turned(Image.new("L", SIZE), Path("a.jpg"), orientation)
    tag_boxes("a.jpg", BOXES, SIZE, 1 if forms == "shown" else orientation)
    tag_boxes("a.jpg", BOXES, SIZE, microsoft=True)
    assert names_of("a.jpg", BOXES.values()) == ["alice", "bob"]
    assert [region.name for region in tagged_faces("a.jpg")] == ["alice", "bob"]


def test_faces_that_swap_places_when_turned_settle_nothing():
    boxes = {"alice": (48, 80, 64, 80), "bob": (208, 80, 64, 80)}
    save_turned(Image.new("L", SIZE), Path("a.jpg"), 3)
    tag_boxes("a.jpg", boxes, SIZE, 3)
    tag_boxes("a.jpg", boxes, SIZE, microsoft=True)
    assert names_of("a.jpg", boxes.values()) == [None, None]


def test_a_photo_whose_pixels_were_turned_after_tagging():
    Image.new("L", SIZE).save("a.jpg")
    tag_boxes("a.jpg", BOXES, SIZE, 6)
    assert names_of("a.jpg", BOXES.values()) == ["alice", "bob"]


def test_two_names_on_one_face_give_none():
    Image.new("L", SIZE).save("a.jpg")
    tag_boxes("a.jpg", BOXES | {"carol": (32, 22, 64, 80)}, SIZE)
    assert names_of("a.jpg", BOXES.values()) == [None, "bob"]


def microsoft(rectangle):
    return LIGHTROOM.replace('"Face"', '"Pet"').replace(
        "<m:Regions>",
        '<p:RegionInfo xmlns:p="http://ns.microsoft.com/photo/1.2/" rdf:parseType="Resource">'
        '<i:Regions xmlns:i="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"><rdf:Bag><rdf:li '
        'xmlns:r="http://ns.microsoft.com/photo/1.2/t/Region#" r:PersonDisplayName="Zoë" '
        f'r:Rectangle="{rectangle}"/></rdf:Bag></i:Regions></p:RegionInfo><m:Regions>',
    )


SHARES = 'a:x=".24" a:y=".39" a:w=".24" a:h=".4"'
UNTIDY = {
    "pixels": LIGHTROOM.replace(SHARES, 'a:x="76.8" a:y="93.6" a:w="76.8" a:h="96" a:unit="pixel"'),
    "commas": LIGHTROOM.replace(SHARES, SHARES.replace(".", "0,")),
    "spaced commas": microsoft("0,12, 0,19, 0,24, 0,4"),
    "nothing but commas": microsoft("0,12,0,19,0,24,0,4"),
    "control byte in the mark": LIGHTROOM.replace("\ufeff", "\x14"),
    "control byte before it": "\x00" + LIGHTROOM,
}


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_xmp_reads_as_tidy(form):
    Image.new("L", SIZE).save("inside.jpg", xmp=UNTIDY[form].encode())
    Image.new("L", SIZE).save("beside.jpg")
    Path("beside.jpg.xmp").write_text(UNTIDY[form])
    for path in ("inside.jpg", "beside.jpg"):
        (region,) = tagged_faces(path)
        assert region == pytest.approx(("Zoë", *LEFT))


@pytest.mark.parametrize(("irot", "exif"), [(6, 1), (1, 6), (3, 8)])
def test_a_heic_is_turned_by_its_irot_box(orl, family, irot, exif):
    pillow_heif.register_heif_opener()
    save_turned(scene(orl, "s8/9"), Path("a.heic"), irot)
    exiftool(f"-EXIF:Orientation#={exif}", "a.heic")
    (match,) = kfda_face.identify("a.heic", xmp=True)
    (region,) = regions_in("a.heic.xmp")[0]["RegionList"]
    area, _ = stored_area(match.box, SIZE, irot)
    assert [region["Area"][key] for key in "XYWH"] == pytest.approx(area, abs=1e-5)
    for turn in (irot, exif):
        Path("a.heic.xmp").unlink()
        tag_boxes("a.heic.xmp", BOXES, SIZE, turn)
        assert names_of("a.heic", BOXES.values()) == ["alice", "bob"]


@pytest.mark.parametrize(
    ("extension", "raw", "applies"),
    [("CR2", False, False), ("", True, False), ("JPG", True, True), ("", False, True)],
)
def test_a_raws_sidecar_is_not_the_jpegs(orl, extension, raw, applies):
    photo(orl, "a.jpg", "s8/9")
    Path("a.xmp").write_text(LIGHTROOM)
    if extension:
        exiftool(f"-SidecarForExtension={extension}", "a.xmp")
    if raw:
        Path("a.CR2").touch()
    assert bool(tagged_faces("a.jpg")) == applies


def test_an_export_does_not_take_the_sidecar_of_its_original(orl):
    photo(orl, "a.dng.jpg", "s8/9")
    Path("a.dng").touch()
    Path("a.dng.xmp").write_text(LIGHTROOM)
    assert tagged_faces("a.dng.jpg") == []
