"""The figures of each group that `--by` made, as rows of cells."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kfda_face.reports.result_rows import Table, names_of, table_of
from kfda_face.reports.tables import percent

_BRIEF = {
    "found": "found",
    "strangers_named": "strangers named",
    "matched_accepted": "true accepts",
    "mismatched_accepted": "false accepts",
}


def group_table(records: Sequence[dict[str, Any]], *, wide: bool = True) -> Table | None:
    """Return a row for each result and group. wide: also the figures at fixed rates."""
    rows = [
        names_of(record) | _cells(group, wide) for record in records for group in record["groups"]
    ]
    return table_of(rows) if rows else None


def _cells(group: Mapping[str, Any], wide: bool) -> dict[str, str]:
    cells = {"group": f"{group['by']}: {group['group']}"}
    cells |= {name: f"{group[name]:,}" for name in ("people", "photos", "probes")}
    cells["accuracy"] = _with_interval(group["accuracy"])
    cells["EER"] = percent(group["equal_error_rate"], 2)
    cells |= {heading: _with_interval(group.get(key)) for key, heading in _BRIEF.items()}
    if wide:
        cells["rank-5"] = _with_interval(group.get("rank_5"))
        cells["AUC"] = "" if group["auc"] is None else f"{group['auc']:.4f}"
        cells |= _at_one_percent(group)
    return cells


def _at_one_percent(group: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, heading in (
        ("true_accepts", "TAR"),
        ("false_accepts", "FAR"),
        ("found_at", "found"),
        ("strangers_named_at", "strangers named"),
    ):
        yield f"{heading} at 1% overall", _with_interval(group.get(key, {}).get("0.01"))


def _with_interval(share: Mapping[str, Any] | None) -> str:
    if share is None:
        return ""
    return f"{percent(share['value'], 2)} ({100 * share['low']:.1f}-{100 * share['high']:.1f})"
