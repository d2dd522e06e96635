"""BigQuery: reading a cell, spelling a constant, and the settings of a query."""

from rulegen.formats.sql.dialects.dialect import Dialect
from rulegen.formats.sql.dialects.readings import DAY, NUMBER, WHOLE, Reading, Readings, readings_of
from rulegen.formats.sql.literals import backticked, escaped_text, plain_number


def _readings() -> Readings:
    def misses(pattern: str) -> str:
        return f"NOT REGEXP_CONTAINS({trimmed}, '^({pattern})$')"

    trimmed = "TRIM(COLLATE(CAST(@ AS STRING), ''), ' ')"
    is_text = "TYPEOF(@) = 'STRING'"
    number = Reading(
        "IF(IS_NAN(SAFE_CAST(@ AS FLOAT64)), NULL, SAFE_CAST(@ AS FLOAT64))",
        f"{is_text} AND {misses(NUMBER)}",
    )
    text = Reading(
        f"IF({is_text} OR LOWER({trimmed}) <> 'nan', NULLIF({trimmed}, ''), NULL)",
        f"NOT {is_text} AND {misses(f'nan|{WHOLE}')}",
    )
    value = f"DATE(SAFE_CAST({trimmed} AS TIMESTAMP))"  # both steps default to UTC
    day = Reading(value, f"{trimmed} <> '' AND ({misses(DAY)} OR {value} IS NULL)")
    return readings_of(number, text, day)


DIALECT = Dialect(
    "BigQuery",
    _readings(),
    fail="ERROR({message} || CAST({cell} AS STRING))",
    name=backticked,
    text=escaped_text,
    number=plain_number,
    double="CAST({} AS FLOAT64)",
    step="CROSS JOIN UNNEST([STRUCT(\n{values}\n)]) AS {alias}",
    longest_name=300,
    bad_name=r"""[\x00-\x1f!"$()*,./;?@\[\\\]^`{}~]""",
    is_tested=False,
)
