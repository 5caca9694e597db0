"""A sidecar through the installed command, between a library's edits and a user's answers."""

import subprocess
from pathlib import Path

import pytest

from tests.album.libraries import edit_regions, names_in, save_in_digikam
from tests.album.scenes import contents, photo
from tests.conftest import KFDA

EDITS = {
    "resized": lambda regions: regions[0]["Area"].update(W=0.3),
    "renamed": lambda regions: regions[0].update(Name="Ann"),
    "unknown": lambda regions: regions[0].update(Name="Unknown"),
    "deleted": lambda regions: regions.pop(0),
}


def first_faces(records):
    return {Path(one["file"]).stem: (one["name"], one["named_by"]) for one in records[::2]}


def test_edits_in_a_library_are_obeyed_and_left_alone(kfda, orl, family):
    for name in (*EDITS, "saved"):
        photo(orl, f"album/{name}.jpg", "s8/9", "s7/9")
    kfda("identify", "album", "--xmp", "--index", "album.index")
    for name, edit in EDITS.items():
        edit_regions(f"album/{name}.jpg.xmp", edit)
    save_in_digikam("album/saved.jpg.xmp")
    before = contents("album")
    faces = first_faces(kfda.json("identify", "album", "--xmp", "--index", "album.index"))
    assert contents("album") == before
    assert (faces["resized"], faces["renamed"]) == (("alice", "user"), ("Ann", "user"))
    assert (faces["unknown"][0], faces["deleted"][0]) == (None, None)
    assert faces["saved"] == ("alice", "model")


@pytest.mark.parametrize("edit", ["unknown", "deleted"])
def test_the_latest_word_reaches_the_sidecar(kfda, orl, family, edit):
    def written():
        kfda("identify", "a.jpg", "--xmp")
        return [name for name in names_in("a.jpg.xmp") if name != "Unknown"]

    photo(orl, "a.jpg", "s8/9", "s7/9")
    assert written() == ["alice", "bob"]
    edit_regions("a.jpg.xmp", EDITS[edit])
    kfda("enroll", "carol", "a.jpg", "--face", "1")
    kfda("reject", "a.jpg", "--face", "2", "--name", "bob")
    assert written() == ["carol"]
    edit_regions("a.jpg.xmp", EDITS[edit])
    assert written() == []


def test_two_runs_at_once_keep_both_names(orl, family):
    photos = [photo(orl, f"album/{n}.jpg", "s8/9", "s7/9") for n in range(6)]
    runs = [
        subprocess.Popen([KFDA, "identify", "album", "--xmp", "--name", name])
        for name in ("alice", "bob")
    ]
    assert [run.wait(300) for run in runs] == [0, 0]
    assert [names_in(f"{path}.xmp") for path in photos] == [["alice", "bob"]] * 6
