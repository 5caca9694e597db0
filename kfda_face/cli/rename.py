"""kfda rename."""

import click

from kfda_face.cli.console import notify, say
from kfda_face.cli.options import model_option
from kfda_face.gallery.changes import rename
from kfda_face.reports.summaries import headcount, summary


@click.command("rename")
@click.argument("old")
@click.argument("new")
@model_option
def command(old: str, new: str, model: str) -> None:
    """Rename a person, or merge two names.

    If NEW is enrolled already, the photos of OLD join theirs. Your folders are not changed.

    \b
    Example:
      kfda rename bob robert
    """
    change = rename(old, new, model)
    notify(change.notes)
    if change.model and change.photos:
        done = f"{old} is now {change.photos[0].person}."
        say(f"{done} {model} has {headcount(change.model)}.", *summary(change.model))
    else:
        say(f"That is their name already. {model} is unchanged.")
