"""The one loop that fits and scores: any settings on any folds, sharing all that they can."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TypeVar

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, evenly_spaced
from kfda_face.base.workers import Workers
from kfda_face.core.kernels import KernelTable
from kfda_face.core.recogniser import Chain, Recogniser, fit
from kfda_face.gallery.model import fit_open_set
from kfda_face.settings.schema import Settings

Kept = TypeVar("Kept")

MOST_POINTS = 1500


@dataclass(frozen=True, eq=False)
class Fold:
    """A split as rows of vectors, without the images that gave no face."""

    rows: Indices
    labels: Indices
    images: Indices
    probe_rows: Indices
    probe_labels: Indices
    scored: Mask  # Over all the split's probes.
    stranger: Mask  # Likewise.


@dataclass(frozen=True, eq=False)
class Outcome:
    """What scoring one fold gives."""

    people: Indices
    scores: Floats  # (probe_rows, people)
    accepted: Mask
    seconds: float
    points: tuple[Floats, Indices] | None = None  # Some faces on the first two axes, and labels.


def run_folds(
    vectors: Vectors,
    folds: Sequence[Fold],
    candidates: Sequence[Settings],
    keep: Callable[[Fold, Outcome], Kept],
    workers: Workers,
    *,
    ranks_only: bool = False,
) -> Iterator[list[Kept]]:
    """Yield, for each of `candidates` in turn, what `keep` makes of each fold's outcome.

    Neighbours with one kernel share its table and, within a fold, its decomposition.
    ranks_only: spare the work that cannot change who comes first.
    """
    largest = max(folds, key=lambda fold: len(fold.rows))
    size = len(largest.rows), len(set(largest.labels.tolist()))
    plans = [(settings, settings.chain(*size)) for settings in candidates]
    for _, group in groupby(plans, lambda plan: plan[1].kernel):
        shared = list(group)
        settings, chain = shared[0]
        cached = len(folds) * len(shared) > 1 and len(vectors) <= settings.exact_limit
        table = chain.table(vectors, cached=cached)
        if any(not other.may_use_float32(len(vectors)) for _, other in shared):
            table = replace(table, dtype=np.float64)
        task = partial(_run_fold, table.filled(), shared, keep, ranks_only)
        yield from map(list, zip(*workers.map(task, list(enumerate(folds)), "split"), strict=True))


def count_right(fold: Fold, outcome: Outcome) -> int:
    """Count the probes whose person comes first."""
    return int((outcome.people[outcome.scores.argmax(axis=1)] == fold.probe_labels).sum())


def whole_outcome(_: Fold, outcome: Outcome) -> Outcome:
    """Keep every score."""
    return outcome


def first_axes(recogniser: Recogniser, vectors: Vectors, labels: Indices) -> tuple[Floats, Indices]:
    """Return some of these faces on the first two axes, (p, up to 2), and their labels."""
    shown = evenly_spaced(len(vectors), MOST_POINTS)
    return recogniser.embed(vectors[shown])[:, :2], labels[shown]


def _run_fold(
    table: KernelTable,
    plans: Sequence[tuple[Settings, Chain]],
    keep: Callable[[Fold, Outcome], Kept],
    ranks_only: bool,
    numbered_fold: tuple[int, Fold],
) -> list[Kept]:
    number, fold = numbered_fold
    people, labels = np.unique(fold.labels, return_inverse=True)
    decompositions, kept = {}, []
    for settings, chain in plans:
        started, method, threshold = time.perf_counter(), chain.method, None
        if ranks_only:  # The outside part is the same for every person.
            chain = replace(chain, method=replace(method, outside=False))
        if fold.stranger.any() and not ranks_only:
            recogniser, threshold, _ = fit_open_set(
                settings, chain, table, fold.rows, labels, fold.images
            )
        elif method.one_solve and not ranks_only:
            recogniser = fit(chain, table, fold.rows, labels)
        else:
            if (key := (method.kind == "kfd", method.landmarks)) not in decompositions:
                decompositions[key] = method.decompose(table, fold.rows, labels)
            recogniser = fit(
                chain, table, fold.rows, labels, chain.method.finish(decompositions[key])
            )
        scores = recogniser.score_rows(fold.probe_rows)
        accepted = np.ones(len(scores), bool)
        if threshold:
            accepted = threshold.judge(recogniser, table.vectors[fold.probe_rows], scores)
        seconds = time.perf_counter() - started
        points = None if number or ranks_only else _points(recogniser, fold)
        kept.append(keep(fold, Outcome(people, scores, accepted, seconds, points)))
    return kept


def _points(recogniser: Recogniser, fold: Fold) -> tuple[Floats, Indices]:
    rows, labels = fold.probe_rows, fold.probe_labels
    if len(rows) < 10:
        rows, labels = np.append(fold.rows, rows), np.append(fold.labels, labels)
    return first_axes(recogniser, recogniser.table.vectors[rows], labels)
