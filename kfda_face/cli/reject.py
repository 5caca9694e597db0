"""kfda reject."""

from typing import Any

import click

from kfda_face.base.text import count_of
from kfda_face.cli.console import notify, say
from kfda_face.cli.options import model_option, worker_options
from kfda_face.cli.photo_options import face_option, min_face_option
from kfda_face.gallery.answers.enrolment import reject
from kfda_face.reports.answers import undo_advice


@click.command("reject")
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True)
@model_option
@face_option
@click.option("--name", metavar="NAME", help="Who it is not. [default: it is nobody to name]")
@min_face_option
@worker_options
def command(photos: tuple[str, ...], model: str, **options: Any) -> None:
    """Say that a face is not somebody, or is nobody to name.

    With --name, the face counts against that person, so that a lookalike stops getting their
    name. Without it, the face and that person's others are ignored.

    \b
    Example:
      kfda reject photo.jpg --face 1 --name bob
      kfda reject photo.jpg --face 1
    """
    change = reject(photos, model, **options)
    notify(change.notes, change.skipped)
    if not change.answers:
        say(f"Nothing new to reject. {model} is unchanged.")
        return
    name = change.answers[0].name
    verdict = "nobody to name" if name is None else f"not {name}"
    say(f"Marked {count_of(len(change.answers), 'face')} as {verdict}.")
    say(*undo_advice(change.answers, model))
