"""A model's answers as records, and how to take them back."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from kfda_face.gallery.answers.answer import Answer
from kfda_face.gallery.notices import command_line
from kfda_face.reports.tables import Row

MOST_UNDONE = 5


def answer_record(answer: Answer) -> dict[str, Any]:
    """Return what `info --answers` prints of an answer."""
    given = datetime.fromtimestamp(answer.given).isoformat(timespec="seconds")
    return {
        "id": answer.id,
        "given": given if answer.given else None,
        "kind": answer.kind,
        "name": answer.name,
        "photo": answer.path or answer.source,
        "box": answer.box,
        "time": answer.time,
    }


def answer_rows(answers: Sequence[Answer]) -> list[Row]:
    """Return a heading, and a row for each answer."""
    heading = ("id", "given", "kind", "name", "box", "time", "photo")
    rows: list[Row] = [heading]
    for answer in answers:
        record = answer_record(answer)
        record["box"] = answer.box and ",".join(map(str, answer.box))
        rows.append([record[column] for column in heading])
    return rows


def undo_advice(answers: Sequence[Answer], model: str) -> list[str]:
    """Give the command that takes a few answers back."""
    if len(answers) > MOST_UNDONE:
        return []
    options = " ".join(f"--answer {answer.id}" for answer in answers)
    return [f"To take this back: {command_line('forget', model)} {options}"]
