"""kfda info."""

import click

from kfda_face.cli.console import emit, say
from kfda_face.cli.options import format_option, model_option
from kfda_face.gallery.model_file import load
from kfda_face.reports.records import json_line
from kfda_face.reports.summaries import headcount, info_record, summary
from kfda_face.reports.tables import Row, csv_text, table


@click.command("info")
@model_option
@click.option("--photos", is_flag=True, help="List every photo.")
@format_option("table", "csv", "json")
def command(model: str, photos: bool, form: str) -> None:
    """Show a model's people, settings and estimates.

    \b
    Example:
      kfda info
      kfda info --photos --format json
    """
    loaded = load(model)
    rows: list[Row] = [("person", "photos"), *loaded.photo_counts.items()]
    if photos:
        rows = [("person", "photo", "added by", "digest")]
        rows += [
            (p.person, p.source, "enroll" if p.enrolled else "train", p.digest)
            for p in loaded.photos
        ]
    if form == "json":
        emit([json_line(info_record(loaded, photos=photos)), "\n"], form)
    elif form == "csv":
        emit([csv_text(rows)], form)
    else:
        say(
            f"{model}: {headcount(loaded)}, format version {loaded.format_version}.",
            *summary(loaded),
        )
        settings = [(k, json_line(value)) for k, value in loaded.settings.to_mapping().items()]
        emit(f"\n{table(part)}\n" for part in (rows, [("setting", "value"), *settings]))
