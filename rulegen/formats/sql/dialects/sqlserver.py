"""SQL Server: reading a cell, spelling a constant, and the settings of a query."""

from rulegen.formats.sql.dialects.dialect import Dialect
from rulegen.formats.sql.dialects.readings import Reading, Readings, readings_of
from rulegen.formats.sql.literals import plain_text, with_codes


def _readings() -> Readings:
    trimmed = "TRIM(CAST(@ AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2)"
    is_given = f"{trimmed} NOT IN ('', 'NaN')"
    number = Reading(
        f"CASE WHEN {is_given} THEN TRY_CAST(@ AS FLOAT) END",
        f"{is_given} AND (TRY_CAST(@ AS FLOAT) IS NULL"
        f" OR {trimmed} LIKE '%[^-+.0-9Ee]%' OR {trimmed} NOT LIKE '%[0-9]%')",
    )
    # JSON quotes only text and dates. SQL_VARIANT_PROPERTY would refuse NVARCHAR(MAX).
    is_bare = """(SELECT @ AS v FOR JSON PATH) NOT LIKE '{"v":"%'"""
    text = Reading(
        f"NULLIF({trimmed}, '')",
        f"{is_bare} AND ({trimmed} LIKE '%[^-0-9]%'"
        f" OR TRY_CAST(@ AS FLOAT) <> TRY_CAST({trimmed} AS FLOAT))",
    )
    iso = "NULLIF(TRIM(CONVERT(NVARCHAR(40), @, 126)), '')"
    value = f"CAST(SWITCHOFFSET(TRY_CAST({iso} AS DATETIMEOFFSET), 0) AS DATE)"
    starts_with_day = "'[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]%'"
    day = Reading(value, f"{iso} <> '' AND ({iso} NOT LIKE {starts_with_day} OR {value} IS NULL)")
    return readings_of(number, text, day, ("0", "1"))


def _bracketed(name: str) -> str:
    return "[" + name.replace("]", "]]") + "]"


def _text(text: str) -> str:
    """Without the N, text is converted to the code page; a raw line break eats a backslash."""
    return with_codes(text, lambda part: "N" + plain_text(part), "NCHAR({})", " + ")


DIALECT = Dialect(
    "SQL Server",
    _readings(),
    fail="CAST(CONCAT({message}, {cell}) AS INTEGER)",
    name=_bracketed,
    text=_text,
    double="CAST({} AS FLOAT)",
    day="CAST('{}' AS DATE)",
    truths=("0", "1"),
    exact="{} COLLATE Latin1_General_100_BIN2",
    step="CROSS APPLY (SELECT\n{values}\n) AS {alias}",
    longest_name=256,
    name_encoding="utf-16-le",
    bad_name=r"\x00|\\[\r\n]",
    ignores_trailing_spaces=True,
    is_tested=False,
)
