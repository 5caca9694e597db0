"""The kinds of value that settings take: how each is checked, explained and typed on a flag."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from kfda_face.base.errors import SettingError, suggest

LONGEST_RANGE = 2000


@dataclass(frozen=True)
class Kind:
    """A set of allowed values."""

    allows: Callable[[Any], bool]
    wanted: str  # Completes "Give ...".
    read: Callable[[str], Any] = str  # From a flag's text; may raise ValueError.
    metavar: str = "N"
    choices: Collection[str] = ()
    repeatable: bool = False

    def parse(self, text: str) -> Any:
        """Read a flag's text. What cannot be read stays text, for the check to refuse."""
        try:
            return self.read(text)
        except ValueError, KeyError:
            return text

    def remedy(self, value: object) -> str:
        """Say what to give instead of `value`."""
        return suggest(str(value), list(self.choices)) if self.choices else f"Give {self.wanted}."

    def or_word(self, word: str) -> Kind:
        """Also allow one word, such as "auto"."""
        wanted = f'{self.wanted}, or "{word}"'
        return Kind(lambda value: self.allows(value) or value == word, wanted, self.read)


def one_of(choices: Collection[str]) -> Kind:
    """One of a few words."""
    metavar = f"[{'|'.join(choices)}]"
    return Kind(
        lambda value: isinstance(value, str) and value in choices, "", str, metavar, choices
    )


def whole(low: int, high: int | None = None) -> Kind:
    """A whole number in a range."""
    wanted = f"a whole number from {low} to {high}" if high else f"a whole number of at least {low}"
    return Kind(lambda value: type(value) is int and low <= value <= (high or 10**18), wanted, int)


def number(low: float, high: float, wanted: str | None = None) -> Kind:
    """Any number in a range."""

    def allows(value: object) -> bool:
        return (
            isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high
        )

    return Kind(allows, wanted or f"a number from {low:g} to {high:g}", float)


def listed(text: str) -> list[str]:
    """Split "1,2,5..7" into its values, with ranges of whole numbers written out."""
    values = []
    for part in map(str.strip, text.split(",")):
        if not (ends := re.fullmatch(r"(\d{1,9})(?:\.\.|-)(\d{1,9})", part)):
            values.append(part)
        elif 0 <= int(ends[2]) - int(ends[1]) < LONGEST_RANGE:
            values += map(str, range(int(ends[1]), int(ends[2]) + 1))
        else:
            remedy = f"Write it upwards, as in 2..8, with at most {LONGEST_RANGE:,} values."
            raise SettingError(f"The range {part} cannot be used.", remedy)
    return values


def spelled(value: object) -> str:
    """Return a setting's value as a flag takes it."""
    if isinstance(value, list | tuple):
        return ("x" if SIZE.allows(value) else ",").join(map(str, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _list_of(allows: Callable[[Any], bool], value: object) -> bool:
    return isinstance(value, list | tuple) and all(map(allows, value))


SWITCH = Kind(
    lambda value: isinstance(value, bool),
    "true or false, without quotes",
    lambda text: {"true": True, "false": False}[text.lower()],
    "[true|false]",
)
SIZE = Kind(
    lambda value: _list_of(whole(8, 512).allows, value) and len(value) == 2,
    "[width, height] in a file or WIDTHxHEIGHT on a flag, each from 8 to 512",
    lambda text: tuple(map(int, text.split("x"))),
    "WIDTHxHEIGHT",
)
TEXT = Kind(lambda value: isinstance(value, str), "text in quotes", metavar="TEXT")
FILE = Kind(
    lambda value: isinstance(value, str) and "\0" not in value, "a path in quotes", metavar="FILE"
)
PATTERNS = Kind(
    lambda value: _list_of(lambda pattern: isinstance(pattern, str), value),
    'a list such as ["*.bad"]',
    metavar="PATTERN",
    repeatable=True,
)
