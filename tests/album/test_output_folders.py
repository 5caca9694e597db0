"""What holds for every folder that kfda writes."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import xxhash
from PIL import Image

import kfda_face
from kfda_face.album.sorting import Sorter
from kfda_face.base.hashing import digest_of_file
from kfda_face.media.origins import origin_of
from kfda_face.media.walking import walk
from kfda_face.reports.folder import ReportFolder
from tests.album.scenes import contents, photo
from tests.conftest import KFDA
from tests.generated import save_face


@pytest.fixture
def pair(orl, weights):
    photo(orl, "pair/a.jpg", "s8/1")
    photo(orl, 'pair/b & "c".jpg', "s8/5")
    return Path("pair")


def searched(folder):
    return list(walk(str(folder), album=True))


@pytest.mark.parametrize("option", ["--sort", "--annotate"])
@pytest.mark.parametrize("folder", ["album/new", "album/p3", "album"])
def test_later_searches_list_each_photo_once(kfda, album, option, folder):
    before = searched(album)
    kfda("identify", album, option, folder)
    assert len(contents(album)) > len(before) or (option, folder) == ("--sort", "album")
    assert searched(album) == before


def test_sorting_into_the_users_own_folders_hides_none_of_their_photos(album):
    shutil.copy(album / "p1/100.png", "100.png")
    before = searched(album)
    kfda_face.identify([album, "100.png"], sort=album)
    assert searched(album) == before


def test_a_sorted_photo_is_searched_where_its_original_is_not(album):
    save_face(Path("inbox/new.png"), 1, 102)
    save_face(album / "later/old.png", 1, 103)
    kfda_face.identify(["inbox", album / "later"], sort=album)
    assert "album/p1/new.png" in searched(album)
    assert "album/p1/old.png" not in searched(album)
    (album / "later/old.png").unlink()
    assert "album/p1/old.png" in searched(album)


def test_a_sorted_folder_hides_no_last_copy_and_none_of_the_users_photos(album):
    save_face(Path("card/new.png"), 1, 102)
    kfda_face.identify("card", sort=album / "sorted")
    shutil.rmtree("card")
    save_face(album / "sorted/p1/mine.png", 1, 103)
    assert {"album/sorted/p1/new.png", "album/sorted/p1/mine.png"} < set(searched(album))


def test_a_sorted_photo_is_searched_once_another_has_taken_its_originals_name(album):
    original = save_face(album / "inbox/new.png", 1, 102)
    kfda_face.identify(original, sort=album / "sorted")
    assert "album/sorted/p1/new.png" not in searched(album)
    original.unlink()
    save_face(original, 2, 102)
    assert {"album/sorted/p1/new.png", "album/inbox/new.png"} < set(searched(album))


def test_two_sorted_files_do_not_hide_each_other():
    sorter = Sorter("sorted")
    for file in (save_face(Path("a.png"), 1, 1), "sorted/alice/a.png", "sorted/bob/a.png"):
        sorter.add("alice", str(file))
        sorter.add("bob", str(file))
    assert len(searched("sorted")) == 2


def test_an_output_folder_is_searched_when_it_is_named(album):
    kfda_face.identify(album, sort="sorted")
    assert len(searched("sorted")) == len(contents("sorted")) > 0


def test_a_photo_that_replaces_a_copy_is_searched(kfda, album):
    kfda("identify", album / "p3", "--annotate", album / "p3")
    save_face(album / "p3/100.jpg", 3, 50)
    assert [os.path.basename(path) for path in searched(album / "p3")] == [
        *("100.jpg", "100.png", "101.png")
    ]


def test_two_runs_at_once_write_each_copy_once(album):
    command = [KFDA, "identify", "album", "--annotate", "named"]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert len(contents("named")) == len(contents(album))


def test_an_edited_face_is_not_deleted(pair):
    kfda_face.group(pair, output="people")
    crop = next(Path("people").glob("*/*.jpg"))
    with Image.open(crop) as image:
        image.rotate(5).save(crop, xmp=image.info["xmp"])
    before = contents("people")
    with pytest.raises(kfda_face.KfdaError, match="Nothing was changed"):
        kfda_face.group(pair, output="people")
    assert contents("people") == before


def test_an_edited_report_is_not_replaced():
    ReportFolder("report", "audit").write("page", {"table.csv": ["a,b"]})
    Path("report/table.csv").write_text("a,b,my notes")
    with pytest.raises(kfda_face.KfdaError, match=r"table\.csv.*changed"):
        ReportFolder("report", "audit").write("new page", {})
    assert contents("report") == {"index.html": b"page", "table.csv": b"a,b,my notes"}


def test_private_photos_give_private_files(kfda, pair, family):
    for path in pair.iterdir():
        path.chmod(0o600)
    kfda("group", pair, "--output", "out/people", "--report", "out/report")
    kfda("identify", pair, "--annotate", "out/named", "--sort", "out/sorted")
    filled = [path for path in Path("out").rglob("*") if path.is_file() and path.stat().st_size]
    assert len(contents("out")) == 8
    assert {path.stat().st_mode & 0o777 for path in filled} == {0o600}


def test_a_face_file_knows_its_photo_wherever_it_goes(pair):
    grouping = kfda_face.group(pair, output="people")
    crops = sorted(Path("people").glob("*/*.jpg"))
    moved = [crop.rename(f"{number}.jpg") for number, crop in enumerate(crops)]
    expected = [(os.path.abspath(face.file), face.box, None) for face in grouping.faces]
    assert [origin_of(str(crop)) for crop in moved] == expected
    assert origin_of("pair/a.jpg") is origin_of("missing.jpg") is None


def test_a_released_group_folder_is_recognised(pair):
    xmp = (
        b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
        b'syntax-ns#"><rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" '
        b'dc:source="/album/a.jpg"/></rdf:RDF></x:xmpmeta>'
    )
    crop = pair / "people/person-001/a-0.jpg"
    crop.parent.mkdir(parents=True)
    record = {"file": "/album/a.jpg", "box": [1, 2, 30, 40], "group": "person-001", "time": None}
    (pair / "people/.kfda-group.json").write_text(json.dumps({"person-001/a-0.jpg": record}))
    Image.open(pair / "a.jpg").save(crop, xmp=xmp)
    assert len(searched(pair)) == 2
    assert origin_of(str(crop)) == ("/album/a.jpg", (1, 2, 30, 40), None)
    written = crop.stat().st_mtime
    os.utime(crop, (written, written + 3600))
    with pytest.raises(kfda_face.KfdaError, match="edited"):
        kfda_face.group(pair, output=pair / "people")
    os.utime(crop, (written, written))
    kfda_face.group(pair, output=pair / "people")
    assert not crop.exists()
    assert len(contents(pair / "people")) == len(searched(pair)) == 2


def test_released_copies_and_reports_are_recognised(kfda, album):
    copy = save_face(album / "named/100.jpg", 1, 1)
    subject = xxhash.xxh3_128_hexdigest(os.fsencode((album / "p1/100.png").resolve()))
    (album / "named/.kfda-annotate").write_text(f"{subject} {digest_of_file(copy)}\n")
    (album / "named/.kfda-copies").touch()
    assert str(copy) not in searched(album)
    kfda("identify", album / "p1/100.png", "--annotate", album / "named")
    assert list(contents(album / "named")) == ["100.jpg"]
    Path("report").mkdir()
    Path("report/.kfda-audit.json").write_text('["old.csv", "index.html"]')
    Path("report/old.csv").write_text("old")
    Path("report/index.html").write_text("old")
    ReportFolder("report", "audit").write("new", {})
    assert contents("report") == {"index.html": b"new"}
