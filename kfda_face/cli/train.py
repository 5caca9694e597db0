"""kfda train."""

from typing import Any

import click

from kfda_face.cli.console import notify, say
from kfda_face.cli.options import config_option, model_option, setting_options, worker_options
from kfda_face.gallery.training import train
from kfda_face.media.datasets.folders import NAMES_FROM
from kfda_face.reports.summaries import advice, headcount, skipped_summary, summary


@click.command("train")
@click.argument("faces", type=click.Path(exists=True))
@model_option
@config_option
@click.option("--force", is_flag=True, help="Replace the file even if people or photos are lost.")
@click.option(
    "--names-from",
    type=click.Choice(NAMES_FROM),
    default="auto",
    help="Who is who. [default: tags, if they show that the folders are not people]",
)
@setting_options
@worker_options
def command(faces: str, model: str, overrides: dict[str, Any], **options: Any) -> None:
    """Train a model on labelled photos.

    FACES holds a folder for each person, files named as in Jane_Doe_01.jpg, or photos whose faces
    are tagged, as by digiKam or Lightroom. It may also be a list of path;label lines, or a .mat
    file.

    \b
    Example:
      kfda train faces
      kfda train faces --config thesis --degree 3 --model thesis.kfda
    """
    training = train(faces, model, **options, **overrides)
    notify(training.notes, training.skipped)
    say(
        f"Trained {model}: {headcount(training.model)}.",
        *skipped_summary(training.skipped),
        *summary(training.model),
        *advice(training.model, faces, model, options["config"]),
    )
