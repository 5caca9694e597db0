"""Answers that are saved but not yet fitted: lines of text after the model file's arrays.

Being in the one file, they are moved, copied and deleted with the model. Each line is one change.
"""

import base64
import json
from collections.abc import Sequence

import numpy as np
import xxhash

from kfda_face.gallery.answers.answer import Answers, NewAnswer, answer_from


def line_for(given: Sequence[NewAnswer] = (), taken_back: Sequence[str] = ()) -> bytes:
    """Return the line that records one change."""
    vectors = np.array([vector for _, vector in given])
    change = {
        "given": [answer for answer, _ in given],
        "type": vectors.dtype.str,
        "taken_back": list(taken_back),
    }
    body = json.dumps(change, allow_nan=False).encode() + b" " + base64.b64encode(vectors.tobytes())
    return _checksum(body) + b" " + body + b"\n"


def whole_lines(content: bytes) -> bytes:
    """Drop a last line that a kill or a full disk cut short, and so was never acknowledged.

    Raises a `ValueError` if any other line is damaged.
    """
    *lines, unfinished = content.split(b"\n")
    if lines and not unfinished and not _is_whole(lines[-1]):
        lines.pop()  # After a power cut, a line's end can be on the disk without its middle.
    if not all(map(_is_whole, lines)):
        raise ValueError("a saved answer is damaged")
    return content[: sum(len(line) + 1 for line in lines)]


def replayed(answers: Answers, lines: bytes) -> Answers:
    """Return the answers as they are after these changes."""
    given: list[NewAnswer] = []
    taken_back: list[str] = []
    for line in lines.splitlines():
        text, _, encoded = line.partition(b" ")[2].rpartition(b" ")
        change = json.loads(text)
        taken_back += change["taken_back"]
        if change["given"]:
            numbers = np.frombuffer(base64.b64decode(encoded), change["type"])
            vectors = numbers.reshape(len(change["given"]), -1)
            given += zip(map(answer_from, change["given"]), vectors, strict=True)
    return answers.adding(given).without(taken_back)


def _is_whole(line: bytes) -> bool:
    checksum, _, body = line.partition(b" ")
    return checksum == _checksum(body)


def _checksum(body: bytes) -> bytes:
    return xxhash.xxh3_64_hexdigest(body).encode()
