"""One data set under several variants, protocols and degradations, with the work shared."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.metrics.scores import PairScores, Trials
from kfda_face.evaluation.protocols.degradations import Degradation
from kfda_face.evaluation.protocols.groupings import Columns, Grouping
from kfda_face.evaluation.protocols.pair_files import Pairs
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.protocols.split_files import read_splits
from kfda_face.evaluation.protocols.splitting import Protocol, Split
from kfda_face.evaluation.running.model_runs import SEEN, scan_probes, score_model
from kfda_face.evaluation.running.pair_runs import run_pairs
from kfda_face.evaluation.running.results import Groups, Result
from kfda_face.evaluation.running.scanned_set import ScannedSet, plain_samples
from kfda_face.evaluation.running.split_runs import run_splits
from kfda_face.evaluation.running.variants import Variant
from kfda_face.faces.face import Scan
from kfda_face.faces.sample_scans import SampleScanner
from kfda_face.gallery.model import Model, build_model
from kfda_face.gallery.training import train
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.feature_files import with_features
from kfda_face.media.walking import Skipped


@dataclass(frozen=True, eq=False)
class Experiment:
    """Each method yields a result for every variant and degradation, in no set order."""

    name: str
    variants: Sequence[Variant]
    degradations: Sequence[Degradation]
    groupings: Sequence[Grouping]
    seed: int
    workers: Workers

    def on_splits(
        self, dataset: Dataset, protocols: Sequence[Protocol], repeats: int | None
    ) -> Iterator[Result]:
        """Split the data set in each of these ways."""

        def splits(samples: Samples) -> list[list[Split]]:
            return [
                read_splits(each.argument, samples)
                if each.kind == "splits"
                else each.splits(samples, repeats, self.seed)
                for each in protocols
            ]

        self._check_groupings(dataset)
        return self._on_protocols(dataset, [str(each) for each in protocols], splits)

    def on_pairs(self, dataset: Dataset, protocol: Protocol, pairs: Pairs) -> Iterator[Result]:
        """Verify these pairs of the data set's photos."""
        for variant in self.variants:
            if variant.classifier:
                raise SettingError(
                    f"{variant.name} names people, and cannot compare two photos.",
                    "Choose another protocol, or give your method's vectors as 'features'.",
                )
        self._check_groupings(dataset, pairs.columns)
        for variants, scanned in self._scanned(dataset):
            views = self._views(scanned)
            done = run_pairs(views, pairs, [variant.settings for variant in variants], self.workers)
            for variant, (splits, scores, seconds) in zip(variants, done, strict=True):
                yield from self._results(
                    variant, str(protocol), views, scores, seconds, splits, pairs.columns
                )

    def on_tests(self, dataset: Dataset, tests: Sequence[tuple[str, Dataset]]) -> Iterator[Result]:
        """Train on all of the data set, and score each of these other sets."""
        for name, probes in tests:
            self._check_groupings(probes)
            if dataset.vector_length != probes.vector_length:
                problem = f"{self.name} and {name} do not hold feature vectors of one length."
                raise DataError(problem, "Give two sets of photos, or of the same features.")
        for variants in _alike([variant for variant in self.variants if variant.makes_models]):
            first = train(dataset, None, config=variants[0].settings, workers=self.workers)
            setup = first.model.setup
            entries = first.model.entries()
            others = (replace(setup, settings=variant.settings) for variant in variants[1:])
            models = [first.model, *(build_model(own, entries) for own in others)]
            training = self.sketched(first.model, dataset)
            for name, probes in tests:
                skipped = probes.skipped + first.skipped
                noted = replace(probes, skipped=skipped, notes=dataset.notes + probes.notes)
                for result in self.on_models(
                    variants, models, f"test:{name}", name, noted, training
                ):
                    yield replace(result, model_sources=first.sources)
        rest = replace(self, variants=[own for own in self.variants if not own.makes_models])
        for name, probes in tests:
            yield from rest._on_joined(dataset, name, probes)

    def sketched(self, model: Model, training: Dataset) -> list[Scan]:
        """Scan a model's training photos as it would probes, to find their near-duplicates."""
        return SampleScanner(model.scanner(), sketches=True).scan(training.samples, self.workers)

    def on_models(
        self,
        variants: Sequence[Variant],
        models: Sequence[Model],
        protocol: str,
        name: str,
        probes: Dataset,
        training: Sequence[Scan],
    ) -> Iterator[Result]:
        """Score trained models that describe photos alike. training: `sketched`, if at hand."""
        self._check_groupings(probes)
        scanned, unseen = scan_probes(models[0], name, probes, training, self.workers)
        views = self._views(scanned)
        for variant, model in zip(variants, models, strict=True):
            scores, seconds = zip(*(score_model(model, v, unseen) for v in views), strict=True)
            for result in self._results(variant, protocol, views, scores, seconds[0], (), {}):
                yield replace(result, model=model)

    def _on_joined(self, dataset: Dataset, name: str, test: Dataset) -> Iterator[Result]:
        """Score a test set as one split of both sets, for variants that make no model."""

        def split(samples: Samples) -> list[list[Split]]:
            train = np.arange(len(dataset.people))
            new = ~np.isin(samples.images, samples.images[train])
            if not new.any():
                raise DataError(f"Every sample in {name} is in {self.name}.", "Score others.")
            seen = np.flatnonzero(~new)[len(train) :]
            samples.dataset.skipped += [
                Skipped(samples.dataset.sources[i].file, SEEN) for i in seen
            ]
            return [[Split(train, np.flatnonzero(new), 0)]]

        return self._on_protocols(dataset.followed_by(test), [f"test:{name}"], split)

    def _on_protocols(
        self, dataset: Dataset, names: Sequence[str], divide: Callable[[Samples], list[list[Split]]]
    ) -> Iterator[Result]:
        divided: list[list[Split]] = []
        for variants, scanned in self._scanned(dataset):
            divided = divided or divide(scanned.samples)
            views = self._views(scanned)
            done = run_splits(views, divided, variants, self.seed, self.workers)
            for name, splits, own in zip(names, divided, done, strict=True):
                for variant, (scores, seconds) in zip(variants, own, strict=True):
                    yield from self._results(variant, name, views, scores, seconds, splits, {})

    def _scanned(self, dataset: Dataset) -> Iterator[tuple[list[Variant], ScannedSet]]:
        """Yield the variants that see the same vectors, with those vectors.

        Files of features come last, since only the photos show which samples are near-duplicates.
        """
        described = _alike([own for own in self.variants if not own.settings.feature_file])
        from_files = _alike([own for own in self.variants if own.settings.feature_file])
        if self.degradations and (from_files or dataset.vectors is not None):
            holder = from_files[0][0].settings.features if from_files else self.name
            raise SettingError(f"{holder} holds feature vectors, not pictures.", "Drop --degrade.")
        # They are read first, so that a bad file is refused before the slow part.
        featured = [with_features(dataset, own[0].settings.features) for own in from_files]
        samples = None
        for variants in described:
            scanned = ScannedSet.of(self.name, dataset, variants[0].choice, self.workers)
            samples = samples or scanned.samples
            yield variants, scanned
        for variants, own in zip(from_files, featured, strict=True):
            samples = samples or plain_samples(self.name, dataset, self.workers)
            yield variants, ScannedSet.of_vectors(replace(samples, dataset=own), variants[0].choice)

    def _views(self, clean: ScannedSet) -> list[ScannedSet]:
        return [clean, *(clean.degraded(d, self.seed, self.workers) for d in self.degradations)]

    def _check_groupings(self, dataset: Dataset, pair_columns: Columns | None = None) -> None:
        """Refuse a column that cannot be used, before the slow part."""
        for grouping in self.groupings:
            if not grouping.is_in(pair_columns or {}):
                grouping.groups(dataset.columns, np.arange(len(dataset.people))[:, None])

    def _groups(self, dataset: Dataset, scores: Trials, pair_columns: Columns) -> Groups:
        members = scores.samples if isinstance(scores, PairScores) else scores.sample[:, None]
        return {
            grouping.column: grouping.groups(pair_columns, np.arange(len(members))[:, None])
            if grouping.is_in(pair_columns)
            else grouping.groups(dataset.columns, members)
            for grouping in self.groupings
        }

    def _results(
        self,
        variant: Variant,
        protocol: str,
        views: Sequence[ScannedSet],
        scores: Sequence[Trials],
        seconds: float,
        splits: Sequence[Split],
        pair_columns: Columns,
    ) -> Iterator[Result]:
        clean = views[0]
        groups = self._groups(clean.samples.dataset, scores[0], pair_columns)
        for view, own in zip(views, scores, strict=True):
            timings = {"describe": view.seconds, "split": seconds}
            yield Result(
                self.name, variant, protocol, self.seed, clean, view, splits, own, timings, groups
            )


def _alike(variants: Sequence[Variant]) -> list[list[Variant]]:
    groups = defaultdict(list)
    for variant in variants:
        groups[variant.describes_as].append(variant)
    return list(groups.values())
