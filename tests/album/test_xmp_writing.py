"""Whatever a library showed before `--xmp`, it shows afterwards, along with the names."""

import os
import shutil
import threading
from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

import kfda_face
from kfda_face.album.sidecars import remove_name
from kfda_face.media.xmp.regions import Region
from kfda_face.media.xmp.statements import said_about
from kfda_face.media.xmp.tags import tagged_faces
from kfda_face.media.xmp.updating import Verdict, update_sidecar
from tests.album.libraries import (
    LEFT,
    LIGHTROOM,
    RIGHT,
    edit_regions,
    exiftool,
    exiv2,
    mwg,
    names_in,
    names_in_digikam,
    regions_in,
    save_in_digikam,
)
from tests.album.scenes import photo
from tests.conftest import ROOT, needs
from tests.media.test_formats import write_dng

SIDECAR = Path("a.jpg.xmp")
BOXES = [(45, 50, 64, 80), (205, 50, 64, 80)]
SIZE = (320, 240)
PET = "{Name=Rex,Type=Pet,Area={X=.5,Y=.9,W=.1,H=.1,Unit=normalized}}"
UNNAMED = "{Type=Face,Area={X=.5,Y=.1,W=.1,H=.1,Unit=normalized}}"


@pytest.fixture
def blank():
    """A photo for tests that say themselves which faces were found."""
    Image.new("RGB", SIZE).save("a.jpg")


def write(*names, answered=False, people=None):
    """Write names for the two faces, and check that doing so again changes nothing."""
    regions = (Region.around(name, box, SIZE) for name, box in zip(names, BOXES, strict=True))
    verdicts = [Verdict(region, answered) for region in regions]
    people = people or {"alice", "bob", *filter(None, names)}
    before = Path("a.jpg").read_bytes()
    changed = update_sidecar("a.jpg", verdicts, people)
    assert not update_sidecar("a.jpg", verdicts, people)
    assert Path("a.jpg").read_bytes() == before
    return changed


def said():
    return said_about("a.jpg", BOXES, SIZE)


def truth():
    return [region.name for region in tagged_faces("a.jpg")]


@pytest.mark.parametrize("holder", ["a.jpg", "a.xmp"])
def test_a_new_sidecar_hides_nothing(kfda, orl, family, holder):
    photo(orl, "a.jpg", "s8/9", "s7/9")
    fields = ["-Rating=4", "-Subject=beach", "-Subject=Zoë", "-XMP:Description=Sand & <sun>"]
    exiftool(*fields, f"-RegionInfo={{RegionList=[{UNNAMED},{PET}]}}", holder)
    before = Path(holder).read_bytes()
    assert "Wrote 1 sidecar" in kfda("identify", "a.jpg", "--xmp").stderr
    shown = exiv2(SIDECAR)
    assert (shown["Xmp.xmp.Rating"], shown["Xmp.dc.subject"]) == ("4", "beach, Zoë")
    assert shown["Xmp.dc.description"].endswith("Sand & <sun>")
    assert names_in_digikam(SIDECAR) == ["Rex", "alice", "bob"]
    assert len(regions_in(SIDECAR)[0]["RegionList"]) == 4
    assert Path(holder).read_bytes() == before
    assert "Wrote 0 sidecars" in kfda("identify", "a.jpg", "--xmp").stderr


@pytest.mark.parametrize("charset", ["UTF8", "Latin"])
def test_exif_and_iptc_stay_visible(blank, charset):
    iptc = ["-Keywords=Zoë", "-Keywords=b", "-Caption-Abstract=Café", "-IPTC:City=Köln"]
    exif = ["-EXIF:Artist=Åsa", "-EXIF:Copyright=© me", "-EXIF:UserComment=Über"]
    exiftool("-charset", f"iptc={charset}", *iptc, *exif, "a.jpg")
    write("alice", "")
    (record,) = exiftool("-json", SIDECAR)
    expected = {"Subject": ["Zoë", "b"], "Description": "Café", "City": "Köln"}
    expected |= {"Creator": "Åsa", "Rights": "© me", "UserComment": "Über"}
    assert expected.items() <= record.items()
    assert {"Exif.Image.Artist", "Iptc.Application2.Keywords"} <= exiv2(SIDECAR).keys()


