"""dlib's two public-domain weight files. `download` is the package's only use of the network."""

import os
from functools import cache
from pathlib import Path

from kfda_face.errors import KfdaError, SettingError

SOURCE = "https://github.com/davisking/dlib-models/raw/master/"
SHA256 = {
    "shape_predictor_5_face_landmarks.dat": (
        "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888"
    ),
    "dlib_face_recognition_resnet_model_v1.dat": (
        "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
    ),
}


def folder() -> Path:
    """Return the folder in KFDA_WEIGHTS, or else the user's cache."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("KFDA_WEIGHTS") or user_cache_path("kfda-face")).expanduser()


def locate() -> list[Path]:
    """Return the landmark model and the network, checked against their hashes."""
    return _locate(folder())


def download(source: str = SOURCE) -> Path:
    """Fetch the files that `folder()` lacks from `source`, and return that folder."""
    import tempfile

    import pooch

    pooch.get_logger().setLevel("ERROR")
    target = folder()
    for name in SHA256:
        if _intact(target / name):
            continue
        url = f"{source.rstrip('/')}/{name}.bz2"
        try:
            target.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target) as scratch:
                unpack = pooch.Decompress("bzip2", name)
                path = Path(pooch.retrieve(url, None, f"{name}.bz2", scratch, unpack))
                if not _intact(path):
                    raise ValueError("the file does not have the expected SHA-256")
                path.replace(target / name)
        except (OSError, EOFError, ValueError) as error:
            raise KfdaError(
                f"Could not fetch {url}: {error}.",
                f"Try again, or download it another way and unpack it into {target}.",
            ) from None
    return target


@cache
def _locate(place: Path) -> list[Path]:
    for name in SHA256:
        if not _intact(place / name):
            raise SettingError(
                f"{place / name} is missing or damaged.",
                "Run `kfda weights`, or set KFDA_WEIGHTS to a folder that holds dlib's weights.",
            )
    return [place / name for name in SHA256]


def _intact(path: Path) -> bool:
    import hashlib

    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == SHA256[path.name]
    except OSError:
        return False
