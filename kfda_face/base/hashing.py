"""A file's identity, whatever its name."""

import hashlib
import os

import xxhash


def digest_of_file(path: str | os.PathLike[str]) -> str:
    """Hash a file's bytes."""
    with open(path, "rb", buffering=0) as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
