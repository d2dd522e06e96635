"""Snowflake: reading a cell, spelling a constant, and the settings of a query."""

from rulegen.formats.sql.dialects.dialect import Dialect
from rulegen.formats.sql.dialects.readings import (
    DAY,
    NUMBER,
    WHOLE,
    ZONED,
    Reading,
    Readings,
    readings_of,
)
from rulegen.formats.sql.literals import plain_number, plain_text, with_codes


def _readings() -> Readings:
    trimmed = "TRIM(COLLATE(TO_VARCHAR(@), ''), ' ')"
    is_text = "IS_VARCHAR(TO_VARIANT(@))"
    number = Reading(
        f"CASE WHEN {trimmed} NOT IN ('', 'NaN') THEN CAST(@ AS DOUBLE) END",
        f"{is_text} AND NOT REGEXP_LIKE({trimmed}, '{NUMBER}')",
    )
    text = Reading(
        f"NULLIF(IFF({is_text}, {trimmed}, REGEXP_REPLACE({trimmed}, '^NaN$|[.]0*$', '')), '')",
        f"NOT {is_text} AND NOT REGEXP_LIKE({trimmed}, '{WHOLE}')",
    )
    is_zoned = (
        "TYPEOF(TO_VARIANT(@)) IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ')"
        f" OR {is_text} AND REGEXP_LIKE({trimmed}, '{ZONED}')"
    )
    day = Reading(
        f"CASE WHEN {is_zoned} THEN TO_DATE(CONVERT_TIMEZONE('UTC', CAST(@ AS TIMESTAMP_TZ)))"
        f" WHEN {trimmed} <> '' THEN CAST(@ AS DATE) END",
        f"{is_text} AND NOT REGEXP_LIKE({trimmed}, '({DAY})?')",
    )
    return readings_of(number, text, day)


def _text(text: str) -> str:
    return with_codes(text, lambda part: plain_text(part.replace("\\", "\\\\")), "CHR({})", " || ")


def _number(value: float) -> str:
    spelled = plain_number(value)
    return spelled if spelled.lstrip("-").isdigit() else f"CAST('{spelled}' AS DOUBLE)"


DIALECT = Dialect(
    "Snowflake",
    _readings(),
    fail="CAST({message} || TO_VARCHAR({cell}) AS INTEGER)",
    text=_text,
    number=_number,
    step=", LATERAL (SELECT\n{values}\n) AS {alias}",
    longest_name=255,
    ignores_name_case=False,
    is_tested=False,
)
