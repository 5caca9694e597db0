"""The probes that were most often taken for somebody else, as pictures."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from kfda_face.core.open_set.similarity import similarity
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.running.results import Result
from kfda_face.faces.thumbnails import thumbnail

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


def mistakes_of(result: Result, scores: Scores) -> list[Mistake]:
    """Return the most frequent mistakes. Feature vectors have no pictures."""
    scanned, samples = result.probes, result.samples
    wrong = np.where(scores.stranger, scores.accepted, ~scores.right) & (scores.predicted >= 0)
    rows = np.flatnonzero(wrong)
    pairs = np.column_stack([scores.sample[rows], scores.predicted[rows]])
    _, first, times = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    mistakes = []
    for index in np.argsort(-times, kind="stable")[:MOST_MISTAKES]:
        row = rows[first[index]]
        sample = scores.sample[row]
        mistakes.append(
            Mistake(
                samples.dataset.short_names[sample],
                samples.dataset.people[sample],
                samples.people[scores.predicted[row]],
                int(times[index]),
                scanned.thumbnail(scanned.probe_rows[sample]),
                _nearest_photo(result, scores, row),
            )
        )
    return mistakes


def _nearest_photo(result: Result, scores: Scores, row: int) -> Image.Image | None:
    """Picture the training photo, of the person predicted, that is most like the probe."""
    scanned = result.scanned
    probe = result.probes.vectors[[result.probes.probe_rows[scores.sample[row]]]]
    label, mirror = scores.predicted[row], result.settings.describer.traits.mirror
    if result.model:
        name = result.samples.people[label]
        photos, vectors = zip(
            *(e for e in result.model.entries() if e[0].person == name), strict=True
        )
        nearest = photos[similarity(probe, np.array(vectors), mirror).argmax()]
        source = result.model_sources.get(nearest.source)
        return thumbnail(source, None) if source else None
    fold = scanned.fold(result.splits[scores.split[row]])
    theirs = fold.rows[fold.labels == label]
    return scanned.thumbnail(theirs[similarity(probe, scanned.vectors[theirs], mirror).argmax()])
