"""Options of the commands that name the faces in photos."""

import click

from kfda_face.settings.presets import DEFAULT

min_face_option = click.option(
    "--min-face",
    metavar="PIXELS",
    type=int,
    help="Look for faces down to this width. [default: 1% of the long side, and at least 24]",
)
false_accept_option = click.option(
    "--false-accept",
    metavar="N",
    type=float,
    help="Share of strangers that may be named, as in 0.01. [default: as in training]",
)
index_option = click.option(
    "--index",
    metavar="FILE",
    help="Keep each file's faces here, so that only new and changed files are read.",
)
descriptor_option = click.option(
    "--config",
    metavar="PRESET_OR_TOML",
    default=DEFAULT,
    help="Describe faces as this preset or file does. [default: photos]",
)
face_option = click.option(
    "--face",
    metavar="N",
    type=click.IntRange(min=1),
    multiple=True,
    callback=lambda _context, _option, numbers: numbers or None,
    help="The face with this number in `kfda identify`; repeatable.",
)
