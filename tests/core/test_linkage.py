"""Average linkage against SciPy's and against the slow, obvious way."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from kfda_face.base.arrays import numbered
from kfda_face.core import linkage as module
from kfda_face.core.linkage import average_linkage
from kfda_face.core.open_set.similarity import directions, similarity

NO_PAIRS = np.empty((0, 2), np.intp)


def crowd(seed, count):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(6, 8))[random.integers(6, size=count)]
    rows += random.normal(0, 0.7, rows.shape)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@given(st.integers(0, 10**6), st.integers(2, 600), st.floats(0.1, 0.9))
def test_it_is_scipys_average_linkage(seed, count, least):
    rows = crowd(seed, count)
    expected = fcluster(linkage(rows, "average", "cosine"), 1 - least, "distance")
    found = average_linkage(rows, least, NO_PAIRS, slack=0)
    assert numbered(found).tolist() == numbered(expected).tolist()


@given(st.integers(0, 10**6))
def test_pairs_are_kept_apart_as_by_merging_one_pair_at_a_time(seed):
    rows = crowd(seed, 16)
    apart = np.random.default_rng(seed).permutation(16).reshape(-1, 2)
    groups = [{row} for row in range(16)]
    while options := [
        (alike, a, b)
        for a, b in combinations(groups, 2)
        if not any({*pair} <= a | b for pair in apart.tolist())
        and (alike := (rows[[*a]] @ rows[[*b]].T).mean()) >= 0.3
    ]:
        _, a, b = max(options, key=lambda option: option[0])
        groups = [group for group in groups if group not in (a, b)] + [a | b]
    expected = [next(min(group) for group in groups if row in group) for row in range(16)]
    assert average_linkage(rows, 0.3, apart, slack=0).tolist() == expected


@given(st.integers(0, 10**6), st.floats(0.1, 0.9))
def test_slack_keeps_pairs_apart_and_leaves_nothing_to_merge(seed, least):
    rows = crowd(seed, 100)
    apart = np.random.default_rng(seed).permutation(100)[:20].reshape(-1, 2)
    found = average_linkage(rows, least, apart)
    assert (found[apart[:, 0]] != found[apart[:, 1]]).all()
    means = {group: rows[found == group].mean(axis=0) for group in set(found.tolist())}
    barred = [set(pair) for pair in found[apart].tolist()]
    assert all(means[a] @ means[b] < least or {a, b} in barred for a, b in combinations(means, 2))


def test_slack_finds_the_same_people_in_far_fewer_searches(monkeypatch):
    random, people = np.random.default_rng(0), np.arange(1500) % 3
    noise = random.normal(0, 0.7, (1500, 128)) * random.uniform(0.5, 1.2, (1500, 1))
    rows = directions(random.normal(size=(3, 128))[people] + noise, mirror=False)
    asked, search, totals = [], module._nearest, []
    monkeypatch.setattr(module, "_nearest", lambda *a: (asked.append(len(a[1])), search(*a))[1])
    for slack in (0, module.SLACK):
        assert numbered(average_linkage(rows, 0.45, NO_PAIRS, slack)).tolist() == people.tolist()
        totals.append(sum(asked) - sum(totals))
    assert totals[1] < totals[0] / 3


def test_ties_end():
    assert not average_linkage(np.full((40, 4), 0.5), 0.5, NO_PAIRS).any()


def test_directions_give_likeness():
    vectors = crowd(0, 5) + 0.3
    rows = directions(vectors, mirror=False)
    assert rows @ rows.T == pytest.approx(similarity(vectors, vectors, False), abs=1e-5)
