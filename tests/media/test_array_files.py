"""Pictures and feature vectors in .mat, .npz and CSV files."""

from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

import kfda_face
from kfda_face import KfdaError
from kfda_face.media.datasets.arrays import Layout
from kfda_face.media.datasets.labelled import open_samples
from tests.generated import face

LABELS = np.repeat([1, 2, 3, 4, 5, 10], 5)
NAMES = [str(label) for label in LABELS]
PICTURES = np.array([face(label, photo, (24, 30)) for photo, label in enumerate(LABELS)])
RANDOM = np.random.default_rng(0)
FEATURES = (RANDOM.normal(size=(11, 256))[LABELS] + RANDOM.normal(size=(30, 256))).round(3)
FEW = FEATURES[:, :3]


def opened(path, variables=None, shape=None):
    return open_samples(path, (), Layout.of(variables, shape, False))


def pixels(dataset):
    return np.array([source.read().grey for source in dataset.sources])


def cells(*values):
    return np.array([*values, None], object)[:-1]


@pytest.mark.parametrize(
    "variables",
    [
        {"x": PICTURES[:29].transpose(1, 2, 0), "label": LABELS[:29]},
        {"x": PICTURES.transpose(1, 2, 0) / 255, "label": LABELS[:, None] * 1.0, "n": 30},
        {"faces": PICTURES[:29], "who": cells(*NAMES[:29]), "number": np.arange(29)},
        {"x": PICTURES.transpose(1, 2, 0)[:, :, None], "y": NAMES},
        {"x": np.repeat(PICTURES.transpose(1, 2, 0)[:, :, None], 3, axis=2), "y": LABELS},
        {"set": {"images": cells(*PICTURES), "labels": LABELS}},
        {"fea": [picture.ravel("F") for picture in PICTURES], "gnd": LABELS, "sex": LABELS % 2},
        {"X": np.transpose([picture.ravel("F") for picture in PICTURES]), "Y": LABELS},
    ],
)
def test_pictures_in_a_mat_file(variables):
    savemat("set.mat", variables)
    dataset = opened("set.mat")
    count = len(dataset.people)
    assert dataset.people == NAMES[:count]
    assert np.corrcoef(pixels(dataset).ravel(), PICTURES[:count].ravel())[0, 1] > 0.9999


def test_rows_of_a_given_shape_run_either_way():
    for order in "CF":
        np.savez("set.npz", x=[picture.ravel(order) for picture in PICTURES], y=NAMES)
        assert (pixels(opened("set.npz", shape="24x30")) == PICTURES).all()
    with pytest.raises(KfdaError, match="720 numbers"):
        opened("set.npz", shape=(10, 10))


def test_ambiguous_variables_are_listed_and_can_be_named():
    savemat("set.mat", {"x": FEATURES, "x2": FEW, "label": LABELS})
    with pytest.raises(
        KfdaError, match=r"x \(30x256\), x2 \(30x3\), label \(30\).*--variables x,label"
    ):
        opened("set.mat")
    assert (opened("set.mat", "x2,label").vectors == FEW).all()
    with pytest.raises(KfdaError, match="Did you mean 'label'"):
        opened("set.mat", "x,labels")


def test_rows_that_may_be_either_are_asked_about(kfda):
    savemat("set.mat", {"fea": FEATURES.cumsum(axis=1), "gnd": LABELS})
    assert "--descriptor features" in kfda("evaluate", "set.mat", status=1).stderr
    for answer, framing in (("--descriptor=features", "features"), ("--shape=16x16", "crops")):
        assert kfda.json("evaluate", "set.mat", answer)[0]["framing"] == framing


@pytest.mark.parametrize("rows", [FEATURES, FEATURES.T, sparse.csr_matrix(FEATURES)])
def test_features_of_a_square_length_are_not_pictures(rows):
    savemat("set.mat", {"fea": rows, "gnd": LABELS})
    assert (opened("set.mat").vectors == FEATURES).all()


def table(heading, line):
    lines = (line.format(n=n, y=y, x=x) for n, (y, x) in enumerate(zip(LABELS, FEW, strict=True)))
    return "\n".join([heading, *lines])


