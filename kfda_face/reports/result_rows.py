"""Evaluation results as rows of cells."""

from collections.abc import Iterator, Sequence
from typing import Any

from kfda_face.evaluation.results import Result
from kfda_face.gallery.identification import rounded
from kfda_face.reports.tables import Row, percent

TEXT_COLUMNS = 3
_PLAIN = (
    *("dataset", "config", "protocol", "accuracy", "accuracy_std", "equal_error_rate", "found"),
    *("strangers_named", "people", "photos", "splits", "probes", "failed_probes", "seed"),
)


def readable_rows(records: Sequence[dict[str, Any]]) -> list[Row]:
    """Return a heading and rounded cells, without the columns that are empty throughout."""
    rows = [_readable(record) for record in records]
    headings = [*dict.fromkeys(heading for row in rows for heading, cell in row.items() if cell)]
    return [headings, *([row.get(heading, "") for heading in headings] for row in rows)]


def plain_rows(records: Sequence[dict[str, Any]]) -> list[Row]:
    """Return a heading and exact values, for CSV."""
    rows = [
        {name: record[name] for name in _PLAIN}
        | {f"accuracy_subset_{s['subset']}": s["accuracy"] for s in record["subsets"] or ()}
        | (record["comparison"] or {})
        for record in records
    ]
    headings = [*dict.fromkeys(heading for row in rows for heading in row)]
    return [headings, *([row.get(heading) for heading in headings] for row in rows)]


def score_rows(result: Result) -> Iterator[Row]:
    """Yield a heading, then each probe's verdict and its score for every person."""
    scores, samples = result.scores, result.samples
    yield ["split", "file", "person", "stranger", "predicted", "score", *samples.people]
    for row, values in enumerate(scores.matrix):
        cells = [None if value == float("-inf") else rounded(value) for value in values.tolist()]
        best, sample = int(scores.predicted[row]), scores.sample[row]
        yield [
            int(scores.split[row]),
            samples.dataset.sources[sample].file,
            samples.dataset.people[sample],
            int(scores.stranger[row]),
            *((samples.people[best], cells[best]) if best >= 0 else (None, None)),
            *cells,
        ]


def person_rows(result: Result) -> list[Row]:
    """Return a heading, then each person's probes and accuracy."""
    scores, rows = result.scores, []
    for label, person in enumerate(result.samples.people):
        if len(right := scores.right[(scores.label == label) & ~scores.stranger]):
            rows.append([person, len(right), percent(float(right.mean()))])
    return [["person", "probes", "accuracy"], *rows]


def _readable(record: dict[str, Any]) -> dict[str, str]:
    accuracy, comparison = record["accuracy"], record["comparison"]
    spread = f" ± {100 * record['accuracy_std']:.2f}" if len(record["accuracies"]) > 1 else ""
    cells = {name: record[name] for name in ("dataset", "config", "protocol")}
    if accuracy is not None:
        cells |= {"accuracy": percent(accuracy, 2), "error": f"{100 * (1 - accuracy):.2f}{spread}%"}
    for subset in record["subsets"] or ():
        cells[f"error, subset {subset['subset']}"] = percent(1 - subset["accuracy"], 2)
    cells["EER"] = percent(record["equal_error_rate"], 2)
    cells["found"] = percent(record["found"])
    cells["strangers named"] = percent(record["strangers_named"], 2)
    if comparison:
        cells["against first"] = f"{100 * comparison['difference']:+.2f}"
        cells["p"] = "<0.001" if comparison["p_value"] < 0.001 else f"{comparison['p_value']:.3f}"
    return cells
