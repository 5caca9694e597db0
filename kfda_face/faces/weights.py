"""Pretrained files. Downloading them is the package's only use of the internet."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from kfda_face.base.atomic import write_whole
from kfda_face.base.errors import WeightsError

HUB = "https://huggingface.co"
PATIENCE = 5
"""Seconds to wait for a server's first answer, however many addresses and redirects it has."""
LARGEST = 100_000_000


def cache_folder() -> Path:
    """Return the user's cache folder for this package."""
    from platformdirs import user_cache_path

    return user_cache_path("kfda-face")


def folder() -> Path:
    """Return the folder in KFDA_WEIGHTS, or else the user's cache."""
    return Path(os.environ.get("KFDA_WEIGHTS") or cache_folder()).expanduser()


@dataclass(frozen=True)
class Weights:
    """One file, at its maker's address. The hash is of the file once it is unpacked."""

    url: str
    sha256: str

    @property
    def path(self) -> Path:
        """Where the unpacked file is kept."""
        return folder() / self.url.rpartition("/")[2].removesuffix(".bz2")

    @property
    def intact(self) -> bool:
        """Whether the file is there, with the right hash."""
        try:
            status = self.path.stat()
            return _sha256(self.path, status.st_size, status.st_mtime_ns) == self.sha256
        except OSError:
            return False

    def locate(self) -> Path:
        """Return the file, which is downloaded first if need be."""
        obtain([self])
        return self.path


def obtain(needed: Sequence[Weights], mirror: str | None = None) -> None:
    """Download the files that are missing or damaged, from their makers or from a `mirror`."""
    if not (missing := [weights for weights in needed if not weights.intact]):
        return
    if os.environ.get("KFDA_OFFLINE", "") not in ("", "0"):
        raise WeightsError(
            f"{missing[0].path} is missing or damaged, and KFDA_OFFLINE forbids a download.",
            "Run `kfda weights` without it, or set KFDA_WEIGHTS to a folder with the weights.",
        )
    print(f"Downloading pretrained weights to {folder()}. No photo is sent.", file=sys.stderr)
    for weights in missing:
        url = weights.url.replace(HUB, os.environ.get("HF_ENDPOINT", HUB).rstrip("/"))
        url = f"{mirror.rstrip('/')}/{url.rpartition('/')[2]}" if mirror else url
        try:
            folder().mkdir(parents=True, exist_ok=True)
            write_whole(weights.path, _checked(_fetch(url), weights))
        except (OSError, ValueError) as error:
            raise WeightsError(
                f"Could not fetch {url} into {folder()}: {_cause(error)}.",
                "Run `kfda weights` when online, or set KFDA_WEIGHTS to a folder with the weights.",
            ) from None


def _fetch(url: str) -> bytes:
    from tqdm import tqdm

    content = bytearray()
    with _answer(url) as response:
        response.raise_for_status()
        total = int(response.headers.get("Content-Length", 0)) or None
        with tqdm(total=total, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            for chunk in response.iter_content(1 << 16):
                content += chunk
                bar.update(len(chunk))
                if len(content) > LARGEST:
                    raise ValueError("the file is far too large")
    return bytes(content)


def _answer(url: str) -> Any:
    """Connect on a thread that can be abandoned, since no timeout covers a name look-up."""
    import threading
    from concurrent.futures import Future

    import requests

    answer: Future[Any] = Future()

    def connect() -> None:
        try:
            answer.set_result(requests.get(url, stream=True, timeout=3 * PATIENCE))
        except (OSError, ValueError) as error:
            answer.set_exception(error)

    threading.Thread(target=connect, daemon=True).start()
    return answer.result(PATIENCE)


def _checked(content: bytes, weights: Weights) -> bytes:
    import bz2
    import hashlib

    if weights.url.endswith(".bz2"):
        content = bz2.BZ2Decompressor().decompress(content, LARGEST)
    if hashlib.sha256(content).hexdigest() != weights.sha256:
        raise ValueError("the file does not have the expected SHA-256")
    return content


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.ConnectionError | TimeoutError):
        return "the server cannot be reached"
    return str(getattr(error, "strerror", None) or error).partition(" for url")[0]


@cache
def _sha256(path: Path, *_changes_with: int) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
