"""kfda identify."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import click

from kfda_face.cli.console import emit
from kfda_face.cli.options import format_option, model_option, worker_options
from kfda_face.cli.photo_options import false_accept_option, min_face_option
from kfda_face.faces.scanning import FIND_FACES
from kfda_face.gallery.identification import Identifier, Match
from kfda_face.gallery.storage import revision_of
from kfda_face.reports.matches import FORMATS, format_matches


@click.command("identify")
@click.argument("photos", metavar="PHOTO_OR_FOLDER...", nargs=-1, required=True)
@model_option
@click.option(
    "--top", metavar="K", type=click.IntRange(min=1), default=1, help="List K candidates."
)
@click.option("--closed-set", is_flag=True, help="Name every face, even a stranger's.")
@click.option("--find-faces", type=click.Choice(FIND_FACES), help="[default: as in training]")
@false_accept_option
@min_face_option
@click.option(
    "--annotate",
    metavar="DIR",
    type=click.Path(file_okay=False),
    help="Write copies with boxes and names here.",
)
@format_option(*FORMATS)
@worker_options
def command(
    photos: tuple[str, ...], model: str, annotate: str | None, form: str, **options: Any
) -> None:
    """Name the faces in photos.

    Give - to read paths from stdin, one a line. The exit status is 1 if a file cannot be read.

    \b
    Example:
      kfda identify photo.jpg
      kfda identify album --top 3 --annotate named
      find album -type f | kfda identify - --format jsonl
    """
    options["outputs"] = [annotate] if annotate else []
    revision, identifier = revision_of(model), Identifier(model, **options)
    statuses: set[str] = set()

    def matches() -> Iterator[Match]:
        nonlocal revision, identifier
        for paths in _arrivals(photos):
            if (current := revision_of(model)) != revision:  # Somebody may have been forgotten.
                revision, identifier = current, Identifier(model, **options)
            for found in identifier.by_photo(paths):
                if annotate:
                    from kfda_face.reports.annotate import annotate_copy

                    annotate_copy(found, annotate)
                statuses.update(match.status for match in found)
                yield from found

    emit(format_matches(matches(), form, identifier.model.people, options["top"]), form)
    sys.exit(1 if "error" in statuses else 0)


def _arrivals(photos: tuple[str, ...]) -> Iterator[list[str]]:
    """Yield the paths on the command line, then those on stdin as soon as their lines end."""
    yield [photo for photo in photos if photo != "-"]
    rest = b""
    while "-" in photos:
        chunk = os.read(sys.stdin.fileno(), 1 << 16)
        *lines, rest = (rest + (chunk or b"\n")).split(b"\n")
        paths = (os.fsdecode(line).removeprefix("\ufeff").rstrip("\r") for line in lines)
        yield [path for path in paths if path.strip()]
        if not chunk:
            return
