"""Say whether two photos show one person, with no gallery."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from kfda_face.base.errors import DataError
from kfda_face.base.workers import Workers
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.descriptors.table import make_ready
from kfda_face.faces.face import Box, Doubt, Face
from kfda_face.faces.scanning import PhotoScanner, Scanner
from kfda_face.gallery.identification import rounded
from kfda_face.gallery.judging.clustering import LINKING, sharpness_of
from kfda_face.media.sources import OnePhoto, sources_of
from kfda_face.settings.auto import load_settings
from kfda_face.settings.presets import DEFAULT, Config, Request
from kfda_face.settings.schema import Settings

FALSE_ACCEPT = 0.001
"""Stricter than a model's default: with one pair of faces to judge, that costs next to nothing."""


@dataclass(frozen=True)
class Comparison:
    """The answer for two photos, from the two faces in them that are most alike."""

    files: tuple[str, str]
    status: Literal["same", "different", "no_face", "error"]
    score: float | None = None  # Their similarity, at most 1.
    threshold: float | None = None
    boxes: tuple[Box | None, Box | None] = (None, None)
    reason: Doubt | Literal["below_threshold"] | None = None  # Why the status is "different".
    error: str | None = None  # Which file has no face or cannot be read.

    def __bool__(self) -> bool:
        return self.status == "same"

    def to_mapping(self) -> dict[str, Any]:
        """Return the record that `--format json` prints."""
        return dict(vars(self))


def compare(
    first: OnePhoto,
    second: OnePhoto,
    *,
    config: Config = DEFAULT,
    false_accept: float | None = None,
    min_face: int | None = None,
    workers: Workers | None = None,
) -> Comparison:
    """Say whether somebody in one photo is also in another.

    Args:
        first: A file, PIL image, array, bytes or open file.
        second: Another.
        config: A preset or TOML file, which chooses the descriptor; by default `photos`.
        false_accept: The share of pairs of strangers' photos that may be taken for one person.
            By default it is what the config says, or else 0.001.
        min_face: The narrowest face to look for, in pixels.
        workers: Where the work runs; by default on every core.

    Returns:
        A `Comparison`, which is true if its `.status` is "same".
    """
    if false_accept is None:
        false_accept = Request.of(config, {}).given.get("false_accept", FALSE_ACCEPT)
    settings = load_settings(config, false_accept=false_accept)
    sources = list(sources_of([first, second]))
    if len(sources) != 2:
        raise DataError("A folder of photos cannot be compared.", "Give two photos.")
    scans = list(unlabelled_scanner(settings, min_face).scan(sources, workers or Workers()))
    files = (scans[0].file, scans[1].file)
    for scan in sorted(scans, key=lambda scan: not scan.error):
        if not scan.faces:
            error = f"{scan.file}: {scan.error or 'No face was found.'}"
            return Comparison(files, "error" if scan.error else "no_face", error=error)

    ones, others = ([f for f in scan.faces if not f.doubt] or scan.faces for scan in scans)
    rows = [np.array([face.vector for face in faces]) for faces in (ones, others)]
    alike = settings.describer.traits.similarity(rows[0], rows[1])
    row, column = divmod(int(alike.argmax()), len(others))
    # Each pair of faces is a try at the threshold, so they share the rate.
    line = 1 - settings.describer.traits.strangers.reach(settings.false_accept / alike.size)
    doubt = _doubt(ones[row], others[column], settings.describer.traits, float(alike.max()))
    same = not doubt and alike.max() >= line
    return Comparison(
        files,
        "same" if same else "different",
        rounded(float(alike.max())),
        rounded(line),
        (ones[row].box, others[column].box),
        None if same else doubt or "below_threshold",
    )


def _doubt(one: Face, other: Face, traits: Traits, similarity: float) -> Doubt | None:
    """Say why two faces cannot be judged. Blurred strangers are alike, unless one is sharp."""
    blurred = max(sharpness_of(one, traits), sharpness_of(other, traits)) < LINKING
    duplicates = similarity > 1 - traits.strangers.near_duplicate
    return one.doubt or other.doubt or ("unclear" if blurred and not duplicates else None)


def unlabelled_scanner(settings: Settings, min_face: int | None) -> Scanner:
    """Return a scanner that needs no gallery, with its weights at hand."""
    if settings.describer.traits.length is None:
        raise DataError(
            "This descriptor takes only crops of one size, with a model.", "Use another --config."
        )
    make_ready(settings.describer)
    return PhotoScanner(settings.describer, settings.find_faces, min_face)
