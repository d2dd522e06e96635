"""However a column is stored, the query gives the interpreter's answer or raises an error."""

import math
from datetime import date

import pytest

import rulegen

NUMBER = rulegen.parse("""
    INPUT x NUMBER
    DECIDE y IF x IS MISSING THEN 'gap' IF x <= 0.1 THEN 'small' IF x <= 9 THEN 'mid'
    IF x <= 9007199254740992 THEN 'large' ELSE 'huge'""")
TEXT = rulegen.parse("""
    INPUT x TEXT
    DECIDE y IF x IS MISSING THEN 'gap' IF x = 'e' THEN 'e' IF x IN ('é', 'ss', '😀') THEN 'é'
    IF x = '007' THEN 'padded' IF x IN ('7', '10000000') THEN 'digits' ELSE 'other'""")
BOOLEAN = rulegen.parse("""
    INPUT x BOOLEAN
    DECIDE y IF x = TRUE THEN 'true' IF x = FALSE THEN 'false' ELSE 'gap'""")
DAY = rulegen.parse("""
    INPUT x DATE
    DECIDE y IF x < 2024-01-02 THEN 'before' IF x <= 2024-01-02 THEN 'on'
    IF x > 2024-01-02 THEN 'after' ELSE 'gap'""")
FAR_ZONE = {
    "sqlite": "SELECT 1",
    "duckdb": "SET TimeZone = 'Asia/Tokyo'",
    "postgres": "SET TimeZone = 'Asia/Tokyo'",
    "mysql": "SET time_zone = '+09:00'",
    "spark": "SET TIME ZONE 'Asia/Tokyo'",
}


def labels(engine, model, stored, cells):
    engine.load({"x": stored}, [{"x": cell} for cell in cells])
    return [label for label, _ in engine.answers(model)]


def assert_agrees(engine, model, stored, cells):
    assert labels(engine, model, stored, cells) == [model.predict({"x": cell}) for cell in cells]


@pytest.fixture
def far_engine(engine):
    """An engine whose session is nine hours ahead of UTC."""
    engine.query(FAR_ZONE[engine.dialect])
    yield engine
    if engine.dialect == "spark":
        engine.query("SET TIME ZONE LOCAL")


def test_numbers_in_any_storage(engine):
    spellings = [
        "10",
        "100",
        " 9 ",
        "9.5",
        ".1",
        "+1.",
        "-2E3",
        "1e-1",
        "007",
        "NaN",
        "",
        " ",
        None,
    ]
    assert_agrees(engine, NUMBER, engine.text, spellings)
    assert_agrees(engine, NUMBER, "BIGINT", [0, 9, 10, 2**53 + 1, 2**53 + 2, None])
    assert_agrees(engine, NUMBER, "DECIMAL(30, 20)", ["0.1", "0.10000000000000000001", "0.11"])
    if engine.dialect != "mysql":  # it stores none of these
        assert_agrees(engine, NUMBER, engine.number, [math.nan, math.inf, -math.inf, -0.0])


def test_text_in_any_storage(engine):
    cells = ["e", "E", "é", "e\u0301", " e ", "e\t", "\xa0e", "ß", "ss", "😀", "😁", "", " ", None]
    blind = {
        "sqlite": "TEXT COLLATE NOCASE",
        "duckdb": "TEXT COLLATE NOCASE.NOACCENT",
        "postgres": "TEXT",
        "mysql": "TEXT COLLATE utf8mb4_unicode_ci",
        "spark": "STRING COLLATE UNICODE_CI_AI",
    }
    assert_agrees(engine, TEXT, blind[engine.dialect], [*cells, "NaN", "7.0"])
    assert_agrees(engine, TEXT, "INTEGER", [7, 8, 10_000_000, None])
    assert_agrees(engine, TEXT, "DECIMAL(12, 2)", [7, 70, 10_000_000, None])
    gaps = [None] if engine.dialect == "mysql" else [None, math.nan]
    assert_agrees(engine, TEXT, engine.number, [7.0, 70.0, 1e7, *gaps])


def test_booleans_in_any_storage(engine):
    assert_agrees(engine, BOOLEAN, engine.text, ["True", "FALSE", " true ", "1", "0", "", None])
    assert_agrees(engine, BOOLEAN, "INTEGER", [1, 0, None])
    assert_agrees(engine, BOOLEAN, engine.number, [1.0, 0.0, None])


def test_dates_as_text_are_days_in_utc(far_engine):
    cells = [
        *["2024-01-02", " 2024-01-03 ", "2024-01-02 10:00", "2024-01-02T23:59:59.9999999", ""],
        *["2024-01-02T23:30:00Z", "2024-01-02 23:30:00-02:00", "2024-01-02T01:00:00+05:30"],
        *[
            "2024-01-02T23:59:59.9999999+00:00",
            "2024-01-02T00:10:00+00:30",
            "1900-01-01",
            "2024-01-02 01:00:00 +02:00",
            None,
        ],
    ]
    if far_engine.dialect != "sqlite":  # it raises an error for these offsets
        cells += ["2024-01-02 01:00:00+02", "2024-01-02T23:00:00-0130"]
    assert_agrees(far_engine, DAY, far_engine.text, cells)


