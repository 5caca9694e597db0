"""What the index keeps of a scan, and indexes that the released version wrote."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import ExifTags, Image

import kfda_face
from kfda_face.album.library import Library
from kfda_face.base.workers import Workers
from kfda_face.faces.scanning import Scanner
from tests.album.released import write_album
from tests.album.scenes import film, scene
from tests.conftest import ROOT
from tests.generated import save_face

DATA = ROOT / "tests/data"


@pytest.fixture
def released():
    shutil.copy(DATA / "format-1.index", "album.index")
    return write_album(Path("album"))


@pytest.fixture
def scanned(monkeypatch):
    files = []
    scan = Scanner.__call__
    monkeypatch.setattr(Scanner, "__call__", lambda s, it: (files.append(it.file), scan(s, it))[1])
    return files


def library(model, index="album.index"):
    return Library(kfda_face.load(model).scanner(), index, [], Workers(1))


def dated(date):
    exif = Image.Exif()
    exif[ExifTags.Base.DateTime] = "2024:01:01 00:00:00"  # Of an edit.
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = date
    return exif


def everything(scan):
    faces = [
        (face.vector.tolist(), face.box, face.detection.pose, face.time, face.quality, face.sketch)
        for face in scan.faces
    ]
    return scan.file, scan.size, scan.taken, scan.fingerprint, scan.embeds_tags, faces


@pytest.mark.parametrize(("folder", "kind"), [("crops", "crops"), ("photos", "whole-photos")])
def test_format_1_opens_whole_and_rescans_nothing(released, scanned, folder, kind):
    model = DATA / f"format-1-{kind}.safetensors"
    first = kfda_face.identify(released / folder, model, index="album.index")
    assert kfda_face.identify(released / folder, model, index="album.index") == first
    assert scanned == []
    assert [match.name for match in first] == ["p0", "p1", "p2"]
    for kept, fresh in zip(first, kfda_face.identify(released / folder, model), strict=True):
        assert (kept.box, kept.width) == (fresh.box, fresh.width)
        assert kept.score == pytest.approx(fresh.score, abs=0.002)


def test_format_1_serves_group_too(released, scanned, weights):
    faces = kfda_face.group(released / "photos", index="album.index").faces
    assert [face.box for face in faces] == [
        (131, 69, 78, 106),
        (130, 67, 80, 110),
        (133, 72, 75, 102),
    ]
    assert scanned == []


@pytest.mark.parametrize("damage", ["vectors = substr(vectors, 9)", "places = '['", "count = 2"])
def test_a_damaged_row_of_format_1_is_scanned_again(released, scanned, damage):
    with closing(sqlite3.connect("album.index")) as db, db:
        db.execute(f"UPDATE scans SET {damage} WHERE rowid = 2")
    kfda_face.identify(released / "crops", DATA / "format-1-crops.safetensors", index="album.index")
    assert scanned == ["album/crops/1.bmp"]


def test_a_long_picture_in_format_1_is_scanned_again(released, scanned):
    with closing(sqlite3.connect("album.index")) as db, db:
        db.execute("UPDATE scans SET places = '[[1080,14000],[]]', count = 0, vectors = x''")
    kfda_face.identify(released / "crops", DATA / "format-1-crops.safetensors", index="album.index")
    assert len(scanned) == 3


def back_to_format_1():
    """Rewrite album.index, whose files must have one face each."""
    with closing(sqlite3.connect("album.index")) as db, db:
        places = "json_remove(places, '$[4]', '$[3]', '$[2]', '$[1][0][2]')"
        db.execute(f"UPDATE scans SET places = {places}, stamp = rtrim(rtrim(stamp, '0123456789'))")
        for column in ("excerpt", "sketches", "checksum"):
            db.execute(f"ALTER TABLE scans DROP COLUMN {column}")
        db.execute("PRAGMA user_version = 1")


@pytest.mark.parametrize("rotation", [0, 90])
def test_only_mirrored_videos_in_format_1_are_scanned_again(orl, family, rotation):
    files = ["plain.mp4", "mirrored.mp4"]
    for file in files:
        film(file, [scene(orl, "s8/9")], rate=1, rotation=rotation, mirrored=file == files[1])
    list(library(family).scans(files))
    back_to_format_1()
    is_new = [bool(scan.faces[0].sketch) for _, scan in library(family).scans(files)]
    assert is_new == [False, True]


def test_a_row_of_format_1_gets_its_date(orl, family, scanned):
    scene(orl, "s8/9").save("a.jpg", exif=dated("2019:07:14 15:30:00"))
    list(library(family).scans("a.jpg"))
    back_to_format_1()
    scanned.clear()
    assert [scan.taken for _, scan in library(family).scans("a.jpg")] == ["2019-07-14T15:30:00"]
    assert scanned == []


def test_the_index_keeps_all_of_a_scan(orl, family):
    Path("album").mkdir()
    two = scene(orl, "s8/9", "s7/9")
    two.save("album/a.jpg", exif=dated("2019:07:14 15:30:00"))
    two.save("album/b.jpg", exif=dated("0000:00:00 00:00:00"))
    scene(orl, "s8/9").save("album/c.png")
    film("album/d.mp4", [two], tags={"creation_time": "2020-02-03T04:05:06Z"})
    apple = {
        "creation_time": "2020-02-03T04:05:06Z",
        "com.apple.quicktime.creationdate": "2020-02-02T20:05:06-0800",
    }
    film("album/e.mov", [two], tags=apple, movflags="use_metadata_tags")
    fresh = [scan for _, scan in library(family).scans("album")]
    assert [scan.taken for scan in fresh] == [
        *("2019-07-14T15:30:00", None, None, "2020-02-03T04:05:06", "2020-02-02T20:05:06")
    ]
    assert all(face.quality and face.sketch for scan in fresh for face in scan.faces)
    assert fresh[0].embeds_tags is False
    assert len(fresh[0].fingerprint) == 64
    expected = list(map(everything, fresh))
    assert [everything(scan) for _, scan in library(family).scans("album")] == expected
    shutil.rmtree("album")
    assert sorted(everything(scan) for _, scan in library(family).indexed(["album"])) == expected


def test_indexed_files_can_come_first(album, model):
    list(library(model).scans(album / "p9"))
    save_face(album / "p9/100.png", 9, 102)
    searcher = library(model)
    files = [source.file for source, _ in searcher.scans(album, indexed_first=True)]
    unchanged, changed, new = files[:3]
    assert (unchanged, changed, new) == ("album/p9/101.png", "album/p9/100.png", "album/p0/100.png")
    assert searcher.total == 20


@pytest.mark.parametrize("folder", [".", "./p9", "p9/", "../album/p9"])
def test_indexed_files_have_the_paths_that_a_search_gives(album, model, folder, monkeypatch):
    searcher = library(model)
    monkeypatch.chdir(album)
    found = {(source.file, source.path) for source, _ in searcher.scans(folder)}
    assert {(source.file, source.path) for source, _ in searcher.indexed([folder])} == found
