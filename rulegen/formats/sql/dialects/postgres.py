"""PostgreSQL: reading a cell, spelling a constant, and the settings of a query."""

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
from rulegen.formats.sql.literals import double_quoted, escaped, is_plain, plain_number, plain_text


def _readings() -> Readings:
    trimmed = 'TRIM(CAST(@ AS TEXT) COLLATE "C")'
    is_numeric = "pg_typeof(@) = ANY ('{int2,int4,int8,float4,float8,numeric}'::regtype[])"
    number = Reading(
        f"CASE WHEN {is_numeric} OR {trimmed} <> ''"
        " THEN NULLIF(CAST(@ AS DOUBLE PRECISION), 'NaN') END",
        f"NOT {is_numeric} AND {trimmed} !~ '^{NUMBER}$'",
    )
    others = "float4,float8,numeric,bool,date,timestamp,timestamptz,bytea"
    is_other = f"pg_typeof(@) = ANY ('{{{others}}}'::regtype[])"
    text = Reading(
        f"NULLIF(CASE WHEN {is_other} THEN regexp_replace({trimmed}, '^NaN$|[.]0*$', '')"
        f" ELSE {trimmed} END, '')",
        f"{is_other} AND {trimmed} !~ '^({WHOLE})$'",
    )
    iso = "TRIM(to_jsonb(@) #>> '{}')"  # unlike a cast, the same under every DateStyle
    moment = f"CAST(regexp_replace({iso}, '[.][0-9]+', '') AS TIMESTAMPTZ)"
    value = (
        f"CASE WHEN {iso} ~ '{ZONED}' THEN CAST({moment} AT TIME ZONE 'UTC' AS DATE)"
        f" ELSE CAST(NULLIF(LEFT({iso}, 10), '') AS DATE) END"
    )
    # The offset of an old timestamptz can have seconds.
    day = Reading(value, f"{iso} <> '' AND ({iso} !~ '^{DAY}(:..)?$' OR {value} IS NULL)")
    return readings_of(number, text, day)


def _name(name: str) -> str:
    if is_plain(name):
        return double_quoted(name)
    characters = (char if is_plain(char) else f"\\+{ord(char):06X}" for char in name)
    return "U&" + double_quoted("".join(characters))


def _text(text: str) -> str:
    """E'' means the same under any setting, and a driver would take `%` for a placeholder."""
    return plain_text(text) if is_plain(text) else "E" + escaped(text, "%'")


DIALECT = Dialect(
    "PostgreSQL",
    _readings(),
    fail="CAST({message} || CAST({cell} AS TEXT) AS INTEGER)",
    name=_name,
    text=_text,
    number=plain_number,
    double="CAST({} AS DOUBLE PRECISION)",
    # Without {sources}, each mention of a value would be a cache key, and 1,664 are allowed.
    step="CROSS JOIN LATERAL (SELECT\n{values}\n{sources}OFFSET 0) AS {alias}",
    is_boolean="pg_typeof(@) = 'bool'::regtype",
    longest_name=63,
    name_encoding="utf-8",
    ignores_name_case=False,
    hidden_columns=("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"),
)
