"""Pretrained files. `Weights.download` is the package's only use of the internet."""

import os
from dataclasses import dataclass
from pathlib import Path

from kfda_face.base.errors import KfdaError, SettingError


def folder() -> Path:
    """Return the folder in KFDA_WEIGHTS, or else the user's cache."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("KFDA_WEIGHTS") or user_cache_path("kfda-face")).expanduser()


@dataclass(frozen=True)
class Weights:
    """One file, at its maker's address. The hash is of the file once it is unpacked."""

    url: str
    sha256: str

    @property
    def name(self) -> str:
        """The name of the unpacked file."""
        return self.url.rpartition("/")[2].removesuffix(".bz2")

    def locate(self) -> Path:
        """Return the file, checked against its hash."""
        if not self._intact(path := folder() / self.name):
            raise SettingError(
                f"{path} is missing or damaged.",
                "Run `kfda weights`, or set KFDA_WEIGHTS to a folder that holds the weights.",
            )
        return path

    def download(self, source: str | None = None) -> None:
        """Fetch the file, unless it is there. source: a mirror of the maker's folder."""
        import tempfile

        import pooch

        target = folder()
        if self._intact(target / self.name):
            return
        pooch.get_logger().setLevel("ERROR")
        url = f"{source.rstrip('/')}/{self.name}.bz2" if source else self.url
        try:
            target.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target) as scratch:
                unpack = pooch.Decompress("bzip2", self.name)
                path = Path(pooch.retrieve(url, None, f"{self.name}.bz2", scratch, unpack))
                if not self._intact(path):
                    raise ValueError("the file does not have the expected SHA-256")
                path.replace(target / self.name)
        except (OSError, EOFError, ValueError) as error:
            raise KfdaError(
                f"Could not fetch {url}: {error}.",
                f"Try again, or download it another way and unpack it into {target}.",
            ) from None

    def _intact(self, path: Path) -> bool:
        import hashlib

        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except OSError:
            return False
