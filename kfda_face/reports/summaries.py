"""What a model is and how well it should work, in a few lines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from kfda_face.base.text import count_of
from kfda_face.gallery.model import Model
from kfda_face.gallery.notices import command_line
from kfda_face.media.walking import Skipped
from kfda_face.reports.tables import percent
from kfda_face.settings.auto import FOR_PHOTOS
from kfda_face.settings.presets import AUTO

POOR, ALARMING = 0.8, 0.1
"""Finding fewer enrolled people, or naming more strangers, than this is worth advice."""
_FRAMINGS = {
    "crops": "crops (each image is taken as one face)",
    "photos": "whole photos (faces are found and aligned)",
}


def headcount(model: Model) -> str:
    """Return "3 people, 12 photos"."""
    return f"{count_of(len(model.people), 'person')}, {count_of(len(model.photos), 'photo')}"


def summary(model: Model) -> list[str]:
    """Describe the config, the framing, any approximation, and the held-out estimates."""
    estimates, config = model.estimates, model.setup.config
    config = config or f"not recorded, with the descriptor {model.settings.descriptor}"
    lines = [f"Config: {config}, on {_FRAMINGS[model.framing.kind]}."]
    if model.landmarks:
        lines.append(
            f"Over {model.settings.exact_limit:,} photos (exact_limit), so this is a Nyström "
            f"approximation with {model.landmarks:,} landmarks."
        )
    found = "too few photos to estimate"
    if estimates.found is not None:
        found = f"{percent(estimates.found)} of {estimates.enrolled_trials:,} held-out photos"
    named = "too few people or photos to estimate"
    if estimates.strangers_named is not None:
        named = (
            f"{percent(estimates.strangers_named)} of {estimates.stranger_trials:,} held-out photos"
            " of the enrolled people; nobody else was tried"
        )
    return [*lines, f"Enrolled people found: {found}.", f"Strangers named: {named}."]


def advice(model: Model, faces: str, path: str, config: str) -> list[str]:
    """Say what to try if the estimates are poor, or are missing where they usually are poor."""
    found, named = model.estimates.found, model.estimates.strangers_named or 0
    audit = command_line("audit", None, faces, **({} if config == AUTO else {"config": config}))
    if named > max(ALARMING, 3 * model.settings.false_accept):
        return [f"So many strangers named points to a misfiled photo or a doubled person: {audit}"]
    if found is not None and found >= POOR:
        return []
    if model.framing.kind == "crops" or model.settings.describer.traits.weights:
        return (
            [] if found is None else [f"That is poor. Add photos, and look for mistakes: {audit}"]
        )
    verdict = "Expect a poor result" if found is None else "That is a poor result"
    return [
        f"{verdict}: this descriptor leaves most unposed faces unknown. For those, run:",
        f"  {command_line('train', path, faces, config=FOR_PHOTOS)}",
    ]


def skipped_summary(skipped: Sequence[Skipped]) -> list[str]:
    """Count the skipped files by the first sentence of their reasons."""
    reasons = Counter(reason.split(". ")[0].split(" (")[0] for _, reason in skipped)
    counted = [f"Skipped {count_of(n, 'file')}: {reason}." for reason, n in reasons.most_common()]
    return counted or ["Skipped nothing."]


def info_record(model: Model, *, photos: bool) -> dict[str, Any]:
    """Return what `info --format json` prints."""
    record = {
        "format_version": model.format_version,
        "config": model.setup.config,
        "people": model.photo_counts,
        "framing": model.framing.kind,
        "landmarks": model.landmarks,
        "estimates": asdict(model.estimates),
        "settings": model.settings.to_mapping(),
    }
    return record | ({"photos": [photo._asdict() for photo in model.photos]} if photos else {})
