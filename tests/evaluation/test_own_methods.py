"""A user's features and classifiers, on the same splits as the presets."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.feature import hog
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import kfda_face
from kfda_face import KfdaError
from kfda_face.evaluation.running.own_classifiers import OwnClassifier
from tests.generated import crowd, write_people


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    """People whom no method names without mistakes."""
    return write_people(tmp_path_factory.mktemp("hard") / "faces", crowd(6, 5), change=150)


def write_hog(*folders, prefix="/elsewhere/"):
    """Write mine/hog.toml and its vectors, in another order and under another prefix."""
    paths = sorted((path for folder in folders for path in folder.glob("*/*")), reverse=True)
    vectors = {
        prefix + "/".join(path.parts[-3:]): hog(np.asarray(Image.open(path)), 4, (15, 15))
        for path in paths
    }
    Path("mine").mkdir(exist_ok=True)
    lines = (",".join([name, *map(str, vector)]) for name, vector in vectors.items())
    Path("mine/hog.csv").write_text("\n".join(lines))
    Path("mine/hog.toml").write_text('features = "hog.csv"')
    return vectors


def test_a_preset_features_and_a_classifier_share_splits_and_a_report(hard):
    vectors = write_hog(hard)
    svm = LinearSVC(random_state=0)
    results = kfda_face.evaluate(hard, ["thesis", "mine/hog.toml", svm], repeats=3)
    thesis, features, own = results
    assert not hasattr(svm, "classes_")
    assert [r.config for r in results] == ["thesis", "mine/hog.toml", "LinearSVC(random_state=0)"]
    assert features.comparison.against == own.comparison.against == "thesis"
    assert own.comparison.difference == pytest.approx(own.accuracy - thesis.accuracy)

    kfda_face.write_report("r", results)
    saved = json.loads(next(Path("r/splits").iterdir()).read_text())
    expected = [vectors[f"/elsewhere/faces/{file}"] for file in saved["files"]]
    assert np.array_equal(features.vectors, expected)
    x, y = own.vectors, np.array(saved["people"])
    scores = [
        svm.fit(x[split["train"]], y[split["train"]]).score(x[split["test"]], y[split["test"]])
        for split in saved["splits"]
    ]
    assert own.to_mapping()["accuracies"] == pytest.approx(scores)
    assert min(scores) < 1

    best = f"\\textbf{{{100 * max(r.accuracy for r in results):.2f} $\\pm$"
    bold = [line for line in Path("r/methods.tex").read_text().splitlines() if "textbf" in line]
    assert bold
    assert all(best in line for line in bold)
    run = json.loads(Path("r/run.json").read_text())
    assert {"onnxruntime", "scikit-learn"} <= run["versions"].keys()
    assert len(run["feature_files"]["mine/hog.csv"]) == 64


def test_features_get_the_splits_of_the_photos_whatever_comes_first(kfda, hard):
    shutil.copytree(hard, "faces")
    with Image.open("faces/p0/0.png") as image:
        image.save("faces/p0/copy.jpg", quality=95)
    vectors = write_hog(Path("faces"), prefix="")
    np.savez("hog.npz", paths=list(vectors), vectors=list(vectors.values()))
    (alone,) = kfda.json("evaluate", "faces", "--features", "hog.npz")
    beside, _ = kfda.json("evaluate", "faces", "--config", "mine/hog.toml", "--config", "gabor")
    assert alone["config"] == "features=hog.npz"
    assert alone["accuracies"] == beside["accuracies"]
    assert alone["duplicates"] == [["faces/p0/0.png", "faces/p0/copy.jpg"]]
    kfda("tune", "faces", "--config", "mine/hog.toml", "--folds", 2, "--output", "mine/t.toml")
    assert kfda_face.evaluate("faces", "mine/t.toml")[0].scanned.kind == "features"


def test_a_photo_without_features_is_refused(hard):
    write_hog(hard)
    lines = Path("mine/hog.csv").read_text().splitlines()
    Path("mine/hog.csv").write_text("\n".join(lines[1:]))
    with pytest.raises(KfdaError, match=r"no row for 1 photo: p5/4\.png"):
        kfda_face.evaluate(hard, "mine/hog.toml")
    Path("mine/hog.csv").write_text("\n".join([*lines, lines[0]]))
    with pytest.raises(KfdaError, match="two rows"):
        kfda_face.evaluate(hard, "mine/hog.toml")


@pytest.mark.parametrize("people", [2, 12])
@pytest.mark.parametrize(
    "classifier",
    [
        SVC(),
        SVC(decision_function_shape="ovo"),
        KNeighborsClassifier(4),
        RandomForestClassifier(3, random_state=1),
        make_pipeline(StandardScaler(), LinearSVC()),
    ],
)
def test_the_best_score_is_the_classifiers_own_answer(classifier, people):
    x = np.random.default_rng(0).normal(size=(8 * people, 3))
    y = np.repeat(range(people), 8).astype(str)
    np.savez("set.npz", x=x, y=y)
    (result,) = kfda_face.evaluate("set.npz", classifier, repeats=1)
    (split,) = result.splits
    expected = classifier.fit(x[split.train], y[split.train]).predict(x[split.probes])
    assert np.array(result.samples.people)[result.scores.predicted].tolist() == expected.tolist()


def test_own_methods_on_a_test_set_with_strangers(faces, probes):
    write_hog(faces, probes)
    own = OwnClassifier(LinearSVC(), on="mine/hog.toml", name="HOG and SVM")
    results = kfda_face.evaluate(faces, ["gabor", "mine/hog.toml", own], test=probes)
    records = [result.to_mapping() for result in results]
    assert [record["probes"] for record in records] == [20] * 3
    assert [record["found"] is None for record in records] == [False, False, True]
    assert (records[2]["config"], records[2]["comparison"]["against"]) == ("HOG and SVM", "gabor")
    kfda_face.write_report("r", results, details=False)


def test_a_sweep_runs_a_classifier_once_for_each_set_of_vectors(faces):
    vary = {"degree": [1, 2], "size": [(8, 8), (16, 16)]}
    results = kfda_face.evaluate(faces, ["thesis", SVC()], vary=vary, degrade="noise=9", repeats=1)
    assert [r.config for r in results[4:6]] == ["SVC() size=8x8", "SVC() size=16x16"]
    assert len(results) == 12


@pytest.mark.parametrize(
    ("config", "plan", "message"),
    [
        (StandardScaler(), {}, "not a classifier"),
        (SVC(), {"degree": 3}, "no effect on a scikit-learn"),
        (KNeighborsClassifier(99), {}, "failed on a split"),
    ],
)
def test_unusable_classifiers_are_explained(faces, config, plan, message):
    with pytest.raises(KfdaError, match=message):
        kfda_face.evaluate(faces, config, **plan)


def test_rbf_names_whom_an_rbf_network_on_the_pixels_names(hard):
    (result,) = kfda_face.evaluate(hard, "rbf", repeats=1)
    (split,) = result.splits
    centres = result.vectors[split.train]
    squares = np.square(result.vectors[:, None] - centres).sum(axis=2)
    units = np.exp(-squares / squares[split.train].mean())
    targets = np.eye(6)[result.samples.labels[split.train]]
    outputs = np.linalg.solve(units[split.train], targets)
    assert np.array_equal((units[split.probes] @ outputs).argmax(axis=1), result.scores.predicted)
