"""Add people to a model and erase them, from the descriptors that it holds."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kfda_face.arrays import Vectors
from kfda_face.config import Settings
from kfda_face.errors import DataError, SettingError
from kfda_face.faces.images import SUFFIXES
from kfda_face.faces.listing import Listing, Skipped
from kfda_face.faces.paths import PathLike, Paths, expand, paths_in
from kfda_face.faces.scanning import Framing, Source
from kfda_face.memory import check_memory
from kfda_face.model import Model, Photo, build_model
from kfda_face.model_file import load, no_model
from kfda_face.presets import DEFAULT, Config, load_settings
from kfda_face.storage import DEFAULT_MODEL, writing
from kfda_face.survey import scanner_of, survey
from kfda_face.text import person_name, some_of
from kfda_face.training import entries_from
from kfda_face.workers import Workers


@dataclass(frozen=True, eq=False)
class Change:
    """The photos added or removed, and the model afterwards: None if nobody is left."""

    model: Model | None
    photos: list[Photo]
    skipped: list[Skipped]
    notes: list[str]


def enroll(
    name: str,
    photos: Paths,
    model: PathLike = DEFAULT_MODEL,
    *,
    config: Config | None = None,
    workers: Workers | None = None,
    **overrides: Any,
) -> Change:
    """Add a person or photos of one. `config` and `overrides` set up a model that is new."""
    if not (name := person_name(name)):
        raise SettingError("The name is empty.", "Give the person's name before the photos.")
    if name.lower().endswith(SUFFIXES):
        raise SettingError(f"'{name}' is a photo, not a name.", "Give the person's name first.")
    workers = workers or Workers()
    with writing(model) as store:
        old = load(model) if os.path.exists(model) else None
        settings = _settings(model, old, config, overrides)
        listing = _listing(name, photos, settings)
        kept = old.entries() if old else []
        if old:
            scanner = replace(scanner_of(old), training=True)
            framing, scans = old.framing, list(workers.map(scanner, listing.sources, "photo"))
        else:
            framing, scans = survey(listing.sources, settings, workers)
        own = {photo.digest: row for photo, row in kept if photo.person == name}
        entries, skipped = entries_from(listing, scans, settings, {name: list(own.values())})
        skipped = listing.skipped + skipped
        if not entries:
            reasons = " ".join(f"{file}: {reason}" for file, reason in skipped[:5])
            raise DataError(f"No photo of {name} can be used.", reasons or "Give some photos.")

        fresh = {p.digest: (p._replace(enrolled=True), row) for p, row in entries[::-1]}
        added = [entry for digest, entry in reversed(fresh.items()) if digest not in own]
        notes = [
            f"{p.source} is already enrolled as {name}." for p, _ in entries if p.digest in own
        ]
        if not added:
            return Change(old, [], skipped, notes)
        new = _refit(settings, framing, kept + added)
        store(new)
    notes += _doubts(old, added, model) if old else []
    return Change(new, [photo for photo, _ in added], skipped, notes)


def forget(
    names: str | Iterable[str] = (),
    model: PathLike = DEFAULT_MODEL,
    *,
    photos: Paths = (),
) -> Change:
    """Erase people, or just `photos` (theirs, or anyone's if no names are given), and refit.

    A photo is given by the name that the model lists for it, or as a file with the same pixels.
    When nobody is left, the model file is deleted.
    """
    names, wanted = paths_in(names), paths_in(photos)
    if not names and not wanted:
        raise SettingError("There is nothing to forget.", "Give a name or a --photo.")
    if not os.path.exists(model):
        raise no_model(model)  # Before the lock leaves its file there.
    with writing(model) as store:
        old = load(model)
        people = {old.spelling(name) for name in names} or set(old.people)
        doomed = [photo for photo in old.photos if photo.person in people]
        if wanted:
            doomed = sorted({photo for given in wanted for photo in _find(old, doomed, given)})
        gone = set(doomed)
        kept = [entry for entry in old.entries() if entry[0] not in gone]
        new = _refit(old.settings, old.framing, kept) if kept else None
        store(new)
    return Change(new, doomed, [], [])


def _settings(
    path: PathLike, old: Model | None, config: Config | None, overrides: dict[str, Any]
) -> Settings:
    if old is None:
        return load_settings(config or DEFAULT, **overrides)
    asked = load_settings(config).to_mapping() if config else old.settings.to_mapping()
    if Settings.from_mapping(asked | overrides) != old.settings:
        raise SettingError(
            f"{path} was made with other settings, which enrolling cannot change.",
            "Leave them out, or train again.",
        )
    return old.settings


def _listing(name: str, photos: Paths, settings: Settings) -> Listing:
    listing = Listing()
    for found in expand(photos, settings.exclude):
        if isinstance(found, Skipped):
            listing.skipped.append(found)
        else:  # Not the real folder, whose name may be of somebody who is later forgotten.
            listing.add(Source.at(found), name, f"{name}/{os.path.basename(found)}")
    return listing


def _refit(settings: Settings, framing: Framing, entries: list[tuple[Photo, Vectors]]) -> Model:
    people = len({photo.person for photo, _ in entries})
    check_memory(settings, len(entries), people, len(entries[0][1]))
    return build_model(settings, framing, entries)


def _doubts(old: Model, added: Sequence[tuple[Photo, Vectors]], path: PathLike) -> Iterator[str]:
    """Point out new photos that the model, before it learned them, took for somebody else."""
    scores, accepted = old.judge(np.array([row for _, row in added]))
    for (photo, _), best, sure in zip(added, scores.argmax(axis=1), accepted, strict=True):
        rival, name = old.people[best], photo.person
        if rival == name or not (sure or name in old.photo_counts):
            continue
        doubt = (
            f"looks like {rival}, who is already enrolled"
            if sure
            else f"is unlike {name}'s other photos"
        )
        undo = ["kfda", "forget", name, "--photo", photo.source, "--model", os.fspath(path)]
        yield f"{photo.source} {doubt}. To take it out again: {shlex.join(undo)}"


def _find(model: Model, among: list[Photo], given: str) -> list[Photo]:
    """Match a file by its pixels, and anything else by a stored name or digest."""
    if os.path.isfile(given):
        digest = scanner_of(model, "never")(Source.at(given)).digest
        found = [photo for photo in among if photo.digest == digest]
    else:
        name = person_name(given).replace(os.sep, "/")
        found = [photo for photo in among if name in (person_name(photo.source), photo.digest)]
        found = found or [p for p in among if person_name(p.source).endswith(f"/{name}")]
    if not found:
        raise DataError(
            f"The model has no such photo: {given}.", "`kfda info --photos` lists them."
        )
    if len({photo.digest for photo in found}) > 1:
        listed = some_of([f"{photo.source} ({photo.digest})" for photo in found])
        raise DataError(f"'{given}' fits several photos: {listed}.", "Give one's name or digest.")
    return found
