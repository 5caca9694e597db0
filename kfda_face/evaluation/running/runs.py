"""Run configs on data sets, all on the same splits."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kfda_face.base.errors import SettingError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.metrics.significance import compare
from kfda_face.evaluation.protocols.degradations import parse_degradations
from kfda_face.evaluation.protocols.pair_files import read_pairs
from kfda_face.evaluation.protocols.splitting import DEFAULT_PROTOCOL, Protocol
from kfda_face.evaluation.running.experiment import Experiment
from kfda_face.evaluation.running.results import Result
from kfda_face.evaluation.running.variants import Variant, Vary, open_for, requests_for, variants_of
from kfda_face.gallery.model import Model
from kfda_face.gallery.model_file import as_model
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.labelled import Labelled, name_of, photos_only
from kfda_face.media.sources import PathLike
from kfda_face.settings.presets import DEFAULT, Config, Request


def evaluate(
    faces: Labelled | Iterable[Labelled],
    config: Config | Iterable[Config] | None = None,
    *,
    protocol: str | Iterable[str] | None = None,
    vary: Vary | None = None,
    degrade: str | Iterable[str] | None = None,
    repeats: int | None = None,
    seed: int = 0,
    test: Labelled | Iterable[Labelled] | None = None,
    model: Model | PathLike | None = None,
    variables: str | Sequence[str] | None = None,
    shape: str | tuple[int, int] | None = None,
    workers: Workers | None = None,
    **overrides: Any,
) -> list[Result]:
    """Measure accuracy, and compare each config with the first on the same splits.

    Args:
        faces: One or several data sets, each as `train` takes it, or a file of feature vectors.
        config: One or several presets, TOML files, or settings that `tune` returned.
        protocol: One or several ways to split, such as "random:5" or "random:2..8";
            docs/evaluation.md lists them.
        vary: Settings to sweep in every combination, such as {"degree": [1, 2, 3]}.
        degrade: Also score spoilt probes, as in "noise=10,20".
        repeats: How many times to split at random.
        seed: The seed of the splits and degradations.
        test: Train on all of `faces`, and score each of these data sets.
        model: Score this trained model on `faces`.
        variables: The data and the labels in a file of arrays, where it leaves doubt.
        shape: The width and height of pictures stored as rows, likewise.
        workers: Where the work runs; by default on every core.
        **overrides: Settings for every config, such as degree=3.

    Returns:
        A result for each data set, protocol, degradation and config, in that order, with
        `.accuracy` and `.to_mapping()`.

    Example:
        >>> results = evaluate("faces", "thesis", vary={"degree": [1, 2]})
        >>> [result.config for result in results]
        ['thesis degree=1', 'thesis degree=2']
    """
    workers, datasets, tests = workers or Workers(), _several(faces), _several(test or ())
    if (tests or model) and (protocol or repeats):
        raise SettingError("--test and --model split nothing.", "Drop --protocol and --repeats.")
    if model and (config or overrides or vary or (tests and datasets)):
        remedy = "Give only the probes, or drop --model."
        raise SettingError("A model has its own settings and training photos.", remedy)
    if not (datasets := tests if model and tests else datasets):
        raise SettingError("There is no data set to evaluate.", "Give a folder of faces.")
    if seed < 0:
        raise SettingError(f"'seed' cannot be {seed}.", "Give 0 or more.")
    requests = requests_for([*dict.fromkeys(_several(config or DEFAULT))], overrides, vary)
    protocols = Protocol.parse_all(_several(protocol or DEFAULT_PROTOCOL))
    degradations = parse_degradations(_several(degrade or ()))
    loaded, results = as_model(model) if model else None, []

    for given in datasets:
        name, dataset = name_of(given), open_for(requests, given, variables, shape)
        if degradations and dataset.vectors is not None:
            raise SettingError(f"{name} holds feature vectors, not pictures.", "Drop --degrade.")
        run = Experiment(name, (), degradations, seed, workers)
        if loaded:
            called = os.fspath(model) if isinstance(model, str | os.PathLike) else "model"
            run = replace(run, variants=[Variant(called, (), loaded.settings)])
            found = run.on_models(run.variants, [loaded], "model", name, photos_only(name, dataset))
            results += _compared(run, found)
        elif tests:
            names = _distinct_names(tests)
            probes = [(n, open_for(requests, each, variables, shape)) for n, each in names.items()]
            results += _on_tests(
                replace(run, variants=variants_of(requests, dataset)), dataset, probes
            )
        else:
            found = _on_protocols(run, requests, dataset, protocols, repeats)
            order = [str(each) for each in protocols]
            results += sorted(found, key=lambda result: order.index(result.protocol))
    return results


def _several(given: Any) -> list[Any]:
    one = isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
    return [given] if one else list(given)


def _distinct_names(datasets: Sequence[Labelled]) -> dict[str, Labelled]:
    """Number the data sets that have no name of their own."""
    return {
        name_of(each) + f" {number}" * (isinstance(each, Mapping) and len(datasets) > 1): each
        for number, each in enumerate(datasets, 1)
    }


def _on_protocols(
    run: Experiment,
    requests: Sequence[Request],
    dataset: Dataset,
    protocols: Sequence[Protocol],
    repeats: int | None,
) -> Iterator[Result]:
    paired = {p: read_pairs(p.argument, dataset) for p in protocols if p.kind == "pairs"}
    if splitting := [protocol for protocol in protocols if protocol not in paired]:
        run = replace(run, variants=variants_of(requests, dataset))
        yield from _compared(run, run.on_splits(dataset, splitting, repeats))
    for protocol, (used, pairs) in paired.items():
        run = replace(run, variants=variants_of(requests, used))
        yield from _compared(run, run.on_pairs(used, protocol, pairs))


def _on_tests(
    run: Experiment, dataset: Dataset, tests: Sequence[tuple[str, Dataset]]
) -> list[Result]:
    if all(each.vectors is None for each in (dataset, *(probes for _, probes in tests))):
        return _compared(run, run.on_tests(dataset, tests))
    return [r for test in tests for r in _compared(run, run.on_test_features(dataset, *test))]


def _compared(run: Experiment, found: Iterable[Result]) -> list[Result]:
    """Put results in order, and compare each with the first that had the same probes."""
    groups: dict[object, list[Result]] = {}
    for result in found:
        groups.setdefault((result.protocol, result.degradation), []).append(result)
    places, results = {id(variant): n for n, variant in enumerate(run.variants)}, []
    for group in groups.values():
        first, *others = sorted(group, key=lambda result: places[id(result.variant)])
        results += [first, *(_against(result, first) for result in others)]
    return results


def _against(result: Result, first: Result) -> Result:
    ours, theirs = result.scores, first.scores
    if result.accuracy is None or not np.array_equal(ours.stranger, theirs.stranger):
        return result
    return replace(result, comparison=compare(ours, theirs, first.config))
