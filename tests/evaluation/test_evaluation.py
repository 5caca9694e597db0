import csv
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.io import savemat
from sklearn.metrics import roc_curve, top_k_accuracy_score

import kfda_face
from benchmarks.simulation import simulated
from kfda_face.base.errors import KfdaError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.metrics.significance import compare
from kfda_face.evaluation.metrics.verification import Verification
from kfda_face.evaluation.running import ranking
from tests.generated import crowd, face, save_face, write_people

PROTOCOLS = ["random:3", "random:half", "first:3", "kfold:3", "loo", "open-set:3", "lighting"]
LIGHTS = ["A+000E+00", "A+005E-10", "A-010E+00", "A+020E+10", "A-035E+15", "A+070E+00", "A+120E+00"]


def lit(folder, person_shown):
    for person, (photo, light) in ((p, shot) for p in range(12) for shot in enumerate(LIGHTS)):
        save_face(folder / f"p{person}/{photo}_{light}.png", person_shown(person, photo), photo)
    return folder


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    """Twelve folders into which the photos of twelve people were dealt at random."""
    deals = [np.random.default_rng(photo).permutation(12) for photo in range(7)]
    return lit(tmp_path_factory.mktemp("shuffled"), lambda person, photo: int(deals[photo][person]))


def random_scores(seed, rounds=1):
    random = np.random.default_rng(seed)
    label, none = np.arange(200) % 5, np.zeros(200, bool)
    matrix, split = (
        random.normal(size=(200, 5)) + 1.5 * np.eye(5)[label],
        np.arange(200) * rounds // 200,
    )
    return Scores(split, split, np.arange(200), label, none, ~none, matrix)


def test_evaluate_defaults_and_record(kfda, faces):
    (record,) = kfda.json("evaluate", faces)
    assert [record[key] for key in ("dataset", "config", "protocol")] == [
        str(faces),
        "gabor",
        "random:half",
    ]
    assert [record[key] for key in ("accuracy", "accuracy_std", "splits", "probes")] == [
        1,
        0,
        10,
        240,
    ]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_shuffled_labels_give_chance(shuffled, protocol):
    (result,) = kfda_face.evaluate(shuffled, protocol=protocol)
    assert result.accuracy < 0.3


def test_tuning_on_shuffled_labels_gives_chance(shuffled):
    assert kfda_face.tune(shuffled, config="thesis").accuracy < 0.25


def test_tune_writes_a_config_that_trains(kfda, faces):
    record = kfda.json("tune", faces, "--config", "thesis", "--components", 1, "--folds", 3)
    assert tomllib.loads(Path("tuned.toml").read_text()) == record["settings"]
    assert record["settings"]["components"] == 1
    kfda("train", faces, "--config", "tuned.toml")
    assert "--force" in kfda("tune", faces, status=1).stderr


def test_tuning_mends_a_bad_start(faces):
    Path("bad.toml").write_text('extends = "thesis"\ncomponents = 1')
    tuning = kfda_face.tune(faces, config="bad.toml")
    assert tuning.untuned_accuracy < 0.9 < 0.95 < tuning.accuracy
    assert tuning.settings.components != 1
    assert kfda_face.train(faces, None, config=tuning.settings).model.settings == tuning.settings
    (result,) = kfda_face.evaluate(faces, **tuning.settings.acting())
    assert result.settings == tuning.settings


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_identical_images_never_fall_on_both_sides(protocol, tmp_path):
    lit(tmp_path, lambda person, _: person)
    for person in range(12):
        shutil.copy(f"p{person}/0_{LIGHTS[0]}.png", f"p{person // 2}/copy{person}_{LIGHTS[-1]}.png")
    (result,) = kfda_face.evaluate(tmp_path, protocol=protocol)
    images = result.samples.images
    assert len(result.to_mapping()["duplicates"]) == 12
    for split in result.splits:
        assert not set(images[split.train]) & set(images[split.probes])


