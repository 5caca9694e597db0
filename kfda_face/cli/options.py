"""Options that several commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import click

from kfda_face.config import CHOICES
from kfda_face.presets import DEFAULT
from kfda_face.storage import DEFAULT_MODEL
from kfda_face.workers import Workers

Command: TypeAlias = Callable[..., None]

model_option = click.option(
    "--model", metavar="FILE", default=DEFAULT_MODEL, show_default=True, help="The model file."
)
config_option = click.option(
    "--config",
    metavar="PRESET_OR_TOML",
    default=DEFAULT,
    show_default=True,
    help="A preset, such as thesis or photos, or a TOML file of settings.",
)
seed_option = click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(min=0),
    default=0,
    help="Seed of the splits. [default: 0]",
)


def _number_or_word(kind: type) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return kind(text)
        except ValueError:
            return text  # Checked with the other settings.

    return convert


_SETTINGS: dict[str, tuple[Any, str]] = {
    "descriptor": (str, "What describes a face."),
    "find_faces": (str, "Whether to look for faces inside the images."),
    "exclude": (str, "Leave out files that match; repeatable. Replaces the default patterns."),
    "kernel": (str, "The kernel function."),
    "degree": (int, "Degree of the polynomial kernel."),
    "gamma": (_number_or_word(float), "Scale of the kernel, or auto."),
    "coef0": (float, "Constant of the polynomial kernel."),
    "components": (_number_or_word(int), "Principal components to keep, or all."),
    "ridge": (float, "Regularisation, relative to the mean variance."),
    "classifier": (str, "How people are compared in the subspace."),
    "distance": (str, "The classifier's distance."),
    "false_accept": (float, "Share of strangers that may be named, as in 0.01."),
    "exact_limit": (int, "Above this many photos, approximate."),
    "landmarks": (int, "Photos that span the approximation."),
}


def format_option(*formats: str) -> Callable[[Command], Command]:
    """Add --format, as the argument `form`."""
    choice = click.Choice(formats)
    return click.option("--format", "form", type=choice, default=formats[0], show_default=True)


def setting_options(command: Command) -> Command:
    """Add a flag for each common setting. Those given arrive as the argument `overrides`."""

    @wraps(command)
    def collect(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _SETTINGS}
        command(overrides={k: v for k, v in values.items() if v not in (None, ())}, **arguments)

    for name, (kind, text) in reversed(_SETTINGS.items()):
        several = name == "exclude"
        metavar = (
            f"[{'|'.join(CHOICES[name])}]" if name in CHOICES else "PATTERN" if several else "N"
        )
        flag = f"--{name.replace('_', '-')}"
        click.option(flag, type=kind, metavar=metavar, multiple=several, help=text)(collect)
    return collect


def worker_options(command: Command) -> Command:
    """Add --jobs and --scheduler, which arrive as the argument `workers`."""

    @click.option(
        "--jobs", metavar="N", type=click.IntRange(min=1), help="Cores to use. [default: all]"
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    @wraps(command)
    def start(jobs: int | None, scheduler: str | None, **arguments: Any) -> None:
        progress = sys.stderr.isatty()
        with Workers(jobs, scheduler, progress=progress) as workers:
            command(workers=workers, **arguments)

    return start
