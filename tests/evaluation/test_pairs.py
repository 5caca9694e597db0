from pathlib import Path

import numpy as np
import pytest

import kfda_face
from benchmarks.sweeps import write_pairs
from kfda_face import KfdaError
from kfda_face.core.pairs import pair_scores
from kfda_face.core.recogniser import fit
from kfda_face.settings.auto import load_settings
from tests import oracles
from tests.generated import save_face

PEOPLE = [f"Name_{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"]


def write_lfw(folder, shown=lambda person, _: person):
    for person, name in enumerate(PEOPLE):
        for photo in range(1, 6):
            save_face(Path(folder, name, f"{name}_{photo:04}.png"), shown(person, photo), photo)
    return folder


@pytest.fixture(scope="module")
def lfw(tmp_path_factory):
    return write_lfw(tmp_path_factory.mktemp("lfw"))


def run(folder, **plan):
    return kfda_face.evaluate(folder, protocol="pairs:pairs.txt", **plan)


@pytest.mark.parametrize("disjoint", [True, False])
def test_pairs_are_verified_and_reported(kfda, lfw, disjoint):
    write_pairs("pairs.txt", dict.fromkeys(PEOPLE, 5), 4, 15, disjoint)
    plan = "--protocol", "pairs:pairs.txt", "--degrade", "occlusion=0.9", "--report", "r"
    clean, spoilt = kfda.json("evaluate", lfw, *plan)
    assert (clean["probes"], len(clean["accuracies"])) == (120, 4)
    assert spoilt["accuracy"] < 0.8 < 0.9 < clean["accuracy"]
    assert spoilt["pairs"] == clean["pairs"]
    assert len(min(Path("r/scores").iterdir()).read_text().splitlines()) == 121


def test_a_fold_has_no_say_in_its_own_model_or_threshold(lfw):
    write_pairs("pairs.txt", dict.fromkeys(PEOPLE, 5), 4, 15, True)
    write_lfw("changed", lambda person, photo: person if person % 4 else 100 + photo * person)
    before, after = run(lfw)[0], run("changed")[0]
    assert after.scores.accuracies()[0] < 0.8
    assert after.scores.thresholds[0] == pytest.approx(before.scores.thresholds[0], rel=1e-6)
    assert after.scores.thresholds[1] != before.scores.thresholds[1]


def test_no_photo_is_fitted_to_and_scored_in_one_fold(lfw):
    write_pairs("pairs.txt", dict.fromkeys(PEOPLE, 5), 4, 15, False)
    for split in run(lfw)[0].splits:
        assert len(split.train)
        assert not set(split.train) & set(split.probes)


@pytest.mark.parametrize("each", [30, 300], ids=["fitted", "nothing left to fit"])
def test_shuffled_labels_give_chance(each):
    deals = [np.random.default_rng(photo).permutation(24) for photo in range(6)]
    write_pairs("pairs.txt", dict.fromkeys(PEOPLE, 5), 5, each, False)
    (result,) = run(write_lfw("dealt", lambda person, photo: int(deals[photo][person])))
    assert 0.38 < result.accuracy < 0.62


def test_a_pair_without_a_face_is_an_error():
    Path(write_lfw("lfw"), "Name_A/Name_A_0001.png").write_text("broken")
    lines = ["2 1", "Name_A 1 2", "Name_A 1 Name_B 1", "Name_C 1 2", "Name_C 3 Name_D 1"]
    Path("pairs.txt").write_text("\r\n".join(lines))
    record = run("lfw")[0].to_mapping()
    assert (record["accuracies"][0], record["failed_probes"], record["photos"]) == (0, 2, 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "does not start"),
        ("1\nName_A 1 2\nName_A 1 Name_B 1", "does not start"),
        ("2 1\nName_A 1 2", "promises 4"),
        ("2 1\n" + "Name_A 1 9\n" * 4, "line 2: Name_A has no photos numbered 9"),
        ("2 1\n" + "Name_A one 2\n" * 4, "line 2, is not a pair"),
        ("2 1\n" + "Name_A 1 2\n" * 4, "fold 1 is not"),
    ],
)
def test_bad_pair_files_are_explained(lfw, text, message):
    Path("pairs.txt").write_text(text)
    with pytest.raises(KfdaError, match=message):
        run(lfw)


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_a_pair_is_compared_in_the_whitened_space(distance):
    random, labels = np.random.default_rng(0), np.arange(12) % 3
    train, x, y = random.normal(size=(3, 12, 20))
    chain = load_settings("thesis", kernel="linear", outside=True, distance=distance).chain(12, 3)
    recogniser = fit(chain, chain.table(train), np.arange(12), labels)
    r = 0.01 * train.var(axis=0).sum()
    whiten = np.linalg.cholesky(
        r * np.linalg.inv(oracles.scatters(train, labels)[1] + r * np.eye(20))
    )
    a, b = ((rows - train.mean(axis=0)) @ whiten for rows in (x, y))
    cosines = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    found = pair_scores(recogniser, (x, y), (recogniser.values(x), recogniser.values(y)))
    assert found == pytest.approx(
        cosines if distance == "cosine" else -np.linalg.norm(a - b, axis=1)
    )


def plain_pairs(line):
    """Return twelve matched and twelve mismatched pairs as lines of this form."""
    photo = "{0}/{0}_{1:04}.png".format
    pairs = [(n, n, 1) for n in range(12)] + [(n, n + 12, 0) for n in range(12)]
    return [
        line.format(
            a=photo(PEOPLE[a], 1), b=photo(PEOPLE[b], 2), same=same, yes=bool(same), k=a % 3
        )
        for a, b, same in pairs
    ]


@pytest.mark.parametrize(
    ("heading", "line", "folds"),
    [
        ("", "{a},{b},{same}", 10),
        ("", "/moved/{a} /moved/{b} {same} {k}", 3),
        ("My pairs\r\nFold;Same;Left;Right", "{k};{yes};{a};{b}\r", 3),
    ],
)
def test_plain_lists_of_pairs_in_any_order(lfw, heading, line, folds):
    records = []
    for lines in (plain_pairs(line), plain_pairs(line)[::-1]):
        Path("pairs.txt").write_text("\n".join([heading, *lines]))
        records.append(run(lfw)[0].to_mapping())
    assert (records[0]["probes"], records[0]["splits"]) == (24, folds)
    assert records[0]["auc"] > 0.9
    assert records[0]["pairs"]["thresholds"] == pytest.approx(records[1]["pairs"]["thresholds"])


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("Name_A/Name_A_0001.png,Name_B/Name_A_0002.png,1", "line 25: 'Name_B/Name_A_0002.png'"),
        ("Name_A/Name_A_0001.png,Name_A/Name_A_0002.png", "line 25: '' does not say"),
        ("Name_A/Name_A_0001.png,Name_A/Name_A_0002.png,1,3", "line 1, has no fold"),
    ],
)
def test_bad_plain_lists_are_explained(lfw, last, message):
    Path("pairs.txt").write_text("\n".join([*plain_pairs("{a},{b},{same}"), last]))
    with pytest.raises(KfdaError, match=message):
        run(lfw)
