"""kfda weights."""

import click

from kfda_face.cli.console import say
from kfda_face.faces.descriptors.table import weights_of
from kfda_face.faces.weights import folder
from kfda_face.settings.presets import load_settings


@click.command("weights")
@click.option("--source", metavar="URL", help="A mirror of the makers' files.")
def command(source: str | None) -> None:
    """Download dlib's weights for --config photos.

    The two public-domain files (27 MB) go to the folder in KFDA_WEIGHTS, or else to your cache.
    Their SHA-256 is checked.

    \b
    Example:
      kfda weights
    """
    for weights in weights_of(load_settings("photos").describer):
        weights.download(source)
    say(f"The weights are in {folder()}.")
