"""kfda compare."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from kfda_face.cli.console import emit, notify
from kfda_face.cli.options import format_option
from kfda_face.cli.photo_options import descriptor_option, min_face_option
from kfda_face.gallery.pairs import FALSE_ACCEPT, Comparison, compare
from kfda_face.reports.records import format_records

EXIT_STATUS = {"same": 0, "different": 1, "no_face": 2, "error": 2}


@click.command("compare")
@click.argument("first", metavar="PHOTO")
@click.argument("second", metavar="PHOTO")
@descriptor_option
@click.option(
    "--false-accept",
    metavar="N",
    type=float,
    help="Share of pairs of strangers that may pass as one person. "
    f"[default: the config's, or {FALSE_ACCEPT}]",
)
@min_face_option
@format_option("table", "json")
def command(first: str, second: str, form: str, **options: Any) -> None:
    """Say whether two photos show one person.

    Needs no model. With several faces, the two most alike decide. The exit status is 0 for yes,
    1 for no, and 2 for any error or a photo with no face.

    \b
    Example:
      kfda compare photo.jpg faces/alice/1.jpg && echo yes || echo no
    """
    result = compare(first, second, **options)
    if result.error and form == "table":
        notify([f"Error: {result.error}"])
    else:
        emit(format_records(form, result.to_mapping(), text=_verdict(result)), form)
    sys.exit(EXIT_STATUS[result.status])


def _verdict(result: Comparison) -> Iterator[str]:
    if result.reason not in (None, "below_threshold"):
        yield f"Cannot tell: a face is {str(result.reason).replace('_', ' ')}.\n"
    else:
        verdict = "The same person" if result else "Different people"
        yield f"{verdict}: similarity {result.score:.3f}, where {result.threshold:.3f} is needed.\n"