def test_a_sidecar_does_not_displace_the_photos_date(blank):
    exiftool("-EXIF:DateTimeOriginal=2019:07:14 15:30:00", "-XMP:CreateDate=2024:01:01", "a.jpg")
    write("alice", "")
    assert "Xmp.xmp.CreateDate" not in exiv2(SIDECAR)


def write_alice(path, face=0):
    verdict = Verdict(Region.around("alice", BOXES[face], SIZE))
    assert update_sidecar(path, [verdict], {"alice"})
    assert not update_sidecar(path, [verdict], {"alice"})
    return exiftool("-json", f"{path}.xmp")[0]


def test_a_raw_file_keeps_its_credits_and_its_date():
    image = Image.new("RGB", SIZE, "grey")
    write_dng("a.dng", image, image)
    fields = ("-IPTC:City=Rome", "-EXIF:Copyright=Ann", "-XMP:CreateDate=2024:01:01")
    exiftool("-m", *fields, "a.dng")
    record = write_alice("a.dng")
    assert [record.get(key) for key in ("City", "Rights", "CreateDate")] == ["Rome", "Ann", None]


def test_a_png_may_have_its_xmp_after_its_pixels():
    Image.new("RGB", SIZE).save("a.png")
    content = Path("a.png").read_bytes()
    with open("a.png", "wb") as file:
        file.write(content[:-12])
        PngImagePlugin.putchunk(file, b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + LIGHTROOM.encode())
        file.write(content[-12:])  # The closing chunk.
    assert write_alice("a.png", face=1).get("Rating") == 4
    assert names_in("a.png.xmp") == ["Rex", "Zoë", "alice"]


@pytest.mark.parametrize(("mode", "expected"), [(0o640, 0o600), (0o664, 0o644)])
def test_a_sidecar_in_another_group_is_no_more_public(blank, monkeypatch, mode, expected):
    def refuse(*_):
        raise PermissionError

    if os.geteuid() != 0:
        pytest.skip("Only root can give a photo to a group that it is not in.")
    os.chown("a.jpg", -1, os.getegid() + 1)
    os.chmod("a.jpg", mode)
    monkeypatch.setattr(os, "chown", refuse)
    write("alice", "")
    assert SIDECAR.stat().st_mode & 0o777 == expected


def test_properties_follow_the_photo_until_a_person_changes_them_here(blank):
    exiftool("-XMP:Rating=1", "-XMP:Label=red", "-XMP:Title=old", "-Subject=kept", "a.jpg")
    write("alice", "")
    exiftool("-Label=", "-Title=mine", SIDECAR)
    exiftool("-XMP:Rating=5", "-XMP:Label=blue", "-XMP:Title=new", "-Subject=", "a.jpg")
    write("alice", "")
    (record,) = exiftool("-json", SIDECAR)
    assert [record.get(key) for key in ("Rating", "Label", "Title")] == [5, None, "mine"]
    assert record["Subject"] == "kept"


def test_a_resized_region_is_the_persons(blank):
    write("alice", "bob")
    edit_regions(SIDECAR, lambda regions: regions[0]["Area"].update(W=0.3))
    write("carol", "bob")
    assert regions_in(SIDECAR)[0]["RegionList"][0]["Area"]["W"] == 0.3
    assert names_in(SIDECAR) == ["alice", "bob"]
    assert (said()[0].name, said()[0].rejected, truth()) == ("alice", set(), ["alice"])


