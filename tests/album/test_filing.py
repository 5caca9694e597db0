"""identify's --name, paths, --sort and --annotate, and how paths reach it."""

import errno
import ntpath
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import kfda_face
from kfda_face.album.sorting import file_name_for
from kfda_face.cli.main import COMMANDS, expanded
from kfda_face.media.walking import is_hidden
from kfda_face.reports import annotate
from tests.album.scenes import contents, photo
from tests.generated import face, save_face


def test_name_and_paths(kfda, album):
    records = kfda.json("identify", album, "--name", "p1", "--name", "p3")
    assert [record["name"] for record in records] == ["p1", "p1", "p3", "p3"]
    assert len(kfda("identify", album, "--format", "paths").stdout.splitlines()) == 16
    (album / "bad.png").write_text("no")
    done = kfda("identify", album, album / "p1", "--name", "p1", "--format", "paths", status=1)
    assert done.stdout == "album/p1/100.png\nalbum/p1/101.png\n"
    assert "bad.png" in done.stderr
    assert "Did you mean 'p1'" in kfda("identify", album, "--name", "P1", status=1).stderr


def test_paths_from_find_print0(kfda, album):
    save_face(Path("two\nlines.png"), 2, 4)
    records = kfda.json("identify", "-", input="album/p1/100.png\0two\nlines.png\0")
    assert [record["name"] for record in records] == ["p1", "p2"]


@pytest.mark.parametrize("links", [True, False])
def test_sort_adds_nothing_twice_and_changes_nothing(album, links, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    if not links:
        monkeypatch.setattr(os, "link", refuse)
    save_face(album / "later/100.png", 1, 4)
    originals = contents(album)
    kfda_face.identify(album, sort=album / "by person")
    first = contents(album / "by person")
    kfda_face.identify(album, sort=album / "by person")
    assert contents(album / "by person") == first
    assert {data for name, data in first.items() if name.startswith("p1/")} == {
        originals[name] for name in ("p1/100.png", "p1/101.png", "later/100.png")
    }
    assert len(first) == 17
    assert originals.items() <= contents(album).items()


def test_a_photo_is_sorted_under_everybody_in_it(kfda, orl, family):
    photo(orl, "both.jpg", "s8/9", "s7/9")
    kfda("identify", "both.jpg", "--sort", "all")
    kfda("identify", "both.jpg", "--sort", "some", "--name", "bob")
    assert sorted(contents("all")) == ["alice/both.jpg", "bob/both.jpg"]
    assert sorted(contents("some")) == ["bob/both.jpg"]


def test_names_cannot_leave_the_folder(faces, tmp_path):
    names = ["..", "../out", str(tmp_path / "abs"), "a/b", "a%2Fb", "CON", "é" * 200]
    model = kfda_face.train({name: faces / f"p{n}" for n, name in enumerate(names)}, None).model
    kfda_face.identify(faces, model, sort="sorted")
    assert os.listdir() == ["sorted"]
    assert [len(os.listdir(folder)) for folder in Path("sorted").glob("[!.]*")] == [6] * len(names)


@given(st.text(min_size=1))
def test_any_name_is_one_visible_file_name(name):
    safe = file_name_for(name)
    assert ntpath.basename(safe) == safe
    assert len(safe.encode()) < 256
    assert not is_hidden(safe)


def test_annotate_keeps_the_structure_and_piles_nothing_up(kfda, album):
    face(1, 60).save(album / "p1/100.jpg", comment="At home, 12 Elm Street")
    kfda("identify", album, "--annotate", "named")
    first = contents("named")
    assert {"p1/100.jpg", "p1/100-2.jpg", "p9/101.jpg"} < set(first)
    assert not any(b"Elm Street" in data for data in first.values())
    kfda("identify", album, "--annotate", "named", "--closed-set")
    assert contents("named").keys() == first.keys()
    assert contents("named")["p9/101.jpg"] != first["p9/101.jpg"]
    Path("named/p2/100.jpg").write_text("mine")
    kfda("identify", album, "--annotate", "named")
    assert Path("named/p2/100.jpg").read_text() == "mine"
    for _ in range(2):
        kfda("identify", album / "p3", "--annotate", album / "p3")
    assert sorted(contents(album / "p3")) == ["100.jpg", "100.png", "101.jpg", "101.png"]


def test_a_full_disk_leaves_no_empty_copy(album, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        annotate.Annotator("named", ["album/p1"]).copy(kfda_face.identify("album/p1/100.png"))
    assert set(os.listdir("named")) - {".kfda-lock"} == {".kfda-annotate.jsonl", ".kfda-copies"}


def test_photos_on_two_drives_have_no_common_folder(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(os, "path", ntpath)
        apart = annotate._common_folder([r"C:\a\1.jpg", r"D:\b\2.jpg"])
        together = annotate._common_folder([r"C:\a\1.jpg", r"C:\a\b\2.jpg"])
    assert (apart, together) == (None, r"C:\a")


def test_windows_expands_photos_but_not_patterns():
    for name in ("a.png", "b.png", "[a].png"):
        Image.new("L", (9, 9)).save(name)
    kept = ["--exclude", "*.png", "--exclude=*.png", "[a].png", "*.gif"]
    assert expanded(["?.png", *kept]) == ["a.png", "b.png", *kept]


def test_help_lists_every_command_under_a_task(kfda):
    text = kfda("--help").stdout
    assert "Name the people in photos:\n  review " in text
    assert all(f"\n  {name} " in text for name in COMMANDS)
