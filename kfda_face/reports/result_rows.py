"""Evaluation results as rows of cells."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.evaluation.metrics.scores import PairScores, Scores
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.running.results import Result
from kfda_face.reports.tables import Bold, Row, percent
from kfda_face.settings.kinds import spelled

_PLAIN = (
    *("dataset", "config", "protocol", "accuracy", "accuracy_std", "equal_error_rate", "found"),
    *("strangers_named", "people", "photos", "splits", "probes", "failed_probes", "seed"),
)
_TEXT = ("dataset", "config", "protocol", "probes under", "against", "group")
PAGE_WIDTH = 120
"""About this many characters of a table fit across the report's page."""
CELL_PADDING = 3


class Table(NamedTuple):
    """A heading and its rows, whose first few columns are text."""

    rows: list[Row]
    text_columns: int

    def parts(self) -> list[Table]:
        """Cut it into tables that fit the page. Each repeats the columns of text."""
        heading, *body = ([str(cell) for cell in row] for row in self.rows)
        longest_words = [max(cell.split(), key=len) for cell in heading]  # Headings wrap.
        columns = zip(longest_words, *body, strict=True)
        widths = [max(map(len, column)) + CELL_PADDING for column in columns]
        texts = range(self.text_columns)
        parts = [list(texts)]
        for place in range(self.text_columns, len(widths)):
            full = sum(widths[own] for own in (*parts[-1], place)) > PAGE_WIDTH
            if full and len(parts[-1]) > self.text_columns:
                parts.append(list(texts))
            parts[-1].append(place)
        return [
            Table([[row[place] for place in part] for row in self.rows], self.text_columns)
            for part in parts
        ]


def readable_table(records: Sequence[dict[str, Any]], *, wide: bool = True) -> Table:
    """Return rounded figures. wide: also rank-5, and true accepts at fixed false accepts."""
    return table_of([names_of(record) | _figures(record, wide) for record in records])


def comparison_table(records: Sequence[dict[str, Any]]) -> Table | None:
    """Return each config's lead over the first, in points. None if nothing was compared."""
    rows = [
        names_of(record) | _lead(record["comparison"]) for record in records if record["comparison"]
    ]
    return table_of(rows) if rows else None


def methods_table(records: Sequence[dict[str, Any]]) -> Table | None:
    """Return accuracy in %, with a row for each config and a column for each data set.

    The best of each column is bold. None if there is one config, and so nothing to compare.
    """
    several = len({record["protocol"] for record in records}) > 1
    columns: dict[str, dict[str, dict[str, Any]]] = {}
    for record in records:
        names = names_of(record)
        parts = [names["dataset"], names["protocol"] if several else "", names["probes under"]]
        if record["accuracy"] is not None:
            columns.setdefault(", ".join(filter(None, parts)), {})[record["config"]] = record
    rows = {config: [config] for column in columns.values() for config in column}
    for column in columns.values():
        shown = {config: round(100 * own["accuracy"], 2) for config, own in column.items()}
        for config, row in rows.items():
            cell = f"{shown[config]:.2f}{_spread(column[config])}" if config in column else ""
            row.append(Bold(cell) if shown.get(config) == max(shown.values()) else cell)
    return Table([["config", *columns], *rows.values()], 1) if len(rows) > 1 else None


def plain_rows(records: Sequence[dict[str, Any]]) -> list[Row]:
    """Return a heading and exact values, for CSV. Any groups follow, with a row each."""
    rows = [
        {name: record[name] for name in _PLAIN}
        | {f"accuracy_subset_{s['subset']}": s["accuracy"] for s in record["subsets"] or ()}
        | (record["comparison"] or {})
        for record in records
    ]
    headings = [*dict.fromkeys(heading for row in rows for heading in row)]
    for row, record in zip(rows, records, strict=True):
        row |= {"rank_5": record["rank_5"], "base_config": record["base_config"]}
        row |= {f"true_accepts_{rate}": share for rate, share in record["true_accepts"].items()}
        row |= {n: spelled(v) if isinstance(v, tuple) else v for n, v in record["changes"].items()}
        row |= {f"degradation_{key}": value for key, value in (record["degradation"] or {}).items()}
        row["auc"] = record["auc"]
        row |= _flattened({name: record[name] or {} for name in ("true_accepts_std", "found_at")})
    for record in records:
        spoilt = _flattened({"degradation": record["degradation"] or {}})
        names = {name: record[name] for name in _PLAIN[:3]} | spoilt
        rows += [names | _flattened(group) for group in record["groups"]]
    headings = [*dict.fromkeys([*headings, *(heading for row in rows for heading in row)])]
    return [headings, *([row.get(heading) for heading in headings] for row in rows)]


