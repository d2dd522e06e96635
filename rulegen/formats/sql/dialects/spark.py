"""Spark: reading a cell, spelling a constant, and the settings of a query."""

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
from rulegen.formats.sql.literals import backticked, escaped_text


def _readings() -> Readings:
    def misses(pattern: str) -> str:
        return f"{trimmed} NOT RLIKE '(?s)^({pattern})(?!.)'"

    trimmed = "TRIM(CAST(@ AS STRING) COLLATE UTF8_BINARY)"
    is_text = "typeof(@) RLIKE '^string|char'"
    number = Reading(
        "NULLIF(TRY_CAST(@ AS DOUBLE), CAST('NaN' AS DOUBLE))",
        f"typeof(@) NOT RLIKE 'int$|double|float|decimal|boolean' AND {misses(NUMBER)}",
    )
    is_fractional = "typeof(@) RLIKE 'double|float|decimal'"
    whole = f"TRY_CAST({trimmed} AS DECIMAL(38, 0))"
    is_whole = f"TRY_CAST({trimmed} AS DOUBLE) <=> {whole}"
    text = Reading(
        f"CASE WHEN {is_fractional} AND {is_whole} THEN CAST({whole} AS STRING)"
        f" WHEN {is_text} OR {trimmed} <> 'NaN' THEN NULLIF({trimmed}, '') END",
        f"NOT {is_text} AND {misses(WHOLE)} AND NOT {is_whole}",
    )
    seconds = "unix_seconds(TRY_CAST(@ AS TIMESTAMP))"
    value = (
        f"CASE WHEN typeof(@) = 'timestamp' OR {trimmed} RLIKE '{ZONED}'"
        f" THEN date_from_unix_date(CAST(FLOOR({seconds} / 86400) AS INT))"
        f" ELSE TRY_CAST({trimmed} AS DATE) END"
    )
    day = Reading(value, f"{trimmed} <> '' AND ({misses(DAY)} OR {value} IS NULL)")
    return readings_of(number, text, day)


DIALECT = Dialect(
    "Spark",
    _readings(),
    fail="raise_error({message} || CAST({cell} AS STRING))",
    name=backticked,
    text=escaped_text,
    step="LATERAL VIEW inline(array(struct(\n{values}\n))) {alias}",
    # array_sort keeps a step from being compiled as one method, in quadratic time and memory.
    long_step="LATERAL VIEW inline(array_sort(array(struct(\n{values}\n)))) {alias}",
    bad_name=r"\x00|\$\{",
    bare_functions=(
        *("user", "current_user", "session_user"),
        *("current_date", "current_time", "current_timestamp"),
    ),
)
