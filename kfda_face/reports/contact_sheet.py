"""The folder that `audit --report` writes."""

import os
from pathlib import Path

from kfda_face.evaluation.audit.findings import Audit
from kfda_face.reports.folder import ReportFolder
from kfda_face.reports.pages import render
from kfda_face.reports.records import json_array

MOST_PICTURED = 100
"""Findings of each kind that get faces; the rest are listed."""
HEADINGS = {
    "mislabelled": "Probably mislabelled",
    "two_names": "One image under two names",
    "same_person": "Probably one person",
    "duplicate": "Duplicates",
    "few_photos": "People who need more photos",
    "unusable": "Photos that cannot be trained on",
}


def write_contact_sheet(folder: str | os.PathLike[str], audit: Audit) -> Path:
    """Write a page with the faces behind each finding, and return its path."""
    scanned, groups = audit.scanned, []
    names = scanned.samples.dataset.short_names
    for kind, heading in HEADINGS.items():
        findings = [finding for finding in audit.findings if finding.kind == kind]
        shown = [finding.rows if n < MOST_PICTURED else [] for n, finding in enumerate(findings)]
        faces = [[(scanned.thumbnail(r), names[scanned.owners[r]]) for r in rows] for rows in shown]
        if findings:
            groups.append((heading, list(zip(findings, faces, strict=True))))
    page = render(
        "audit.html",
        dataset=f"{scanned.samples.name}, config {scanned.setup.config}",
        total=len(audit.findings),
        groups=groups,
    )
    records = json_array(finding.to_mapping() for finding in audit.findings)
    return ReportFolder(folder, "audit").write(page, {"findings.json": records})
