"""Score a trained model on labelled probes, exactly as `identify` would."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kfda_face.base.arrays import Indices
from kfda_face.base.errors import DataError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.evaluation.running.seen_probes import copies_by_pixels, copies_by_vectors
from kfda_face.faces.face import Scan
from kfda_face.faces.sample_scans import SampleScanner
from kfda_face.gallery.identity import stored_digests
from kfda_face.gallery.model import Model
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.walking import Skipped

SEEN = "It is a training sample or a near-duplicate of one, so it is not scored."


def scan_probes(
    model: Model, name: str, dataset: Dataset, training: Sequence[Scan], workers: Workers
) -> tuple[ScannedSet, Indices]:
    """Describe photos as the model does, and return those that it was not trained on.

    training: the model's own photos with their sketches, if they are at hand.
    """
    started = time.perf_counter()
    scanner = model.scanner()
    scans = SampleScanner(scanner, sketches=True).scan(dataset.samples, workers)
    digests = stored_digests(model, dataset.sources, [scan.digest for scan in scans])
    seen = np.isin(digests, [photo.digest for photo in model.photos])
    copies, notes = (
        (copies_by_pixels(scans, training), []) if training else copies_by_vectors(scans, model)
    )
    seen |= copies
    if seen.all():
        problem = f"The model was trained on every image in {name}, or on a near-duplicate."
        raise DataError(problem, "Score other photos.")
    skipped = [Skipped(scans[index].file, SEEN) for index in np.flatnonzero(seen)]
    noted = replace(dataset, skipped=dataset.skipped + skipped, notes=dataset.notes + notes)
    samples = Samples.of(name, noted, scans, model.people)
    seconds = time.perf_counter() - started
    return ScannedSet(samples, scans, model.setup, seconds, scanner), np.flatnonzero(~seen)


def score_model(model: Model, probes: ScannedSet, sample: Indices) -> tuple[Scores, float]:
    """Return the scores of these samples, and the seconds that they took."""
    started, samples = time.perf_counter(), probes.samples
    rows, labels = probes.probe_rows[sample], samples.labels[sample]
    scored, label_of = np.flatnonzero(rows >= 0), {name: j for j, name in enumerate(samples.people)}
    vectors, enrolled = probes.vectors[rows[scored]], [label_of[name] for name in model.people]
    matrix = np.full((len(sample), len(samples.people)), -np.inf, np.float32)
    accepted, first = np.zeros(len(sample), bool), np.zeros(len(sample), np.intp)
    if len(scored):
        matrix[np.ix_(scored, np.array(enrolled))], accepted[scored] = model.judge(vectors)
    accepted &= ~probes.doubtful[sample]
    scores = Scores(first, first, sample, labels, ~np.isin(labels, enrolled), accepted, matrix)
    return scores, time.perf_counter() - started
