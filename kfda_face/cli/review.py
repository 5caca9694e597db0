"""kfda review."""

import os
import signal
import threading

import click

from kfda_face.base.errors import DataError, ModelError
from kfda_face.base.workers import Workers
from kfda_face.cli.console import notify, say
from kfda_face.cli.options import model_option


@click.command("review")
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True)
@model_option
@click.option(
    "--index", metavar="FILE", help="Keep each file's faces here. [default: beside the model]"
)
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=0,
    help="Listen on this port. [default: any that is free]",
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@click.option("--jobs", metavar="N", type=click.IntRange(min=1), help="Cores to scan on.")
def command(
    folders: tuple[str, ...],
    model: str,
    index: str | None,
    port: int,
    no_browser: bool,
    jobs: int | None,
) -> None:
    """Name and correct faces by looking at them, in your browser.

    It needs no model to start. The page is served to this computer only, and each answer is saved
    in the model at once. Ctrl-C stops it.

    \b
    Example:
      kfda review ~/Pictures
    """
    from kfda_face.album.index.file import IndexFile
    from kfda_face.album.reviewing.open_album import OpenAlbum
    from kfda_face.review.server import Server, listen

    _check_paths(folders, model)
    index = index or f"{model}.index"
    with listen(port) as listener, Workers(jobs) as workers:
        album = OpenAlbum(folders, model, index, workers)
        IndexFile(index, album.scanner.recipe).close()  # A bad index is refused here and now.
        server = Server(album, listener)
        with album:
            notify([f"Your answers are saved in {model}. The index of faces is kept in {index}."])
            say(server.address)
            notify(["Open that address to review. Press Ctrl-C to stop."])
            if not no_browser:
                _open_browser(server.address_for_one_visit)
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            server.run()
            notify(["Stopping. Every answer is saved."])


def _check_paths(folders: tuple[str, ...], model: str) -> None:
    for folder in folders:
        if not os.path.exists(folder):
            raise DataError(f"There is no folder {folder}.", "Check the path.")
    model_folder = os.path.dirname(os.path.abspath(model))
    if not os.path.isdir(model_folder):
        raise ModelError(f"There is no folder {model_folder}.", "Create it, or change --model.")


def _open_browser(address: str) -> None:
    import webbrowser

    # Some browsers return only when they are closed.
    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
