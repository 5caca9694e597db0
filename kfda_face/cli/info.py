"""kfda info."""

from collections.abc import Iterator

import click

from kfda_face.base.text import printable
from kfda_face.cli.console import emit
from kfda_face.cli.options import format_option, model_option
from kfda_face.gallery.model import Model
from kfda_face.gallery.model_file import load
from kfda_face.reports.records import FORMATS, format_records, json_line
from kfda_face.reports.summaries import headcount, info_record, summary
from kfda_face.reports.tables import Row, table


@click.command("info")
@model_option
@click.option("--photos", is_flag=True, help="List every photo.")
@format_option(*FORMATS)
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
    record = info_record(loaded, photos=photos)
    emit(format_records(form, record, rows, _text(model, loaded, rows)), form)


def _text(path: str, model: Model, rows: list[Row]) -> Iterator[str]:
    heading = f"{path}: {headcount(model)}, format version {model.format_version}."
    for line in (heading, *summary(model)):
        yield f"{printable(line)}\n"
    settings = [(name, json_line(value)) for name, value in model.settings.to_mapping().items()]
    yield f"\n{table(rows)}\n"
    yield f"\n{table([('setting', 'value'), *settings])}\n"
