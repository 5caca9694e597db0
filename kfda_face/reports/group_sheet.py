"""The output of `group`: a table of groups, a record for each face, and a contact sheet."""

import os
from collections.abc import Iterator
from pathlib import Path

from kfda_face.album.crops import pictures_of
from kfda_face.album.grouping import Grouping
from kfda_face.base.text import count_of
from kfda_face.base.workers import Workers
from kfda_face.reports.folder import ReportFolder
from kfda_face.reports.records import format_records
from kfda_face.reports.tables import Row, table

FACES_FILE = "faces.json"
SIDE, SPAN = 96, 1.5
WIDE_CARDS, FEW_FACES = 50, 3
"""The largest groups show all their chosen faces, and the others a few."""
MOST_PICTURED = 2000
"""Later groups are only listed."""


def format_groups(grouping: Grouping, form: str) -> Iterator[str]:
    """Yield a table with a row for each group, or else a record for each face."""
    records = (face.to_mapping() for face in grouping.faces)
    yield "".join(format_records(form, records, _face_rows(grouping), _group_table(grouping)))


def _face_rows(grouping: Grouping) -> Iterator[Row]:
    yield "file", "group", "left", "top", "width", "height", "time"
    for face in grouping.faces:
        yield face.file, face.group, *(face.box or [None] * 4), face.time


def _group_table(grouping: Grouping) -> Iterator[str]:
    rows: list[Row] = [("group", "faces", "most typical", "probably")]
    for one in grouping.groups:
        rows.append((one.name, len(one.faces), one.faces[0].file, ", ".join(one.probably)))
    if not any(one.probably for one in grouping.groups):
        rows = [row[:-1] for row in rows]
    if grouping.groups:
        yield table(rows) + "\n"


def tally(grouping: Grouping) -> str:
    """Return "Found 9 faces in 5 files: 2 groups, and 1 face that joined nobody."."""
    alone = count_of(sum(face.group is None for face in grouping.faces), "face")
    return (
        f"Found {count_of(len(grouping.faces), 'face')} in {count_of(grouping.files, 'file')}: "
        f"{count_of(len(grouping.groups), 'group')}, and {alone} that joined nobody."
    )


def write_group_report(
    folder: str | os.PathLike[str], grouping: Grouping, workers: Workers | None = None
) -> Path:
    """Write a contact sheet of what `group` found, and return the path of its page."""
    from kfda_face.reports.pages import render

    shown = [
        one.chosen[: None if number < WIDE_CARDS else FEW_FACES if number < MOST_PICTURED else 0]
        for number, one in enumerate(grouping.groups)
    ]
    wanted = [face for faces in shown for face in faces]
    images = dict(pictures_of(wanted, SIDE, SPAN, workers or Workers()))
    cards = [
        (one, [(images[face], face.file) for face in faces])
        for one, faces in zip(grouping.groups, shown, strict=True)
    ]
    page = render(
        "groups.html", tally=tally(grouping), wide=cards[:WIDE_CARDS], narrow=cards[WIDE_CARDS:]
    )
    return ReportFolder(folder, "group-report").write(
        page, {FACES_FILE: format_groups(grouping, "json")}
    )


def check_report_folder(folder: str | os.PathLike[str]) -> None:
    """Refuse, before the slow part, a folder in which the report would replace another's file."""
    ReportFolder(folder, "group-report").check(["index.html", FACES_FILE])
