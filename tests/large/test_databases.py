"""The commands on a database's table give what they give on the same rows in a file."""

import json
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import pytest
from click.testing import CliRunner

import rulegen
from rulegen.cli.main import rulegen as command
from tests.large_tables import orders

TABLE = orders(2500)
TYPES = {
    "price": "DOUBLE PRECISION",
    "items": "INTEGER",
    "region": "TEXT",
    "placed": "DATE",
    "is.member": "BOOLEAN",
    "outcome": "TEXT",
}


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


def records():
    table = TABLE.assign(placed=TABLE["placed"].dt.date).astype(object)
    return table.where(table.notna(), None).to_dict("records")


@pytest.fixture
def in_sqlite(sqlite, tmp_path):
    sqlite.load(
        TYPES | {"is.member": "TEXT"}, [r | {"is.member": str(r["is.member"])} for r in records()]
    )
    sqlite.connection.commit()
    with closing(sqlite3.connect(tmp_path / "shop.db")) as file:
        sqlite.connection.backup(file)
    return ["--database", f"sqlite:///{tmp_path / 'shop.db'}", "--table", "cases"]


@pytest.fixture
def in_duckdb(tmp_path):
    import duckdb

    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.register("given", TABLE.reset_index(names="n"))
        connection.execute('CREATE TABLE "my ""cases""" AS SELECT * FROM given')
    return ["--database", f"duckdb:///{tmp_path / 'shop.duckdb'}", "--table", 'my "cases"']


def on_server(engine):
    engine.load(TYPES, records())
    # The sample depends on the order of the rows, which a server is free to choose.
    engine.query("CREATE VIEW in_order AS SELECT * FROM cases ORDER BY n")
    return ["--database", engine.url, "--schema", engine.schema, "--table", "in_order"]


def check_commands(source, tmp_path, table=TABLE):
    file, rules = tmp_path / "orders.parquet", tmp_path / "orders.rules"
    table.reset_index(names="n").to_parquet(file)
    for arguments in (
        ["tree", "-t", "outcome", "--ignore", "n", "--json"],
        ["learn", "-t", "outcome", "--ignore", "n", "--max-rules", 4, "-o", rules],
        ["evaluate", rules, "--json"],
    ):
        result = run(*arguments, *source)
        assert result.exit_code == 0, result.output
        assert result.stdout == run(*arguments, file).stdout
    assert run("predict", rules, *source, "-o", tmp_path / "scored.csv").exit_code == 0
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert scored["prediction"].tolist() == rulegen.load(rules).predict(table).tolist()


@pytest.mark.parametrize("where", ["in_sqlite", "in_duckdb"])
def test_embedded_databases(request, where, tmp_path, small_budgets):
    check_commands(request.getfixturevalue(where), tmp_path)


def test_postgres(postgres, tmp_path, small_budgets):
    check_commands(on_server(postgres), tmp_path)


def test_mysql(mysql, tmp_path, small_budgets):
    check_commands(on_server(mysql), tmp_path, TABLE.astype({"is.member": int}))


def test_declared_types_are_kept(postgres):
    types = {"code": "TEXT", "cost": "NUMERIC(9, 3)", "at": "TIMESTAMPTZ", "day": "DATE"}
    moment = datetime(2024, 5, 1, 23, tzinfo=UTC)
    postgres.load(types, [{"code": "12", "cost": Decimal("1.234"), "at": moment, "day": date.min}])
    table = rulegen.read_table("cases", database=postgres.url, schema=postgres.schema)
    assert table.iloc[0, 1:4].tolist() == ["12", 1.234, moment]


def test_the_library_takes_a_database_and_leaves_no_copy(in_sqlite, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    rules = rulegen.learn("cases", "outcome", database=in_sqlite[1], ignore=["n"], max_rules=3)
    assert rules.evaluate("cases", database=in_sqlite[1]).rows == len(TABLE)
    assert list(scratch.iterdir()) == []


def test_bad_sources_are_refused(in_sqlite, in_duckdb, tmp_path):
    before = (tmp_path / "shop.db").read_bytes()
    for arguments, problem in (
        ([], "Give either DATA"),
        (in_sqlite[:2], "Give either DATA"),
        (["orders.csv", *in_sqlite], "Give either DATA"),
        ([*in_sqlite[:3], "case"], "Did you mean 'cases'"),
        ([*in_duckdb[:3], "absent"], "absent"),
        ([*in_sqlite, "-o", tmp_path / "shop.db"], "part of this command's input"),
    ):
        result = run("tree", "-t", "outcome", *arguments)
        assert (result.exit_code, problem in result.stderr) == (2, True), result.output
    assert (tmp_path / "shop.db").read_bytes() == before
    assert json.loads(run("tree", "-t", "outcome", "--json", *in_sqlite).stdout)["leaves"] > 1
