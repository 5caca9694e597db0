"""A folder that a command writes into, without replacing anything that it did not write."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from kfda_face.base.errors import KfdaError

PAGE = "index.html"


class ReportFolder:
    """Keeps a hidden list of the files that one command has written there."""

    def __init__(self, folder: str | os.PathLike[str], command: str) -> None:
        self._root, self._command = Path(folder), command
        self._record = self._root / f".kfda-{command}.json"

    def check(self, names: Iterable[str] = (PAGE,)) -> None:
        """Refuse the folder if any of these files there is somebody else's."""
        if self._root.exists() and not self._root.is_dir():
            raise KfdaError(f"{self._root} is not a folder.", "Choose another name for the report.")
        for name in sorted(set(names) - self._written()):
            if os.path.lexists(self._root / name):
                problem = f"{self._root / name} is not from an earlier report of {self._command}."
                raise KfdaError(problem, "Choose another folder.")

    def write(self, page: str, files: Mapping[str, Iterable[str] | bytes]) -> Path:
        """Write files, each given as bytes or pieces of text, and return the page's path.

        The earlier report goes first and the page comes last, so two runs are never mixed.
        """
        files = {**files, PAGE: [page]}
        self.check(files)
        self._root.mkdir(parents=True, exist_ok=True)
        for name in self._written():
            (self._root / name).unlink(missing_ok=True)
        self._record.write_text(json.dumps([*files]), encoding="ascii")
        for name, pieces in files.items():
            (self._root / name).parent.mkdir(exist_ok=True)
            if isinstance(pieces, bytes):
                (self._root / name).write_bytes(pieces)
                continue
            with (self._root / name).open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.writelines(pieces)
        return self._root / PAGE

    def _written(self) -> set[str]:
        try:
            names = set(map(str, json.loads(self._record.read_bytes())))
        except OSError, ValueError, TypeError:
            return set()
        root = self._root.resolve()
        return {name for name in names if (root / name).resolve().is_relative_to(root)}
