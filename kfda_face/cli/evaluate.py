"""kfda evaluate."""

import shlex
import sys
from collections.abc import Iterator
from typing import Any

import click

from kfda_face.base.errors import SettingError
from kfda_face.base.text import count_of, printable, some_of
from kfda_face.base.workers import Workers
from kfda_face.cli.console import emit, notify
from kfda_face.cli.options import (
    format_option,
    layout_options,
    seed_option,
    setting_options,
    worker_options,
)
from kfda_face.evaluation.protocols.splitting import DEFAULT_PROTOCOL
from kfda_face.evaluation.running.results import Result
from kfda_face.evaluation.running.runs import evaluate
from kfda_face.reports.folder import ReportFolder
from kfda_face.reports.group_rows import group_table
from kfda_face.reports.records import FORMATS, format_records
from kfda_face.reports.result_rows import comparison_table, plain_rows, readable_table
from kfda_face.reports.sweeps import sweeps_of
from kfda_face.reports.tables import table
from kfda_face.settings.presets import DEFAULT


@click.command("evaluate")
@click.argument("faces", metavar="FACES...", nargs=-1, type=click.Path(exists=True))
@click.option(
    "--config",
    metavar="PRESET_OR_TOML",
    multiple=True,
    help=f"A preset or TOML file. Repeat it to compare. [default: {DEFAULT}]",
)
@click.option(
    "--protocol",
    metavar="NAME",
    multiple=True,
    help="random:K, first:K, kfold:K, loo, open-set:K, lighting, splits:DIR or pairs:FILE, where K "
    "is the training photos a person, or the folds. Repeat it, or write K as 2,4 or 2..8. "
    f"[default: {DEFAULT_PROTOCOL}]",
)
@click.option(
    "--vary",
    metavar="SETTING=A,B",
    multiple=True,
    help="Run each of these values, as in degree=1..4. Repeat it for every combination.",
)
@click.option(
    "--degrade",
    metavar="KIND[=A,B]",
    multiple=True,
    help="Also score probes under noise=10,20 (grey levels), occlusion=0.2 (share of the face), "
    "blur=2 (pixels) or resolution=16 (the face's width); repeatable.",
)
@click.option(
    "--by",
    metavar="COLUMN[=A,B]",
    multiple=True,
    help="Also give the figures of each group in a column of the list, such as sex; or age=3,13 "
    "for ranges that start at those numbers. Repeatable.",
)
@click.option(
    "--repeats", metavar="N", type=int, help="Of random, open-set and kfold. [default: 10, 10, 1]"
)
@seed_option
@click.option(
    "--test",
    metavar="FACES",
    multiple=True,
    help="Train on all of FACES... and score these; repeatable.",
)
@click.option("--model", metavar="FILE", help="Score this trained model on FACES.")
@layout_options
@click.option("--report", metavar="DIR", help="Write index.html, plots, tables, scores and splits.")
@click.option(
    "--details/--no-details",
    default=None,
    help="Report each row's curves, mistakes and scores. [default: unless a sweep has over 12]",
)
@format_option(*FORMATS)
@setting_options
@worker_options
def command(
    report: str | None,
    details: bool | None,
    form: str,
    overrides: dict[str, Any],
    workers: Workers,
    **plan: Any,
) -> None:
    """Measure accuracy, and compare configs on the same splits.

    Each of FACES is a folder of people, a list of path;label lines, or a .mat, .npz or CSV file of
    pictures or feature vectors.

    \b
    Example:
      kfda evaluate faces
      kfda evaluate faces --config gabor --config thesis --protocol random:1..3 --report report
      kfda evaluate faces --config thesis --vary degree=1..4 --degrade noise=10,20
    """
    if report:
        ReportFolder(report, "evaluate").check()
    elif details:
        raise SettingError("--details are for a report.", "Add --report DIR.")
    results = evaluate(workers=workers, **plan, **overrides)
    skipped = [item for result in results for item in result.samples.dataset.skipped]
    notify((note for result in results for note in _notes(result)), skipped)
    records = [result.to_mapping() for result in results]
    emit(format_records(form, records, plain_rows(records), _tables(results, records)), form)
    if report:
        from kfda_face.reports.evaluation_report import write_report

        line = shlex.join(["kfda", *sys.argv[1:]])
        page = write_report(report, results, details=details, command=line, workers=workers)
        notify([f"Wrote {page}"])


def _tables(results: list[Result], records: list[dict[str, Any]]) -> Iterator[str]:
    """Yield the sweeps last, where they stay on the screen."""
    yield table(readable_table(records, wide=False).rows) + "\n"
    for further in (comparison_table(records), group_table(records, wide=False)):
        if further:
            yield f"\n{table(further.rows)}\n"
    for sweep in sweeps_of(results):
        yield f"\n{printable(sweep.title)}\n{table(sweep.rows())}\n"


def _notes(result: Result) -> Iterator[str]:
    samples = result.samples
    yield from samples.notes
    for file, reason in result.scanned.failures:
        yield f"Skipped {file}, which counts as an error wherever it is a probe: {reason}"
    lost = len(result.probes.failures) - len(result.scanned.failures)
    if lost > 0:
        yield f"Under {result.degradation}, {count_of(lost, 'more image')} gave no face."
    if len(samples.people) == 1:
        yield f"{samples.name} has one person, so rank-1 accuracy says nothing."
    absent = set(samples.people) - set(result.model.people) if result.model else ()
    if absent:
        yield f"Not in the model, so counted as strangers: {some_of(sorted(absent))}."
    repeats = sum(len(group) - 1 for group in samples.duplicates())
    if repeats:
        given = result.protocol.startswith(("splits:", "pairs:"))
        effect = (
            "The given splits are followed anyway" if given else "No split has one on both sides"
        )
        counted = count_of(repeats, "duplicate image")
        yield f"{samples.name} has {counted}. {effect}; --format json lists them."
