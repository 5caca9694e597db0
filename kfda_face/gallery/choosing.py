"""Settle the settings for a data set, and refuse at once what could not work."""

from collections.abc import Sequence
from typing import NamedTuple

from kfda_face.faces.descriptors.table import make_ready
from kfda_face.gallery.memory import check_dataset_fits
from kfda_face.media.dataset import Dataset
from kfda_face.settings.presets import Request
from kfda_face.settings.schema import Settings, refuse_idle


class Choice(NamedTuple):
    """The settings to use, under the name that summaries and tables give them."""

    config: str
    settings: Settings


def choose(requests: Sequence[Request], dataset: Dataset) -> list[Choice]:
    """Resolve requests that share their overrides. Each override must act in at least one."""
    choices = [Choice(request.name, request.settings()) for request in requests]
    refuse_idle(requests[0].overrides, [choice.settings for choice in choices])
    for _, settings in choices:
        check_dataset_fits(dataset, settings)
        make_ready(settings.describer)
    return choices
