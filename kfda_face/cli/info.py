"""kfda info."""

from collections.abc import Iterator

import click

from kfda_face.base.errors import SettingError
from kfda_face.base.text import count_of, printable
from kfda_face.cli.console import emit
from kfda_face.cli.options import format_option, model_option
from kfda_face.gallery.answers.teaching import fitted_now
from kfda_face.gallery.model import Model
from kfda_face.gallery.storage.model_file import load
from kfda_face.reports.answers import answer_record, answer_rows
from kfda_face.reports.records import FORMATS, format_records, json_line
from kfda_face.reports.summaries import headcount, info_record, summary
from kfda_face.reports.tables import Row, table

LONGEST_VALUE = 100
"""In the table. A network's statistics run to thousands of characters."""


@click.command("info")
@model_option
@click.option("--photos", is_flag=True, help="List every photo.")
@click.option("--answers", is_flag=True, help="List your answers, the oldest first.")
@format_option(*FORMATS)
def command(model: str, photos: bool, answers: bool, form: str) -> None:
    """Show a model's people, settings and estimates.

    \b
    Example:
      kfda info
      kfda info --photos --format json
    """
    loaded = fitted_now(load(model))
    rows: list[Row] = [("person", "photos"), *loaded.photo_counts.items()]
    if photos:
        rows = [("person", "photo", "added by", "digest")]
        rows += [
            (p.person, p.source, "enroll" if p.enrolled else "train", p.digest)
            for p in loaded.photos
        ]
    record = info_record(loaded, photos=photos)
    if answers:
        if photos and form in ("table", "csv"):
            raise SettingError("--photos and --answers are two tables.", "Ask for one at a time.")
        rows = answer_rows(list(loaded.answers))
        record["answers"] = [answer_record(answer) for answer in loaded.answers]
    emit(format_records(form, record, rows, _text(model, loaded, rows)), form)


def _text(path: str, model: Model, rows: list[Row]) -> Iterator[str]:
    answered = f", {count_of(len(model.answers), 'answer')}" if model.answers else ""
    heading = f"{path}: {headcount(model)}{answered}, format version {model.format_version}."
    for line in (heading, *summary(model)):
        yield f"{printable(line)}\n"
    settings = [
        (name, json_line(value)[:LONGEST_VALUE])
        for name, value in model.settings.to_mapping().items()
    ]
    yield f"\n{table(rows)}\n"
    yield f"\n{table([('setting', 'value'), *settings])}\n"
