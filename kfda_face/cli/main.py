"""The entry point, and the one place where errors become exit codes."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from kfda_face import __version__
from kfda_face.base.errors import KfdaError, SettingError
from kfda_face.base.text import printable

TASKS = {
    "Name the people in photos": ("review", "group", "train", "identify"),
    "Check one person": ("verify", "compare"),
    "Look after a model": ("info", "enroll", "reject", "rename", "forget", "audit"),
    "Measure and compare methods": ("evaluate", "tune"),
    "Set up": ("weights",),
}
COMMANDS = tuple(name for names in TASKS.values() for name in names)
YES_OR_NO = ("verify", "compare")
"""For these, as for grep, the exit status 1 means "no"."""
INTERRUPTED, BROKEN_PIPE = 130, 141


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            self.commands = {name: click.Command(name) for name in COMMANDS}  # For suggestions.
            return None
        from kfda_face.cli.options import refuse_repeats

        return refuse_repeats(import_module(f"{__package__}.{cmd_name}").command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl(
                    (name.ljust(width), command.get_short_help_str(formatter.width))
                    for name in names
                    if (command := self.get_command(ctx, name))
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _drop_output()
            ctx.exit(BROKEN_PIPE)
        except (KfdaError, OSError, MemoryError) as error:
            click.echo(f"Error: {printable(_explain(error))}", err=True)
            _drop_output()
            ctx.exit(
                2 if isinstance(error, SettingError) or ctx.invoked_subcommand in YES_OR_NO else 1
            )


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Lower --exact-limit, --landmarks or --jobs, or use fewer photos."
    if isinstance(error, OSError):
        place = error.filename or "the output"
        return (
            f"Cannot use {place}: {error.strerror or error}. Check the path, permissions and disk."
        )
    return str(error)


def _drop_output() -> None:
    """Keep Python from failing again at exit, on output that could not be written."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="kfda")
def kfda() -> None:
    """Recognise faces by kernel PCA and LDA, offline, on a CPU.

    \b
    Example:
      kfda group album --output people
      kfda train people
      kfda identify album
    """


def expanded(arguments: list[str]) -> list[str]:
    """Expand ~ and wildcards, which Windows' shells leave to the program, but not in patterns.

    Click would do it for every argument, and turn `--exclude *.png` into a list of files.
    """
    from glob import glob

    result: list[str] = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before in ("--exclude", "--name") or argument.startswith("-"):
            result.append(argument)
        else:
            path = os.path.expandvars(os.path.expanduser(argument))
            matches = [] if os.path.lexists(path) else sorted(glob(path, recursive=True))
            result += matches or [path]
    return result


def main() -> None:
    """Run the command line, with the process set up for a short life."""
    # Idle BLAS threads otherwise spin for a tenth of a second, on cores that have other work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    for stream in ("stdin", "stdout", "stderr"):
        if getattr(sys, stream) is None:  # Closed by the caller.
            setattr(sys, stream, open(os.devnull, "r+"))  # noqa: SIM115
    gc.set_threshold(50_000)  # Imports make many objects and hardly any garbage.
    try:
        kfda(expanded(sys.argv[1:]) if sys.platform == "win32" else None, windows_expand_args=False)
    finally:
        gc.freeze()  # Spares a last collection, of memory that is about to go anyway.
