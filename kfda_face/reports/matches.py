"""The output of `identify` and `verify`, a record at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from kfda_face.base.text import printable
from kfda_face.gallery.identification import Match
from kfda_face.media.videos import INTERVAL
from kfda_face.reports.records import FORMATS as FORMATS
from kfda_face.reports.records import format_records
from kfda_face.reports.tables import Row, table_line, width_of

LONGEST_GAP = 4 * INTERVAL
"""Somebody who is seen again within this many seconds has stayed."""


def format_matches(
    files: Iterable[Sequence[Match]],
    form: str,
    people: list[str],
    top: int,
    *,
    asking: bool = False,
) -> Iterable[str]:
    """Give the text for each file's records as they come.

    asking: whether each record is a question, so that the table must show who it may be.
    """
    matches = chain.from_iterable(files)
    records = (match.to_mapping() for match in matches)
    rows = _csv(matches, min(top, len(people)))
    return format_records(form, records, rows, _table(files, people, top, asking))


def _csv(matches: Iterable[Match], top: int) -> Iterator[Row]:
    heading = ["file", "status", "name", "score", "left", "top", "width", "height", "error"]
    heading += [f"{column}_{rank + 1}" for rank in range(top) for column in ("candidate", "score")]
    yield [
        *heading,
        "picture_width",
        "picture_height",
        "reason",
        "time",
        "face",
        "named_by",
        "taken",
    ]
    for match in matches:
        row = [match.file, match.status, match.name, match.score, *(match.box or [None] * 4)]
        row += [match.error, *chain(*((c.name, c.score) for c in match.candidates))]
        row += [None] * (len(heading) - len(row))
        row += [match.width, match.height, match.reason, match.time]
        yield [*row, match.face, match.named_by, match.taken]


def _table(
    files: Iterable[Sequence[Match]], people: list[str], top: int, asking: bool
) -> Iterator[str]:
    # Widths cannot wait for the last record, so the file, which has no bound, comes last.
    longest = max((width_of(printable(name)) for name in people), default=0)
    widths = [7, min(max(4, longest + 1 if asking else longest), 30), 7, 4, 0]
    yield table_line(["status", "name", "score", "face", "file"], widths) + "\n"
    for match, place in chain.from_iterable(map(_rows, files)):
        name = match.name or "-"
        if asking and match.candidates:
            name = f"{match.candidates[0].name}?"
        about = match.file + place
        if match.named_by == "user":
            about += "  (your answer)"
        if match.reason not in (None, "below_threshold"):
            about += f"  ({match.reason})".replace("_", " ")
        if match.error:
            about += f": {match.error}"
        if top > 1 and match.candidates:
            about += f"  ({', '.join(f'{c.name} {_short(c.score)}' for c in match.candidates)})"
        cells = [match.status, name, _short(match.score), str(match.face or "-"), about]
        yield table_line(cells, widths) + "\n"


def _rows(matches: Sequence[Match]) -> Iterator[tuple[Match, str]]:
    """Yield each face in a photo with its box, or each person in a video with their spans."""
    seen: dict[str | None, list[Match]] = {}
    for match in matches:
        if match.time is not None:
            seen.setdefault(match.name, []).append(match)
    for theirs in seen.values():
        best = max(theirs, key=lambda match: match.score or 0)
        times = [match.time or 0 for match in theirs]
        if best.file.lower().endswith((".tif", ".tiff")):
            pages = dict.fromkeys(str(int(page) + 1) for page in times)
            yield best, f"  on page {', '.join(pages)}"
        else:
            yield best, f"  at {', '.join(_spans(times))}"
    for match in matches:
        if match.time is None:
            yield match, "  at {},{} {}x{}".format(*match.box) if match.box else ""


def _spans(times: list[float]) -> Iterator[str]:
    """Turn times in order into "0:03-0:12" and "1:40"."""
    start = times[0]
    for time, following in zip(times, [*times[1:], None], strict=True):
        if following is None or following - time > LONGEST_GAP:
            yield "-".join(dict.fromkeys((_clock(start), _clock(time))))
            start = following or 0


def _clock(time: float) -> str:
    minutes, seconds = divmod(int(time), 60)
    hours = f"{minutes // 60}:{minutes % 60:02}"
    return f"{hours if minutes >= 60 else minutes}:{seconds:02}"


def _short(score: float | None) -> str:
    if score is None:
        return "-"
    return f"{score:.3f}" if 0.01 <= abs(score) < 10 else f"{score:.3g}"
