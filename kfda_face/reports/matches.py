"""The output of `identify` and `verify`, a record at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain

from kfda_face.base.text import printable
from kfda_face.gallery.identification import Match
from kfda_face.reports.records import json_array, json_line
from kfda_face.reports.tables import csv_text, table_line, width_of

FORMATS = ("table", "csv", "json", "jsonl")


def format_matches(
    matches: Iterable[Match], form: str, people: list[str], top: int
) -> Iterator[str]:
    """Yield the text for each record as it comes."""
    if form == "json":
        return json_array(match.to_mapping() for match in matches)
    if form == "jsonl":
        return (json_line(match.to_mapping()) + "\n" for match in matches)
    if form == "csv":
        return _csv(matches, min(top, len(people)))
    return _table(matches, people, top)


def _csv(matches: Iterable[Match], top: int) -> Iterator[str]:
    heading = ["file", "status", "name", "score", "left", "top", "width", "height", "error"]
    heading += [f"{column}_{rank + 1}" for rank in range(top) for column in ("candidate", "score")]
    yield csv_text([[*heading, "picture_width", "picture_height", "reason"]])
    for match in matches:
        row = [match.file, match.status, match.name, match.score, *(match.box or [None] * 4)]
        row += [match.error, *chain(*((c.name, c.score) for c in match.candidates))]
        yield csv_text(
            [[*row, *[None] * (len(heading) - len(row)), match.width, match.height, match.reason]]
        )


def _table(matches: Iterable[Match], people: list[str], top: int) -> Iterator[str]:
    # Widths cannot wait for the last record, so the file, which has no bound, comes last.
    widths = [7, min(max(4, *(width_of(printable(name)) for name in people)), 30), 7, 0]
    yield table_line(["status", "name", "score", "file"], widths) + "\n"
    for match in matches:
        about = match.file
        if match.box:
            about += "  at {},{} {}x{}".format(*match.box)
        if match.reason not in (None, "below_threshold"):
            about += f"  ({match.reason})".replace("_", " ")
        if match.error:
            about += f": {match.error}"
        if top > 1 and match.candidates:
            about += f"  ({', '.join(f'{c.name} {_short(c.score)}' for c in match.candidates)})"
        yield (
            table_line([match.status, match.name or "-", _short(match.score), about], widths) + "\n"
        )


def _short(score: float | None) -> str:
    if score is None:
        return "-"
    return f"{score:.3f}" if 0.01 <= abs(score) < 10 else f"{score:.3g}"
