"""A report's folder: a page and the files beside it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from kfda_face.base.errors import KfdaError
from kfda_face.base.output_folder import OutputFolder

PAGE = "index.html"


class ReportFolder:
    """Replaces one command's earlier report, but no file that anybody else wrote or changed."""

    def __init__(self, folder: str | os.PathLike[str], command: str) -> None:
        self._folder = OutputFolder(folder, command)
        self._command = command

    def check(self, names: Iterable[str] = (PAGE,)) -> None:
        """Refuse the folder if any of these files, or of the earlier report's, is not ours."""
        for name in sorted({*names, *self._folder.names}):
            if not self._folder.is_free(name):
                raise KfdaError(
                    f"{self._folder.root / name} is not from an earlier report of "
                    f"{self._command}, or has been changed.",
                    "Move it, or choose another folder.",
                )

    def write(self, page: str, files: Mapping[str, Iterable[str] | bytes]) -> Path:
        """Write files, each given as bytes or pieces of text, and return the page's path.

        The earlier report goes first and the page comes last, so two runs are never mixed.
        """
        files = {**files, PAGE: [page]}
        with self._folder.locked(afresh=True):
            self.check(files)
            self._folder.clear()
            for name, content in files.items():
                self._folder.write(name, _as_bytes(content))
        return self._folder.root / PAGE


def _as_bytes(content: Iterable[str] | bytes) -> bytes:
    if isinstance(content, bytes):
        return content
    return "".join(content).encode(errors="backslashreplace")
