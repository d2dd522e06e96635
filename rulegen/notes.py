"""What rulegen says beside its results, through the `rulegen` logger.

Notes are warnings, so a program sees them on stderr unless it sets up logging. Progress is logged
at INFO, which the command line shows once a step has lasted long enough to be noticed.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("rulegen")
_muted: ContextVar[bool] = ContextVar("muted", default=False)


def note(message: str) -> None:
    """Tell the user of something done on their behalf, or of something odd in their data."""
    if not _muted.get():
        logger.warning("%s", message)


def progress(activity: str) -> None:
    """Say what is being worked on now. It replaces the activity before it."""
    logger.info("%s", activity)


@contextmanager
def quiet() -> Iterator[None]:
    """Drop notes, for inner work such as folds whose notes the outer work gives once."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def printable(text: object) -> str:
    """Text with its control characters escaped, so that it cannot drive a terminal."""
    spelled = str(text)
    if spelled.isprintable():
        return spelled
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in spelled)
