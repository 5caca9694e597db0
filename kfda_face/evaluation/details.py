"""What a report shows beyond the scores. Each of these refits or rereads a little."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from kfda_face.arrays import Floats, Indices, evenly_spaced, likeness
from kfda_face.core.recogniser import fit
from kfda_face.evaluation.experiment import Experiment, count_right
from kfda_face.evaluation.results import Result
from kfda_face.faces.thumbnails import thumbnail
from kfda_face.workers import Workers

MOST_SPLITS = 5
MOST_COMPONENTS = 2500
MOST_MISTAKES = 12


@dataclass(frozen=True, eq=False)
class Mistake:
    """A probe that was taken for somebody else, beside their most similar training photo."""

    file: str
    person: str
    taken_for: str
    times: int
    probe: Image.Image | None
    match: Image.Image | None


@dataclass(frozen=True, eq=False)
class Details:
    """The rest of a report's content for one result."""

    components: Indices
    accuracy_by_components: Floats
    points: Floats  # (p, up to 2): the first split's probes on the first axes.
    point_labels: Indices
    mistakes: list[Mistake]


def details_of(result: Result, workers: Workers) -> Details:
    """Compute the details of one result."""
    experiment = result.experiment
    return Details(*_by_components(experiment, workers), *_points(experiment), _mistakes(result))


def _by_components(experiment: Experiment, workers: Workers) -> tuple[Indices, Floats]:
    """Return numbers of components, and the accuracy with each over some of the splits."""
    splits, recipe = experiment.splits, experiment.recipe
    # Splits of a single probe say little each, so more of them are needed.
    most = MOST_SPLITS if len(splits[0].probes) > 1 else 20_000 // len(splits) + MOST_SPLITS
    folds = [experiment.fold(splits[index]) for index in evenly_spaced(len(splits), most)]
    if len(folds[0].rows) > MOST_COMPONENTS:
        recipe = replace(recipe, method=replace(recipe.method, landmarks=MOST_COMPONENTS))
    largest = min(len(folds[0].rows) - 1, recipe.method.landmarks or len(folds[0].rows))
    sizes = np.unique(np.geomspace(1, max(largest, 1), 14).round().astype(np.intp))
    recipes = [replace(recipe, method=replace(recipe.method, components=int(m))) for m in sizes]
    task = partial(count_right, experiment.new_table(recipe).filled(), recipes)
    right = np.sum(list(workers.map(task, folds, "split")), axis=0)
    return sizes, right / max(sum(int((~fold.stranger).sum()) for fold in folds), 1)


def _points(experiment: Experiment) -> tuple[Floats, Indices]:
    fold, recipe = experiment.fold(experiment.splits[0]), experiment.recipe
    rows, labels = fold.probe_rows, fold.probe_labels
    if len(rows) < 10:
        rows, labels = np.append(fold.rows, rows), np.append(fold.labels, labels)
    if experiment.model:
        recogniser = experiment.model.recogniser
    else:
        table = recipe.table(experiment.vectors, cached=False)
        recogniser = fit(recipe, table, fold.rows, np.unique(fold.labels, return_inverse=True)[1])
    shown = evenly_spaced(len(rows), 1500)
    return recogniser.embed(experiment.vectors[rows[shown]])[:, :2], labels[shown]


def _mistakes(result: Result) -> list[Mistake]:
    scores, experiment = result.scores, result.experiment
    samples, vectors = experiment.samples, experiment.vectors
    wrong = np.where(scores.stranger, scores.accepted, ~scores.right) & (scores.predicted >= 0)
    rows = np.flatnonzero(wrong)
    pairs = np.column_stack([scores.sample[rows], scores.predicted[rows]])
    _, first, times = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    mistakes = []
    for index in np.argsort(-times, kind="stable")[:MOST_MISTAKES]:
        row = rows[first[index]]
        sample, taken_for = scores.sample[row], scores.predicted[row]
        fold = experiment.fold(experiment.splits[scores.split[row]])
        probe, theirs = experiment.probe_rows[sample], fold.rows[fold.labels == taken_for]
        alike = likeness(vectors[[probe]], vectors[theirs], experiment.recipe.kernel.mirror)
        mistakes.append(
            Mistake(
                samples.listing.short_names[sample],
                samples.listing.people[sample],
                samples.people[taken_for],
                int(times[index]),
                *(face_image(experiment, face) for face in (probe, theirs[alike.argmax()])),
            )
        )
    return mistakes


def face_image(experiment: Experiment, row: int) -> Image.Image | None:
    """Return a small picture of the face behind one row of the kernel table."""
    sample = int(experiment.owners[row])
    face = experiment.scans[sample].faces[row - np.searchsorted(experiment.owners, sample)]
    return thumbnail(experiment.samples.listing.sources[sample], face.box)