def test_a_timestamp_without_a_zone_is_on_its_own_day(engine):
    stored = {"mysql": "DATETIME", "spark": "TIMESTAMP_NTZ"}.get(engine.dialect, "TIMESTAMP")
    assert_agrees(engine, DAY, stored, ["2024-01-02 00:00:00", "2024-01-02 23:59:59", None])


@pytest.mark.parametrize("engine", ["duckdb", "postgres", "spark_sql"], indirect=True)
def test_a_zoned_timestamp_is_read_in_utc_whatever_the_session(far_engine):
    stored = "TIMESTAMP" if far_engine.dialect == "spark" else "TIMESTAMPTZ"
    cells = ["2024-01-02 23:30:00+00:00", "2024-01-02 01:00:00+02:00", "1800-01-01 00:00:00+00:00"]
    assert_agrees(far_engine, DAY, stored, cells)
    assert_agrees(far_engine, DAY, "DATE", [date(2024, 1, 2), date(2024, 1, 1)])


def test_mysql_raises_where_the_session_zone_changes_the_day(mysql):
    mysql.query("SET time_zone = '+00:00'")
    assert labels(mysql, DAY, "TIMESTAMP NULL", ["2024-01-02 23:30:00"]) == ["on"]
    mysql.query(FAR_ZONE["mysql"])
    with pytest.raises(Exception, match="another day in UTC"):
        mysql.answers(DAY)
    assert labels(mysql, DAY, "DATE", ["2024-01-02"]) == ["on"]


