"""What a NAS, a camera and a photo editor leave in a folder."""

from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kfda_face.media.datasets.labelled import open_dataset
from kfda_face.media.datasets.naming import name_in
from kfda_face.media.walking import is_excluded, walk
from tests.generated import write_people


def test_a_nas_folder_is_nobody_and_is_not_searched():
    system = ["#recycle", "@Recycle", "#snapshot", "@Recently-Snapshot", "~snapshot", "@eaDir"]
    system += ["$Recycle.Bin", "lost+found", "@tmp", ".Trash-1000"]
    own = ["#1 fan", "@alice", "Recycle Man"]
    dataset = open_dataset(write_people(Path("faces"), dict.fromkeys(system + own, 1)), ())
    assert (sorted(dataset.people), dataset.notes) == (own, [])
    assert len(list(walk("faces"))) == len(own)


@pytest.mark.parametrize(
    "stem",
    [
        *("alice_2-edited", "alice (1)", "alice copy", "alice copy 2", "alice_2 - Copy (3)"),
        *("alice-Edit-2", "alice_3~2", "alice (copy)", "alice (another copy)", "alice_1_cropped"),
        *("alice_2-edited(1)", "Copy (2) of alice", "alice - Kopie"),
    ],
)
def test_copies_and_edits_are_the_same_person(stem):
    assert name_in(f"{stem}.jpg") == "alice"
    assert name_in(f"{stem}.jpg".replace("alice", "IMG_0001")) is None


def test_edit_can_be_a_first_name():
    assert name_in("Nagy_Edit_1.jpg") == "Nagy_Edit"


def test_a_raw_file_is_listed_only_if_it_is_alone():
    for name in ("a.CR2", "A.jpg", "b.nef", "b.nef.jpg", "c.dng", "c.dng.xmp", "d.mp4"):
        Path(name).touch()
    assert list(walk(".")) == ["./A.jpg", "./b.nef.jpg", "./c.dng"]


@given(st.text("ab./[", min_size=1, max_size=6), st.lists(st.text("ab./*?[]!", max_size=4)))
def test_exclude_matches_the_path_or_any_part(path, patterns):
    expected = any(fnmatchcase(text, p) for p in patterns for text in (path, *path.split("/")))
    assert is_excluded(path, patterns) == expected
