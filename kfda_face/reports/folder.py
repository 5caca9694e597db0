"""A folder that a command writes into, without replacing anything that it did not write."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from kfda_face.errors import KfdaError

RECORD = ".kfda-files.json"


def check_folder(folder: str | os.PathLike[str], names: Iterable[str] = ("index.html",)) -> None:
    """Refuse a folder in which any of these files is somebody else's."""
    root = Path(folder)
    if root.exists() and not root.is_dir():
        raise KfdaError(f"{folder} is not a folder.", "Choose another name for the report.")
    ours = _written(root)
    for name in names:
        if name not in ours and os.path.lexists(root / name):
            raise KfdaError(
                f"{root / name} is not from an earlier report.", "Choose another folder."
            )


def write_folder(folder: str | os.PathLike[str], files: Mapping[str, Iterable[str]]) -> Path:
    """Write files, each given as pieces of text, in place of an earlier report's."""
    root = Path(folder)
    check_folder(root, files)
    root.mkdir(parents=True, exist_ok=True)
    for name in _written(root) - files.keys():
        (root / name).unlink(missing_ok=True)
    (root / RECORD).write_text(json.dumps([*files]), encoding="ascii")
    for name, pieces in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        with (root / name).open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(pieces)
    return root / "index.html"


def _written(root: Path) -> set[str]:
    try:
        names = set(map(str, json.loads((root / RECORD).read_bytes())))
    except (OSError, ValueError, TypeError):
        return set()
    return {name for name in names if (root / name).resolve().is_relative_to(root.resolve())}
