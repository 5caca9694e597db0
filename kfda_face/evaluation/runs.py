"""Run configs on data sets, all on the same splits."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from kfda_face.base.errors import SettingError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.comparison import compare
from kfda_face.evaluation.described import Described
from kfda_face.evaluation.folds import run_folds, whole_outcome
from kfda_face.evaluation.model_runs import score_model
from kfda_face.evaluation.protocols import DEFAULT_PROTOCOL, Protocol, Split
from kfda_face.evaluation.results import Result
from kfda_face.evaluation.scores import Scores
from kfda_face.evaluation.split_files import read_splits
from kfda_face.gallery.choosing import Choice, choose
from kfda_face.gallery.model import Model
from kfda_face.gallery.model_file import as_model
from kfda_face.gallery.training import train
from kfda_face.media.dataset import Dataset
from kfda_face.media.labelled import Labelled, name_of, open_dataset
from kfda_face.media.sources import PathLike
from kfda_face.settings.presets import DEFAULT, Config, Request


def evaluate(
    faces: Labelled | Iterable[Labelled],
    config: Config | Iterable[Config] | None = None,
    *,
    protocol: str | None = None,
    repeats: int | None = None,
    seed: int = 0,
    test: Labelled | None = None,
    model: Model | PathLike | None = None,
    workers: Workers | None = None,
    **overrides: Any,
) -> list[Result]:
    """Measure accuracy, and compare each config with the first on the same splits.

    Args:
        faces: One or several data sets, each as `train` takes it.
        config: One or several presets, TOML files, or settings that `tune` returned.
        protocol: How to split, such as "random:5"; docs/evaluation.md lists the ways.
        repeats: How many times to split at random.
        seed: The seed of the splits.
        test: Train on all of `faces`, and score these photos.
        model: Score this trained model on `faces`.
        workers: Where the work runs; by default on every core.
        **overrides: Settings for every config, such as degree=3.

    Returns:
        A result for each data set and config, with `.accuracy` and `.to_mapping()`.
    """
    workers, datasets = workers or Workers(), _several(faces)
    if (test or model) and (protocol or repeats):
        raise SettingError("--test and --model split nothing.", "Drop --protocol and --repeats.")
    if model and (config or overrides or (test and datasets)):
        remedy = "Give only the probes, or drop --model."
        raise SettingError("A model has its own settings and training photos.", remedy)
    datasets = [test] if model and test else datasets
    if not datasets:
        raise SettingError("There is no data set to evaluate.", "Give a folder of faces.")
    if model:
        loaded, name = as_model(model), "model" if isinstance(model, Model) else os.fspath(model)
        return [score_model(loaded, name, probes, workers) for probes in datasets]

    requests = [Request.of(each, overrides) for each in dict.fromkeys(_several(config or DEFAULT))]
    plan, results = Protocol.parse(protocol or DEFAULT_PROTOCOL), []
    for given in datasets:
        dataset = open_dataset(given, requests[0].exclude)
        choices = choose(requests, dataset)
        if test:
            found = [_on_test(given, choice, test, workers) for choice in choices]
        else:
            found = list(_on_splits(name_of(given), dataset, choices, plan, repeats, seed, workers))
        results += [found[0], *(_compared(result, found[0]) for result in found[1:])]
    return results


def _several(given: Any) -> list[Any]:
    one = isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
    return [given] if one else list(given)


def _on_splits(
    name: str,
    dataset: Dataset,
    choices: Sequence[Choice],
    protocol: Protocol,
    repeats: int | None,
    seed: int,
    workers: Workers,
) -> Iterator[Result]:
    descriptions: dict[object, tuple[Described, float]] = {}
    splits: Sequence[Split] = ()
    for choice in choices:
        settings = choice.settings
        if (key := (settings.describer, settings.find_faces)) not in descriptions:
            started = time.perf_counter()
            descriptions[key] = (
                Described.of(name, dataset, choice, workers),
                time.perf_counter() - started,
            )
        described, describing = descriptions[key]
        if not splits:
            samples = described.samples
            saved = protocol.kind == "splits"
            splits = (
                read_splits(protocol.argument, samples)
                if saved
                else protocol.splits(samples, repeats, seed)
            )
        vectors, folds = described.vectors, [described.fold(split) for split in splits]
        (outcomes,) = run_folds(vectors, folds, [settings], whole_outcome, workers)
        yield Result(
            dataset=name,
            config=choice.config,
            protocol=str(protocol),
            seed=seed,
            settings=settings,
            described=described,
            splits=splits,
            scores=Scores.of(described.samples, splits, folds, outcomes),
            points=outcomes[0].points,
            seconds={
                "describe": describing,
                "split": sum(o.seconds for o in outcomes) / len(folds),
            },
        )


def _on_test(faces: Labelled, choice: Choice, test: Labelled, workers: Workers) -> Result:
    training = train(faces, None, config=choice.settings, workers=workers)
    result = score_model(training.model, choice.config, test, workers)
    result.samples.dataset.skipped += training.skipped
    protocol = f"test:{name_of(test)}"
    return replace(
        result, dataset=name_of(faces), protocol=protocol, model_sources=training.sources
    )


def _compared(result: Result, first: Result) -> Result:
    ours, theirs = result.scores, first.scores
    if result.accuracy is None or ours.stranger.tolist() != theirs.stranger.tolist():
        return result
    return replace(result, comparison=compare(ours, theirs, first.config, result.splits))
