"""Face regions, written and read, with ExifTool as the other program."""

import shutil
from pathlib import Path

import pillow_heif
import pytest
from PIL import Image

import kfda_face
from kfda_face.media.xmp import files
from kfda_face.media.xmp.regions import Region
from kfda_face.media.xmp.tags import tagged_faces
from tests.album.libraries import (
    LEFT,
    LIGHTROOM,
    RIGHT,
    exiftool,
    exiv2,
    mwg,
    names_in,
    regions_in,
    stored_area,
    tag,
)
from tests.album.scenes import PEOPLE, contents, photo, scene
from tests.awkward import save_turned


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic"])
def test_exiftool_reads_our_regions_under_every_orientation(orl, family, suffix):
    pillow_heif.register_heif_opener()
    paths = [Path(f"{orientation}{suffix}") for orientation in range(1, 9)]
    for orientation, path in enumerate(paths, 1):
        save_turned(scene(orl, "s8/9"), path, orientation)
    before = contents(".")
    matches = kfda_face.identify(paths, xmp=True)
    assert before.items() <= contents(".").items()
    written = regions_in(*(f"{path}.xmp" for path in paths))
    for orientation, (match, info) in enumerate(zip(matches, written, strict=True), 1):
        area, size = stored_area(match.box, (320, 240), orientation)
        (region,) = info["RegionList"]
        assert (region["Name"], region["Type"]) == ("alice", "Face")
        assert [region["Area"][key] for key in "XYWH"] == pytest.approx(area, abs=1e-5)
        assert info["AppliedToDimensions"] == {"W": size[0], "H": size[1], "Unit": "pixel"}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_we_read_exiftools_regions_under_every_orientation(orientation):
    (x, y, w, h), _ = stored_area((32, 24, 64, 96), (320, 240), orientation)
    microsoft = f"{{PersonDisplayName=Zoë,Rectangle={x - w / 2}|, {y - h / 2}|, {w}|, {h}}}"
    names = ["a.jpg", "b.png", "c.tif", "d.webp", "e.jpg", "f.jpg", "g.jpg"]
    for name in names:
        save_turned(Image.new("RGB", (320, 240)), Path(name), orientation)
    first = [mwg(Zoë=(x, y, w, h)), *names[:4], "e.jpg.xmp", "f.xmp"]
    exiftool(*first, "-execute", f"-RegionInfoMP={{Regions=[{microsoft}]}}", "g.jpg", "a.jpg")
    for name in names:
        (region,) = tagged_faces(name)
        assert region == pytest.approx(Region("Zoë", 0.2, 0.3, 0.2, 0.4))


def test_regions_past_a_jpegs_first_segment(orl):
    crowd = {f"n{n}": (n / 500, 0.5, 0.001, 0.001) for n in range(400)}
    exiftool(mwg(**crowd), photo(orl, "a.jpg"))
    assert len(tagged_faces("a.jpg")) == 400


def test_a_sidecar_keeps_all_it_holds_and_peoples_names_win(kfda, orl, family):
    photo(orl, "a.jpg", "s8/9", "s7/9")
    (sidecar := Path("a.jpg.xmp")).write_text(LIGHTROOM, newline="\r\n")
    sidecar.chmod(0o640)
    assert "Wrote 1 sidecar" in kfda("identify", "a.jpg", "--xmp").stderr
    assert names_in(sidecar) == ["Rex", "Zoë", "bob"]
    (record,) = exiftool("-json", sidecar)
    assert (record["Rating"], record["Label"]) == (4, "two\nlines")
    assert {"Rex", "Zoë", "bob"} <= set(exiv2(sidecar).values())
    assert "<!-- mine -->" in sidecar.read_text()
    assert sidecar.stat().st_mode & 0o777 == 0o640
    assert "Wrote 0 sidecars" in kfda("identify", "a.jpg", "--xmp").stderr


def test_names_in_the_photo_stay_visible_and_stay_its_own(orl, family):
    exiftool(mwg(Zoë=LEFT), photo(orl, "a.jpg", "s8/9", "s7/9"))
    kfda_face.identify("a.jpg", xmp=True)
    assert names_in("a.jpg.xmp") == ["Zoë", "bob"]
    exiftool(mwg(Ann=LEFT), "a.jpg")
    assert [region.name for region in tagged_faces("a.jpg")] == ["Ann"]


def test_a_microsoft_tag_in_the_sidecar_wins_in_every_run(orl, family):
    photo(orl, "a.jpg", "s8/9", "s7/9")
    region = "{PersonDisplayName=Zoë,Rectangle=0.12|, 0.19|, 0.24|, 0.4}"
    exiftool(f"-RegionInfoMP={{Regions=[{region}]}}", "a.jpg.xmp")
    for _ in range(2):
        kfda_face.identify("a.jpg", xmp=True)
        assert names_in("a.jpg.xmp") == ["Zoë", "bob"]
    assert [region.name for region in tagged_faces("a.jpg")] == ["Zoë"]