def test_an_edit_in_a_text_editor_is_seen(blank):
    write("alice", "bob")
    SIDECAR.write_text(SIDECAR.read_text().replace(">bob<", ">Bob<"))
    assert truth() == ["Bob"]
    write("carol", "bob")
    assert (truth(), names_in(SIDECAR)) == (["Bob"], ["Bob", "carol"])


def test_extensions_are_kept_and_confirm_nothing(blank):
    write("alice", "bob")
    edit_regions(SIDECAR, lambda regions: regions[0].update(Extensions={"XMP-xmp:Label": "x"}))
    write("carol", "")
    (region,) = regions_in(SIDECAR)[0]["RegionList"]
    assert (region["Name"], list(region["Extensions"].values())) == ("alice", ["x"])
    assert truth() == []


@pytest.mark.parametrize("word", ["Unknown", "Ignored"])
def test_a_face_marked_as_nobody_gets_no_second_region(blank, word):
    write("alice", "bob")
    edit_regions(SIDECAR, lambda regions: regions[0].update(Name=word))
    write("alice", "bob")
    assert names_in(SIDECAR) == [word, "bob"]
    assert said()[0][:4] == (None, {"alice"}, True, word == "Ignored")
    write("carol", "bob", answered=True)
    assert (names_in(SIDECAR), said()) == (["bob", "carol"], {})


def test_a_persons_tag_is_not_replaced_even_by_an_answer(blank):
    exiftool(mwg(**{"Alice Smith": LEFT}), SIDECAR)
    write("alice", "bob", answered=True)
    assert names_in(SIDECAR) == ["Alice Smith", "bob"]


def test_a_deleted_region_comes_back_only_as_an_answer(blank):
    write("alice", "bob")
    stamps = set()
    for _ in range(2):
        edit_regions(SIDECAR, lambda regions: regions.pop())
        write("alice", "bob")
        write("alice", "carol")
        assert names_in(SIDECAR) == ["alice"]
        assert said()[1].rejected == {"bob"}
        stamps.add(said()[1].stamp)
        write("alice", "bob", answered=True)
        assert (names_in(SIDECAR), said()) == (["alice", "bob"], {})
    assert len(stamps) == 2


def test_a_rejected_face_loses_its_region_whoever_is_looked_for(blank):
    write("alice", "bob")
    write("", "bob", answered=True, people={"carol"})
    assert (names_in(SIDECAR), said()) == (["bob"], {})


def test_the_last_copy_of_a_name_is_kept(blank):
    exiftool(mwg(Gran=LEFT), "a.jpg")
    write("", "bob")
    exiftool("-XMP:all=", "a.jpg")
    write("alice", "")
    assert names_in(SIDECAR) == truth() == ["Gran"]


@pytest.mark.parametrize("when", ["after we copied it", "before we came"])
def test_a_name_deleted_in_the_sidecar_stays_deleted(blank, when):
    exiftool(mwg(Gran=LEFT), "a.jpg")
    if when == "before we came":
        exiftool(mwg(bob=RIGHT), SIDECAR)
        write("Gran", "bob", people={"Gran"})
    else:
        write("", "bob")
        edit_regions(SIDECAR, lambda regions: regions.pop(0))
    write("Gran", "bob")
    assert names_in(SIDECAR) == ["bob"]
    assert "Gran" not in truth()
    assert said()[0].rejected == {"Gran"}


def test_our_guesses_stay_ours_when_digikam_saves_them(blank):
    write("alice", "bob")
    save_in_digikam(SIDECAR)
    assert "Named by kfda" not in SIDECAR.read_text()
    assert (truth(), said()) == ([], {})
    write("carol", "bob")
    assert names_in_digikam(SIDECAR) == ["bob", "carol"]
    assert "alice" not in SIDECAR.read_text()
    edit_regions(SIDECAR, lambda regions: regions[0].update(Name="Robert"))
    assert truth() == ["Robert"]


