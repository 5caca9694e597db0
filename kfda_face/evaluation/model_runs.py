"""Score a trained model on labelled probes, exactly as `identify` would."""

import time
from dataclasses import replace

import numpy as np

from kfda_face.base.errors import DataError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.described import Described
from kfda_face.evaluation.folds import first_axes
from kfda_face.evaluation.results import Result
from kfda_face.evaluation.samples import Samples
from kfda_face.evaluation.scores import Scores
from kfda_face.gallery.identity import stored_digests
from kfda_face.gallery.model import Model
from kfda_face.media.labelled import Labelled, name_of, open_dataset
from kfda_face.media.walking import Skipped
from kfda_face.settings.schema import Settings

SEEN = "The model was trained on the same image, so it is not scored."


def score_model(model: Model, config: str, probes: Labelled, workers: Workers) -> Result:
    """Score every probe that the model was not trained on. `config` names the result."""
    started, dataset = time.perf_counter(), open_dataset(probes, Settings.exclude)
    scans = list(replace(model.scanner(), digests=True).scan(dataset.sources, workers))
    samples = Samples.of(name_of(probes), dataset, scans, model.people)
    described, describing = Described(samples, scans, model.setup), time.perf_counter() - started

    digests = stored_digests(model, dataset.sources, [scan.digest for scan in scans])
    seen = np.isin(digests, [photo.digest for photo in model.photos])
    if seen.all():
        raise DataError(
            f"The model was trained on every image in {samples.name}.", "Score other photos."
        )
    dataset.skipped += [Skipped(scans[index].file, SEEN) for index in np.flatnonzero(seen)]

    started, sample = time.perf_counter(), np.flatnonzero(~seen)
    rows, labels = described.probe_rows[sample], samples.labels[sample]
    scored, label_of = np.flatnonzero(rows >= 0), {name: j for j, name in enumerate(samples.people)}
    vectors, enrolled = described.vectors[rows[scored]], [label_of[name] for name in model.people]
    matrix = np.full((len(sample), len(samples.people)), -np.inf, np.float32)
    accepted, first = np.zeros(len(sample), bool), np.zeros(len(sample), np.intp)
    matrix[np.ix_(scored, np.array(enrolled))], accepted[scored] = model.judge(vectors)
    return Result(
        dataset=samples.name,
        config=config,
        protocol="model",
        seed=0,
        settings=model.settings,
        described=described,
        splits=(),
        scores=Scores(first, first, sample, labels, ~np.isin(labels, enrolled), accepted, matrix),
        seconds={"describe": describing, "split": time.perf_counter() - started},
        points=first_axes(model.recogniser, vectors, labels[scored]),
        model=model,
    )
