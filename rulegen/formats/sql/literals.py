"""Text and numbers spelled so that an engine reads back exactly them, whatever its settings."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import groupby

_EXACT_INTEGERS = 2**53
_SQLITE_EXACT_POWERS = range(-10, 27)  # decimal exponents that it scales by without error
_SQLITE_SAFE_POWERS = range(-250, 250)


def plain_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sqlite_text(text: str) -> str:
    return _joined(text, plain_text, "char({})", " || ")


def duckdb_text(text: str) -> str:
    return _joined(text, plain_text, "chr({})", " || ")


def sqlserver_text(text: str) -> str:
    """Without the N, text is converted to the code page; a raw line break eats a backslash."""
    return _joined(text, lambda part: "N" + plain_text(part), "NCHAR({})", " + ")


def postgres_text(text: str) -> str:
    """E'' means the same under any setting, and a driver would take `%` for a placeholder."""
    return plain_text(text) if _is_plain(text) else "E" + _escaped(text, "%'")


def mysql_text(text: str) -> str:
    """Hex means the same in every SQL mode, and `_utf8mb4` on every connection."""
    if not _is_plain(text):
        return f"_utf8mb4 X'{text.encode().hex().upper()}' COLLATE utf8mb4_bin"
    quoted = plain_text(text)
    return quoted if text.isascii() else f"_utf8mb4{quoted} COLLATE utf8mb4_bin"


def escaped_text(text: str) -> str:
    """For engines with backslash escapes. Spark would replace `${name}` with a setting."""
    return _escaped(text, "{")


def snowflake_text(text: str) -> str:
    return _joined(text, lambda part: plain_text(part.replace("\\", "\\\\")), "CHR({})", " || ")


def postgres_name(name: str) -> str:
    if _is_plain(name):
        return double_quoted(name)
    escaped = (char if _is_plain(char) else f"\\+{ord(char):06X}" for char in name)
    return "U&" + double_quoted("".join(escaped))


def double_quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def backticked(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def bracketed(name: str) -> str:
    return "[" + name.replace("]", "]]") + "]"


def comment_text(text: object) -> str:
    """Only characters that mean nothing to an engine, a shell client or a driver's placeholders."""
    return "".join(char if char.isalnum() or char in " .,+-<>=()_" else "_" for char in str(text))


def plain_number(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < _EXACT_INTEGERS else repr(value)


def exponent_number(value: float) -> str:
    """For engines in which `0.1` is a decimal and `0.1e0` a double."""
    spelled = plain_number(value)
    return spelled + "e0" if "." in spelled and "e" not in spelled else spelled


def snowflake_number(value: float) -> str:
    spelled = plain_number(value)
    return spelled if spelled.lstrip("-").isdigit() else f"CAST('{spelled}' AS DOUBLE)"


def sqlite_number(value: float) -> str:
    if not sqlite_may_misread(value):
        return plain_number(value)
    if _power_of_ten(value) in _SQLITE_SAFE_POWERS:
        return f"{value:.16e}"
    fraction, exponent = math.frexp(value)
    steps, rest = divmod(abs(exponent - 53), 62)
    scale = " * " if exponent > 53 else " / "
    factors = [f"CAST({int(fraction * 2**53)} AS REAL)", *[str(2**62)] * steps, str(2**rest)]
    return f"({scale.join(factors)})"


def sqlite_may_misread(value: float) -> bool:
    """Whether an older SQLite could read the shortest spelling as a neighbouring double.

    It rounds twice, first to 64 bits, which matters for digits nearly halfway between two doubles.
    """
    if value == 0:
        return False
    if _power_of_ten(value) not in _SQLITE_EXACT_POWERS:
        return True
    error = Fraction(repr(value)) - Fraction(value)
    gap = abs(math.nextafter(value, math.copysign(math.inf, error)) - value)
    return abs(error) / Fraction(gap) > 0.5 - 2**-11


def _power_of_ten(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _is_plain(text: str) -> bool:
    return text.isprintable() and "\\" not in text and "%" not in text


def _joined(text: str, quote: Callable[[str], str], by_code: str, joint: str) -> str:
    """Control characters go by their codes, since shell clients drop some raw ones."""
    if not any(map(_is_control, text)):
        return quote(text)
    parts = [
        joint.join(by_code.format(ord(char)) for char in run) if is_control else quote("".join(run))
        for is_control, run in groupby(text, _is_control)
    ]
    return f"({joint.join(parts)})"


def _escaped(text: str, also: str) -> str:
    def escape(char: str) -> str:
        if char in also or _is_control(char):
            return f"\\u{ord(char):04X}"
        return "\\" + char if char in "\\'" else char

    return "'" + "".join(map(escape, text)) + "'"


def _is_control(char: str) -> bool:
    return char < " " or "\x7f" <= char <= "\x9f"
