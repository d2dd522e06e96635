"""How each SQL engine reads a cell as a number, text, a boolean or a day.

These are the SQL twins of rules/interpreter/values.py. The column's declared type is not known at export, so
each spelling works on any type that could hold the kind, text included. `@` stands for the column.
"""

from dataclasses import dataclass

from rulegen.rules.model import Kind


@dataclass(frozen=True)
class Reading:
    """`value` is NULL for a missing cell. It may be anything where `unreadable` is true."""

    value: str
    unreadable: str
    zone_dependent: str = ""  # true where the session's time zone could change the value


Readings = dict[Kind, Reading]

# No backslashes, so that these mean the same in every engine's string literals.
_NUMBER = "(NaN|[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?)?"
_WHOLE = "NaN|(0|-?[1-9][0-9]*)([.]0*)?"
_TIME = "[T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
_DAY = f"[0-9]{{4}}-[0-9][0-9]-[0-9][0-9]({_TIME} ?(Z|[+-][0-2][0-9](:?[0-5][0-9])?)?)?"
_ZONED = ".*:.*[Z+-].*"


def _readings(
    number: Reading, text: Reading, day: Reading, truths: tuple[str, str] = ("FALSE", "TRUE")
) -> Readings:
    """A boolean is read through its text, which is `true`, `false`, `1` or `0` in every engine."""
    false, true = truths
    word = f"LOWER({text.value})"
    boolean = Reading(
        f"CASE {word} WHEN '1' THEN {true} WHEN '0' THEN {false}"
        f" WHEN 'true' THEN {true} WHEN 'false' THEN {false} END",
        f"{word} NOT IN ('1', '0', 'true', 'false')",
    )
    return {
        Kind.NUMBER: number,
        Kind.TEXT: text,
        Kind.ORDERED: text,
        Kind.BOOLEAN: boolean,
        Kind.DATE: day,
    }


def _sqlite() -> Readings:
    # Numbers sort before all text, and text before blobs, which is quicker to test than typeof().
    is_number, is_text, is_blob = "@ < ''", "@ >= ''", "@ >= x''"
    # Comparing with a CAST to NUMERIC converts the text only if all of it is a number.
    number = Reading(
        f"CASE WHEN {is_number} OR TRIM(@) NOT IN ('', 'NaN') THEN CAST(@ AS REAL) END",
        f"{is_text} AND (CAST(@ AS NUMERIC) <> @ OR @ GLOB '*[^ -9Ee]*')"
        " AND TRIM(@) NOT IN ('', 'NaN')",
    )
    text = Reading(
        f"CASE WHEN {is_text} THEN NULLIF(TRIM(@), '') ELSE CAST(CAST(@ AS INTEGER) AS TEXT) END",
        f"{is_number} AND @ <> CAST(@ AS INTEGER) OR {is_blob}",
    )
    boolean = Reading(
        f"CASE WHEN {is_number} THEN @ <> 0"
        " WHEN TRIM(@) <> '' THEN LOWER(TRIM(@)) IN ('1', 'true') END",
        f"CASE WHEN {is_number} THEN @ NOT IN (0, 1)"
        " ELSE LOWER(TRIM(@)) NOT IN ('1', '0', 'true', 'false', '') END",
    )
    # Seconds are cut out, since date() could round them up into the next day.
    minute = "substr(TRIM(@), 1, 16) || ltrim(substr(TRIM(@), 17), ':.' || '0123456789')"
    day = Reading(
        f"date({minute})",
        "TRIM(@) <> '' AND (date(TRIM(@)) IS NULL OR TRIM(@) GLOB '??????????[T ]24*'"
        " OR date(substr(TRIM(@), 1, 10), '+0 days') IS NOT substr(TRIM(@), 1, 10))",
    )
    return _readings(number, text, day) | {Kind.BOOLEAN: boolean}


