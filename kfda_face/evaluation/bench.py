"""Run configs on data sets, all on the same splits."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kfda_face.config import Settings
from kfda_face.core.kernels import KernelTable
from kfda_face.errors import DataError, SettingError
from kfda_face.evaluation.comparison import compare
from kfda_face.evaluation.experiment import Experiment
from kfda_face.evaluation.protocols import DEFAULT_PROTOCOL, Protocol, Split
from kfda_face.evaluation.results import Result
from kfda_face.evaluation.samples import Samples
from kfda_face.evaluation.split_files import read_splits
from kfda_face.faces.datasets import list_faces
from kfda_face.faces.listing import Listing, Skipped
from kfda_face.faces.paths import PathLike, Paths, paths_in
from kfda_face.faces.scanning import Face, Framing, Scan, Source
from kfda_face.model import Model
from kfda_face.model_file import as_model
from kfda_face.presets import DEFAULT, Config, load_settings
from kfda_face.survey import scanner_of, survey
from kfda_face.training import check_listing_fits, train
from kfda_face.workers import Workers


def evaluate(
    faces: Paths,
    config: Config | Iterable[Config] | None = None,
    *,
    protocol: str | None = None,
    repeats: int | None = None,
    seed: int = 0,
    test: PathLike | None = None,
    model: Model | PathLike | None = None,
    workers: Workers | None = None,
    **overrides: Any,
) -> list[Result]:
    """Return a result for each data set and config; each config is compared with the first.

    With `test`, train on all of `faces` and score that folder. With `model`, score `faces`.
    """
    workers, datasets = workers or Workers(), paths_in(faces)
    if (test or model) and (protocol or repeats):
        raise SettingError("--test and --model split nothing.", "Drop --protocol and --repeats.")
    if model and (config or overrides or (test and datasets)):
        remedy = "Give only the probes, or drop --model."
        raise SettingError("A model has its own settings and training photos.", remedy)
    datasets = paths_in(test) if model and test else datasets
    if not datasets:
        raise SettingError("There is no data set to evaluate.", "Give a folder of faces.")
    if model:
        name, loaded = "model" if isinstance(model, Model) else os.fspath(model), as_model(model)
        return [_on_model(probes, name, "model", loaded, probes, workers) for probes in datasets]

    configs = {name: load_settings(name, **overrides) for name in paths_in(config or DEFAULT)}
    plan, results = Protocol.parse(protocol or DEFAULT_PROTOCOL), []
    for dataset in datasets:
        if test:
            found = [
                _on_test(dataset, name, os.fspath(test), overrides, workers) for name in configs
            ]
        else:
            found = list(_on_splits(dataset, configs, plan, repeats, seed, workers))
        results += [found[0], *(_compared(result, found[0]) for result in found[1:])]
    return results


def _on_splits(
    dataset: str,
    configs: dict[str, Settings],
    protocol: Protocol,
    repeats: int | None,
    seed: int,
    workers: Workers,
) -> Iterator[Result]:
    listing = list_faces(dataset, next(iter(configs.values())).exclude)
    for settings in configs.values():
        check_listing_fits(listing, settings)
    surveys: dict[object, tuple[Framing, list[Scan], float]] = {}
    tables: dict[object, KernelTable] = {}
    splits: Sequence[Split] = ()
    for name, settings in configs.items():
        if (described := (settings.describer, settings.find_faces)) not in surveys:
            started = time.perf_counter()
            surveyed = survey(listing.sources, settings, workers)
            surveys[described] = (*surveyed, time.perf_counter() - started)
        framing, scans, describing = surveys[described]
        if not splits:
            samples = Samples.of(dataset, listing, scans)
            given = protocol.kind == "splits"
            splits = (
                read_splits(protocol.argument, samples)
                if given
                else protocol.splits(samples, repeats, seed)
            )
        experiment = Experiment(samples, scans, settings, splits)
        table = experiment.new_table(experiment.recipe)
        key = (described, table.kernel, table.dtype, table.cached)
        tables = {key: tables.get(key, table)}  # Only the last: they can be large.
        scores, fitting = experiment.run(tables[key], workers)
        seconds = {"describe": describing, "split": fitting}
        yield Result(name, str(protocol), seed, framing.kind, experiment, scores, seconds)


def _on_test(
    dataset: str, config: str, test: str, overrides: dict[str, Any], workers: Workers
) -> Result:
    training = train(dataset, None, config=config, workers=workers, **overrides)
    result = _on_model(
        dataset, config, f"test:{test}", training.model, test, workers, training.sources
    )
    result.experiment.samples.listing.skipped += training.skipped
    return result


def _on_model(
    dataset: str,
    config: str,
    protocol: str,
    model: Model,
    probes: str,
    workers: Workers,
    sources: dict[str, Source] | None = None,
) -> Result:
    """Score probes as `identify` would. The model's photos stand as the split's training side."""
    started, given = time.perf_counter(), list_faces(probes, model.settings.exclude)
    probe_scans = list(workers.map(scanner_of(model), given.sources, "photo"))
    seconds = {"describe": time.perf_counter() - started}

    listing, scans = Listing(skipped=given.skipped, notes=given.notes), []
    for photo, descriptor in model.entries():
        listing.add(
            (sources or {}).get(photo.source, Source(photo.source)), photo.person, photo.source
        )
        scans.append(Scan(photo.source, (Face(descriptor),), digest=photo.digest))
    for source, person, name in zip(given.sources, given.people, given.short_names, strict=True):
        listing.add(source, person, name)
    digests = {photo.digest for photo in model.photos}
    seen = np.array([scan.digest in digests for scan in probe_scans])
    if seen.all():
        raise DataError(f"The model was trained on every image in {probes}.", "Score other photos.")
    reason = "The model was trained on the same image, so it is not scored."
    listing.skipped += [Skipped(probe_scans[index].file, reason) for index in np.flatnonzero(seen)]

    split = Split(np.arange(len(scans)), len(scans) + np.flatnonzero(~seen), 0)
    scans += probe_scans
    experiment = Experiment(
        Samples.of(dataset, listing, scans), scans, model.settings, [split], model
    )
    scores, seconds["split"] = experiment.run(model.recogniser.table, workers)
    return Result(config, protocol, 0, model.framing.kind, experiment, scores, seconds)


def _compared(result: Result, first: Result) -> Result:
    ours, theirs = result.scores, first.scores
    if result.accuracy is None or not np.array_equal(ours.stranger, theirs.stranger):
        return result
    return replace(result, comparison=compare(ours, theirs, first.config, result.experiment.splits))
