"""kfda forget."""

import click

from kfda_face.base.text import count_of, some_of
from kfda_face.cli.console import notify, say
from kfda_face.cli.options import model_option
from kfda_face.gallery.enrolment import forget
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
@model_option
def command(names: tuple[str, ...], photos: tuple[str, ...], model: str) -> None:
    """Erase people, or single photos, from a model.

    Everything is fitted again without them. When nobody is left, the file is deleted. Your
    folders are not changed, so a later `kfda train` on them learns these photos again.

    \b
    Example:
      kfda forget alice --photo alice/1.jpg
      kfda forget bob
    """
    change = forget(names, model, photos=photos)
    people = some_of(sorted({photo.person for photo in change.photos}))
    which = f" ({some_of([photo.source for photo in change.photos])})" if photos else ""
    erased = f"Erased {count_of(len(change.photos), 'photo')} of {people}{which}."
    if not all(photo.enrolled for photo in change.photos):
        notify(["Your folders are unchanged. Take the photos out before you train on them again."])
    if change.model:
        say(f"{erased} {model} now has {headcount(change.model)}.", *summary(change.model))
    else:
        say(f"{erased} Nobody is left, so {model} was deleted.")
