"""Options that several commands share."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from kfda_face.base.errors import SettingError
from kfda_face.base.workers import Workers
from kfda_face.gallery.storage.writing import DEFAULT_MODEL
from kfda_face.settings.presets import DEFAULT
from kfda_face.settings.schema import DECLARATIONS

type Command = Callable[..., None]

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


def refuse_repeats(command: click.Command) -> click.Command:
    """Make a command refuse a second value for a flag that takes one. click keeps the last."""
    parse = command.parse_args

    def parse_once(ctx: click.Context, args: list[str]) -> list[str]:
        *_, given = command.make_parser(ctx).parse_args(list(args))
        for flag, times in Counter(given).items():
            single = isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag)
            if single and times > 1 and not ctx.resilient_parsing:
                sweeps = flag.name in DECLARATIONS and any(p.name == "vary" for p in command.params)
                raise SettingError(
                    f"{flag.opts[0]} cannot be repeated, and was given {times} times.",
                    f"To compare values, use --vary {flag.name}=A,B."
                    if sweeps
                    else "Give it once.",
                )
        return parse(ctx, args)

    command.parse_args = parse_once  # type: ignore[method-assign]
    return command


def format_option(*formats: str) -> Callable[[Command], Command]:
    """Add --format, as the argument `form`."""
    choice = click.Choice(formats)
    return click.option("--format", "form", type=choice, default=formats[0], show_default=True)


def layout_options(command: Command) -> Command:
    """Add --variables and --shape, which settle what a file of arrays leaves in doubt."""
    variables = click.option(
        "--variables",
        metavar="DATA,LABELS",
        help="Which to take from a .mat or .npz file; or a CSV file's columns of features and then "
        "of labels, as in 'f*,label' or 3..130,1.",
    )
    shape = click.option(
        "--shape", metavar="WIDTHxHEIGHT", help="Of the pictures in a file's rows, if asked."
    )
    return variables(shape(command))


def setting_options(command: Command) -> Command:
    """Add a flag for each setting. Those given arrive as the argument `overrides`."""

    @wraps(command)
    def collect(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in DECLARATIONS}
        command(overrides={k: v for k, v in values.items() if v not in (None, ())}, **arguments)

    for name, (kind, text, *_) in reversed(DECLARATIONS.items()):
        flag = f"--{name.replace('_', '-')}"
        click.option(
            flag, type=kind.parse, metavar=kind.metavar, multiple=kind.repeatable, help=text
        )(collect)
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
