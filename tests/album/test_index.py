"""The index gives the answers that scanning gives, and reads no file twice."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import kfda_face
from kfda_face.album.index import scans as index
from kfda_face.album.library import Library
from kfda_face.base.workers import Workers
from kfda_face.faces.scanning import Scanner
from tests.conftest import KFDA
from tests.generated import crowd, face, save_face, write_people


@pytest.fixture
def scanned(monkeypatch):
    """Identify with the index, and return the files that were scanned. Checks the answers."""
    files, scan = [], Scanner.__call__
    monkeypatch.setattr(Scanner, "__call__", lambda s, it: (files.append(it.file), scan(s, it))[1])

    def identify(photos="album", **options):
        expected = kfda_face.identify(photos, **options)
        files.clear()
        assert kfda_face.identify(photos, index="album.index", **options) == expected
        return sorted(files)

    return identify


def indexed():
    with closing(sqlite3.connect("album.index")) as db:
        paths = db.execute("SELECT DISTINCT path FROM scans").fetchall()
    return sorted(os.path.relpath(os.fsdecode(path)) for (path,) in paths)


def test_only_new_and_changed_files_are_read(album, scanned):
    assert len(scanned()) == 20
    assert Path("album.index").stat().st_mode & 0o777 == 0o600
    assert scanned() == scanned(false_accept=0.1, top=3) == scanned(album.resolve()) == []
    before = (album / "p0/100.png").stat()
    save_face(album / "p0/100.png", 5, 7)
    os.utime(album / "p0/100.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    save_face(album / os.fsdecode(b"new\xff'.png"), 1, 7)
    assert scanned() == [os.fsdecode(b"album/new\xff'.png"), "album/p0/100.png"]


def test_a_search_by_name_gives_what_filtering_gives(album, scanned):
    everybody = kfda_face.identify(album)
    for _ in range(2):
        found = kfda_face.identify(album, index="album.index", names=["p1", "p2"])
        assert found == [match for match in everybody if match.name in ("p1", "p2")]
        assert len(found) == 4
    assert scanned(names="p1", closed_set=True) == []


@pytest.mark.parametrize("false_accept", [None, 0.001, 0.2])
def test_the_sieve_loses_nobody_near_the_threshold(model, false_accept):
    Path("album").mkdir()
    for step, share in enumerate(np.linspace(0, 1, 80)):  # From p1 to a stranger.
        Image.blend(face(1, 100), face(9, 100), share).save(f"album/{step}.png")
    options = {"index": "album.index", "false_accept": false_accept}
    theirs = [match for match in kfda_face.identify("album", **options) if match.name == "p1"]
    assert 5 < len(theirs) < 75
    assert kfda_face.identify("album", names="p1", **options) == theirs


def test_the_sieve_keeps_files_that_may_have_tags(album, model):
    (album / "p2/100.png.xmp").touch()
    face(3, 100).save(album / "tagged.jpg", xmp=b"<mwg-rs:Regions/>")
    library = Library(kfda_face.load(model).scanner(), "album.index", [], Workers(1))
    list(library.scans(album))
    kept = library.scans(album, lambda vectors: np.zeros(len(vectors), bool))
    assert [scan.file for _, scan in kept] == ["album/p2/100.png", "album/tagged.jpg"]


def test_each_way_of_scanning_has_its_own_faces(album, faces, scanned):
    scanned()
    pixels = kfda_face.train(faces, None, descriptor="pixels").model
    smaller = kfda_face.train(faces, None, descriptor="pixels", size=(16, 20)).model
    for options in ({"model": pixels}, {"model": smaller}, {"find_faces": "never"}):
        assert len(scanned(**options)) == 20
    assert scanned() == scanned(model=pixels) == []
    assert len(scanned(min_face=30)) == 20


def test_another_model_of_photos_reads_nothing(family, shots, scanned):
    scanned(shots)
    kfda_face.forget("bob")
    assert scanned(shots) == []


def test_moved_files_are_recognised_and_gone_ones_erased(album, scanned):
    scanned()
    album.rename("moved")
    Path("moved/p1/100.png").rename("moved/renamed.png")
    assert scanned("moved") == []
    Path("moved/p2/100.png").unlink()
    shutil.rmtree("moved/p3")
    scanned("moved")
    assert indexed() == sorted(map(str, Path("moved").rglob("*.png")))
    assert b"moved/p3" not in Path("album.index").read_bytes()
    Path("moved/p4/100.png").unlink()
    scanned("moved/p4/101.png")
    assert "moved/p4/100.png" not in indexed()


@pytest.mark.parametrize("kind", ["gone", "empty", "link", "mount"])
def test_an_unplugged_drive_keeps_its_faces(album, scanned, kind, monkeypatch):
    drive = album if kind in ("gone", "empty") else album / "p0"
    if kind == "link":
        drive.rename("media")
        drive.symlink_to(Path("media").resolve())
        drive = Path("media")
    with monkeypatch.context() as plugged:
        if kind == "mount":
            plugged.setattr(os.path, "ismount", lambda path: path.endswith(b"/p0"))
        scanned()
    drive.rename("unplugged")
    if kind in ("empty", "mount"):
        drive.mkdir()
    scanned()
    assert len(indexed()) == 20


def test_a_file_that_changes_while_it_is_read_is_read_again(album, scanned, monkeypatch):
    with monkeypatch.context() as meanwhile:
        digest = index.digest_of_file
        meanwhile.setattr(index, "digest_of_file", lambda p: digest(save_face(Path(p), 4, 4)))
        kfda_face.identify("album/p0/100.png", index="album.index")
    assert scanned("album/p0/100.png") == ["album/p0/100.png"]


@pytest.fixture
def coarse_clock(monkeypatch):
    """Gives all files the same times, as a drive does that counts in whole seconds."""

    def stamp_of(path):
        size, _, _, inode = real(path).split()
        return b" ".join([size, b"0", b"0", inode])

    real = index.stamp_of
    monkeypatch.setattr(index, "stamp_of", stamp_of)


def test_swapped_folders_keep_their_own_names(model, scanned, coarse_clock):
    for person in (1, 2):
        Path(f"album/{person}").mkdir(parents=True)
        face(person, 100).save(f"album/{person}/a.pgm")
    scanned()
    for old, new in [("1", "x"), ("2", "1"), ("x", "2")]:
        os.rename(f"album/{old}", f"album/{new}")
    scanned()
    assert [m.name for m in kfda_face.identify("album", index="album.index")] == ["p2", "p1"]


def test_new_inodes_do_not_cost_reading_every_file(album, scanned, coarse_clock, monkeypatch):
    scanned()
    album.rename("old")
    shutil.copytree("old", album)
    monkeypatch.delattr(index, "digest_of_file")
    assert scanned() == []


@pytest.mark.parametrize(
    "damage",
    [
        "vectors = substr(vectors, 9)",
        "vectors = zeroblob(length(vectors))",
        "vectors = 'text'",
        "places = substr(places, 3)",
        "places = replace(places, '46', '47')",
        "places = CAST(x'ff' AS TEXT)",
        "count = 0",
        "count = 'many'",
        "dtype = '<f8'",
    ],
)
def test_a_damaged_row_is_scanned_again(album, scanned, damage):
    scanned()
    with closing(sqlite3.connect("album.index")) as db, db:
        db.execute(f"UPDATE scans SET {damage} WHERE rowid = 3")
    assert scanned(names="p1") == ["album/p1/100.png"]
    assert scanned() == []


def test_dropped_faces_are_erased_from_the_journal_too(album, scanned):
    scanned()
    with closing(sqlite3.connect("album.index")) as db:
        (vector,) = db.execute("SELECT vectors FROM scans WHERE rowid = 3").fetchone()
    (album / "p1/100.png").unlink()
    # A second name for the journal keeps what would be left on the disk.
    Path("album.index-journal").touch()
    os.link("album.index-journal", "left behind")
    Path("left behind").write_bytes(bytes(1))
    scanned()
    left = Path("left behind").read_bytes()
    assert len(left) > len(vector)
    assert not any(left)
    assert vector[:64] not in Path("album.index").read_bytes()
    assert not Path("album.index-journal").exists()


def test_a_kill_and_two_runs_at_once(model, scanned):
    write_people(Path("album"), crowd(8, 150))
    command = [KFDA, "identify", "album", "--index", "album.index", "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        time.sleep(index.SAVE_EVERY)  # The pipe fills, so the run cannot finish.
        for _ in range(700):
            run.stdout.readline()
        run.kill()
    assert indexed()
    Path("album.index").rename("kept.index")
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert len(indexed()) == 1200


def test_other_files_are_refused_and_unchanged(kfda, album):
    with closing(sqlite3.connect("other.db")) as db:
        db.execute("CREATE TABLE scans (mine)")
    Path("one").write_text("x")
    for path in ("model.kfda", "other.db", "one"):
        before = Path(path).read_bytes()
        assert "not an index" in kfda("identify", album, "--index", path, status=1).stderr
        assert Path(path).read_bytes() == before
    assert "Cannot use the index" in kfda("identify", album, "--index", "no/i", status=1).stderr
    kfda("identify", album, "--index", "album.index")
    whole = Path("album.index").read_bytes()
    Path("cut.index").write_bytes(whole[: len(whole) // 3])
    assert "damaged" in kfda("identify", album, "--index", "cut.index", status=1).stderr
    with closing(sqlite3.connect("album.index")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "version" in kfda("identify", album, "--index", "album.index", status=1).stderr
