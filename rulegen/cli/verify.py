"""`rulegen verify`: the exported Python and SQL, run against the interpreter."""

from typing import Any

import click

from rulegen.cli.console import json_option, show_result
from rulegen.cli.options.reading import database_options, reading_options
from rulegen.errors import OptionError


@click.command()
@click.argument("file")
@click.argument("data", required=False)
@database_options("Also run the query here, read-only")
@reading_options
@json_option
def verify(
    file: str,
    data: str | None,
    database: str | None,
    table: str | None,
    schema: str | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Check that the exports answer as the interpreter does.

    They are run on the rows of DATA, and on rows made on and beside every cut. Exits 1 if any
    row differs or a database's table has a problem.
    """
    from rulegen.formats.rulefile.reader import load_model
    from rulegen.verify.stored import StoredTable
    from rulegen.verify.verification import verify_all

    stored = None
    if database is not None and table is not None:
        stored = StoredTable(database, table, schema)
    elif (database, table, schema) != (None, None, None):
        raise OptionError("To check a database, give both --database URL and --table NAME.")
    result = verify_all(load_model(file), data, stored, **reading)
    show_result(result, as_json)
    raise SystemExit(0 if result else 1)
