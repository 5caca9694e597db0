"""Divide a data set into training photos and probes. docs/evaluation.md describes each way."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Indices, Mask, turns
from kfda_face.base.errors import DataError, SettingError, suggest
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.settings.kinds import listed

DEFAULT_PROTOCOL = "random:half"
MOST_REPEATS = 10_000
LIGHT_ANGLES = (12.5, 25.5, 52, 77.5)
_COUNT = r"[1-9]\d{0,8}"
_COUNTED = ("random", "first", "kfold", "open-set")
_FORMS = {
    "random": (rf"{_COUNT}|half", "random:5 or random:half"),
    "first": (rf"{_COUNT}|half", "first:5"),
    "kfold": (rf"(?!1$){_COUNT}", "kfold:5, with at least 2 folds"),
    "loo": ("", "loo"),
    "open-set": (rf"(?:{_COUNT}|half)(?::{_COUNT})?", "open-set:5, or open-set:5:20 for 20 people"),
    "lighting": ("", "lighting"),
    "splits": (".+", "splits:DIR"),
    "pairs": (".+", "pairs:FILE"),
}


@dataclass(frozen=True, eq=False)
class Split:
    """Samples to train on and to score. A probe whose person has none to train is a stranger."""

    train: Indices
    probes: Indices
    round: int  # Splits of one round are pooled into one accuracy.


@dataclass(frozen=True)
class Protocol:
    """A way to split, as in "random:5"."""

    kind: str
    argument: str = ""

    @classmethod
    def parse(cls, text: str) -> Protocol:
        """Read a protocol's name, or raise an error that shows the right form."""
        kind, _, argument = text.partition(":")
        if kind not in _FORMS:
            raise SettingError(f"There is no protocol '{kind}'.", suggest(kind, list(_FORMS)))
        pattern, example = _FORMS[kind]
        if not re.fullmatch(pattern, argument):
            raise SettingError(f"The protocol cannot be '{text}'.", f"Write it as {example}.")
        return cls(kind, argument)

    @classmethod
    def parse_all(cls, texts: Iterable[str]) -> list[Protocol]:
        """Read several names, in which a count may be a list or a range: "random:2..8"."""
        names = []
        for text in texts:
            kind, _, argument = text.partition(":")
            if kind in _COUNTED and argument:
                counts, colon, people = argument.partition(":")
                names += [f"{kind}:{count}{colon}{people}" for count in listed(counts)]
            else:
                names.append(text)
        return list(dict.fromkeys(map(cls.parse, names)))

    def __str__(self) -> str:
        return f"{self.kind}:{self.argument}" if self.argument else self.kind

    def splits(self, samples: Samples, repeats: int | None, seed: int) -> list[Split]:
        """Generate the splits. Only random:K, open-set:K and kfold:K repeat."""
        if not 1 <= (1 if repeats is None else repeats) <= MOST_REPEATS or seed < 0:
            remedy = f"Give from 1 to {MOST_REPEATS} repeats, and a seed of 0 or more."
            raise SettingError("'repeats' or 'seed' is out of range.", remedy)
        splits = [split for split in self._generate(samples, repeats, seed) if len(split.probes)]
        if not splits:
            raise DataError(
                f"{self} leaves no probes in {samples.name}, where nobody has more than "
                f"{np.bincount(samples.labels[distinct(samples, samples.by_name())]).max()} "
                "distinct photos.",
                "Add photos, or choose a protocol that trains on fewer.",
            )
        return splits

    def _generate(self, samples: Samples, repeats: int | None, seed: int) -> Iterator[Split]:
        everyone = samples.by_name()
        if self.kind == "first":
            yield _take(samples, np.arange(len(everyone)), self.argument, 0)
        elif self.kind == "loo":
            for probe in range(len(everyone)):
                yield _hold_out(samples, everyone, everyone == probe, 0)
        elif self.kind == "lighting":
            yield _hold_out(samples, everyone, light_subsets(samples)[everyone] > 1, 0)
        elif self.kind == "kfold":
            for repeat in range(repeats or 1):
                yield from folds(samples, everyone, int(self.argument), seed, repeat)
        else:
            for repeat in range(repeats or 10):
                random = np.random.default_rng([seed, repeat])
                count, _, people = self.argument.partition(":")
                split = _take(samples, random.permutation(everyone), count, repeat)
                yield _open(samples, split, people, random) if self.kind == "open-set" else split


def folds(samples: Samples, among: Indices, count: int, seed: int, repeat: int = 0) -> list[Split]:
    """Deal each person's distinct images into `count` folds, and hold out each fold in turn."""
    kept = distinct(samples, np.random.default_rng([seed, repeat]).permutation(among))
    dealt = kept[np.argsort(samples.labels[kept], kind="stable")]
    count = min(count, len(dealt))
    fold_of_image = np.zeros(samples.images.max() + 1, int)
    fold_of_image[samples.images[dealt]] = np.arange(len(dealt)) % count
    fold_of = fold_of_image[samples.images[among]]
    splits = (_hold_out(samples, among, fold_of == k, repeat * count + k) for k in range(count))
    return [split for split in splits if len(split.probes)]


def light_subsets(samples: Samples) -> Indices:
    """Return each Extended Yale B image's subset, 1 to 5, by arccos(cos azimuth cos elevation)."""
    angles = []
    for name in samples.dataset.short_names:
        if not (light := re.search(r"A([+-]\d{3})E([+-]\d{2})", name)):
            raise DataError(
                f"The name {name} gives no light direction, as yaleB01_P00A-070E+45.pgm does.",
                "Use the lighting protocol on Extended Yale B only.",
            )
        cosines = (math.cos(math.radians(int(degrees))) for degrees in light.groups())
        angles.append(math.degrees(math.acos(math.prod(cosines))))
    return np.searchsorted(LIGHT_ANGLES, angles) + 1


def distinct(samples: Samples, order: Indices) -> Indices:
    """Keep the first of each set of identical images."""
    return order[np.sort(np.unique(samples.images[order], return_index=True)[1])]


def _take(samples: Samples, order: Indices, count: str, repeat: int) -> Split:
    """Train on each person's first `count` distinct images in this order."""
    kept = distinct(samples, order)
    labels = samples.labels[kept]
    wanted = np.maximum(np.bincount(labels)[labels] // 2, 1) if count == "half" else int(count)
    train = np.sort(kept[turns(labels) < wanted])
    probes = np.flatnonzero(~np.isin(samples.images, samples.images[train]))
    return Split(train, probes[np.isin(samples.labels[probes], labels)], repeat)


def _hold_out(samples: Samples, among: Indices, held: Mask, repeat: int) -> Split:
    """Train on all but the held images and their copies. Nobody's only photo can be a probe."""
    train = among[~np.isin(samples.images[among], samples.images[among[held]])]
    probes = among[held][np.isin(samples.labels[among[held]], samples.labels[train])]
    return Split(np.sort(train), np.sort(probes), repeat)


def _open(samples: Samples, split: Split, people: str, random: np.random.Generator) -> Split:
    """Enrol only some of the people. All photos of the others become probes."""
    everyone = len(samples.people)
    count = int(people) if people else everyone // 2
    if not 0 < count < everyone:
        raise DataError(
            f"Enrolling {count} of the {everyone} in {samples.name} cannot test for strangers.",
            "Enrol at least one person and leave at least one out.",
        )
    enrolled = random.permutation(np.unique(samples.labels[split.train]))[:count]
    train = split.train[np.isin(samples.labels[split.train], enrolled)]
    return Split(
        train, np.flatnonzero(~np.isin(samples.images, samples.images[train])), split.round
    )
