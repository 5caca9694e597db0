"""kfda identify."""

import os
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import click

from kfda_face.album.identifier import Identifier
from kfda_face.base.errors import SettingError
from kfda_face.base.text import printable
from kfda_face.cli.console import emit, notify
from kfda_face.cli.options import format_option, model_option, worker_options
from kfda_face.cli.photo_options import false_accept_option, index_option, min_face_option
from kfda_face.faces.scanning import FIND_FACES
from kfda_face.gallery.identification import Match
from kfda_face.gallery.storage.writing import revision_of
from kfda_face.media.walking import Skipped
from kfda_face.reports.matches import FORMATS, format_matches

_FOLDER = click.Path(file_okay=False)


@click.command("identify")
@click.argument("photos", metavar="PHOTO_OR_FOLDER...", nargs=-1, required=True)
@model_option
@index_option
@click.option(
    "--name", "names", metavar="NAME", multiple=True, help="Keep only this person; repeatable."
)
@click.option("--together", is_flag=True, help="Keep only files that show every --name.")
@click.option("--since", metavar="DATE", help="Keep files taken from 2019, 2019-07 or a day on.")
@click.option("--until", metavar="DATE", help="Keep files taken up to the end of this date.")
@click.option("--unsure", is_flag=True, help="List the faces worth a look, the most useful first.")
@click.option(
    "--sort", metavar="DIR", type=_FOLDER, help="Link or copy files into a folder for each person."
)
@click.option("--xmp", is_flag=True, help="Write the names to sidecars, as in photo.jpg.xmp.")
@click.option(
    "--annotate", metavar="DIR", type=_FOLDER, help="Write copies with boxes and names here."
)
@click.option(
    "--top", metavar="K", type=click.IntRange(min=1), default=1, help="List K candidates."
)
@click.option("--closed-set", is_flag=True, help="Name every face, even a stranger's.")
@click.option("--find-faces", type=click.Choice(FIND_FACES), help="[default: as in training]")
@false_accept_option
@min_face_option
@format_option(*FORMATS, "paths")
@worker_options
def command(
    photos: tuple[str, ...], model: str, annotate: str | None, form: str, **options: Any
) -> None:
    """Name the faces in photos and videos.

    Give - to read paths from stdin, one a line or as find -print0 writes them. The exit status is
    1 if a file cannot be read, or its sidecar cannot be written.

    \b
    Example:
      kfda identify photo.jpg
      find album -type f | kfda identify - --format jsonl
      kfda identify album --index album.index --name alice --format paths
      kfda identify album --name alice --name bob --together --since 2019
      kfda identify album --index album.index --unsure
      kfda identify album --index album.index --xmp
    """
    unsure = options["unsure"]
    if unsure and annotate:
        raise SettingError("--unsure only lists faces to look at.", "Leave out --annotate.")
    options["outputs"] = [annotate] if annotate else []
    annotator = None
    revision, identifier = revision_of(model), Identifier(model, **options)
    if annotate:
        from kfda_face.reports.annotate import Annotator

        annotator = Annotator(annotate, [os.curdir if path == "-" else path for path in photos])
    only_people, failed = bool(options["names"]) or form == "paths", False

    arrivals: Iterable[list[str]] = _arrivals(photos)
    if unsure:  # The order is over all of them.
        arrivals = [list(chain.from_iterable(arrivals))]

    def files() -> Iterator[list[Match]]:
        nonlocal revision, identifier, failed
        for paths in filter(None, arrivals):
            if (current := revision_of(model)) != revision:  # Somebody may have been forgotten.
                notify(identifier.notes)
                revision, identifier = current, Identifier(model, **options)
            for found in identifier.by_photo(paths):
                if annotator:
                    annotator.copy(found)
                if error := found[-1].error:
                    failed = True
                    if only_people:  # Or the file would seem to show them.
                        notify([], [Skipped(found.pop().file, error)])
                if found:
                    yield found

    if form == "paths":
        shown = (found for found in files() if unsure or any(match.name for match in found))
        _print_paths(found[0].file for found in shown)
    else:
        people = identifier.model.names
        emit(format_matches(files(), form, people, options["top"], asking=unsure), form)
    notify(identifier.notes)
    sys.exit(1 if failed else 0)


def _print_paths(paths: Iterable[str]) -> None:
    """Print each path once, as its own bytes unless those could pass for two paths or a command."""
    printed, terminal = set(), sys.stdout.isatty()
    for path in paths:
        if (key := os.path.abspath(path)) not in printed:
            printed.add(key)
            click.echo(os.fsencode(printable(path) if terminal or "\n" in path else path))


def _arrivals(photos: tuple[str, ...]) -> Iterator[list[str]]:
    """Yield the paths on the command line, then those on stdin as soon as each one ends."""
    yield [photo for photo in photos if photo != "-"]
    rest, end = b"", b"\n"
    while "-" in photos:
        chunk = os.read(sys.stdin.fileno(), 1 << 16)
        end = b"\0" if b"\0" in chunk else end  # No path holds a NUL, so it must be what ends them.
        *lines, rest = (rest + (chunk or end)).split(end)
        paths = (os.fsdecode(line).removeprefix("\ufeff").rstrip("\r\n") for line in lines)
        yield [path for path in paths if path.strip()]
        if not chunk:
            return
