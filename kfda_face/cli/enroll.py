"""kfda enroll."""

from typing import Any

import click

from kfda_face.base.text import count_of, person_name
from kfda_face.base.workers import Workers
from kfda_face.cli.console import notify, say
from kfda_face.cli.options import model_option, setting_options, worker_options
from kfda_face.gallery.enrolment import enroll
from kfda_face.reports.summaries import headcount, summary


@click.command("enroll")
@click.argument("name")
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True)
@model_option
@click.option(
    "--face",
    metavar="N",
    type=click.IntRange(min=1),
    help="Take the photo's Nth face from the left.",
)
@click.option("--config", metavar="PRESET_OR_TOML", help="Settings, if the model is new.")
@setting_options
@worker_options
def command(
    name: str,
    photos: tuple[str, ...],
    model: str,
    face: int | None,
    config: str | None,
    overrides: dict[str, Any],
    workers: Workers,
) -> None:
    """Add a person, or more photos of one.

    Starts a model if there is none. The photos that it was trained on are not needed.

    \b
    Example:
      kfda enroll alice photo.jpg
    """
    change = enroll(name, photos, model, face=face, config=config, workers=workers, **overrides)
    notify(change.notes, change.skipped)
    if change.photos and change.model:
        added = f"Enrolled {count_of(len(change.photos), 'photo')} of {person_name(name)}."
        say(f"{added} {model} now has {headcount(change.model)}.", *summary(change.model))
    else:
        say(f"Nothing new to enroll. {model} is unchanged.")
