"""kfda tune."""

import os
from pathlib import Path
from typing import Any

import click
import tomli_w

from kfda_face.base.errors import KfdaError
from kfda_face.cli.console import emit, notify, say
from kfda_face.cli.options import (
    config_option,
    format_option,
    layout_options,
    seed_option,
    setting_options,
    worker_options,
)
from kfda_face.evaluation.running.tuning import SEARCHED, tune
from kfda_face.reports.records import json_line
from kfda_face.reports.tables import percent


@click.command("tune")
@click.argument("faces", type=click.Path(exists=True))
@config_option
@click.option(
    "--output", metavar="FILE", default="tuned.toml", show_default=True, help="The config to write."
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option(
    "--folds", metavar="K", type=click.IntRange(2, 100), default=5, help="Outer folds. [default: 5]"
)
@seed_option
@layout_options
@format_option("table", "json")
@setting_options
@worker_options
def command(output: str, force: bool, form: str, overrides: dict[str, Any], **plan: Any) -> None:
    """Choose kernel, degree, components and ridge.

    Searches by cross-validation and writes a config. The accuracy shown comes from an outer loop
    that the search never sees. A setting given as a flag is not searched. With --network, it also
    measures how strangers score with your own network, which the other commands need.

    \b
    Example:
      kfda tune faces --config thesis --output tuned.toml
      kfda train faces --config tuned.toml
    """
    if os.path.lexists(output) and not force:
        raise KfdaError(f"{output} exists.", "Choose another --output, or pass --force.")
    if not Path(output).parent.is_dir():
        raise KfdaError(
            f"There is no folder {Path(output).parent}.", "Create it, or change --output."
        )
    tuning = tune(**plan, **overrides)
    notify(tuning.notes, tuning.skipped)
    values = tuning.settings.acting()
    if tuning.settings.feature_file:  # A config's paths start at its own folder.
        values["features"] = os.path.abspath(values["features"])
    Path(output).write_text(tomli_w.dumps(values), encoding="utf-8")
    if form == "json":
        figures = ("config", "accuracy", "accuracy_std", "untuned_accuracy", "candidates", "folds")
        record = {name: getattr(tuning, name) for name in figures}
        emit([json_line(record | {"output": output, "settings": values}), "\n"], form)
        return
    chosen = ", ".join(f"{name} = {values[name]}" for name in SEARCHED if name in values)
    say(
        f"Wrote {output}: {chosen}.",
        f"Accuracy with tuning ({tuning.candidates} candidates, {tuning.folds} outer folds): "
        f"{percent(tuning.accuracy, 2)} ± {100 * tuning.accuracy_std:.2f}.",
        f"Without tuning, as {tuning.config}: {percent(tuning.untuned_accuracy, 2)}.",
    )
    if values.get("statistics"):
        say(
            f"It also holds how strangers score with the network. Give --config {output} to use it."
        )
