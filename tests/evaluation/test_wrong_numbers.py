"""Inputs that could give a wrong number in silence. Each must be right, or refused."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from sklearn.metrics import roc_auc_score

import kfda_face
from kfda_face import KfdaError
from kfda_face.evaluation.metrics.scores import Scores
from tests.generated import crowd, face, write_people

LABELS = np.repeat(range(1, 13), 6)
NOISE = np.random.default_rng(0).normal(size=(72, 8)).round(4)
FEATURES = np.random.default_rng(1).normal(size=(13, 8))[LABELS] + NOISE


def pictures(first_photo):
    return np.array([face(p, first_photo + n) for n, p in enumerate(LABELS)], float)


def scores_of(probes):
    np.savez("test.npz", x=probes, y=LABELS)
    return kfda_face.evaluate("train.npz", "thesis", test="test.npz")[0].scores.matrix


@pytest.mark.parametrize("unit", [1, 1 / 255, 16])
def test_probes_are_read_on_the_scale_of_the_training_pictures(unit):
    np.savez("train.npz", x=unit * pictures(0), y=LABELS)
    probes = unit * pictures(100)
    clean = scores_of(probes)
    assert scores_of(probes / 2).max() < clean.max(axis=1).min()  # They stay dark.
    probes[0, 0, 0] = 600 * unit
    assert np.array_equal(scores_of(probes)[1:], clean[1:])


def test_probes_in_another_unit_are_refused():
    np.savez("train.npz", x=pictures(0), y=LABELS)
    for unit in (1 / 255, 256):
        with pytest.raises(KfdaError, match="same unit"):
            scores_of(unit * pictures(100))


def test_one_bright_pixel_does_not_darken_a_models_probes(faces):
    model = kfda_face.train(faces, None, config="thesis").model
    probes = pictures(100)[:42]
    probes[0, 0, 0] = 600
    np.savez("test.npz", x=probes, y=[f"p{label}" for label in LABELS[:42]])
    assert kfda_face.evaluate("test.npz", model=model)[0].accuracy == 1


def write_table(metadata, headings=True, names="f{}"):
    rows = np.column_stack([LABELS, *metadata.values(), NOISE])
    heading = ",".join(["label", *metadata, *map(names.format, range(8))]) if headings else ""
    np.savetxt("set.csv", rows, "%.10g", ",", header=heading, comments="")


@pytest.mark.parametrize("headings", [True, False])
@pytest.mark.parametrize(
    "metadata",
    [
        {"subject_id": LABELS + 100},
        {"age": 20 + 3 * LABELS + np.arange(72) % 2, "sex": LABELS % 2},
        {"image_id": np.arange(1001, 1073)},
        {"height": 1.5 + LABELS / 37},
        {"taken": 1e5 + np.arange(72) ** 1.1},
    ],
)
def test_metadata_is_left_out_of_the_features(metadata, headings):
    write_table(metadata, headings)
    (result,) = kfda_face.evaluate("set.csv", variables=None if headings else "1", repeats=2)
    assert np.array_equal(result.vectors, NOISE)
    left_out = ", ".join(metadata) if headings else "2"
    assert f"left out: {left_out}" in result.samples.notes[-1]
    assert result.accuracy < 0.25


@pytest.mark.parametrize("variables", ["age,f*,label", "2..10,1"])
def test_the_user_can_name_the_features(variables):
    write_table({"age": 20 + LABELS})
    (result,) = kfda_face.evaluate("set.csv", variables=variables, repeats=1)
    assert np.array_equal(result.vectors, np.column_stack([20 + LABELS, NOISE]))


def test_split_files_of_other_data_or_with_shared_samples_are_refused():
    np.savez("set.npz", x=FEATURES, y=LABELS)
    savemat("smaller.mat", {"trainIdx": range(1, 31, 2), "testIdx": range(2, 31, 2)})
    with pytest.raises(KfdaError, match=r"are of 30 samples; set\.npz has 72"):
        kfda_face.evaluate("set.npz", protocol="splits:smaller.mat")
    savemat("same.mat", {"trainIdx": range(1, 73), "testIdx": range(1, 73)})
    with pytest.raises(KfdaError, match="both trains on and tests 72"):
        kfda_face.evaluate("set.npz", protocol="splits:same.mat")


def test_saved_splits_follow_the_rows_and_refuse_other_data():
    np.savez("set.npz", x=FEATURES, y=LABELS)
    (first,) = kfda_face.evaluate("set.npz", repeats=2)
    kfda_face.write_report("r", [first], details=False)
    np.savez("reversed.npz", x=FEATURES[::-1], y=LABELS[::-1])
    (again,) = kfda_face.evaluate("reversed.npz", protocol="splits:r")
    assert np.array_equal(71 - again.splits[1].train, first.splits[1].train)
    np.savez("other.npz", x=NOISE, y=np.roll(LABELS, 1))
    with pytest.raises(KfdaError, match="lacks or labels otherwise"):
        kfda_face.evaluate("other.npz", protocol="splits:r")


def write_list(name, folder, more=""):
    lines = [f"{path},{path.parent.name}" for path in sorted(Path(folder).glob("*/*"))]
    Path(name).write_text("\n".join(lines) + more)
    return name


def test_saved_splits_fit_the_same_files_under_another_prefix():
    write_people(Path("old/disk"), crowd(3, 4))
    (first,) = kfda_face.evaluate(write_list("old.csv", "old/disk"), repeats=2)
    kfda_face.write_report("r", [first], details=False)
    shutil.copytree("old/disk", "new")
    face(0, 99).save("new/p0/0.png")  # So the pixels cannot say which file is which.
    for moved in (write_list("new.csv", Path("new").absolute()), "new"):
        (again,) = kfda_face.evaluate(moved, protocol="splits:r")
        assert np.array_equal(again.scores.sample, first.scores.sample)


@pytest.mark.parametrize("protocol", ["random:2", "kfold:3", "open-set:3"])
@pytest.mark.parametrize("kind", ["features", "pictures"])
def test_the_order_of_the_rows_has_no_say_in_the_splits(protocol, kind):
    rows = FEATURES if kind == "features" else pictures(0)
    order = np.random.default_rng(0).permutation(72)
    np.savez("set.npz", x=rows, y=LABELS)
    np.savez("mixed.npz", x=rows[order], y=LABELS[order])
    plain, mixed = kfda_face.evaluate(
        ["set.npz", "mixed.npz"], "thesis", protocol=protocol, repeats=2
    )
    for one, other in zip(plain.splits, mixed.splits, strict=True):
        assert set(one.train) == set(order[other.train])


def test_near_duplicates_of_training_photos_are_not_scored(faces, probes, trained):
    shutil.copytree(probes, "new")
    for person in range(4):
        with Image.open(faces / f"p{person}/0.png") as image:
            image.save(f"new/p{person}/copy.jpg", quality=90)
    for plan in (
        {"faces": faces, "test": "new"},
        {"faces": "new", "model": trained},
        {"faces": faces, "test": "new", "model": trained},
    ):
        record = kfda_face.evaluate(**plan)[0].to_mapping()
        assert [Path(each["file"]).name for each in record["skipped"]] == ["copy.jpg"] * 4
        assert record["probes"] == 20


def test_no_row_is_named_for_a_descriptor_that_did_not_run():
    np.savez("set.npz", x=FEATURES, y=LABELS)
    results = kfda_face.evaluate("set.npz", ["gabor", "photos", "eigenfaces"], repeats=1)
    assert [r.config for r in results] == ["features", "features coef0=1 ridge=1", "eigenfaces"]


def test_true_accepts_count_every_impostor():
    label = np.arange(2000) % 400
    matrix = np.random.default_rng(0).normal(size=(2000, 400)).astype(np.float32)
    own = np.eye(400, dtype=bool)[label]
    matrix[own] += 3
    nobody = np.zeros(2000, bool)
    scores = Scores(0 * label, 0 * label, np.arange(2000), label, nobody, ~nobody, matrix)
    threshold = np.sort(matrix[~own])[-80]  # 79 of the 798,000 may pass.
    assert scores.verification.true_accepts(0.0001) == np.mean(matrix[own] > threshold)


def exported(report):
    with next(Path(report, "scores").iterdir()).open() as file:
        return list(csv.DictReader(file))


def check_rates(report, same, scores, rounds):
    (record,) = json.loads(Path(report, "results.json").read_text())
    threshold = np.sort(scores[~same])[-1 - np.sum(~same) // 100]
    passed = scores > threshold
    by_round = [passed[same & (rounds == each)].mean() for each in set(rounds)]
    assert 0 < record["true_accepts"]["0.01"] == passed[same].mean() < 1
    assert record["true_accepts_std"]["0.01"] == pytest.approx(np.std(by_round))
    assert record["auc"] == pytest.approx(roc_auc_score(same, scores))
    return record


def test_the_rates_follow_from_the_exported_scores():
    np.savez("set.npz", x=FEATURES, y=LABELS)
    kfda_face.write_report("r", kfda_face.evaluate("set.npz", protocol="open-set:3", repeats=4))
    rows = exported("r")
    claims = [(row, str(person)) for row in rows for person in range(1, 13) if row[str(person)]]
    record = check_rates(
        "r",
        np.array([row["person"] == person for row, person in claims]),
        np.array([float(row[person]) for row, person in claims]),
        np.array([row["split"] for row, _ in claims]),
    )
    strangers = sorted(float(row["score"]) for row in rows if row["stranger"] == "1")
    threshold = strangers[-1 - len(strangers) // 10]
    enrolled = [row for row in rows if row["stranger"] == "0"]
    found = [r["predicted"] == r["person"] and float(r["score"]) > threshold for r in enrolled]
    assert record["found_at"]["0.1"] == np.mean(found)


def test_the_rates_of_pairs_follow_from_the_exported_scores():
    np.savez("set.npz", x=FEATURES, y=LABELS)
    pairs = [(a, b) for a in range(72) for b in range(a + 1, min(a + 9, 72))]
    lines = [*(f"#{a + 1},#{b + 1},{LABELS[a] == LABELS[b]}" for a, b in pairs)]
    Path("pairs.csv").write_text("\n".join(lines))
    kfda_face.write_report("r", kfda_face.evaluate("set.npz", protocol="pairs:pairs.csv"))
    table = np.array(
        [[row[name] for name in ("same", "score", "fold")] for row in exported("r")], float
    )
    check_rates("r", table[:, 0] == 1, table[:, 1], table[:, 2])


def test_a_list_with_a_total_and_a_name_in_capitals(kfda):
    write_people(Path("f"), {"Anna": 3, "Bob": 3})
    listing = Path(write_list("list.csv", "f", "\nTotal,6\n"))
    listing.write_text(listing.read_text().replace(",Anna", ",ANNA", 1))
    done = kfda("evaluate", listing, "--format", "json")
    assert "ANNA and Anna differ only in case" in done.stderr
    assert "line 7 (Total 6)" in done.stderr
    assert json.loads(done.stdout)[0]["photos"] == 6


def test_a_tables_total_is_no_sample():
    write_table({})
    with Path("set.csv").open("a") as file:
        print("Total", *NOISE.sum(axis=0), sep=",", file=file)
    assert np.array_equal(kfda_face.evaluate("set.csv", repeats=1)[0].vectors, NOISE)


def test_a_test_table_is_read_by_the_training_tables_headings():
    table = np.column_stack([LABELS, FEATURES]).astype(str)
    table = np.vstack([["label", *"abcdefgh"], table])
    np.savetxt("train.csv", table[0::2], "%s", ",")
    np.savetxt("test.csv", table[[0, *range(1, 73, 2)], ::-1], "%s", ",")
    (result,) = kfda_face.evaluate("train.csv", test="test.csv")
    assert np.array_equal(result.vectors[36:], FEATURES[0::2])
