"""Accuracy against whatever varied: a row for each config, and a column for each value."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kfda_face.evaluation.running.results import Result
from kfda_face.reports.tables import Row
from kfda_face.settings.kinds import spelled

_COUNTED = {"kfold": "Folds, K"}
_UNITS = {
    "noise": "Noise, in grey levels",
    "occlusion": "Share of the face hidden",
    "blur": "Blur, in pixels",
    "resolution": "Width of the face, in pixels",
}
_PROTOCOL, _DEGRADATION, _CLEAN = "protocol", "degradation", "none"


@dataclass(frozen=True, eq=False)
class Sweep:
    """One data set's results against one thing that varied."""

    dataset: str
    name: str  # "protocol", a setting, or a kind of degradation.
    axis: str
    values: list[str]
    headings: list[str]
    lines: dict[str, list[Result | None]]

    @property
    def title(self) -> str:
        """What the table shows."""
        return f"{self.dataset}: accuracy in %, by {self.name}"

    @property
    def numbers(self) -> list[float] | None:
        """The values, if all are numbers."""
        try:
            return [float(value) for value in self.values]
        except ValueError:
            return None

    def rows(self) -> list[Row]:
        """Return a heading, then each cell as its mean ± standard deviation."""
        body = ([name, *map(_cell, results)] for name, results in self.lines.items())
        return [["config", *self.headings], *body]


def sweeps_of(results: Sequence[Result]) -> list[Sweep]:
    """Return a sweep for each data set and each thing that one config was run with several of."""
    by_dataset = defaultdict(list)
    for result in results:
        if result.accuracy is not None:
            by_dataset[result.dataset].append(result)
    return [sweep for own in by_dataset.values() for sweep in _sweeps(own)]


def _sweeps(results: Sequence[Result]) -> Iterator[Sweep]:
    changed = [*dict.fromkeys(name for result in results for name, _ in result.variant.changes)]
    conditions = {result: _conditions(result, changed) for result in results}
    if len({result.protocol for result in results}) == 1:
        for own in conditions.values():
            del own[_PROTOCOL]
    for name in (_PROTOCOL, *changed):
        pairs = [
            *dict.fromkeys((r.variant.base, c[name]) for r, c in conditions.items() if name in c)
        ]
        if len(pairs) > len({base for base, _ in pairs}):
            values = [*dict.fromkeys(value for _, value in pairs)]
            lines = _lines(conditions, name, values)
            yield Sweep(results[0].dataset, name, *_headings(name, values), lines)
    for kind in dict.fromkeys(r.degradation.kind for r in results if r.degradation):
        own_kind = {
            r: c for r, c in conditions.items() if not r.degradation or r.degradation.kind == kind
        }
        values = [*dict.fromkeys(own[_DEGRADATION] for own in own_kind.values())]
        levels = [value.rpartition("=")[2] for value in values]
        lines = _lines(own_kind, _DEGRADATION, values)
        yield Sweep(results[0].dataset, kind, _UNITS[kind], levels, values, lines)


def _conditions(result: Result, changed: Sequence[str]) -> dict[str, str]:
    """Return what a result was run with, without the settings that are idle in it."""
    settings = result.settings
    acting = {
        name: spelled(getattr(settings, name)) for name in changed if result.variant.acts(name)
    }
    return acting | {_PROTOCOL: result.protocol, _DEGRADATION: str(result.degradation or _CLEAN)}


def _lines(
    conditions: Mapping[Result, dict[str, str]], name: str, values: Sequence[str]
) -> dict[str, list[Result | None]]:
    """Place each result in every row and column that it fits: an idle setting fits any value."""
    own: dict[tuple[str, tuple[tuple[str, str], ...]], list[Result]] = defaultdict(list)
    for result, all_of in conditions.items():
        own[result.variant.base, tuple(item for item in all_of.items() if item[0] != name)].append(
            result
        )
    lines, rests = {}, {key: set(key[1]) for key in own}
    for (base, rest), wanted in rests.items():
        if any(other == base and wanted < theirs for (other, _), theirs in rests.items()):
            continue
        fitting = (
            r
            for key, theirs in rests.items()
            if key[0] == base and theirs <= wanted
            for r in own[key]
        )
        cells = {conditions[result].get(name): result for result in fitting}
        named = dict(own[base, rest][0].variant.changes)
        words = [
            f"{key}={value}" if key in named else value
            for key, value in rest
            if key in (*named, _PROTOCOL) or (key == _DEGRADATION and value != _CLEAN)
        ]
        lines[" ".join([base, *words])] = [cells.get(value, cells.get(None)) for value in values]
    return lines


def _headings(name: str, values: list[str]) -> tuple[str, list[str], list[str]]:
    """Return the axis's label, its values and the columns' headings."""
    if name != _PROTOCOL:
        return name, values, [f"{name}={value}" for value in values]
    counted = [re.fullmatch(r"(random|first|kfold|open-set):(\d+)", value) for value in values]
    kinds = {match and match[1] for match in counted}
    if len(kinds) > 1 or not (kind := kinds.pop()):
        return "Protocol", values, values
    axis = _COUNTED.get(kind, "Training photos of each person, K")
    return axis, [value.partition(":")[2] for value in values], values


def _cell(result: Result | None) -> str:
    if result is None or result.accuracy is None:
        return ""
    spread = f" ± {100 * result.accuracy_std:.2f}" if len(result.scores.accuracies()) > 1 else ""
    return f"{100 * result.accuracy:.2f}{spread}"
