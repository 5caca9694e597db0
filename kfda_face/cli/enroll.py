"""kfda enroll."""

import re
from typing import Any

import click

from kfda_face.base.text import count_of, person_name
from kfda_face.cli.console import notify, say
from kfda_face.cli.options import model_option, setting_options, worker_options
from kfda_face.cli.photo_options import face_option, min_face_option
from kfda_face.faces.face import Box
from kfda_face.gallery.answers.enrolment import enroll
from kfda_face.reports.answers import undo_advice
from kfda_face.reports.summaries import headcount, summary


@click.command("enroll")
@click.argument("name")
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True)
@model_option
@face_option
@click.option(
    "--box",
    metavar="LEFT,TOP,WIDTH,HEIGHT",
    callback=lambda _context, _option, text: text if text is None else _box_from(text),
    help="A face that the detector missed, in the upright photo's pixels.",
)
@min_face_option
@click.option("--config", metavar="PRESET_OR_TOML", help="Settings, if the model is new.")
@setting_options
@worker_options
def command(
    name: str, photos: tuple[str, ...], model: str, overrides: dict[str, Any], **options: Any
) -> None:
    """Add a person, or say whose a face is.

    The face keeps this name, whoever had it before. Starts a model if there is none. The photos
    that it was trained on are not needed.

    \b
    Example:
      kfda enroll alice photo.jpg
      kfda enroll alice photo.jpg --face 1
      kfda enroll alice photo.jpg --box 10,20,60,70
    """
    change = enroll(name, photos, model, **options, **overrides)
    notify(change.notes, change.skipped)
    if change.answers and change.model:
        added = f"Enrolled {count_of(len(change.photos), 'photo')} of {person_name(name)}."
        say(f"{added} {model} now has {headcount(change.model)}.", *summary(change.model))
        say(*undo_advice(change.answers, model))
    else:
        say("Nothing new to enroll.")


def _box_from(text: str) -> list[int]:
    """Read four numbers, as JSON or the table prints a box."""
    parts = re.split(r"[,x\s]+", text.strip("[]() "))
    if len(parts) != len(Box._fields) or not all(re.fullmatch(r"-?\d{1,9}", one) for one in parts):
        raise click.BadParameter("Give four whole numbers, as in 40,60,90,110.")
    return list(map(int, parts))
