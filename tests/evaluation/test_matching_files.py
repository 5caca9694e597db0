"""Files of features and pairs must be about the photos that they are scored for."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import kfda_face
from kfda_face import KfdaError
from kfda_face.evaluation.protocols.groupings import Grouping
from kfda_face.evaluation.protocols.pair_files import read_pairs
from kfda_face.media.datasets.feature_files import with_features
from kfda_face.media.datasets.labelled import open_dataset
from tests.generated import face

NAMES = [f"p{person}/{number}.png" for person in range(3) for number in range(4)]
NOISE = np.random.default_rng(0).normal(size=(24, 8))


@pytest.fixture
def probes():
    """Write train/ and test/, with other pictures under the same names, and list test/."""
    for folder, first in (("train", 0), ("test", 100)):
        for index, name in enumerate(NAMES):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            face(index // 4, first + index).save(Path(folder, name))
    return open_dataset("test", ())


def write_features(*folders):
    paths = [f"{folder}/{name}" for folder in folders for name in NAMES]
    np.savez("own.npz", paths=paths, vectors=NOISE[: len(paths)])
    return "own.npz"


def test_a_row_of_another_picture_is_not_used(probes):
    with pytest.raises(KfdaError, match="no row for 12 photos"):
        with_features(probes, write_features("train"))
    shutil.copytree("test", "copy")
    assert np.array_equal(with_features(probes, write_features("copy")).vectors, NOISE[:12])


@pytest.mark.parametrize("prefix", ["", "/gone/"])
def test_of_two_rows_with_one_ending_the_closer_is_used(probes, prefix):
    found = with_features(probes, write_features(f"{prefix}train", f"{prefix}test"))
    assert np.array_equal(found.vectors, NOISE[12:])
    assert any("/gone/test/p0/0.png was taken for" in note for note in found.notes) == bool(prefix)


def test_a_row_is_named_for_its_file_once(probes):
    (result,) = kfda_face.evaluate("test", features=write_features("test"), repeats=1)
    assert result.config == "features=own.npz"


def test_tuning_on_features_keeps_copies_of_a_photo_together():
    for name in NAMES:
        Path("copies", name).parent.mkdir(parents=True, exist_ok=True)
        face(int(name[1]), 0).save(Path("copies", name))
    with pytest.raises(KfdaError, match="too few photos"):
        kfda_face.tune("copies", features=write_features("copies"), folds=2)


def test_nameless_data_sets_are_told_apart(probes):
    sets = [{own.name: own for own in Path(folder).iterdir()} for folder in ("train", "test")]
    results = kfda_face.evaluate(sets, "thesis", repeats=1)
    assert [result.dataset for result in results] == ["the given photos 1", "the given photos 2"]


def test_a_split_without_a_usable_photo_gives_the_cause(probes):
    for person in range(3):
        Path(f"test/p{person}/0.png").write_bytes(Path("test/p0/1.png").read_bytes()[: 60 + person])
    with pytest.raises(KfdaError) as raised:
        kfda_face.evaluate("test", "thesis", protocol="first:1")
    assert "0.png" in raised.value.remedy


def test_a_list_says_that_its_numbers_are_not_the_features(probes):
    lines = [",".join([f"test/{name}", name[:2], *map(str, NOISE[0])]) for name in NAMES]
    Path("list.csv").write_text("\n".join(["path,label,a,b,c,d,e,f,g,h", *lines]))
    (notice,) = open_dataset("list.csv", ()).notes
    assert "8 columns of numbers" in notice


def pairs_of(probes, indices):
    lines = [f"{NAMES[a]},{NAMES[b]},{int(a // 4 == b // 4)}" for a, b in indices]
    Path("pairs.csv").write_text("\n".join(lines))
    return read_pairs("pairs.csv", probes)


def test_repeated_pairs_and_a_photo_with_itself_are_left_out(probes):
    indices = [(a, a + 1) for a in range(11)]
    _, clean = pairs_of(probes, indices)
    used, untidy = pairs_of(probes, [(3, 3), *indices, *((b, a) for a, b in indices)])
    assert np.array_equal(untidy.samples, clean.samples)
    assert np.array_equal(untidy.fold, clean.fold)
    assert "Left out 12 lines" in used.notes[-1]
    with pytest.raises(KfdaError, match="a photo with itself"):
        pairs_of(probes, [(0, 0), (1, 1)])


@pytest.mark.parametrize(
    ("by", "cells", "groups"),
    [
        ("x=10", ["3", "NA", "12"], ["under 10", "10 and over", "(empty)"]),
        ("x", ["3", "NaN", "3.0"], ["3", "(empty)"]),
        ("x", ["EU", "NA", "EU"], ["EU", "NA"]),
    ],
)
def test_a_missing_number_is_an_empty_cell(by, cells, groups):
    assert list(Grouping.parse(by).groups({"x": cells}, np.arange(3)[:, None])) == groups
