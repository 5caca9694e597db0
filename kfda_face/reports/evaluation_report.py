"""The folder that `evaluate --report` writes."""

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kfda_face.base.errors import SettingError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.diagnostics.components import accuracy_by_components
from kfda_face.evaluation.diagnostics.mistakes import mistakes_of
from kfda_face.evaluation.diagnostics.subspace_views import SubspaceView, view_of
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.protocols.split_files import splits_to_json
from kfda_face.evaluation.running.results import Result
from kfda_face.reports import plots
from kfda_face.reports.figures import Line, Plot, line_plot
from kfda_face.reports.folder import ReportFolder
from kfda_face.reports.group_rows import group_table
from kfda_face.reports.pages import render
from kfda_face.reports.provenance import provenance
from kfda_face.reports.records import json_array
from kfda_face.reports.result_rows import (
    Table,
    comparison_table,
    methods_table,
    person_rows,
    plain_rows,
    readable_table,
    score_rows,
)
from kfda_face.reports.sweeps import Sweep, sweeps_of
from kfda_face.reports.tables import csv_lines, csv_text, latex, latex_document

MOST_DETAILED = 12
"""A sweep with more results than this gets figures and scores for each only on request."""
_CAPTIONS = {
    "methods": "Accuracy in %, with the best in bold",
    "groups": "By group, with 95% intervals",
}


def write_report(
    folder: str | os.PathLike[str],
    results: Sequence[Result],
    *,
    details: bool | None = None,
    command: str = "",
    workers: Workers | None = None,
) -> Path:
    """Write a page, plots, tables, scores and splits. Only an earlier report is ever replaced.

    Args:
        folder: Where to write.
        results: What one or several calls of `evaluate` returned.
        details: Whether each result gets its curves, mistakes and scores, which take a second or
            so. By default it does, unless it is in a sweep of over 12.
        command: The command line to show as the way to repeat the run.
        workers: Where the work runs; by default on every core.

    Returns:
        The path of index.html, which opens offline.
    """
    if not results:
        raise SettingError("There are no results to report.", "Give what `evaluate` returned.")
    records, sweeps = [result.to_mapping() for result in results], sweeps_of(results)
    if details is None:
        details = not sweeps or len(results) <= MOST_DETAILED
    report, run = _Report(workers or Workers()), provenance(results, command)
    shown = [report.sweep(number, sweep) for number, sweep in enumerate(sweeps, 1)]
    tables = {
        "results": readable_table(records),
        "comparisons": comparison_table(records),
        "methods": methods_table(records),
        "groups": group_table(records),
    }
    for name, table in tables.items():
        if table:
            report.table(name, table, _CAPTIONS.get(name, name.capitalize()))
    groups = defaultdict(list)
    for result, record in zip(results, records, strict=True):
        groups[result.dataset, result.protocol, result.seed, result.degradation].append(
            (result, record)
        )
    several = len({key[:2] for key in groups}) > len({key[0] for key in groups})
    sections = [
        report.section(number, entries, several, details)
        for number, entries in enumerate(groups.values(), 1)
    ]
    page = render(
        "evaluation.html", sweeps=shown, sections=sections, details=details, run=run, **tables
    )
    report.files |= {
        "results.json": json_array(records),
        "results.csv": [csv_text(plain_rows(records))],
        "report.tex": [latex_document(report.floats)],
        "run.json": [json.dumps(run, indent=1, ensure_ascii=False)],
    }
    return ReportFolder(folder, "evaluate").write(page, report.files)


