"""kfda audit."""

from typing import Any

import click

from kfda_face.base.workers import Workers
from kfda_face.cli.console import emit, notify
from kfda_face.cli.options import config_option, format_option, setting_options, worker_options
from kfda_face.evaluation.audit.findings import audit
from kfda_face.reports.folder import ReportFolder
from kfda_face.reports.records import FORMATS, format_records
from kfda_face.reports.tables import Row


@click.command("audit")
@click.argument("faces", type=click.Path(exists=True))
@config_option
@click.option("--report", metavar="DIR", help="Write a contact sheet here.")
@format_option(*FORMATS)
@setting_options
@worker_options
def command(
    faces: str,
    config: str,
    report: str | None,
    form: str,
    overrides: dict[str, Any],
    workers: Workers,
) -> None:
    """Look for mistakes in a folder of labelled photos.

    Lists photos that are probably mislabelled, duplicates, one image under two names, two folders
    that are probably one person, and people who need more photos. Changes nothing.

    \b
    Example:
      kfda audit faces --report audit
    """
    if report:
        ReportFolder(report, "audit").check()
    result = audit(faces, config=config, workers=workers, **overrides)
    notify([f"Config: {result.scanned.setup.config}.", *result.notes], result.skipped)
    rows: list[Row] = [("kind", "people", "files", "message")]
    rows += [(f.kind, "; ".join(f.people), "; ".join(f.files), f.message) for f in result.findings]
    records = (finding.to_mapping() for finding in result.findings)
    text = None if result.findings else ["Found nothing to mend.\n"]
    emit(format_records(form, records, rows, text), form)
    if report:
        from kfda_face.reports.contact_sheet import write_contact_sheet

        notify([f"Wrote {write_contact_sheet(report, result)}"])