def _duckdb() -> Readings:
    # typeof() is settled when the query is planned, so only one branch of each CASE is ever run.
    spelled = "CAST(@ AS VARCHAR)"
    trimmed = f"TRIM({spelled}, ' ')"  # a bare TRIM also drops no-break spaces
    is_numeric = "typeof(@) SIMILAR TO '.*INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL.*|BOOLEAN'"
    number = Reading(
        f"NULLIF(CASE WHEN typeof(@) SIMILAR TO 'DECIMAL.[0-9][0-9].*' THEN TRY_CAST({spelled}"
        " AS DOUBLE) ELSE TRY_CAST(@ AS DOUBLE) END, CAST('NaN' AS DOUBLE))",
        f"NOT {is_numeric} AND {spelled} NOT SIMILAR TO ' *{_NUMBER} *'",
    )
    is_text = "typeof(@) SIMILAR TO 'VARCHAR.*|ENUM.*|UUID'"
    digits = f"regexp_replace({spelled}, '^-?nan$|[.]0*$', '')"
    text = Reading(
        f"NULLIF(CASE WHEN NOT {is_text} THEN {digits}"
        f" WHEN prefix({spelled}, ' ') OR suffix({spelled}, ' ') THEN {trimmed}"
        f" ELSE {spelled} END COLLATE \"binary\", '')",
        f"NOT {is_text} AND {spelled} NOT SIMILAR TO '-?nan|{_WHOLE}'",
    )

    def in_utc(moment: str) -> str:
        return f"CAST(make_timestamp(epoch_us(TRY_CAST({moment} AS TIMESTAMPTZ))) AS DATE)"

    to_the_minute = f"regexp_replace({trimmed}, '^(.{{16}})[0-9:. ]*', '\\1:00')"
    value = (
        f"CASE WHEN typeof(@) = 'TIMESTAMP WITH TIME ZONE' THEN {in_utc('@')}"
        f" WHEN {is_text} AND {spelled} SIMILAR TO '{_ZONED}' THEN {in_utc(to_the_minute)}"
        " ELSE TRY_CAST(@ AS DATE) END"
    )
    day = Reading(
        value,
        f"typeof(@) NOT SIMILAR TO 'DATE|TIMESTAMP.*' AND {trimmed} <> ''"
        f" AND ({trimmed} NOT SIMILAR TO '{_DAY}' OR {value} IS NULL)",
    )
    readings = _readings(number, text, day)
    by_text, is_boolean = readings[Kind.BOOLEAN], "typeof(@) = 'BOOLEAN'"
    readings[Kind.BOOLEAN] = Reading(
        f"CASE WHEN {is_boolean} THEN TRY_CAST(@ AS BOOLEAN) ELSE {by_text.value} END",
        f"NOT {is_boolean} AND {by_text.unreadable}",
    )
    return readings


def _postgres() -> Readings:
    trimmed = 'TRIM(CAST(@ AS TEXT) COLLATE "C")'
    is_numeric = "pg_typeof(@) = ANY ('{int2,int4,int8,float4,float8,numeric}'::regtype[])"
    number = Reading(
        f"CASE WHEN {is_numeric} OR {trimmed} <> ''"
        " THEN NULLIF(CAST(@ AS DOUBLE PRECISION), 'NaN') END",
        f"NOT {is_numeric} AND {trimmed} !~ '^{_NUMBER}$'",
    )
    others = "float4,float8,numeric,bool,date,timestamp,timestamptz,bytea"
    is_other = f"pg_typeof(@) = ANY ('{{{others}}}'::regtype[])"
    text = Reading(
        f"NULLIF(CASE WHEN {is_other} THEN regexp_replace({trimmed}, '^NaN$|[.]0*$', '')"
        f" ELSE {trimmed} END, '')",
        f"{is_other} AND {trimmed} !~ '^({_WHOLE})$'",
    )
    iso = "TRIM(to_jsonb(@) #>> '{}')"  # unlike a cast, the same under every DateStyle
    moment = f"CAST(regexp_replace({iso}, '[.][0-9]+', '') AS TIMESTAMPTZ)"
    value = (
        f"CASE WHEN {iso} ~ '{_ZONED}' THEN CAST({moment} AT TIME ZONE 'UTC' AS DATE)"
        f" ELSE CAST(NULLIF(LEFT({iso}, 10), '') AS DATE) END"
    )
    # The offset of an old timestamptz can have seconds.
    day = Reading(value, f"{iso} <> '' AND ({iso} !~ '^{_DAY}(:..)?$' OR {value} IS NULL)")
    return _readings(number, text, day)


def _mysql() -> Readings:
    def misses(pattern: str) -> str:  # `$` would also match before a last line break
        return f"{trimmed} NOT REGEXP '(?s)^({pattern})(?!.)'"

    trimmed = "TRIM(CONVERT(@ USING utf8mb4) COLLATE utf8mb4_bin)"
    is_text, is_other = "CHARSET(@) <> 'binary'", "CHARSET(@) = 'binary'"
    number = Reading(
        f"CASE WHEN {trimmed} IN ('', 'NaN') THEN NULL"
        f" WHEN {is_text} THEN CAST({trimmed} AS DOUBLE) ELSE CAST(@ AS DOUBLE) END",
        misses(_NUMBER),
    )
    text = Reading(
        f"NULLIF(CASE WHEN {is_text} THEN {trimmed}"
        f" ELSE REGEXP_REPLACE({trimmed}, '[.]0*$', '') END, '')",
        f"{is_other} AND {misses(_WHOLE)}",
    )
    zone = f"REPLACE(COALESCE(REGEXP_SUBSTR(SUBSTR({trimmed}, 17), '[+-].*'), ''), ':', '')"
    offset = f"TIME_TO_SEC(CAST(RPAD({zone}, 7, '0') AS SIGNED))"
    value = f"DATE(CAST(LEFT(NULLIF({trimmed}, ''), 16) AS DATETIME) - INTERVAL {offset} SECOND)"
    # No expression can tell a TIMESTAMP, shown in the session's zone, from a DATETIME.
    in_utc = "DATE(DATE '1970-01-01' + INTERVAL FLOOR(UNIX_TIMESTAMP(@)) SECOND)"
    day = Reading(
        value,
        f"{trimmed} <> '' AND ({misses(_DAY)} OR {value} IS NULL)",
        f"{is_other} AND LENGTH(@) > 10 AND UNIX_TIMESTAMP(@) > 0 AND {in_utc} <> DATE(@)",
    )
    return _readings(number, text, day, ("0", "1"))


