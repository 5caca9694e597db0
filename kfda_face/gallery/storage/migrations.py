"""Bring the manifest of an older model up to date. docs/model-format.md lists the versions."""

from collections.abc import Callable
from typing import Any

from kfda_face.settings.schema import Settings

type Manifest = dict[str, Any]

# What format 1 meant by each descriptor's name: its id, and whether it was a network.
_FORMAT_1 = {
    "gabor": ("gabor-1", False),
    "pixels": ("pixels-1", False),
    "raw": ("raw-1", False),
    "dlib": ("dlib-1", True),
}


def _from_1(manifest: Manifest) -> Manifest:
    descriptor_id, network = _FORMAT_1[manifest["settings"]["descriptor"]]
    return manifest | {
        "descriptor_id": descriptor_id,
        "config": None,
        "estimates": None,  # They were of a threshold that is no longer used.
        "colour_digests": network,
        "crop_size": None if network else manifest["crop_size"],  # It always cut faces out.
    }


def _from_2(manifest: Manifest) -> Manifest:
    return manifest | {
        "estimates": None,  # They were of a threshold that is no longer used.
        "set_aside": [],
    }


_STEPS: tuple[Callable[[Manifest], Manifest], ...] = (_from_1, _from_2)
FORMAT_VERSION = len(_STEPS) + 1


def upgraded(manifest: Manifest) -> Manifest:
    """Return the manifest as this release would have written it, but for its version."""
    if (version := manifest["format_version"]) < 1:
        raise ValueError("there is no such version")
    for step in _STEPS[version - 1 :]:
        manifest = step(manifest)
        manifest["settings"] = Settings().to_mapping() | manifest["settings"]
    return manifest
