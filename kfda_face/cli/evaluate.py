"""kfda evaluate."""

import shlex
import sys
from collections.abc import Iterator
from typing import Any

import click

from kfda_face.base.text import count_of, some_of
from kfda_face.base.workers import Workers
from kfda_face.cli.console import emit, notify
from kfda_face.cli.options import format_option, seed_option, setting_options, worker_options
from kfda_face.evaluation.results import Result
from kfda_face.evaluation.runs import evaluate
from kfda_face.reports.folder import ReportFolder
from kfda_face.reports.records import json_array
from kfda_face.reports.result_rows import plain_rows, readable_rows
from kfda_face.reports.tables import csv_text, table


@click.command("evaluate")
@click.argument("faces", metavar="FACES...", nargs=-1, type=click.Path(exists=True))
@click.option(
    "--config",
    metavar="PRESET_OR_TOML",
    multiple=True,
    help="A preset or TOML file. Repeat it to compare. [default: gabor]",
)
@click.option(
    "--protocol",
    metavar="NAME",
    help="random:K, first:K, kfold:K, loo, open-set:K, lighting or splits:DIR, where K is the "
    "training photos a person, or the folds. [default: random:half]",
)
@click.option(
    "--repeats", metavar="N", type=int, help="Of random, open-set and kfold. [default: 10, 10, 1]"
)
@seed_option
@click.option("--test", metavar="FOLDER", help="Train on all of FACES and score this folder.")
@click.option("--model", metavar="FILE", help="Score this trained model on FACES.")
@click.option("--report", metavar="DIR", help="Write index.html, plots, tables, scores and splits.")
@format_option("table", "csv", "json")
@setting_options
@worker_options
def command(
    report: str | None, form: str, overrides: dict[str, Any], workers: Workers, **plan: Any
) -> None:
    """Measure accuracy, and compare configs on the same splits.

    Each of FACES is a folder of people, a list of path;label lines, or a .mat file.

    \b
    Example:
      kfda evaluate faces
      kfda evaluate faces --config gabor --config thesis --protocol random:2 --report report
    """
    if report:
        ReportFolder(report, "evaluate").check()
    results = evaluate(workers=workers, **plan, **overrides)
    skipped = [item for result in results for item in result.samples.dataset.skipped]
    notify((note for result in results for note in _notes(result)), skipped)
    records = [result.to_mapping() for result in results]
    if form == "json":
        emit(json_array(records), form)
    else:
        text = (
            csv_text(plain_rows(records)) if form == "csv" else table(readable_rows(records)) + "\n"
        )
        emit([text], form)
    if report:
        from kfda_face.reports.evaluation_report import write_report

        page = write_report(
            report, results, command=shlex.join(["kfda", *sys.argv[1:]]), workers=workers
        )
        notify([f"Wrote {page}"])


def _notes(result: Result) -> Iterator[str]:
    samples = result.samples
    yield from samples.dataset.notes
    for file, reason in result.described.failures:
        yield f"Skipped {file}, which counts as an error wherever it is a probe: {reason}"
    if len(samples.people) == 1:
        yield f"{samples.name} has one person, so rank-1 accuracy says nothing."
    if (model := result.model) and (absent := set(samples.people) - set(model.people)):
        yield f"Not in the model, so counted as strangers: {some_of(sorted(absent))}."
    if groups := samples.duplicates():
        given = result.protocol.startswith("splits:")
        effect = (
            "The given splits are followed anyway" if given else "No split has one on both sides"
        )
        counted = count_of(sum(len(group) - 1 for group in groups), "duplicate image")
        yield f"{samples.name} has {counted}. {effect}; --format json lists them."
