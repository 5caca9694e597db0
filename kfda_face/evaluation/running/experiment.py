"""One data set under several variants, protocols and degradations, with the work shared."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kfda_face.base.errors import DataError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.metrics.scores import Trials
from kfda_face.evaluation.protocols.degradations import Degradation
from kfda_face.evaluation.protocols.pair_files import Pairs
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.protocols.split_files import read_splits
from kfda_face.evaluation.protocols.splitting import Protocol, Split
from kfda_face.evaluation.running.model_runs import scan_probes, score_model
from kfda_face.evaluation.running.pair_runs import run_pairs
from kfda_face.evaluation.running.results import Result
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.evaluation.running.split_runs import run_splits
from kfda_face.evaluation.running.variants import Variant
from kfda_face.gallery.model import Model, build_model
from kfda_face.gallery.training import train
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.walking import Skipped


@dataclass(frozen=True, eq=False)
class Experiment:
    """Each method yields a result for every variant and degradation, in no set order."""

    name: str
    variants: Sequence[Variant]
    degradations: Sequence[Degradation]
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

        return self._on_groups(dataset, [str(each) for each in protocols], splits)

    def on_pairs(self, dataset: Dataset, protocol: Protocol, pairs: Pairs) -> Iterator[Result]:
        """Verify these pairs of the data set's photos."""
        for variants in self._alike():
            views = self._views(ScannedSet.of(self.name, dataset, variants[0].choice, self.workers))
            done = run_pairs(views, pairs, [variant.settings for variant in variants], self.workers)
            for variant, (splits, scores, seconds) in zip(variants, done, strict=True):
                yield from self._results(variant, str(protocol), views, scores, seconds, splits)

    def on_tests(self, dataset: Dataset, tests: Sequence[tuple[str, Dataset]]) -> Iterator[Result]:
        """Train on all of the data set, and score each of these other sets."""
        for variants in self._alike():
            first = train(dataset, None, config=variants[0].settings, workers=self.workers)
            setup, entries = first.model.setup, first.model.entries()
            others = (replace(setup, settings=variant.settings) for variant in variants[1:])
            models = [first.model, *(build_model(own, entries) for own in others)]
            for name, probes in tests:
                probes = replace(probes, skipped=probes.skipped + first.skipped)
                for result in self.on_models(variants, models, f"test:{name}", name, probes):
                    yield replace(result, model_sources=first.sources)

    def on_test_features(self, dataset: Dataset, name: str, test: Dataset) -> Iterator[Result]:
        """Train on all of one file's vectors, and score those of another."""
        if (
            dataset.vectors is None
            or test.vectors is None
            or (dataset.vectors.shape[1] != test.vectors.shape[1])
        ):
            problem = f"{self.name} and {name} do not hold feature vectors of one length."
            raise DataError(problem, "Give two sets of photos, or of the same features.")
        both = Dataset(
            dataset.samples + test.samples,
            dataset.people + test.people,
            dataset.short_names + [f"test{own}" for own in test.short_names],
            notes=dataset.notes + test.notes,
            vectors=np.vstack([dataset.vectors, test.vectors]),
        )

        def split(samples: Samples) -> list[list[Split]]:
            train = np.arange(len(dataset.people))
            new = ~np.isin(samples.images, samples.images[train])
            if not new.any():
                raise DataError(f"Every vector in {name} is in {self.name}.", "Score others.")
            seen = np.flatnonzero(~new)[len(train) :]
            both.skipped += [
                Skipped(both.sources[i].file, "It is a training vector.") for i in seen
            ]
            return [[Split(train, np.flatnonzero(new), 0)]]

        return self._on_groups(both, [f"test:{name}"], split)

    def on_models(
        self,
        variants: Sequence[Variant],
        models: Sequence[Model],
        protocol: str,
        name: str,
        probes: Dataset,
    ) -> Iterator[Result]:
        """Score trained models that describe photos alike."""
        scanned, unseen = scan_probes(models[0], name, probes, self.workers)
        views = self._views(scanned)
        for variant, model in zip(variants, models, strict=True):
            scores, seconds = zip(*(score_model(model, v, unseen) for v in views), strict=True)
            for result in self._results(variant, protocol, views, scores, seconds[0], ()):
                yield replace(result, model=model)

    def _on_groups(
        self, dataset: Dataset, names: Sequence[str], divide: Callable[[Samples], list[list[Split]]]
    ) -> Iterator[Result]:
        groups: list[list[Split]] = []
        for variants in self._alike():
            scanned = ScannedSet.of(self.name, dataset, variants[0].choice, self.workers)
            groups = groups or divide(scanned.samples)
            views, candidates = self._views(scanned), [each.settings for each in variants]
            done = run_splits(views, groups, candidates, self.workers)
            for name, splits, own in zip(names, groups, done, strict=True):
                for variant, (scores, seconds) in zip(variants, own, strict=True):
                    yield from self._results(variant, name, views, scores, seconds, splits)

    def _alike(self) -> list[list[Variant]]:
        groups = defaultdict(list)
        for variant in self.variants:
            groups[variant.describes_as].append(variant)
        return list(groups.values())

    def _views(self, clean: ScannedSet) -> list[ScannedSet]:
        return [clean, *(clean.degraded(d, self.seed, self.workers) for d in self.degradations)]

    def _results(
        self,
        variant: Variant,
        protocol: str,
        views: Sequence[ScannedSet],
        scores: Sequence[Trials],
        seconds: float,
        splits: Sequence[Split],
    ) -> Iterator[Result]:
        for view, own in zip(views, scores, strict=True):
            timings = {"describe": view.seconds, "split": seconds}
            yield Result(
                self.name, variant, protocol, self.seed, views[0], view, splits, own, timings
            )