UNREADABLE = {
    "NUMBER": (
        "> 1",
        ["abc", "1,5", "NA", "5 kg", "inf", "0x10", "1_000", ".", "5\n", "nan", "1e"],
    ),
    "BOOLEAN": ("= TRUE", ["yes", "2", "1.0", "t"]),
    "DATE": ("> 2024-01-01", ["01/02/2024", "2024-02-30", "2024", "now", "2024-01-02 24:00"]),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_unreadable_text_raises_even_if_an_earlier_rule_fires(engine, kind):
    test, cells = UNREADABLE[kind]
    model = rulegen.parse(
        f"INPUT n NUMBER INPUT x {kind} DECIDE y IF n >= 0 THEN 'a' IF x {test} THEN 'b' ELSE 'c'"
    )
    expression = model.to_sql("cases", engine.dialect, expression=True)
    for cell in cells[: 2 if engine.dialect == "spark" else None]:
        with pytest.raises(rulegen.DataError):
            model.predict({"n": 0, "x": cell})
        engine.load({"x": engine.text}, [{"x": None}, {"x": cell}])
        for sql in (model.to_sql("cases", engine.dialect), f"SELECT {expression} FROM cases"):
            with pytest.raises(Exception, match=f"column x cannot be read as {kind}|out of range"):
                engine.query(sql)


def test_a_column_of_another_type_raises(engine):
    mismatches = [
        (TEXT, engine.number, 7.5),
        (NUMBER, "DATE", "2024-01-02"),
        (DAY, "INTEGER", 2024),
    ]
    for model, stored, cell in mismatches:
        engine.load({"x": stored}, [{"x": cell}])
        with pytest.raises(Exception, match=r"(?i)cannot be read|cannot cast|out of range"):
            engine.answers(model)


def test_sqlite_gaps_in_a_typed_column_are_missing(sqlite):
    assert_agrees(sqlite, NUMBER, "REAL", ["", 5, "12"])
    assert_agrees(sqlite, NUMBER, "", ["2", 2, "", 10.5])


@pytest.mark.parametrize(("true", "false"), [("yes", "no"), ("T", "F"), ("True", "False")])
def test_duckdb_reads_words_that_its_csv_reader_made_booleans(duckdb, tmp_path, true, false):
    (tmp_path / "a.csv").write_text(f"n,x\n0,{true}\n1,{false}\n2,\n")
    duckdb.query(f"CREATE TABLE cases AS FROM read_csv('{tmp_path / 'a.csv'}')")
    assert duckdb.query("SELECT DISTINCT typeof(x) FROM cases")[1] == [("BOOLEAN",)]
    rules = f"DECIDE y IF x = '{true}' THEN 1 IF x = '{false}' THEN 0 ELSE -1"
    listed = rulegen.parse(f"INPUT x TEXT ('{true}', '{false}') {rules}")
    assert [label for label, _ in duckdb.answers(listed)] == [1, 0, -1]
    with pytest.raises(Exception, match="cannot be read as TEXT"):
        duckdb.answers(rulegen.parse(f"INPUT x TEXT {rules}"))


def test_duckdb_enums_and_default_collation(duckdb):
    duckdb.query("SET default_collation = 'nocase'")
    assert_agrees(duckdb, TEXT, "ENUM('e', 'E', '7')", ["e", "E", "7", None])
    assert_agrees(duckdb, NUMBER, "ENUM('10', '2')", ["10", "2"])
    chained = rulegen.parse("""
        INPUT x TEXT
        DECIDE a IF x = 'e' THEN 'k' ELSE 'K'
        DECIDE b r: IF a IN ('k', 'K') AND a = 'k' THEN 1 R: IF x IN ('F', 'G') THEN 2 ELSE 3""")
    assert_agrees(duckdb, chained, "TEXT", ["e", "E", "F", "f"])


def test_long_lists_of_values(engine):
    if engine.dialect == "duckdb":
        engine.query("SET default_collation = 'nocase'")
    listed = "('a', 'b', 'c', 'd', 'e', 'é', 'g')"
    rules = f"INPUT x TEXT DECIDE y IF x IN {listed} THEN 1 IF x NOT IN {listed} THEN 2 ELSE 3"
    assert_agrees(engine, rulegen.parse(rules), engine.text, ["a", "A", "é", "z", "", None])
    rules = "INPUT x NUMBER DECIDE y IF x IN (0, 0.1, 2, 3, 4, 1e22, 16777217) THEN 1 ELSE 2"
    assert_agrees(engine, rulegen.parse(rules), engine.number, [-0.0, 0.1, 1e22, 16777216.0, None])


def test_postgres_settings_and_text_types(postgres):
    postgres.query("SET extra_float_digits = 0; SET standard_conforming_strings = off")
    postgres.query("CREATE TYPE letter AS ENUM ('e', 'E')")
    postgres.query(
        "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
    )
    assert_agrees(postgres, NUMBER, "DOUBLE PRECISION", [0.1, math.nextafter(0.1, 1)])
    for stored in ("letter", "CHAR(5)", "TEXT COLLATE blind"):
        assert_agrees(postgres, TEXT, stored, ["e", "E", None])
    postgres.load({"x": "DATE"}, [{"x": "2024-01-03"}], "days")
    postgres.query("SET DateStyle = 'SQL, DMY'")
    query = f"SELECT prediction FROM ({DAY.to_sql('days', 'postgres')}) q"
    assert postgres.query(query)[1] == [("after",)]
    model = rulegen.parse(r"""INPUT "5%" TEXT DECIDE y IF "5%" = 'a\b%s' THEN 'it''s\' ELSE 'n'""")
    postgres.load({"5%": "TEXT"}, [{"5%": "a\\b%s"}])
    query = f"SELECT prediction FROM ({model.to_sql('cases', 'postgres')}) q WHERE n = %s"
    assert postgres.connection.execute(query, [0]).fetchall() == [("it's\\",)]


@pytest.mark.parametrize("mode", ["TRADITIONAL", "NO_BACKSLASH_ESCAPES,ANSI,HIGH_NOT_PRECEDENCE"])
def test_mysql_modes_and_text_types(mysql, mode):
    model = rulegen.parse(r"INPUT x TEXT DECIDE y IF x = 'a\b' THEN 'é\' ELSE 'plain'")
    mysql.load({"x": "TEXT"}, [{"x": "a\\b"}, {"x": "ab"}], "slashes")
    mysql.query(f"SET sql_mode = '{mode}'")
    assert [label for label, _ in mysql.answers(model, "slashes")] == ["é\\", "plain"]
    for stored in ("TEXT CHARACTER SET latin1", "CHAR(5)"):
        assert_agrees(mysql, TEXT, stored, ["e", "E", "é", None])
    assert_agrees(mysql, TEXT, "INTEGER", [7])
    assert_agrees(mysql, NUMBER, "ENUM('10', '2')", ["10", "2"])
    for rules, cells in ((NUMBER, ["", "NaN", "2"]), (DAY, ["", "2024-01-02T10:00:00Z"])):
        mysql.load({"x": "TEXT"}, [{"x": cell} for cell in cells])
        mysql.query(f"CREATE TEMPORARY TABLE kept AS {rules.to_sql('cases', 'mysql')}")
        kept = mysql.query("SELECT prediction FROM kept ORDER BY n")[1]
        assert kept == [(rules.predict({"x": cell}),) for cell in cells]
        mysql.query("DROP TABLE kept")


def test_spark_without_ansi_mode(spark_sql):
    spark_sql.query("SET spark.sql.ansi.enabled = false")
    try:
        assert_agrees(spark_sql, NUMBER, "STRING", ["9.5", "9", ""])
        with pytest.raises(Exception, match="cannot be read as NUMBER"):
            labels(spark_sql, NUMBER, "STRING", ["abc"])
    finally:
        spark_sql.query("RESET spark.sql.ansi.enabled")
