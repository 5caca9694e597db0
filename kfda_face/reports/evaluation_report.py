"""The folder that `evaluate --report` writes."""

import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

from kfda_face.base.workers import Workers
from kfda_face.evaluation.mistakes import mistakes_of
from kfda_face.evaluation.results import Result
from kfda_face.evaluation.split_files import splits_to_json
from kfda_face.reports import plots
from kfda_face.reports.folder import ReportFolder
from kfda_face.reports.pages import render
from kfda_face.reports.records import json_array
from kfda_face.reports.result_rows import (
    TEXT_COLUMNS,
    person_rows,
    plain_rows,
    readable_rows,
    score_rows,
)
from kfda_face.reports.tables import csv_text, latex


def write_report(
    folder: str | os.PathLike[str],
    results: Sequence[Result],
    *,
    command: str = "",
    workers: Workers | None = None,
) -> Path:
    """Write a page, plots, tables, scores and splits. Only an earlier report is ever replaced.

    Args:
        folder: Where to write.
        results: What `evaluate` returned.
        command: The command line to show as the way to repeat the run.
        workers: Where the work runs; by default on every core.

    Returns:
        The path of index.html, which opens offline.
    """
    records = [result.to_mapping() for result in results]
    files: dict[str, Iterable[str]] = {}
    sections = []
    entries = zip(results, records, strict=True)
    for number, (_, group) in enumerate(groupby(entries, lambda entry: entry[0].dataset), 1):
        sections.append(_section(number, list(group), files, workers or Workers()))
    run = _provenance(results, command)
    rows = readable_rows(records)
    page = render(
        "evaluation.html", rows=rows, text_columns=TEXT_COLUMNS, sections=sections, run=run
    )
    files |= {
        "results.json": json_array(records),
        "results.csv": [csv_text(plain_rows(records))],
        "results.tex": [latex(rows, TEXT_COLUMNS)],
        "run.json": [json.dumps(run, indent=1, ensure_ascii=False)],
    }
    return ReportFolder(folder, "evaluate").write(page, files)


def _section(
    number: int,
    entries: list[tuple[Result, dict[str, Any]]],
    files: dict[str, Iterable[str]],
    workers: Workers,
) -> dict[str, Any]:
    """Add one data set's files, and return what the page shows of it."""
    results, records = zip(*entries, strict=True)
    first, stem = results[0], _stem(number, results[0].dataset)
    if first.splits:
        files[f"splits/{stem}.json"] = [splits_to_json(first.samples, first.splits)]
    curves = plots.comparison_plots(results, [result.by_components(workers) for result in results])
    files |= {f"plots/{stem}-{name}.svg": [svg] for name, svg in curves.items()}
    configs = []
    for place, (result, record) in enumerate(entries, 1):
        name = f"{stem}-{_stem(place, result.config)}"
        own = {"confusions": plots.confusion_plot(result), "axes": plots.axes_plot(result)}
        files |= {f"plots/{name}-{plot}.svg": [svg] for plot, svg in own.items()}
        files[f"scores/{name}.csv"] = (csv_text([row]) for row in score_rows(result))
        people = person_rows(result)
        files[f"people/{name}.tex"] = [latex(people, 1)]
        configs.append(
            {"result": result, "mistakes": mistakes_of(result), "record": record, "people": people}
            | own
        )
    return {
        "record": records[0],
        "has_strangers": results[0].scores.stranger.any(),
        "curves": curves,
        "configs": configs,
    }


def _provenance(results: Sequence[Result], command: str) -> dict[str, Any]:
    libraries = ["kfda-face", "numpy", "scipy", "pillow", "scikit-image"]
    return {
        "command": command,
        "seed": results[0].seed,
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in libraries},
        "system": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "data_hashes": {result.dataset: result.samples.fingerprint for result in results},
        "settings": {result.config: result.settings.to_mapping() for result in results},
        "seconds": [{"dataset": r.dataset, "config": r.config} | r.seconds for r in results],
    }


def _stem(number: int, name: str) -> str:
    """Return a safe file name; the number keeps two alike names apart."""
    return f"{number}-{re.sub(r'[^A-Za-z0-9]+', '_', Path(name).stem)[:40]}"
