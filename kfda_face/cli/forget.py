"""kfda forget."""

import sys

import click

from kfda_face.album.forgetting import forget
from kfda_face.base.text import count_of, some_of
from kfda_face.cli.console import notify, say
from kfda_face.cli.options import model_option
from kfda_face.gallery.changes import Change
from kfda_face.reports.summaries import headcount, summary


@click.command("forget")
@click.argument("names", metavar="NAME...", nargs=-1)
@click.option(
    "--photo",
    "photos",
    metavar="PHOTO",
    multiple=True,
    help="Drop only this photo: a file, or a name from `kfda info --photos`. Repeatable.",
)
@click.option(
    "--answer",
    "answers",
    metavar="ID",
    multiple=True,
    help="Take back this answer from `kfda info --answers`. Repeatable.",
)
@click.option(
    "--xmp",
    metavar="ALBUM",
    multiple=True,
    help="Also take the regions that kfda wrote for NAME out of this folder's sidecars.",
)
@model_option
def command(
    names: tuple[str, ...],
    photos: tuple[str, ...],
    answers: tuple[str, ...],
    model: str,
    xmp: tuple[str, ...],
) -> None:
    """Erase people or photos from a model, or take answers back.

    Everything is fitted again without them. When nothing is left, the file is deleted. Your
    folders are not changed, so a later `kfda train` on them learns these photos again.

    \b
    Example:
      kfda forget alice --photo alice/1.jpg
      kfda forget bob
    """
    change = forget(names, model, photos=photos, answers=answers, xmp=xmp)
    notify(change.notes, change.skipped)
    if not all(photo.enrolled for photo in change.photos):
        notify(["Your folders are unchanged. Take the photos out before you train on them again."])
    done = _done(change, listed=bool(photos), taken_back=bool(answers))
    if not (change.photos or change.answers):
        say(f"{model} is unchanged.")
    elif change.model:
        say(f"{done} {model} now has {headcount(change.model)}.", *summary(change.model))
    else:
        say(f"{done} Nobody is left, so {model} was deleted.")
    sys.exit(1 if change.skipped else 0)


def _done(change: Change, *, listed: bool, taken_back: bool) -> str:
    answers = count_of(len(change.answers), "answer")
    if taken_back:
        return f"Took back {answers}."
    parts = []
    if change.photos:
        people = some_of(sorted({photo.person for photo in change.photos}))
        which = f" ({some_of([photo.source for photo in change.photos])})" if listed else ""
        parts.append(f"{count_of(len(change.photos), 'photo')} of {people}{which}")
    if change.answers:
        parts.append(answers)
    return f"Erased {', and '.join(parts)}."