def _flattened(figures: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn {"accuracy": {"value": 1, "low": 0}} into {"accuracy": 1, "accuracy_low": 0}."""
    cells: dict[str, Any] = {}
    for key, value in figures.items():
        name = prefix if key == "value" else "_".join(filter(None, [prefix, key]))
        cells |= _flattened(value, name) if isinstance(value, Mapping) else {name: value}
    return cells


def score_rows(result: Result) -> Iterator[Row]:
    """Yield a heading, then each probe's verdict and its score for every person, or each pair's."""
    samples = result.samples
    scores = result.scores
    if isinstance(scores, PairScores):
        yield from _pair_rows(samples, scores)
        return
    verdict = ["accepted"] if result.thresholded else []
    yield ["split", "file", "person", "stranger", "predicted", "score", *verdict, *samples.people]
    for row, values in enumerate(scores.matrix):
        cells = _exact(values)
        best = int(scores.predicted[row])
        sample = scores.sample[row]
        yield [
            int(scores.split[row]),
            samples.dataset.sources[sample].file,
            samples.dataset.people[sample],
            int(scores.stranger[row]),
            *((samples.people[best], cells[best]) if best >= 0 else (None, None)),
            *([int(scores.accepted[row])] if verdict else []),
            *cells,
        ]


def person_rows(samples: Samples, scores: Scores) -> list[Row]:
    """Return a heading, then each person's probes and accuracy."""
    rows = []
    for label, person in enumerate(samples.people):
        if len(right := scores.right[(scores.label == label) & ~scores.stranger]):
            rows.append([person, len(right), percent(float(right.mean()))])
    return [["person", "probes", "accuracy"], *rows]


def _pair_rows(samples: Samples, scores: PairScores) -> Iterator[Row]:
    yield ["fold", "first", "second", "same", "score", "threshold", "right"]
    cells = _exact(scores.score)
    for row, fold in enumerate(scores.round.tolist()):
        yield [
            fold,
            *(samples.dataset.sources[sample].file for sample in scores.samples[row]),
            int(scores.same[row]),
            cells[row],
            float(scores.thresholds[fold]),
            int(scores.right[row]),
        ]


def _exact(scores: Floats) -> list[float | None]:
    """Return the fewest digits that give back each float32, so that rates can be recomputed."""
    shortest = scores.astype(np.float32).astype(str).astype(float)
    return [None if value == -np.inf else value for value in shortest.tolist()]


def _spread(record: dict[str, Any], deviation: float | None = None) -> str:
    """Return " ± 1.23", by default for the accuracy; nothing for a single round."""
    deviation = record["accuracy_std"] if deviation is None else deviation
    return f" ± {100 * deviation:.2f}" if len(record["accuracies"]) > 1 else ""


def table_of(rows: Sequence[dict[str, str]]) -> Table:
    """Leave out the columns that are empty throughout."""
    filled = {heading for row in rows for heading, cell in row.items() if cell}
    headings = [*dict.fromkeys(heading for row in rows for heading in row if heading in filled)]
    body = ([row.get(heading, "") for heading in headings] for row in rows)
    return Table([headings, *body], len(filled.intersection(_TEXT)))


def names_of(record: dict[str, Any]) -> dict[str, str]:
    """Return the cells that say what was run."""
    spoilt = "{kind}={level:g}".format(**record["degradation"]) if record["degradation"] else ""
    return {name: record[name] for name in _TEXT[:3]} | {"probes under": spoilt}


def _figures(record: dict[str, Any], wide: bool) -> dict[str, str]:
    accuracy = record["accuracy"]
    cells: dict[str, str] = {}
    if accuracy is not None:
        cells["accuracy"] = percent(accuracy, 2)
        cells["error"] = f"{100 * (1 - accuracy):.2f}{_spread(record)}%"
    for subset in record["subsets"] or ():
        cells[f"error, subset {subset['subset']}"] = percent(1 - subset["accuracy"], 2)
    cells["rank-5"] = percent(record["rank_5"] if wide else None, 2)
    cells["EER"] = percent(record["equal_error_rate"], 2)
    if wide and record["auc"] is not None:
        cells["AUC"] = f"{record['auc']:.4f}"
    for rate, share in record["true_accepts"].items():
        if wide and share is not None:
            spread = _spread(record, record["true_accepts_std"][rate])
            cells[f"TAR at {100 * float(rate):g}%"] = f"{100 * share:.2f}{spread}%"
    cells["found"] = percent(record["found"])
    cells["strangers named"] = percent(record["strangers_named"], 2)
    cells["found at 1% named"] = percent((record["found_at"] or {}).get("0.01"))
    return cells


def _lead(comparison: dict[str, Any]) -> dict[str, str]:
    lead, low, high = (f"{100 * comparison[key]:+.2f}" for key in ("difference", "low", "high"))
    return {
        "against": comparison["against"],
        "lead": lead,
        "95% interval": f"{low} to {high}",
        "won/tied/lost": "{won}/{tied}/{lost}".format(**comparison),
        "p": "<0.001" if comparison["p_value"] < 0.001 else f"{comparison['p_value']:.3f}",
    }
