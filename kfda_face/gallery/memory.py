"""Refuse, before any work is done, a training set that will not fit in memory."""

import math

from kfda_face.base.errors import SettingError
from kfda_face.base.free_memory import available_bytes
from kfda_face.core.kernels import BLOCK
from kfda_face.faces.training_scans import size_of
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.settings.schema import Settings

GIB = 2**30


def needed_bytes(settings: Settings, count: int, people: int, length: int) -> int:
    """Estimate training's peak from its largest arrays. length: numbers in a descriptor."""
    chain = settings.chain(count, people)
    basis = min(chain.method.landmarks or count, count)
    descriptors = 3 * count * length * settings.describer.traits.item_bytes
    scratch = 3 * min(count, 2 * BLOCK) * (length + basis) * 8
    if chain.method.one_solve:
        width = 4 if chain.may_use_float32(count) else 8
        matrices = width * (3 * basis**2 + 3 * basis * people + 3 * people**2)
    else:
        matrices = 8 * (8 * basis**2 + 4 * basis * people + 4 * people**2)
    templates = 0 if settings.classifier == "nearest-mean" else 3 * 8 * count * min(people, basis)
    return descriptors + scratch + matrices + templates


def check_dataset_fits(dataset: Dataset, settings: Settings) -> None:
    """Run `check_memory` for a data set that has been listed but not read."""
    length = settings.describer.traits.length or math.prod(size_of(dataset.sources[0]) or (0, 0))
    check_memory(settings, len(dataset.sources), len(set(dataset.people)), length)


def check_memory(settings: Settings, count: int, people: int, length: int) -> None:
    """Raise an error that names the settings to lower, if the estimate is over what is free."""
    needed = needed_bytes(settings, count, people, length)
    if needed > GIB // 2 and needed > (free := available_bytes()):
        raise SettingError(
            f"Training on {count:,} photos of {people:,} people needs about {needed / GIB:.1f} GiB "
            f"of memory, and {free / GIB:.1f} GiB is free.",
            "Set --exact-limit below the number of photos, lower --landmarks, or use fewer photos.",
        )
