"""kfda weights."""

import click

from kfda_face.cli.console import say
from kfda_face.faces.weights import SOURCE, download


@click.command("weights")
@click.option(
    "--source", metavar="URL", default=SOURCE, show_default=True, help="Or a mirror of it."
)
def command(source: str) -> None:
    """Download dlib's weights for --config photos.

    The two public-domain files (27 MB) go to the folder in KFDA_WEIGHTS, or else to your cache.
    Their SHA-256 is checked.

    \b
    Example:
      kfda weights
    """
    say(f"The weights are in {download(source)}.")
