"""The one loop that fits and scores: any settings on any folds, sharing all that they can."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors
from kfda_face.base.workers import Workers
from kfda_face.core.kernels import KernelTable, scaled_gamma
from kfda_face.core.kpca import Components
from kfda_face.core.methods import Method
from kfda_face.core.open_set.threshold import Threshold
from kfda_face.core.recogniser import Chain, Recogniser, fit
from kfda_face.core.subspace import Subspace
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.gallery.judging.judge import Judge
from kfda_face.settings.schema import Settings

MOST_SOLVES = 3
"""More Cholesky factorisations than this cost more than one eigendecomposition."""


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
    split: Split


@dataclass(frozen=True, eq=False)
class Outcome:
    """What scoring one fold gives."""

    people: Indices
    scores: Floats  # (probe_rows, people)
    accepted: Mask
    seconds: float


class Plan(NamedTuple):
    """Settings, and what they come to for folds of one size."""

    settings: Settings
    chain: Chain


class Fitted(NamedTuple):
    """One plan fitted to one fold. It has a threshold if the fold has strangers."""

    people: Indices  # The label behind each column of scores.
    recogniser: Recogniser
    threshold: Threshold | None
    false_accept: float
    seconds: float

    def outcome(self, rows: Indices, vectors: Vectors | None = None) -> Outcome:
        """Score these rows of the kernel table, or of other `vectors`."""
        started, recogniser = time.perf_counter(), self.recogniser
        scores = recogniser.score_rows(rows) if vectors is None else recogniser.score(vectors[rows])
        accepted = np.ones(len(scores), bool)
        if self.threshold and len(rows):
            probes = (recogniser.table.vectors if vectors is None else vectors)[rows]
            accepted = self.threshold.accepts(probes, scores.argmax(axis=1), self.false_accept)
        return Outcome(self.people, scores, accepted, self.seconds + time.perf_counter() - started)


type Task[Kept] = Callable[[KernelTable, Sequence[Plan], Fold], list[Kept]]
"""The work on one fold for plans that share a kernel. It returns an item for each plan."""


def run_folds[Kept](
    vectors: Vectors,
    folds: Sequence[Fold],
    candidates: Sequence[Settings],
    keep: Callable[[Fold, Outcome], Kept],
    workers: Workers,
) -> list[list[Kept]]:
    """Return, for each of `candidates`, what `keep` makes of each fold's outcome."""
    return map_folds(vectors, [folds], candidates, partial(_scored, keep), workers)[0]


def map_folds[Kept](
    vectors: Vectors,
    groups: Sequence[Sequence[Fold]],
    candidates: Sequence[Settings],
    task: Task[Kept],
    workers: Workers,
) -> list[list[list[Kept]]]:
    """Run a task on every fold, and return its items by group, then candidate, then fold.

    Candidates with one kernel share its table over all the groups. What depends on a gallery's
    size is settled for each group, so that a group gives the same results in any company.
    """
    plans = [[Plan(each, each.chain(*size_of(folds))) for each in candidates] for folds in groups]
    sharing = defaultdict(list)
    for index, (settings, chain) in enumerate(plans[0]):
        sharing[chain.kernel, settings.fits_gamma].append(index)
    found: list[list[list[Kept]]] = [[[] for _ in candidates] for _ in groups]
    places = [(number, fold) for number, folds in enumerate(groups) for fold in folds]
    for indices in sharing.values():
        shared = [[own[index] for index in indices] for own in plans]
        table = _table(vectors, [plan for own in shared for plan in own], len(places))
        jobs = [(shared[number], fold) for number, fold in places]
        done = workers.map(partial(_run, task, table), jobs, "split")
        for (number, _), items in zip(places, done, strict=True):
            for index, item in zip(indices, items, strict=True):
                found[number][index].append(item)
    return found


def fit_plans(table: KernelTable, plans: Sequence[Plan], fold: Fold) -> Iterator[Fitted]:
    """Fit each plan in turn, with one decomposition for all, and one subspace for neighbours."""
    people, labels = np.unique(fold.labels, return_inverse=True)
    methods = {replace(plan.chain.method, axes=None) for plan in plans}

    @lru_cache
    def components(kind: Method) -> Components:
        return kind.decompose(table, fold.rows, labels)

    @lru_cache(maxsize=1)
    def subspace(method: Method) -> Subspace:
        alike = [other for other in methods if other.decomposer == method.decomposer]
        if len(alike) <= MOST_SOLVES and all(other.one_solve for other in alike):
            return method.fit(table, fold.rows, labels)
        return method.finish(components(method.decomposer))

    for settings, chain in plans:
        started = time.perf_counter()
        cut = subspace(replace(chain.method, axes=None)).leading(chain.method.axes)
        recogniser = fit(chain, table, fold.rows, labels, cut)
        threshold = Judge(settings, recogniser).threshold if fold.stranger.any() else None
        seconds = time.perf_counter() - started
        yield Fitted(people, recogniser, threshold, settings.false_accept, seconds)


def whole_outcome(_: Fold, outcome: Outcome) -> Outcome:
    """Keep every score."""
    return outcome


def size_of(folds: Sequence[Fold]) -> tuple[int, int]:
    """Return the rows and the people of the largest training set."""
    largest = max(folds, key=lambda fold: len(fold.rows))
    return len(largest.rows), len(set(largest.labels.tolist()))


def _table(vectors: Vectors, plans: Sequence[Plan], folds: int) -> KernelTable:
    """Return a table that is precise enough for all these plans, filled if it is used again."""
    settings, chain = min(plans, key=lambda plan: plan.chain.method.ridge)
    if settings.fits_gamma:
        return KernelTable(chain.kernel, vectors, cached=False)
    cached = folds * len(plans) > 1 and len(vectors) <= settings.exact_limit
    table = chain.table(vectors, cached=cached)
    if not all(plan.chain.may_use_float32(len(vectors)) for plan in plans):
        table = replace(table, dtype=np.float64)
    return table.filled()


def _run[Kept](task: Task[Kept], table: KernelTable, job: tuple[list[Plan], Fold]) -> list[Kept]:
    plans, fold = job
    if (settings := plans[0].settings).fits_gamma:
        gamma = scaled_gamma(table.kernel.kind, table.widened(fold.rows))
        cached = len(plans) > 1 and len(table.vectors) <= settings.exact_limit
        table = replace(table, kernel=replace(table.kernel, gamma=gamma), cached=cached)
        plans = [Plan(own, replace(chain, kernel=table.kernel)) for own, chain in plans]
    return task(table, plans, fold)


def _scored[Kept](
    keep: Callable[[Fold, Outcome], Kept], table: KernelTable, plans: Sequence[Plan], fold: Fold
) -> list[Kept]:
    return [keep(fold, fitted.outcome(fold.probe_rows)) for fitted in fit_plans(table, plans, fold)]