class _Report:
    """Gathers the files. Each method adds some, and returns what the page shows of them."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.files: dict[str, Iterable[str] | bytes] = {}
        self.floats: list[tuple[str, str]] = []  # What report.tex includes, with captions.

    def table(self, name: str, table: Table, caption: str) -> Table:
        self.files[f"{name}.tex"] = [latex(*table)]
        self.floats.append((f"{name}.tex", caption))
        return table

    def plot(self, name: str, plot: Plot) -> str:
        self.files[f"plots/{name}.svg"], self.files[f"plots/{name}.pdf"] = [plot.svg], plot.pdf
        self.files[f"plots/{name}.csv"] = [csv_text(plot.rows)]
        return plot.svg

    def sweep(self, number: int, sweep: Sweep) -> dict[str, Any]:
        name = f"{number}-{_stem(Path(sweep.dataset).stem)}-by-{sweep.name}"
        table = self.table(f"sweeps/{name}", Table(sweep.rows(), 1), sweep.title)
        self.files[f"sweeps/{name}.csv"] = [csv_text(table.rows)]
        self.floats.append((f"plots/{name}.pdf", sweep.title))
        return {"title": sweep.title, "table": table, "plot": self.plot(name, _sweep_plot(sweep))}

    def section(
        self,
        number: int,
        entries: list[tuple[Result, dict[str, Any]]],
        several: bool,
        details: bool,
    ) -> dict[str, Any]:
        """Report on results with the same probes. several: whether to name the protocol."""
        results, first = [result for result, _ in entries], entries[0][0]
        under = [first.protocol] * several + [str(first.degradation)] * bool(first.degradation)
        stem = "-".join([str(number), *map(_stem, [Path(first.dataset).stem, *under])])
        ranked = isinstance(first.scores, Scores)
        divided = next((result for result in results if result.splits), None)
        if divided and ranked and not first.degradation:
            self.files[f"splits/{stem}.json"] = [splits_to_json(divided.samples, divided.splits)]
        section = {"record": entries[0][1], "first": first}
        if not details:
            return section
        curves, views = plots.curve_plots(results), [view_of(r, self.workers) for r in results]
        if seen := [(r.config, own) for r, own in zip(results, views, strict=True) if own]:
            curves["spectrum"] = plots.spectrum_plot(seen)
        chains = [result for result in results if result.splits and not result.variant.classifier]
        if chains and ranked and not first.degradation:
            lines = [
                Line(
                    r.config,
                    *accuracy_by_components(r.scanned, r.splits, r.settings, self.workers),
                )
                for r in chains
            ]
            curves["components"] = line_plot(lines, "Principal components", "Accuracy", "log")
        return section | {
            "curves": {name: self.plot(f"{stem}-{name}", plot) for name, plot in curves.items()},
            "configs": [
                self.config(f"{stem}-{place}-{_config_stem(result)}", result, own)
                | {"record": record}
                for place, ((result, record), own) in enumerate(zip(entries, views, strict=True), 1)
            ],
        }

    def config(self, name: str, result: Result, views: SubspaceView | None) -> dict[str, Any]:
        samples, scores, own = result.samples, result.scores, {}
        self.files[f"scores/{name}.csv"] = csv_lines(score_rows(result))
        shown: dict[str, Any] = {"result": result}
        if isinstance(scores, Scores):
            own["confusions"] = plots.confusion_plot(samples.people, scores)
            shown |= {
                "people": person_rows(samples, scores),
                "mistakes": mistakes_of(result, scores),
            }
            self.files[f"people/{name}.tex"] = [latex(shown["people"], 1)]
        if views:
            own["axes"] = plots.axes_plot(samples.people, views)
            if views.pictures is not None:
                own["faces"] = plots.faces_plot(views.pictures)
        return shown | {"plots": {kind: self.plot(f"{name}-{kind}", p) for kind, p in own.items()}}


def _sweep_plot(sweep: Sweep) -> Plot:
    numbers = sweep.numbers
    x, lines = np.array(numbers or range(len(sweep.values)), float), []
    for name, results in sweep.lines.items():
        points = [(p, r.accuracy, r.accuracy_std) for p, r in zip(x, results, strict=True) if r]
        lines.append(Line(name, *np.transpose(sorted(points))))
    scale = "log" if x.min() > 0 and x.max() >= 50 * x.min() else "linear"
    return line_plot(lines, sweep.axis, "Accuracy", scale, () if numbers else sweep.values)


def _config_stem(result: Result) -> str:
    base = result.variant.base
    return _stem(Path(base).stem + result.config.removeprefix(base))


def _stem(name: str) -> str:
    """Return the letters and digits, in any script. A number before it keeps two names apart."""
    composed = unicodedata.normalize("NFC", name)
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" else "_" for char in composed)
    return re.sub("_+", "_", kept).encode()[:60].decode(errors="ignore")
