"""Read what a request says, and refuse anything of another shape."""

from datetime import date
from typing import Any

from flask import abort, request


def field[Value](body: Any, key: str, kind: type[Value]) -> Value:
    """Return one value of a JSON object."""
    value = body.get(key) if isinstance(body, dict) else None
    if type(value) is not kind:
        abort(400, f"'{key}' must be of the type {kind.__name__}.")
    return value


def numbers(body: Any, key: str) -> list[int]:
    """Return a list of whole numbers in a JSON object."""
    values = field(body, key, list)
    if any(type(value) is not int for value in values):
        abort(400, f"'{key}' must hold whole numbers.")
    return values


def day(key: str) -> date | None:
    """Return a day in the query, if it is given."""
    text = request.args.get(key)
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        abort(400, f"'{key}' must be a day, as in 2019-07-14.")