def test_our_names_come_before_unnamed_regions(blank):
    exiftool(f"-RegionInfo={{RegionList=[{UNNAMED}]}}", SIDECAR)
    write("alice", "bob")
    assert names_in_digikam(SIDECAR) == ["alice", "bob"]


def test_runs_at_once_lose_no_name(blank):
    def run(n):
        verdicts = [Verdict(Region(f"p{k}", k / 9 + 0.1, 0.5, 0.1, 0.1)) for k in range(8)]
        update_sidecar("a.jpg", verdicts, {f"p{n}"})

    runs = [threading.Thread(target=run, args=[n]) for n in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, runs))
    assert names_in(SIDECAR) == [f"p{n}" for n in range(8)]
    assert sorted(os.listdir()) == ["a.jpg", "a.jpg.xmp"]


@pytest.mark.parametrize("linked", [False, True])
def test_a_rewritten_sidecar_is_the_same_file(blank, linked):
    needs(hasattr(os, "setxattr"), "extended attributes")
    write("alice", "bob")
    os.setxattr(SIDECAR, "user.note", b"mine")
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(SIDECAR, *owner)
    twin = Path("twin") if linked else SIDECAR
    if linked:
        twin.hardlink_to(SIDECAR)
    for names in (["alice"], ["alice", "bob"]):
        write("alice", "bob" if "bob" in names else "")
        assert names_in(twin) == names
    assert (SIDECAR.stat().st_uid, SIDECAR.stat().st_gid) == owner
    assert os.getxattr(SIDECAR, "user.note") == b"mine"


@pytest.mark.parametrize("name", ["12", "1e5", "true"])
def test_immich_gets_every_name_as_text(blank, name):
    write(name, "")
    assert [text.strip() for text in names_in(SIDECAR)] == [name]
    assert truth() == []


def test_immich_drops_our_last_region_because_the_list_is_not_empty(blank):
    write("alice", "")
    write("", "")
    (info,) = regions_in(SIDECAR)
    assert info["AppliedToDimensions"]
    assert [(one["Type"], "Name" in one) for one in info["RegionList"]] == [("Focus", False)]
    write("", "bob")
    assert [one["Name"] for one in regions_in(SIDECAR)[0]["RegionList"]] == ["bob"]


def test_a_name_is_taken_out_of_an_album_unless_a_person_wrote_it(blank):
    write("alice", "bob")
    Path("old").mkdir()
    for name in ("deleted", "resized", "saved"):
        shutil.copy(SIDECAR, f"old/{name}.jpg.xmp")
    edit_regions("old/deleted.jpg.xmp", lambda regions: regions.pop(0))
    edit_regions("old/resized.jpg.xmp", lambda regions: regions[0]["Area"].update(W=0.3))
    save_in_digikam("old/saved.jpg.xmp")
    Path("old/cut.xmp").write_text("<cut")
    changed, remaining, failed = remove_name("alice", ["a.jpg", "old"])
    assert (len(changed), remaining) == (4, ["old/resized.jpg.xmp"])
    assert [skipped.file for skipped in failed] == ["old/cut.xmp"]
    for path in set(changed) - set(remaining):
        assert "alice" not in Path(path).read_text()
        assert names_in(path) == ["bob"]


def test_a_sidecar_of_the_released_version_is_understood_and_completed(kfda, orl, family):
    photo(orl, "a.jpg", "s8/9", "s7/9")
    exiftool(mwg(Gran=LEFT), "-XMP:Rating=4", "a.jpg")
    shutil.copy(ROOT / "tests/album/released.jpg.xmp", SIDECAR)
    assert truth() == ["Gran"]
    kfda("identify", "a.jpg", "--xmp")
    assert exiv2(SIDECAR)["Xmp.xmp.Rating"] == "4"
    save_in_digikam(SIDECAR)
    exiftool("-XMP:all=", "a.jpg")
    kfda_face.identify("a.jpg", xmp=True)
    assert (names_in_digikam(SIDECAR), truth()) == (["Gran", "bob"], ["Gran"])
