"""Keep the files that were taken between two dates."""

import re
from datetime import date, datetime

from kfda_face.base.errors import SettingError
from kfda_face.base.text import count_of

type When = str | int | date

_DATE = re.compile(
    r"(\d{4})(?:[-/:.](\d\d?)(?:[-/:.](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?)?)?)?", re.ASCII
)
_LENGTHS = (4, 7, 10, 13, 16, 19)
"""Of 2019-07-14T15:30:00, up to the year, the month and so on."""


class Period:
    """From the start of one year, month, day or minute to the end of another. Each may be open."""

    def __init__(self, since: When | None, until: When | None) -> None:
        self._since = _prefix(since, "since")
        self._until = _prefix(until, "until")
        self._undated = 0
        if self._since[: len(self._until)] > self._until:
            problem = f"'since' ({self._since}) is after 'until' ({self._until})."
            raise SettingError(problem, "Swap them.")

    @property
    def notes(self) -> list[str]:
        """What the caller should know about the files so far."""
        note = f"Passed over {count_of(self._undated, 'file')} with no date taken."
        return [note] if self._undated else []

    def holds(self, taken: str | None) -> bool:
        """Say whether a file's date, as a `Scan` has it, is in the period."""
        if not (self._since or self._until):
            return True
        if taken is None:
            self._undated += 1
            return False
        return self._since <= taken and taken[: len(self._until)] <= self._until


def _prefix(when: When | None, option: str) -> str:
    """Return the start of an ISO date and time, as far as it was given."""
    if when is None:
        return ""
    if isinstance(when, datetime):
        return when.isoformat()[: _LENGTHS[-1]]
    found = _DATE.fullmatch(str(when).strip())
    parts = [int(part) for part in found.groups() if part] if found else []
    try:
        year, month, day, hour, minute, second = parts + [0, 1, 1, 0, 0, 0][len(parts) :]
        return datetime(year, month, day, hour, minute, second).isoformat()[
            : _LENGTHS[len(parts) - 1]
        ]
    except ValueError:
        raise SettingError(
            f"'{option}' cannot be '{when}'.",
            "Give a year, a month or a day, as in 2019, 2019-07 or 2019-07-14.",
        ) from None
