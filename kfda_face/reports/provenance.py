"""What a report records so that its run can be repeated: run.json."""

import hashlib
import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from kfda_face.evaluation.running.results import Result
from kfda_face.faces.descriptors.table import hashes_of

LIBRARIES = ("kfda-face", "numpy", "scipy", "pillow", "scikit-image", "onnxruntime")


def provenance(results: Sequence[Result], command: str) -> dict[str, Any]:
    """Return the command, seed, versions, hashes, settings and timings."""
    classifiers = {
        result.config: result.variant.classifier.description
        for result in results
        if result.variant.classifier
    }
    libraries = [*LIBRARIES, "scikit-learn"] if classifiers else LIBRARIES
    versions = {name: version(name) for name in libraries}
    every_settings = dict.fromkeys(result.settings for result in results)
    feature_files = dict.fromkeys(own.features for own in every_settings if own.feature_file)
    return {
        "command": command,
        "seed": results[0].seed,
        "versions": {"python": platform.python_version()} | versions,
        "system": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "data_hashes": {result.dataset: result.samples.fingerprint for result in results},
        "weights": {
            name: sha256 for own in every_settings for name, sha256 in hashes_of(own.describer)
        },
        "feature_files": {path: _sha256(path) for path in feature_files},
        "settings": {result.config: _settings(result) for result in results},
        "classifiers": classifiers,
        "seconds": [
            {"dataset": result.dataset, "config": result.config, "protocol": result.protocol}
            | result.seconds
            for result in results
            if not result.degradation
        ],
    }


def _settings(result: Result) -> dict[str, Any]:
    """Return the settings. Of a user's classifier, only those that made its vectors."""
    variant = result.variant
    values = variant.settings.to_mapping()
    return {
        name: value
        for name, value in values.items()
        if not variant.classifier or variant.acts(name)
    }


def _sha256(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # It was removed after the run.
        return None
