"""Records as JSON, a piece at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any


def json_line(value: object) -> str:
    """Return JSON in which names stay readable."""
    return json.dumps(value, ensure_ascii=False)


def json_array(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Yield the text of one array, a record a line, without waiting for the last."""
    before = "[\n"
    for record in records:
        yield before + json_line(record)
        before = ",\n"
    yield "[]\n" if before == "[\n" else "\n]\n"