def _spark() -> Readings:
    def misses(pattern: str) -> str:
        return f"{trimmed} NOT RLIKE '(?s)^({pattern})(?!.)'"

    trimmed = "TRIM(CAST(@ AS STRING) COLLATE UTF8_BINARY)"
    is_text = "typeof(@) RLIKE '^string|char'"
    number = Reading(
        "NULLIF(TRY_CAST(@ AS DOUBLE), CAST('NaN' AS DOUBLE))",
        f"typeof(@) NOT RLIKE 'int$|double|float|decimal|boolean' AND {misses(_NUMBER)}",
    )
    is_fractional = "typeof(@) RLIKE 'double|float|decimal'"
    whole = f"TRY_CAST({trimmed} AS DECIMAL(38, 0))"
    is_whole = f"TRY_CAST({trimmed} AS DOUBLE) <=> {whole}"
    text = Reading(
        f"CASE WHEN {is_fractional} AND {is_whole} THEN CAST({whole} AS STRING)"
        f" WHEN {is_text} OR {trimmed} <> 'NaN' THEN NULLIF({trimmed}, '') END",
        f"NOT {is_text} AND {misses(_WHOLE)} AND NOT {is_whole}",
    )
    seconds = "unix_seconds(TRY_CAST(@ AS TIMESTAMP))"
    value = (
        f"CASE WHEN typeof(@) = 'timestamp' OR {trimmed} RLIKE '{_ZONED}'"
        f" THEN date_from_unix_date(CAST(FLOOR({seconds} / 86400) AS INT))"
        f" ELSE TRY_CAST({trimmed} AS DATE) END"
    )
    day = Reading(value, f"{trimmed} <> '' AND ({misses(_DAY)} OR {value} IS NULL)")
    return _readings(number, text, day)


def _bigquery() -> Readings:
    def misses(pattern: str) -> str:
        return f"NOT REGEXP_CONTAINS({trimmed}, '^({pattern})$')"

    trimmed = "TRIM(COLLATE(CAST(@ AS STRING), ''), ' ')"
    is_text = "TYPEOF(@) = 'STRING'"
    number = Reading(
        "IF(IS_NAN(SAFE_CAST(@ AS FLOAT64)), NULL, SAFE_CAST(@ AS FLOAT64))",
        f"{is_text} AND {misses(_NUMBER)}",
    )
    text = Reading(
        f"IF({is_text} OR LOWER({trimmed}) <> 'nan', NULLIF({trimmed}, ''), NULL)",
        f"NOT {is_text} AND {misses(f'nan|{_WHOLE}')}",
    )
    value = f"DATE(SAFE_CAST({trimmed} AS TIMESTAMP))"  # both steps default to UTC
    day = Reading(value, f"{trimmed} <> '' AND ({misses(_DAY)} OR {value} IS NULL)")
    return _readings(number, text, day)


def _snowflake() -> Readings:
    trimmed = "TRIM(COLLATE(TO_VARCHAR(@), ''), ' ')"
    is_text = "IS_VARCHAR(TO_VARIANT(@))"
    number = Reading(
        f"CASE WHEN {trimmed} NOT IN ('', 'NaN') THEN CAST(@ AS DOUBLE) END",
        f"{is_text} AND NOT REGEXP_LIKE({trimmed}, '{_NUMBER}')",
    )
    text = Reading(
        f"NULLIF(IFF({is_text}, {trimmed}, REGEXP_REPLACE({trimmed}, '^NaN$|[.]0*$', '')), '')",
        f"NOT {is_text} AND NOT REGEXP_LIKE({trimmed}, '{_WHOLE}')",
    )
    is_zoned = (
        "TYPEOF(TO_VARIANT(@)) IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ')"
        f" OR {is_text} AND REGEXP_LIKE({trimmed}, '{_ZONED}')"
    )
    day = Reading(
        f"CASE WHEN {is_zoned} THEN TO_DATE(CONVERT_TIMEZONE('UTC', CAST(@ AS TIMESTAMP_TZ)))"
        f" WHEN {trimmed} <> '' THEN CAST(@ AS DATE) END",
        f"{is_text} AND NOT REGEXP_LIKE({trimmed}, '({_DAY})?')",
    )
    return _readings(number, text, day)


def _sqlserver() -> Readings:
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
    return _readings(number, text, day, ("0", "1"))


SQLITE = _sqlite()
DUCKDB = _duckdb()
POSTGRES = _postgres()
MYSQL = _mysql()
SPARK = _spark()
BIGQUERY = _bigquery()
SNOWFLAKE = _snowflake()
SQLSERVER = _sqlserver()
