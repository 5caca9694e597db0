"""What tells, without reading all of a file, that it is the one that the index scanned."""

import os
import stat

import xxhash

EXCERPT = 1 << 16
"""Bytes that an excerpt takes from each of a file's start, middle and end."""


def stamp_of(path: str) -> bytes:
    """Return what changes whenever a file does, or nothing if there is no regular file.

    Editors can restore the time of the last change, but not that of the last change of status.
    Renaming a folder changes neither for the files in it, so the inode is here too.
    """
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return b""
    if not stat.S_ISREG(status.st_mode):
        return b""
    return b"%d %d %d %d" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def size_in(stamp: bytes) -> int:
    """Return the file's size in bytes."""
    return int(stamp.partition(b" ")[0])


def same_but_for_inode(first: bytes, second: bytes) -> bool:
    """Say whether two stamps have one size and the same times."""
    return first.split()[:3] == second.split()[:3]


def excerpt_of(path: str) -> str:
    """Hash three parts of a file.

    A FAT drive gets new inodes each time that it is plugged in, which must not cost reading it all.
    """
    digest = xxhash.xxh3_64()
    with open(path, "rb", buffering=0) as file:
        last = max(os.fstat(file.fileno()).st_size - EXCERPT, 0)
        for start in sorted({0, last // 2, last}):
            file.seek(start)
            digest.update(file.read(EXCERPT))
    return digest.hexdigest()