def test_what_each_protocol_trains_on(tmp_path):
    lit(tmp_path, lambda person, _: person)

    def splits(protocol):
        return kfda_face.evaluate(tmp_path, protocol=protocol)[0].splits

    assert list(splits("first:2")[0].train) == [7 * p + i for p in range(12) for i in (0, 1)]
    assert all(list(np.bincount(split.train // 7)) == [2] * 12 for split in splits("random:2"))
    assert sorted(np.concatenate([split.probes for split in splits("kfold:4")])) == list(range(84))
    assert [len(split.train) for split in splits("loo")] == [83] * 84
    assert {(len(s.train), len(s.probes)) for s in splits("open-set:2:5")} == {(10, 74)}
    subsets = kfda_face.evaluate(tmp_path, protocol="lighting")[0].to_mapping()["subsets"]
    assert [(s["subset"], s["probes"]) for s in subsets] == [(n, 12) for n in (2, 3, 4, 5)]


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ("randm:2", "Did you mean"),
        ("kfold:1", "at least 2"),
        ("random:6", "no probes"),
        ("lighting", "light"),
    ],
)
def test_impossible_protocols_are_explained(faces, protocol, message):
    with pytest.raises(KfdaError, match=message):
        kfda_face.evaluate(faces, protocol=protocol)


def test_unreadable_probes_count_as_failures(kfda, tmp_path):
    (write_people(tmp_path / "f", crowd(3, 3)) / "p0/9.png").write_text("broken")
    (record,) = kfda.json("evaluate", "f", "--protocol", "first:2")
    assert (record["accuracy"], record["failed_probes"]) == (3 / 4, 1)
    assert record["failures"][0]["file"] == "f/p0/9.png"


def test_mat_splits_are_followed_as_they_are(kfda):
    rows = [np.asarray(face(n // 2, n, (32, 32))).ravel("F") for n in range(6)]
    savemat("set.mat", {"fea": rows, "gnd": [1, 1, 2, 2, 3, 1]})
    Path("splits").mkdir()
    savemat("splits/1.mat", {"trainIdx": np.uint8([1, 3, 5]), "testIdx": [2, 4]})
    savemat("splits/2.mat", {"trainIdx": [1, 3, 5], "testIdx": [2, 6]})
    (record,) = kfda.json(
        "evaluate", "set.mat", "--config", "baseline", "--protocol", "splits:splits"
    )
    assert (record["accuracies"], record["accuracy_std"]) == ([1, 0.5], 0.25)
    savemat("splits/3.mat", {"trainIdx": [0], "testIdx": [7]})
    assert "3.mat" in kfda("evaluate", "set.mat", "--protocol", "splits:splits", status=1).stderr


def test_a_model_scores_as_identify_does(kfda, model, faces, probes):
    (record,) = kfda.json("evaluate", probes, "--model", model, "--report", "r")
    assert (record["accuracy"], record["found"], record["strangers_named"]) == (1, 1, 0)
    with next(Path("r/scores").iterdir()).open() as file:
        scores = {row["file"]: float(row["score"]) for row in csv.DictReader(file)}
    printed = {r["file"]: r["score"] for r in kfda.json("identify", probes)}
    assert scores == pytest.approx(printed, abs=6e-7)  # `identify` prints six digits.
    (tested,) = kfda.json("evaluate", faces, "--test", probes)
    assert tested["equal_error_rate"] == record["equal_error_rate"]
    assert "trained on every image" in kfda("evaluate", faces, "--model", model, status=1).stderr


def test_metrics_agree_with_scikit_learn():
    scores = random_scores(0)
    expected = [top_k_accuracy_score(scores.label, scores.matrix, k=k) for k in (1, 2, 3)]
    assert list(scores.cmc()[:3]) == pytest.approx(expected)
    false, true, _ = roc_curve(
        np.eye(5)[scores.label].ravel(), scores.matrix.ravel(), drop_intermediate=False
    )
    assert np.allclose(scores.roc(), (false, true))
    assert scores.equal_error_rate() == pytest.approx(
        false[np.abs(false + true - 1).argmin()], abs=0.003
    )
    assert sum(times for *_, times in scores.confusions()) == round(200 * (1 - expected[0]))


def test_the_shortcuts_agree_with_the_whole_curve():
    for seed in range(20):
        random = np.random.default_rng(seed)
        impostors, genuine = (
            random.normal(size=300).round(1),
            random.normal(seed / 3, 1, 40).round(1),
        )
        genuine[: seed % 3 * 12] = -np.inf
        claims = Verification.of(impostors, genuine)
        false, true = claims.roc()
        assert claims.equal_error_rate() == pytest.approx(np.interp(0, false + true - 1, false))
        assert claims.true_accepts(0.01) == pytest.approx(true[false <= 0.01 + 1e-9].max())
        assert claims.true_accepts(0.001) is None


def test_one_round_without_mutual_confusions_is_a_paired_t_test_over_people():
    first, second = random_scores(0), random_scores(1)
    for scores in (first, second):  # Each is only ever taken for the next, never the reverse.
        for step in (2, 3, 4):
            scores.matrix[np.arange(200), (scores.label + step) % 5] = -9
    expected = stats.ttest_rel(*(np.bincount(s.label, s.right) / 40 for s in (first, second)))
    found = compare(first, second, "")
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert compare(first, first, "").p_value == 1


def test_people_who_are_taken_for_each_other_widen_the_interval_as_the_formula_says():
    ours, theirs = random_scores(0, rounds=4), random_scores(1, rounds=4)
    theirs.matrix[theirs.label == 0, 1] += 2
    theirs.matrix[theirs.label == 1, 0] += 2
    gains = ours.right.astype(int) - theirs.right
    lead = gains.mean()
    between_people = sum(
        (0.2 * (gains[ours.label == p].mean() - lead)) ** 2 / 0.8 for p in range(5)
    )
    between_rounds = gains.reshape(4, 50).mean(axis=1).var(ddof=1) / 4

    def part(p, q):
        counts = [np.sum((s.label == p) & (s.matrix.argmax(axis=1) == q)) for s in (theirs, ours)]
        return (counts[0] - counts[1]) / 200

    mutual = sum(part(p, q) * part(q, p) for p in range(5) for q in range(5) if p != q)
    assert mutual > between_people / 2
    law = stats.t(4, lead, np.sqrt(between_people + between_rounds + mutual))
    found = compare(ours, theirs, "")
    assert (found.low, found.high) == pytest.approx(law.interval(0.95))
    assert found.p_value == pytest.approx(2 * law.cdf(0))


def test_rounds_are_tallied():
    first, second = random_scores(0, 10), random_scores(1, 10)
    leads, found = first.accuracies() - second.accuracies(), compare(first, second, "")
    assert (found.won, found.lost, found.tied) == (sum(leads > 0), sum(leads < 0), sum(leads == 0))


def test_the_comparison_holds_its_level_and_has_power():
    level, power = (
        np.mean([comparison.p_value < 0.05 for comparison, _ in simulated([6] * 15, 2, lead, runs)])
        for lead, runs in ((0, 200), (0.6, 30))
    )
    assert level < 0.07
    assert power > 0.7


@pytest.mark.parametrize("rough", [1000, 0])
@pytest.mark.parametrize("config", ["gabor", "kpca", "fisherfaces", "kfd", "ckfd", "kernel-rbf"])
def test_the_search_ranks_as_a_whole_fit_does(shuffled, config, rough, monkeypatch):
    monkeypatch.setattr(ranking, "ROUGH_FROM", rough)
    results = kfda_face.evaluate(shuffled, config, vary={"components": [9, "all"]}, repeats=2)
    scanned = results[0].scanned
    folds = [scanned.fold(split) for split in results[0].splits]
    counts = ranking.count_right(scanned.vectors, folds, [r.settings for r in results], Workers())
    assert counts.sum(axis=1).tolist() == [result.scores.right.sum() for result in results]
