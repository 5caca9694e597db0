"""Options of the commands that name the faces in photos."""

import click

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