def test_our_names_are_kept_up_to_date_and_are_not_truth(orl, family, shots):
    photo(orl, "a.jpg", "s8/9", "s7/9")
    photo(orl, "stranger.jpg", "s14/1")
    kfda_face.identify(["a.jpg", "stranger.jpg"], xmp=True)
    assert not Path("stranger.jpg.xmp").exists()
    kfda_face.identify("a.jpg", xmp=True, names="bob")
    assert names_in("a.jpg.xmp") == ["alice", "bob"]
    other = kfda_face.train({'<A & "B">': shots / "alice", "dan": shots / "dan"}, None).model
    kfda_face.identify("a.jpg", other, xmp=True)
    assert names_in("a.jpg.xmp") == ['<A & "B">', "bob"]
    exiftool("-Rating=3", "a.jpg.xmp")
    assert tagged_faces("a.jpg") == []
    Path("a.jpg.xmp").write_text(Path("a.jpg.xmp").read_text().replace(">bob<", ">Robert<"))
    assert [region.name for region in tagged_faces("a.jpg")] == ["Robert"]


@pytest.mark.parametrize(
    "content",
    [
        LIGHTROOM[:300].encode(),
        b"\xff\xfe\x00junk",
        b"<html/>",
        b'<!DOCTYPE x [<!ENTITY e "e">]>' + LIGHTROOM.partition("\n")[2].encode(),
        LIGHTROOM.encode() + b" " * files.LARGEST_XMP,
    ],
    ids=["cut", "binary", "other", "entities", "huge"],
)
def test_a_broken_sidecar_is_reported_and_kept(kfda, orl, family, content):
    photos = photo(orl, "a.jpg", "s8/9"), photo(orl, "b.jpg", "s7/9")
    Path("a.jpg.xmp").write_bytes(content)
    records = kfda.json("identify", *photos, "--xmp", status=1)
    assert [record["status"] for record in records] == ["known", "error", "known"]
    assert "a.jpg.xmp" in records[1]["error"]
    assert Path("a.jpg.xmp").read_bytes() == content
    assert Path("b.jpg.xmp").exists()


@pytest.mark.parametrize(
    "layout",
    ["IMG_{n}", "2019/{n}", "201{half}/trip/{n}", "trip {half}/{n}", "holiday_{n}", "view{n}"],
)
def test_train_learns_the_tags(orl, weights, layout):
    for n, (left, right) in enumerate([("alice", "bob"), ("carol", "alice"), ("bob", "dan")] * 2):
        name = f"library/{layout.format(n=n, half=n // 3)}.jpg"
        photo(orl, name, f"{PEOPLE[left]}/{n + 1}", f"{PEOPLE[right]}/{n + 1}")
        tag(name, **{left: LEFT} | ({} if right == "dan" else {right: RIGHT}))
    training = kfda_face.train("library")
    assert training.model.photo_counts == {"alice": 4, "bob": 4, "carol": 2}
    assert training.notes == ["The names are those tagged in 6 photos."]
    matches = kfda_face.identify(scene(orl, "s7/9", "s21/9", "s8/9"))
    assert [match.name for match in matches] == ["bob", None, "alice"]


def test_bad_tags_are_skipped_with_their_reasons(orl, weights):
    for n, area in enumerate([LEFT, RIGHT, LEFT]):
        tag(photo(orl, f"library/IMG_{n}.jpg", f"s8/{n + 1}"), alice=area)
    Path("library/IMG_2.jpg.xmp").write_text("<cut")
    training = kfda_face.train("library")
    assert training.model.photo_counts == {"alice": 1}
    assert ["damaged" in why for _, why in training.skipped] == [True, False]


@pytest.mark.parametrize("tagged", ["full names", "other names", "a bystander"])
def test_person_folders_give_the_same_people_whatever_their_tags(kfda, shots, tagged):
    for path in Path(shutil.copytree(shots, "faces")).glob("*/*.jpg"):
        if tagged != "a bystander":
            own = (
                f"{path.parent.name.title()} Smith"
                if "full" in tagged
                else PEOPLE[path.parent.name]
            )
            tag(path, **{own: LEFT})
        elif path.stem == "1":
            tag(path, Zoë=LEFT)
    assert "--names-from tags" in kfda("train", "faces").stderr
    assert kfda_face.load("model.kfda").people == list(PEOPLE)
    assert not set(kfda_face.train("faces", None, names_from="tags").model.people) & set(PEOPLE)
