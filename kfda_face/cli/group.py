"""kfda group."""

import os
import shlex
from typing import Any

import click

from kfda_face.album.grouping import group
from kfda_face.base.errors import SettingError
from kfda_face.cli.console import emit, notify
from kfda_face.cli.options import format_option, worker_options
from kfda_face.cli.photo_options import descriptor_option, index_option, min_face_option
from kfda_face.gallery.notices import command_line
from kfda_face.reports.group_sheet import (
    check_report_folder,
    format_groups,
    tally,
    write_group_report,
)
from kfda_face.reports.records import FORMATS


@click.command("group")
@click.argument("photos", metavar="PHOTO_OR_FOLDER...", nargs=-1, required=True)
@click.option("--output", metavar="DIR", help="Write a folder of faces for each group here.")
@click.option("--model", metavar="FILE", help="Name the groups of the people in this model.")
@click.option("--unknown", is_flag=True, help="Only those whom it neither names nor ignores.")
@index_option
@click.option("--report", metavar="DIR", help="Write a contact sheet here.")
@descriptor_option
@min_face_option
@format_option(*FORMATS)
@worker_options
def command(photos: tuple[str, ...], report: str | None, form: str, **options: Any) -> None:
    """Group the faces in unsorted photos by person.

    Rename the folders in --output that matter, merge or delete the others, and train on them.

    \b
    Example:
      kfda group album --output people --index album.index
      kfda group album --model model.kfda --unknown --report strangers
    """
    output = options["output"]
    if report:
        check_report_folder(report)
        if output and _folder(report).startswith(_folder(output)):
            raise SettingError("--output is for faces alone.", "Give --report another folder.")
    grouping = group(photos, **options)
    emit(format_groups(grouping, form), form)
    notify([*grouping.notes, tally(grouping)], grouping.skipped)
    if report:
        notify([f"Wrote {write_group_report(report, grouping, options['workers'])}"])
    if output and grouping.groups:
        notify([_next_step(output, options["model"])])


def _next_step(output: str, model: str | None) -> str:
    """Say how to learn the groups. `train` would replace a model's people, so it gets `enroll`."""
    if model is None:
        train = shlex.join(["kfda", "train", output])
        return f"In {output}, rename the folders that matter and delete the others. Then: {train}"
    enroll = command_line("enroll", model, "NAME", os.path.join(output, "GROUP"))
    return f"To name a group: {enroll}"


def _folder(path: str) -> str:
    return os.path.join(os.path.realpath(path), "")
