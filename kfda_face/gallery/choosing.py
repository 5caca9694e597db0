"""Settle the settings for a data set, and refuse at once what could not work."""

from collections.abc import Sequence

from kfda_face.faces.descriptors.table import make_ready
from kfda_face.gallery.memory import check_dataset_fits
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.settings.auto import Choice, resolve
from kfda_face.settings.presets import Request
from kfda_face.settings.schema import refuse_idle


def choose(requests: Sequence[Request], dataset: Dataset) -> list[Choice]:
    """Resolve requests that share their overrides. Each override must act in at least one."""
    choices = [resolve(request, dataset) for request in requests]
    refuse_idle(requests[0].overrides, [choice.settings for choice in choices])
    for _, settings in choices:
        check_dataset_fits(dataset, settings)
        make_ready(settings.describer)
    return choices
