"""Results to stdout and notices to stderr, whatever the terminal can show."""

import io
import sys
from collections.abc import Iterable

import click

from kfda_face.base.text import printable
from kfda_face.media.walking import Skipped


def emit(pieces: Iterable[str], form: str = "table") -> None:
    """Print formatted output as it comes. What programs read is UTF-8 in any locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if form == "table" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    for piece in pieces:
        sys.stdout.write(piece)
        sys.stdout.flush()


def say(*lines: str) -> None:
    """Print lines of a result."""
    emit(printable(line) + "\n" for line in lines)


def notify(notes: Iterable[str], skipped: Iterable[Skipped] = ()) -> None:
    """Print each skipped file and each note once."""
    lines = [*(f"Skipped {file}: {reason}" for file, reason in skipped), *notes]
    for line in dict.fromkeys(lines):
        click.echo(printable(line), err=True)
