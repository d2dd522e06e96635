"""What differs from one SQL engine to the next, as data. writer.py lays a query out from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from rulegen.errors import OptionError, suggest
from rulegen.formats.sql import literals, readings
from rulegen.rules.model import Kind


@dataclass(frozen=True)
class Dialect:
    """One engine's spellings.

    A query is a series of steps, each of which names some values for the steps after it. The
    `sql_lateral` layout joins each step to the source row by `step`, which must keep the engine
    from pasting a step's expressions into their every use.
    """

    title: str
    readings: readings.Readings
    fail: str  # an integer expression that raises {message}, which may show the cell {cell}
    name: Callable[[str], str] = literals.double_quoted
    unqualified_name: Callable[[str], str] | None = None  # if `name` is unsafe without a table
    text: Callable[[str], str] = literals.plain_text
    number: Callable[[float], str] = literals.exponent_number
    double: str = "CAST({} AS DOUBLE)"
    day: str = "DATE '{}'"
    truths: tuple[str, str] = ("FALSE", "TRUE")
    long_in: str = ""  # replaces an IN of more than five values
    exact: str = "{}"  # text of our own, compared by code point
    layout: str = "sql_lateral.j2"
    step: str = ""
    long_step: str = ""  # replaces `step` for some hundreds of tests
    rule_id: str = "rule_id"  # how the layout's outputs refer to the rule that fired
    step_types: Mapping[Kind, str] = field(default_factory=dict)  # if a step must declare them
    longest_name: int = 2**20
    name_encoding: str | None = None  # if `longest_name` counts bytes
    bad_name: str = r"\x00"  # matches names that the engine cannot hold
    ignores_name_case: bool = True
    ignores_trailing_spaces: bool = False
    guesses_booleans: bool = False  # its CSV reader stores yes and no as booleans
    misreads_number: Callable[[float], bool] | None = None
    is_tested: bool = True  # on the real engine


_MYSQL_TEXT = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        readings.SQLITE,
        fail="json_extract('0', {message} || quote({cell}))",
        unqualified_name=literals.backticked,  # an absent "name" would be taken for text
        text=literals.sqlite_text,
        number=literals.sqlite_number,
        double="CAST({} AS REAL)",
        day="'{}'",
        truths=("0", "1"),
        layout="sql_sqlite.j2",
        rule_id="fired.value",
        misreads_number=literals.sqlite_may_misread,
    ),
    "duckdb": Dialect(
        "DuckDB",
        readings.DUCKDB,
        fail="error({message} || CAST({cell} AS VARCHAR))",
        text=literals.duckdb_text,
        # A long IN becomes a join, which loses the order of the rows.
        long_in="list_position([{values}], {operand}) IS NOT NULL",
        exact='{} COLLATE "binary"',
        layout="sql_duckdb.j2",
        guesses_booleans=True,
    ),
    "postgres": Dialect(
        "PostgreSQL",
        readings.POSTGRES,
        fail="CAST({message} || CAST({cell} AS TEXT) AS INTEGER)",
        name=literals.postgres_name,
        text=literals.postgres_text,
        number=literals.plain_number,
        double="CAST({} AS DOUBLE PRECISION)",
        # Without {sources}, each mention of a value would be a cache key, and 1,664 are allowed.
        step="CROSS JOIN LATERAL (SELECT\n{values}\n{sources}OFFSET 0) AS {alias}",
        longest_name=63,
        name_encoding="utf-8",
        ignores_name_case=False,
    ),
    "mysql": Dialect(
        "MySQL and MariaDB",
        readings.MYSQL,
        fail="EXP(1000 + LENGTH(CONCAT({message}, HEX({cell}))))",  # the error quotes this
        name=literals.backticked,
        text=literals.mysql_text,
        truths=("0", "1"),
        step=(  # MariaDB has no LATERAL, but JSON_TABLE may read the row
            "CROSS JOIN JSON_TABLE(JSON_ARRAY(\n{values}\n), '$' COLUMNS (\n{types}\n)) AS {alias}"
        ),
        step_types={
            Kind.NUMBER: "DOUBLE",
            Kind.TEXT: _MYSQL_TEXT,
            Kind.ORDERED: _MYSQL_TEXT,
            Kind.DATE: "DATE",
            Kind.BOOLEAN: "INTEGER",
        },
        longest_name=64,
        bad_name=r"[\x00\U00010000-\U0010ffff]|[ \t-\r]\Z",
        ignores_trailing_spaces=True,
    ),
    "spark": Dialect(
        "Spark",
        readings.SPARK,
        fail="raise_error({message} || CAST({cell} AS STRING))",
        name=literals.backticked,
        text=literals.escaped_text,
        step="LATERAL VIEW inline(array(struct(\n{values}\n))) {alias}",
        # array_sort keeps a step from being compiled as one method, in quadratic time and memory.
        long_step="LATERAL VIEW inline(array_sort(array(struct(\n{values}\n)))) {alias}",
        bad_name=r"\x00|\$\{",
    ),
    "bigquery": Dialect(
        "BigQuery",
        readings.BIGQUERY,
        fail="ERROR({message} || CAST({cell} AS STRING))",
        name=literals.backticked,
        text=literals.escaped_text,
        number=literals.plain_number,
        double="CAST({} AS FLOAT64)",
        step="CROSS JOIN UNNEST([STRUCT(\n{values}\n)]) AS {alias}",
        longest_name=300,
        bad_name=r"""[\x00-\x1f!"$()*,./;?@\[\\\]^`{}~]""",
        is_tested=False,
    ),
    "snowflake": Dialect(
        "Snowflake",
        readings.SNOWFLAKE,
        fail="CAST({message} || TO_VARCHAR({cell}) AS INTEGER)",
        text=literals.snowflake_text,
        number=literals.snowflake_number,
        step=", LATERAL (SELECT\n{values}\n) AS {alias}",
        longest_name=255,
        ignores_name_case=False,
        is_tested=False,
    ),
    "sqlserver": Dialect(
        "SQL Server",
        readings.SQLSERVER,
        fail="CAST(CONCAT({message}, {cell}) AS INTEGER)",
        name=literals.bracketed,
        text=literals.sqlserver_text,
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
    ),
}
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "sqlserver"}


def dialect_named(name: str) -> Dialect:
    found = DIALECTS.get(_OTHER_NAMES.get(name.lower(), name.lower()))
    if found is None:
        raise OptionError(
            f"There is no SQL dialect {name!r}.{suggest(name, DIALECTS)}"
            f" The dialects are {', '.join(DIALECTS)}."
        )
    return found
