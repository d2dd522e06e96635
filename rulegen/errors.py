"""The errors that a user can cause, and the helpers that word them."""

from collections.abc import Hashable, Iterable
from difflib import get_close_matches


class RulegenError(Exception):
    """Base of every error that a user can cause. Its message names the cause and the place."""


class DataError(RulegenError, ValueError):
    """A table, a row or a value cannot be used."""


class OptionError(RulegenError, ValueError):
    """An argument is out of range, or contradicts another."""


class RuleFileError(RulegenError, ValueError):
    """A rule file cannot be loaded. `line` and `column` count from 1."""

    def __init__(self, problem: str, source: str, line: int, column: int) -> None:
        super().__init__(problem, source, line, column)
        self.problem, self.source, self.line, self.column = problem, source, line, column

    def __str__(self) -> str:
        return f"{self.source}:{self.line}:{self.column}: {self.problem}"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name or value that was most likely meant, if any is near."""
    by_folded = {candidate.casefold()[:100]: candidate for candidate in known}
    matches = get_close_matches(name.casefold()[:100], by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, with a leading space; empty if none is near."""
    meant = nearest(name, known)
    return "" if meant is None else f" Did you mean {meant!r}?"


def check_target(target: object) -> None:
    """Refuse the labels themselves, which is what scikit-learn's habit passes."""
    if not isinstance(target, Hashable):
        raise OptionError(
            f"The target is the name of one of the table's columns, not a {type(target).__name__}."
        )


def some_of(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, and how many more there are."""
    listed = list(items)
    shown = ", ".join(repr(item) for item in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"
