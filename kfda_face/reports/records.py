"""The one writer of records: as a table, CSV, JSON or JSON lines, a piece at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kfda_face.reports.tables import Row, csv_lines, table

FORMATS = ("table", "csv", "json", "jsonl")

type Record = Mapping[str, Any]


def format_records(
    form: str,
    records: Record | Iterable[Record],
    rows: Iterable[Row] = (),
    text: Iterable[str] | None = None,
) -> Iterable[str]:
    """Return the pieces of a result in one of `FORMATS`. Only the view that is needed is read.

    records: for JSON; a lone record is not put in an array.
    rows: for CSV, after their heading.
    text: for people; by default the rows as a table.
    """
    if form == "table":
        return [table(list(rows)), "\n"] if text is None else text
    if form == "csv":
        return csv_lines(rows)
    if isinstance(records, Mapping):
        return [json_line(records) + "\n"]
    if form == "jsonl":
        return (json_line(record) + "\n" for record in records)
    return json_array(records)


def json_line(value: object) -> str:
    """Return JSON in which names stay readable."""
    return json.dumps(value, ensure_ascii=False)


def json_array(records: Iterable[Record]) -> Iterator[str]:
    """Yield the text of one array, a record a line, without waiting for the last."""
    before = "[\n"
    for record in records:
        yield before + json_line(record)
        before = ",\n"
    yield "[]\n" if before == "[\n" else "\n]\n"
