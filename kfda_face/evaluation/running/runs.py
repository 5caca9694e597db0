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
from kfda_face.evaluation.protocols.groupings import Grouping
from kfda_face.evaluation.protocols.pair_files import read_pairs
from kfda_face.evaluation.protocols.splitting import DEFAULT_PROTOCOL, Protocol
from kfda_face.evaluation.running.experiment import Experiment
from kfda_face.evaluation.running.own_classifiers import OwnClassifier, is_estimator
from kfda_face.evaluation.running.requests import Vary, requests_for
from kfda_face.evaluation.running.results import Result
from kfda_face.evaluation.running.variants import Variant, layout_for, open_for, variants_of
from kfda_face.gallery.model import Model
from kfda_face.gallery.storage.model_file import as_model
from kfda_face.media.datasets.arrays import Layout
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.labelled import Labelled, name_of, photos_only
from kfda_face.media.sources import PathLike
from kfda_face.settings.presets import DEFAULT, Config, Request


def evaluate(
    faces: Labelled | Iterable[Labelled],
    config: Config | OwnClassifier | Iterable[Any] | Any = None,
    *,
    protocol: str | Iterable[str] | None = None,
    vary: Vary | None = None,
    degrade: str | Iterable[str] | None = None,
    by: str | Iterable[str] | None = None,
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
        config: One or several presets, TOML files, settings that `tune` returned, or
            scikit-learn classifiers; see `OwnClassifier`.
        protocol: One or several ways to split, such as "random:5" or "random:2..8";
            docs/evaluation.md lists them.
        vary: Settings to sweep in every combination, such as {"degree": [1, 2, 3]}.
        degrade: Also score spoilt probes, as in "noise=10,20".
        by: Columns of a list, such as "sex" or "age=3,13,20", to break the figures down by.
        repeats: How many times to split at random.
        seed: The seed of the splits and degradations.
        test: Train on all of `faces`, and score each of these data sets.
        model: Score this trained model on `faces`; or on `test`, if `faces` are its own.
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
    datasets = _several(faces)
    tests = _several(test)
    configs = list(dict.fromkeys(_several(config)))
    if (tests or model) and (protocol or repeats):
        raise SettingError("--test and --model split nothing.", "Drop --protocol and --repeats.")
    if model and (configs or overrides or vary):
        raise SettingError("A model has its own settings.", "Drop them, or drop --model.")
    if not (datasets or (model and tests)):
        raise SettingError("There is no data set to evaluate.", "Give a folder of faces.")
    if seed < 0:
        raise SettingError(f"'seed' cannot be {seed}.", "Give 0 or more.")
    requests = requests_for(configs or [DEFAULT], overrides, vary)
    layout = layout_for(requests, variables, shape)
    protocols = Protocol.parse_all(_several(protocol or DEFAULT_PROTOCOL))
    degradations = parse_degradations(_several(degrade))
    groupings = Grouping.parse_all(_several(by))
    blank = Experiment("", (), degradations, groupings, seed, workers or Workers())
    if model:
        training, probes = (datasets, tests) if tests else ([], datasets)
        return list(_on_model(blank, requests, layout, model, training, probes))

    results = []
    for dataset_name, given in _distinct_names(datasets).items():
        run = replace(blank, name=dataset_name)
        dataset = open_for(requests, given, layout)
        if tests:
            run = replace(run, variants=variants_of(requests, dataset))
            as_probes = layout.for_probes_of(dataset)
            named = _distinct_names(tests).items()
            opened = [(name, open_for(requests, each, as_probes)) for name, each in named]
            results += _compared(run, run.on_tests(dataset, opened))
        else:
            found = _on_protocols(run, requests, dataset, protocols, repeats)
            order = [str(each) for each in protocols]
            results += sorted(found, key=lambda result: order.index(result.protocol))
    return results


def _several(given: Any) -> list[Any]:
    if given is None:
        return []
    one = isinstance(given, str | bytes | Mapping) or is_estimator(given)
    return [given] if one or not isinstance(given, Iterable) else list(given)


def _distinct_names(datasets: Sequence[Labelled]) -> dict[str, Labelled]:
    """Number the data sets that have no name of their own."""
    named = {}
    for number, dataset in enumerate(datasets, 1):
        nameless = isinstance(dataset, Mapping | Dataset) and len(datasets) > 1
        named[f"{name_of(dataset)} {number}" if nameless else name_of(dataset)] = dataset
    return named


def _on_model(
    blank: Experiment,
    requests: Sequence[Request],
    layout: Layout,
    model: Model | PathLike,
    training: Sequence[Labelled],
    probes: Sequence[Labelled],
) -> Iterator[Result]:
    """Score a trained model. Its `training` photos serve only to find their near-duplicates."""
    loaded = as_model(model)
    called = os.fspath(model) if isinstance(model, str | os.PathLike) else "model"
    variants = [Variant(called, (), loaded.settings)]
    as_probes = replace(layout, probes=True)
    scans = []
    for given in training:
        dataset = photos_only(name_of(given), open_for(requests, given, layout))
        scans += blank.sketched(loaded, dataset)
        as_probes = layout.for_probes_of(dataset)
    for given in probes:
        name = name_of(given)
        dataset = photos_only(name, open_for(requests, given, as_probes))
        run = replace(blank, name=name, variants=variants)
        yield from run.on_models(variants, [loaded], "model", name, dataset, scans)


def _on_protocols(
    run: Experiment,
    requests: Sequence[Request],
    dataset: Dataset,
    protocols: Sequence[Protocol],
    repeats: int | None,
) -> Iterator[Result]:
    paired = {p: read_pairs(p.argument, dataset) for p in protocols if p.kind == "pairs"}
    splitting = [protocol for protocol in protocols if protocol not in paired]
    if splitting:
        run = replace(run, variants=variants_of(requests, dataset))
        yield from _compared(run, run.on_splits(dataset, splitting, repeats))
    for protocol, (used, pairs) in paired.items():
        run = replace(run, variants=variants_of(requests, used))
        yield from _compared(run, run.on_pairs(used, protocol, pairs))


def _compared(run: Experiment, found: Iterable[Result]) -> list[Result]:
    """Put results in order, and compare each with the first that had the same probes."""
    groups: dict[object, list[Result]] = {}
    for result in found:
        groups.setdefault((result.protocol, result.degradation), []).append(result)
    places = {id(variant): place for place, variant in enumerate(run.variants)}
    results = []
    for group in groups.values():
        first, *others = sorted(group, key=lambda result: places[id(result.variant)])
        results += [first, *(_against(result, first) for result in others)]
    return results


def _against(result: Result, first: Result) -> Result:
    ours, theirs = result.scores, first.scores
    if result.accuracy is None or not np.array_equal(ours.stranger, theirs.stranger):
        return result
    return replace(result, comparison=compare(ours, theirs, first.config))
