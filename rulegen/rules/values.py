"""What one cell means in a column of each kind. Whole columns (columns.py) defer to this.

It needs only the standard library, so NumPy's and pandas' scalars are known by their shape.
"""

import re
import reprlib
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any

from rulegen.errors import DataError, some_of, suggest
from rulegen.rules.model import Input, Kind, Value

NUMBER_PATTERN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
EPOCH = date(1970, 1, 1)

_NUMBER = re.compile(NUMBER_PATTERN)
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}.*)?")
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_PLAIN_TYPES = frozenset({int, bool, date, datetime})
_EXPECTED = {
    Kind.NUMBER: "a number",
    Kind.TEXT: "text or a whole number",
    Kind.ORDERED: "text or a whole number",
    Kind.DATE: "a date such as 2024-06-30",
    Kind.BOOLEAN: "true, false, 1 or 0",
}
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def read_value(column: Input, raw: object) -> Value | None:
    """The value that the rules see in this cell; None if it is missing."""
    try:
        return READERS[column.kind](raw)
    except UNREADABLE:
        raise unreadable(column, raw) from None


def unreadable(column: Input, raw: object, place: str = "") -> DataError:
    """The error for a cell that is not of its column's kind. `place` is such as `, row 3`."""
    problem = f"{_brief.repr(raw)} is not {_EXPECTED[column.kind]}"
    return DataError(f"Column {column.name!r}{place}: {problem}.")


def require_columns(needed: Iterable[str], present: Iterable[object], holder: str) -> None:
    """Refuse a table or a row that lacks any of the columns, naming the nearest that it has."""
    names = set(map(str, present))
    wanted = list(needed)
    if absent := [name for name in wanted if name not in names]:
        noun = "column" if len(absent) == 1 else "columns"
        hint = suggest(absent[0], sorted(names.difference(wanted)))
        raise DataError(
            f"The {holder} has no {noun} {some_of(absent)}, which the rules read.{hint}"
        )


def _plain(raw: Any) -> object:
    """The cell as a built-in type, with text trimmed; None if it is missing."""
    if isinstance(raw, str):
        return raw.strip(" ") or None
    if raw is None or type(raw) in _PLAIN_TYPES:
        return raw
    name = type(raw).__name__
    if name in ("NAType", "NaTType"):
        return None
    if name == "datetime64":
        day = raw.astype("datetime64[D]").item()
        return raw if isinstance(day, int) else day  # a bare number beyond the year 9999
    if name == "timedelta64":
        raise TypeError
    if type(raw).__module__ == "numpy" and getattr(raw, "ndim", None) == 0:
        raw = raw.item()
    return None if isinstance(raw, Real | Decimal) and raw != raw else raw


def _number(raw: object) -> float | None:
    if type(raw) is float:
        return raw if raw == raw else None
    if type(raw) is int:
        return float(raw)
    cell = _plain(raw)
    if isinstance(cell, str):
        if _NUMBER.fullmatch(cell):
            return float(cell)
        if cell == "NaN":
            return None
    elif cell is None:
        return None
    elif isinstance(cell, Real | Decimal):
        return float(cell)
    raise ValueError


def _text(raw: object) -> str | None:
    cell = _plain(raw)
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, int | float | Decimal) and type(cell) is not bool and cell == int(cell):
        return str(int(cell))
    raise ValueError


def _boolean(raw: object) -> bool | None:
    cell = _plain(raw)
    if cell is None:
        return None
    if isinstance(cell, str):
        return _TRUTHS[cell.lower()]
    if isinstance(cell, Real | Decimal) and cell in (0, 1):
        return bool(cell)
    raise ValueError


def _day(raw: object) -> date | None:
    cell = _plain(raw)
    if isinstance(cell, str) and _ISO_DAY.fullmatch(cell):
        cell = datetime.fromisoformat(cell)
    if isinstance(cell, datetime):
        return (cell if cell.utcoffset() is None else cell.astimezone(UTC)).date()
    if cell is None or isinstance(cell, date):
        return cell
    raise ValueError


# A reader gives the value or None, and raises one of UNREADABLE for anything else.
READERS: dict[Kind, Callable[[object], Value | None]] = {
    Kind.NUMBER: _number,
    Kind.TEXT: _text,
    Kind.ORDERED: _text,
    Kind.DATE: _day,
    Kind.BOOLEAN: _boolean,
}
UNREADABLE = (ValueError, TypeError, KeyError, ArithmeticError)
