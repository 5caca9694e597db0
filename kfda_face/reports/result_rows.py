"""Evaluation results as rows of cells."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kfda_face.evaluation.metrics.scores import PairScores, Scores, Trials
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.gallery.identification import rounded
from kfda_face.reports.tables import Row, percent
from kfda_face.settings.kinds import spelled

_PLAIN = (
    *("dataset", "config", "protocol", "accuracy", "accuracy_std", "equal_error_rate", "found"),
    *("strangers_named", "people", "photos", "splits", "probes", "failed_probes", "seed"),
)
_TEXT = ("dataset", "config", "protocol", "probes under", "against")


class Table(NamedTuple):
    """A heading and its rows, whose first few columns are text."""

    rows: list[Row]
    text_columns: int


def readable_table(records: Sequence[dict[str, Any]], *, wide: bool = True) -> Table:
    """Return rounded figures. wide: also rank-5, and true accepts at fixed false accepts."""
    return _table([_names(record) | _figures(record, wide) for record in records])


def comparison_table(records: Sequence[dict[str, Any]]) -> Table | None:
    """Return each config's lead over the first, in points. None if nothing was compared."""
    rows = [
        _names(record) | _lead(record["comparison"]) for record in records if record["comparison"]
    ]
    return _table(rows) if rows else None


def plain_rows(records: Sequence[dict[str, Any]]) -> list[Row]:
    """Return a heading and exact values, for CSV."""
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
    headings = [*dict.fromkeys([*headings, *(heading for row in rows for heading in row)])]
    return [headings, *([row.get(heading) for heading in headings] for row in rows)]


def score_rows(samples: Samples, scores: Trials) -> Iterator[Row]:
    """Yield a heading, then each probe's verdict and its score for every person, or each pair's."""
    if isinstance(scores, PairScores):
        yield from _pair_rows(samples, scores)
        return
    yield ["split", "file", "person", "stranger", "predicted", "score", *samples.people]
    for row, values in enumerate(scores.matrix):
        cells = [_score(value) for value in values.tolist()]
        best, sample = int(scores.predicted[row]), scores.sample[row]
        yield [
            int(scores.split[row]),
            samples.dataset.sources[sample].file,
            samples.dataset.people[sample],
            int(scores.stranger[row]),
            *((samples.people[best], cells[best]) if best >= 0 else (None, None)),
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
    for row, fold in enumerate(scores.round.tolist()):
        yield [
            fold,
            *(samples.dataset.sources[sample].file for sample in scores.samples[row]),
            int(scores.same[row]),
            _score(float(scores.score[row])),
            _score(float(scores.thresholds[fold])),
            int(scores.right[row]),
        ]


def _score(value: float) -> float | None:
    return None if value == float("-inf") else rounded(value)


def _table(rows: Sequence[dict[str, str]]) -> Table:
    """Leave out the columns that are empty throughout."""
    filled = {heading for row in rows for heading, cell in row.items() if cell}
    headings = [*dict.fromkeys(heading for row in rows for heading in row if heading in filled)]
    body = ([row.get(heading, "") for heading in headings] for row in rows)
    return Table([headings, *body], len(filled.intersection(_TEXT)))


def _names(record: dict[str, Any]) -> dict[str, str]:
    spoilt = "{kind}={level:g}".format(**record["degradation"]) if record["degradation"] else ""
    return {name: record[name] for name in _TEXT[:3]} | {"probes under": spoilt}


def _figures(record: dict[str, Any], wide: bool) -> dict[str, str]:
    accuracy = record["accuracy"]
    cells: dict[str, str] = {}
    spread = f" ± {100 * record['accuracy_std']:.2f}" if len(record["accuracies"]) > 1 else ""
    if accuracy is not None:
        cells |= {"accuracy": percent(accuracy, 2), "error": f"{100 * (1 - accuracy):.2f}{spread}%"}
    for subset in record["subsets"] or ():
        cells[f"error, subset {subset['subset']}"] = percent(1 - subset["accuracy"], 2)
    cells["rank-5"] = percent(record["rank_5"] if wide else None, 2)
    cells["EER"] = percent(record["equal_error_rate"], 2)
    for rate, share in record["true_accepts"].items() if wide else ():
        cells[f"TAR at {100 * float(rate):g}%"] = percent(share, 2)
    cells["found"] = percent(record["found"])
    cells["strangers named"] = percent(record["strangers_named"], 2)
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