@pytest.mark.parametrize(
    "text",
    [
        table("", "{y},{x[0]},{x[1]},{x[2]}"),
        table("", "{x[0]:e} {x[1]:e} {x[2]:e} {y:e}"),
        table(",0,1,2,label", "{n},{x[0]},{x[1]},{x[2]},{y}"),
        table("label,,a,b,c,", "{y},,{x[0]},{x[1]},{x[2]},"),
        table("0,1,2,3", "{x[0]},{x[1]},{x[2]},{y}"),
        table("\ufeffMy features;;;\r\na;Person;b;c", "{x[0]};{y};{x[1]};{x[2]}\r").replace(
            ".", ","
        ),
        table("file\tclass\ta\tb\tc", "{n}.jpg\t{y}\t{x[0]}\t{x[1]}\t{x[2]}"),
    ],
)
def test_tables_as_they_are_saved(text):
    Path("set.csv").write_text(text, "utf-8")
    dataset = opened("set.csv")
    assert dataset.people == NAMES
    assert (dataset.vectors == FEW).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("", "{y},{x[0]},{x[1]},{y}"), "could be 1 or 4"),
        (table("", "{x[0]},{x[1]},{x[2]}"), "which column"),
        (table("", "{y},{x[0]},{x[1]}") + "\n1,0.5", "line 32, has 2 cells"),
        (table("", "{y},{x[0]},{x[1]}") + "\n1,,0.5", "line 32, column 2"),
        (table("", "{y},{x[0]},{x[1]}") + "\n1,nan,0.5", "sample 31"),
    ],
)
def test_bad_tables_are_explained(text, message):
    Path("set.csv").write_text(text)
    with pytest.raises(KfdaError, match=message):
        opened("set.csv")


def test_a_list_of_photos_with_numbers_beside_them_is_photos_unless_told():
    Path("a 1 2 3.png").touch()
    Path("set.csv").write_text(table("path,label,a,b,c", "a 1 2 3.png,{y},{x[0]},{x[1]},{x[2]}"))
    assert opened("set.csv").vectors is None
    assert (open_samples("set.csv", (), Layout(features=True)).vectors == FEW).all()


def test_pickles_are_never_opened():
    np.savez("set.npz", x=FEATURES, y=cells(*NAMES))
    with pytest.raises(KfdaError, match="astype"):
        opened("set.npz")


@pytest.mark.parametrize("protocol", ["random:2", "first:2", "kfold:3", "loo", "open-set:3"])
def test_features_get_every_protocol_in_any_unit(protocol):
    np.savez("set.npz", x=FEATURES, y=NAMES)
    np.savez("scaled.npz", x=1e4 * FEATURES, y=NAMES)
    plain, scaled = kfda_face.evaluate(["set.npz", "scaled.npz"], protocol=protocol)
    assert (plain.config, plain.accuracy) == ("features", 1)
    assert np.allclose(plain.scores.matrix, scaled.scores.matrix, atol=1e-5)


def test_features_that_part_people_badly_still_keep_strangers_out():
    random, labels = np.random.default_rng(1), np.repeat(range(30), 8)
    rows = random.normal(size=(30, 12))[labels] + random.normal(size=(240, 12))
    np.savez("set.npz", x=rows, y=labels)
    record = kfda_face.evaluate("set.npz", protocol="open-set:5")[0].to_mapping()
    assert record["strangers_named"] < 0.02
    assert record["found"] > 0.05


def test_no_probe_has_a_say_in_the_scale_of_features():
    np.savez("train.npz", x=FEATURES[::2], y=NAMES[::2])
    np.savez("test.npz", x=FEATURES[1::2], y=NAMES[1::2])
    np.savez(
        "more.npz", x=[*FEATURES[1::2], 1e3 * FEATURES[1], FEATURES[0]], y=NAMES[1::2] + NAMES[:2]
    )
    test, more = kfda_face.evaluate("train.npz", test=["test.npz", "more.npz"])
    assert np.allclose(test.scores.matrix, more.scores.matrix[:-1])
    assert len(more.to_mapping()["skipped"]) == 1


def test_features_are_tuned_and_reported_but_not_trained_on(kfda, faces):
    np.savez("set.npz", x=FEATURES, y=np.roll(NAMES, 1))
    assert kfda.json("tune", "set.npz")["settings"]["descriptor"] == "features"
    kfda("evaluate", "set.npz", "--config", "tuned.toml", "--report", "r")
    assert "taken for" in Path("r/index.html").read_text()
    assert "feature vectors" in kfda("train", "set.npz", status=1).stderr
    assert (
        "cannot describe photos" in kfda("train", faces, "--config", "tuned.toml", status=2).stderr
    )
    for plan in ({"degrade": "blur"}, {"descriptor": "gabor"}, {"test": faces}):
        with pytest.raises(KfdaError, match="feature vectors"):
            kfda_face.evaluate("set.npz", **plan)
