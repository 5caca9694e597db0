"""kfda verify."""

import sys
from typing import Any

import click

from kfda_face.album.identifier import Identifier, best_claim
from kfda_face.cli.console import emit, notify
from kfda_face.cli.options import format_option, model_option, worker_options
from kfda_face.cli.photo_options import false_accept_option, min_face_option
from kfda_face.reports.matches import FORMATS, format_matches

EXIT_STATUS = {"known": 0, "unknown": 1, "no_face": 2, "error": 2}


@click.command("verify")
@click.argument("name")
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True)
@model_option
@false_accept_option
@min_face_option
@format_option(*FORMATS)
@worker_options
def command(name: str, photos: tuple[str, ...], model: str, form: str, **options: Any) -> None:
    """Say whether each photo shows NAME.

    The exit status is 0 if every photo has a face accepted as NAME, 1 if not, and 2 for any error
    or a photo with no face.

    \b
    Example:
      kfda verify alice photo.jpg && echo yes
    """
    identifier = Identifier(model, claim=name, **options)
    matches = [best_claim(faces) for faces in identifier.by_photo(photos)]
    emit(format_matches(([match] for match in matches), form, identifier.model.names, 1), form)
    notify(identifier.notes)
    sys.exit(max((EXIT_STATUS[match.status] for match in matches), default=2))
