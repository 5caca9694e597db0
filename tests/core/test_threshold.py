"""The threshold against its formula, solved the slow way."""

from dataclasses import replace

import numpy as np
import pytest

from kfda_face.core.open_set import kernel_ridge
from kfda_face.core.open_set.calibration import calibration
from kfda_face.core.open_set.population import Population
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import Prepared, shots, similarity
from kfda_face.core.open_set.threshold import Threshold

PRIOR = Prior(
    distance=0.45,
    tail=0.1,
    width=0.8,
    decay=0.4,
    crowded=1.2,
    near_duplicate=0.01,
    least_similarity=-1,
)
RANDOM = np.random.default_rng(0)
LABELS = np.repeat(np.arange(5), [6, 1, 3, 3, 2])
CENTRES = RANDOM.normal(size=(5, 60)) + 0.4 * RANDOM.normal(size=60)
GALLERY = CENTRES[LABELS] + 0.6 * RANDOM.normal(size=(15, 60))
PEOPLE = np.arange(400) % 5
PROBES = CENTRES[PEOPLE] + RANDOM.uniform(0.3, 2.5, (400, 1)) * RANDOM.normal(size=(400, 60))


def slow_verdict(probe, person, rate):
    def kernel(a, b):
        return np.exp((np.corrcoef(a, b)[: len(a), len(a) :] - 1) / PRIOR.width)

    own, gram = person == LABELS, kernel(GALLERY, GALLERY)
    weights = np.linalg.solve(gram + 0.01 * np.eye(15), own)
    explained = -(gram[own][:, ~own] @ weights[~own]).mean()
    u, n = explained / (3 + explained), own.sum()
    allowed = (1 - u) * (1 - np.exp(-0.45 / 0.8)) / n**0.4 + u * 1.2 / n**0.2
    return 1 - kernel([probe], GALLERY)[0] @ weights <= allowed * (100 * rate / (1 + 5 / 60)) ** 0.1


@pytest.mark.parametrize("rate", [0.001, 0.1])
def test_verdicts_follow_the_formula(rate):
    expected = [slow_verdict(*pair, rate) for pair in zip(PROBES, PEOPLE, strict=True)]
    assert 40 < sum(expected) < 360
    assert (
        Threshold(PRIOR, GALLERY, LABELS, False).accepts(PROBES, PEOPLE, rate).tolist() == expected
    )


@pytest.mark.parametrize("mirror", [False, True])
def test_rows_of_a_shared_table_are_judged_as_new_probes_are(mirror):
    vectors, labels = np.vstack([GALLERY, PROBES]), np.append(LABELS, [-1] * 400)
    prepared = Prepared.of(vectors, mirror)
    shared = Threshold(PRIOR, vectors, labels, mirror, prepared.against(prepared))
    alone = Threshold(PRIOR, GALLERY, LABELS, mirror).accepts(PROBES, PEOPLE, 0.01)
    assert ((shared.rule.chances_of_rows(np.arange(15, 415), PEOPLE) <= 0.01) == alone).all()


def test_a_mirror_image_gets_the_same_verdict():
    judge, flip = Threshold(PRIOR, GALLERY, LABELS, True), np.repeat([1, -1], 30)
    assert (judge.accepts(PROBES, PEOPLE, 0.01) == judge.accepts(PROBES * flip, PEOPLE, 0.01)).all()


def test_copies_and_a_small_cohort_change_little(monkeypatch):
    plain = Threshold(PRIOR, GALLERY, LABELS, False).accepts(PROBES, PEOPLE, 0.01)
    twice = Threshold(PRIOR, np.vstack([GALLERY, GALLERY + 1e-3]), np.tile(LABELS, 2), False)
    assert (twice.accepts(PROBES, PEOPLE, 0.01) == plain).mean() > 0.98
    monkeypatch.setattr(kernel_ridge, "COHORT", 3)
    assert (
        Threshold(PRIOR, GALLERY, LABELS, False).accepts(PROBES, PEOPLE, 0.01) == plain
    ).mean() > 0.85


def test_a_shared_backdrop_does_not_let_strangers_in():
    backdrop, strangers = 4 * RANDOM.normal(size=60), RANDOM.normal(size=(400, 60))
    judge = Threshold(replace(PRIOR, own_ratio=2), GALLERY + backdrop, LABELS, False)
    assert judge.accepts(strangers + backdrop, PEOPLE, 0.01).mean() <= 0.01
    assert judge.accepts(CENTRES + backdrop, np.arange(5), 0.01).all()


def test_shots_do_not_chain():
    places = np.array([0, 0.6, 1.2, 5, 1.3])
    assert shots(np.abs(places[:, None] - places), 1).tolist() == [0, 0, 2, 3, 2]


def test_calibration_follows_the_tail_and_ignores_a_doubled_person():
    even, people = (np.arange(1000) + 1) / 1000, np.arange(1000) % 20
    assert calibration(even, people, PRIOR, 0.01) == 1
    assert calibration(even / 5, people, PRIOR, 0.01) == pytest.approx(0.2, abs=0.005)
    assert calibration(np.where(people < 2, 1e-3, even), people, PRIOR, 0.01) == 1


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3])
def test_calibration_keeps_the_rate_however_wrong_a_guessed_prior_is(rate):
    chances = ((np.arange(1000) + 1) / 1000) ** 4 / 1000
    factor = calibration(chances, np.arange(1000) % 20, replace(PRIOR, certain=0), rate)
    assert 0.1 * rate < (chances <= factor * rate).mean() <= rate


def unit(vector):
    return (vector - vector.mean()) / np.linalg.norm(vector - vector.mean())


KINDS = np.array([0.8 * unit(row) for row in RANDOM.normal(size=(3, 60))], np.float32)
POPULATED = replace(PRIOR, distance=0.6, population=Population(KINDS))


def slow_residual(vector):
    weights = np.exp(-10 * np.square(unit(vector) - KINDS).sum(axis=1) / 2)
    return unit(vector) - 0.92 * np.average(KINDS, axis=0, weights=weights)


def test_templates_follow_the_formula():
    expected = []
    for probe, person in zip(PROBES, PEOPLE, strict=True):
        r, photos = slow_residual(probe), [slow_residual(g) for g in GALLERY[person == LABELS]]
        weights = [np.exp(3 * r @ g) for g in photos]
        template = np.average(photos, axis=0, weights=weights)
        length = np.average([g @ g for g in photos], weights=weights) ** 0.5
        alike = r @ template * length / np.linalg.norm(template)
        expected.append(0.01 * (1 + 5 / 10) * (max(1 - alike, 0) / 0.6) ** 10)
    rule = Threshold(POPULATED, GALLERY, LABELS, False).rule
    assert rule.chances(PROBES, PEOPLE) == pytest.approx(expected, rel=1e-3, abs=1e-8)


def test_being_of_one_kind_is_not_being_one_person_but_a_copy_is():
    infants = KINDS[0] + 0.05 * RANDOM.normal(size=(50, 60))
    apart = ~np.eye(50, dtype=bool)
    assert similarity(infants, infants, False)[apart].min() > 0.6
    peculiar = similarity(infants, infants, False, POPULATED)
    assert peculiar[apart].max() < 0.2
    assert peculiar.diagonal() == pytest.approx(1)
    judge = Threshold(POPULATED, infants[:1], np.zeros(1, int), False)
    assert judge.accepts(infants, np.zeros(50, int), 0.01).tolist() == [True] + [False] * 49
