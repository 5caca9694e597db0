"""Serve the page on loopback."""

import logging
import os
import socket
import sys

from waitress.server import create_server

from kfda_face.album.reviewing.open_album import OpenAlbum
from kfda_face.base.errors import SettingError
from kfda_face.review.application import application_for
from kfda_face.review.guards import Guard

HOST = "127.0.0.1"
THREADS = 16
"""More than a browser's six connections, so that pictures never keep an answer waiting."""
SWITCH_SECONDS = 0.0005
"""A request waits this long for the interpreter at each system call, while a chore is running."""


def listen(port: int) -> socket.socket:
    """Take a port on loopback; any free one for 0."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise SettingError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.",
            "Give another --port, or leave it out.",
        ) from None


class Server:
    """The page of one album, on a socket from `listen`."""

    def __init__(self, album: OpenAlbum, listener: socket.socket) -> None:
        guard = Guard(application_for(album))
        self._waitress = create_server(guard, sockets=[listener], threads=THREADS, ident="kfda")
        origin = f"http://{HOST}:{listener.getsockname()[1]}"
        self.address = f"{origin}/{guard.key}/"
        self.address_for_one_visit = f"{origin}/{guard.ticket}/"

    def run(self) -> None:
        """Serve until Ctrl-C."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A queue is no fault.
        sys.setswitchinterval(SWITCH_SECONDS)
        self._waitress.run()
