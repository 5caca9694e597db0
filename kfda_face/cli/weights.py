"""kfda weights."""

import click

from kfda_face.cli.console import say
from kfda_face.faces.descriptors.table import weights_of
from kfda_face.faces.weights import folder, obtain
from kfda_face.settings.auto import FOR_PHOTOS, load_settings


@click.command("weights")
@click.option(
    "--config",
    metavar="PRESET_OR_TOML",
    default=FOR_PHOTOS,
    show_default=True,
    help="The config whose weights to fetch.",
)
@click.option("--source", metavar="URL", help="A mirror that holds the makers' files.")
def command(config: str, source: str | None) -> None:
    """Download pretrained weights ahead of time.

    The first run that needs them does this by itself. They come from their makers, are checked
    by SHA-256, and go to the folder in KFDA_WEIGHTS or else to your cache. No photo is sent.

    \b
    Example:
      kfda weights
    """
    needed = weights_of(load_settings(config).describer)
    obtain(needed, source)
    say(f"The weights are in {folder()}." if needed else f"{config} needs no weights.")
