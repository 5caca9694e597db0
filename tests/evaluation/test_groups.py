"""`--by`: each group's figures, against a recomputation from the exported scores."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import kfda_face
from kfda_face import KfdaError
from kfda_face.evaluation.metrics.intervals import share_of
from kfda_face.reports.result_rows import Table
from tests.generated import crowd, write_people


@pytest.fixture
def listed():
    """Write list.csv, and return each file's sex and age."""
    write_people(Path("f"), crowd(10, 6), change=120)
    known = {f"f/p{p}/{n}.png": ("FM"[p % 2], 3 * n + p) for p in range(10) for n in range(6)}
    lines = [f"{file};{file[2:4]};{sex};{age}" for file, (sex, age) in known.items()]
    lines[0] = lines[0].replace(";F;", ";f;")
    Path("list.csv").write_text("\n".join(["Path;Person;Sex;Age", *lines]))
    return known


def reported(kfda, *options):
    shown = kfda("evaluate", "list.csv", "--config", "thesis", "--report", "r", *options).stdout
    (record,) = json.loads(Path("r/results.json").read_text())
    with next(Path("r/scores").iterdir()).open() as file:
        return shown, record, list(csv.DictReader(file))


def counted(share):
    return share["count"], share["trials"]


def tally(outcomes):
    return sum(outcomes), len(outcomes)


def test_groups_of_probes_and_strangers(kfda, listed):
    plan = "--protocol", "open-set:3", "--repeats", 4, "--by", "sex", "--by", "age=8,16"
    shown, record, rows = reported(kfda, *plan)
    members = {
        "F": lambda sex, _: sex == "F",
        "M": lambda sex, _: sex == "M",
        "under 8": lambda _, age: age < 8,
        "8 to under 16": lambda _, age: 8 <= age < 16,
        "16 and over": lambda _, age: age >= 16,
    }

    def impostors(among):
        people = [f"p{person}" for person in range(10)]
        return [float(row[p]) for row in among for p in people if row[p] and p != row["person"]]

    threshold = sorted(impostors(rows))[-1 - len(impostors(rows)) // 100]
    assert [group["group"] for group in record["groups"]] == list(members)
    for group in record["groups"]:
        own = [row for row in rows if members[group["group"]](*listed[row["file"]])]
        enrolled = [row for row in own if row["stranger"] == "0"]
        named = [row["accepted"] == "1" for row in own if row["stranger"] == "1"]
        passed = [float(row[row["person"]]) > threshold for row in enrolled]
        assert counted(group["accuracy"]) == tally(
            [r["predicted"] == r["person"] for r in enrolled]
        )
        assert counted(group["strangers_named"]) == tally(named)
        assert counted(group["true_accepts"]["0.01"]) == tally(passed)
        false = [score > threshold for score in impostors(own)]
        assert counted(group["false_accepts"]["0.01"]) == tally(false)
    assert "age: under 8" in shown
    assert "age: under 8" in Path("r/groups.tex").read_text()
    assert "accuracy_low" in Path("r/results.csv").read_text()


def test_groups_of_pairs_share_each_folds_threshold(kfda, listed):
    files = list(listed)
    pairs = [(files[n], files[(n + step) % 60]) for n in range(60) for step in (1, 2, 7, 12)]
    lines = [f"{a},{b},{int(a[:4] == b[:4])},{n % 3}" for n, (a, b) in enumerate(pairs)]
    Path("pairs.csv").write_text("\n".join(lines))
    _, record, rows = reported(kfda, "--protocol", "pairs:pairs.csv", "--by", "sex")
    assert [group["group"] for group in record["groups"]] == ["F", "M", "F / M"]
    for group in record["groups"]:
        sexes = set(group["group"].split(" / "))
        own = [r for r in rows if {listed[r["first"]][0], listed[r["second"]][0]} == sexes]
        false = [float(r["score"]) >= float(r["threshold"]) for r in own if r["same"] == "0"]
        assert counted(group["mismatched_accepted"]) == tally(false)
        assert counted(group["accuracy"]) == tally([row["right"] == "1" for row in own])


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("agee", "Did you mean 'Age'"),
        ("sex=1", "not a number"),
        ("age=x", "cannot be"),
        (["age=3", "age=9"], "two ways"),
    ],
)
def test_unusable_columns_are_explained(listed, by, message):
    with pytest.raises(KfdaError, match=message):
        kfda_face.evaluate("list.csv", by=by)


def test_a_wide_table_is_cut_into_parts_that_lose_nothing():
    headings = [f"figure {number}" for number in range(12)]
    cells = [f"{number}.00% (87.2-100.0)" for number in range(12)]
    parts = Table([["group", *headings], ["sex: f", *cells]], 1).parts()
    assert [part.rows[1][0] for part in parts] == ["sex: f"] * 3
    assert [cell for part in parts for cell in part.rows[0][1:]] == headings
    assert [cell for part in parts for cell in part.rows[1][1:]] == cells


def test_the_interval_is_wilsons_for_independent_trials():
    right = np.arange(2000) % 10 > 0
    found = share_of(right, np.ones(2000), np.arange(2000), 2000)
    expected = stats.binomtest(1800, 2000).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-4)


def test_the_interval_holds_its_level_when_people_differ():
    random = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        right = random.binomial(30, random.beta(4, 1, 15))
        found = share_of(right, np.full(15, 30), np.arange(15), 450)
        covered.append(found.low < 0.8 < found.high)
    assert 0.92 < np.mean(covered) < 0.99
