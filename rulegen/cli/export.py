"""`rulegen export`: a rule file as Python, as SQL, tidied, or through your own template."""

from pathlib import Path
from typing import Any

import click

from rulegen.cli.console import deliver
from rulegen.errors import OptionError
from rulegen.files import check_output
from rulegen.formats import FORMATS, exported
from rulegen.layout import in_series


@click.command()
@click.argument("file")
@click.option(
    "--to",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="The format. By default it follows from the SQL options or the output's suffix.",
)
@click.option("--dialect", metavar="NAME", help="SQL: the engine, such as postgres. [sqlite]")
@click.option("--table", metavar="NAME", help="SQL: the table that the query reads. [data]")
@click.option("--schema", metavar="NAME", help="SQL: the schema that holds the table.")
@click.option("--view", metavar="NAME", help="SQL: create a view of this name.")
@click.option("--expression", is_flag=True, help="SQL: only the CASE expression.")
@click.option("--confidence", is_flag=True, help="SQL: add each rule's confidence as a column.")
@click.option("--template", metavar="FILE", help="Lay the rules out with your own jinja2 template.")
@click.option(
    "--rename",
    "renamings",
    metavar="HOW",
    multiple=True,
    help="Rename the inputs to fit a table: lower, upper, snake or OLD=NEW. Repeatable, in order.",
)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
def export(
    file: str,
    to: str | None,
    template: str | None,
    renamings: tuple[str, ...],
    output: str | None,
    **sql: Any,
) -> None:
    """Write the rules as a Python module, a SQL query or a rule file."""
    from rulegen.api.cases import typed_case
    from rulegen.api.ruleset import load

    sql = {option: value for option, value in sql.items() if value not in (None, False)}
    name = _chosen_format(to, template, output, [*sql])
    check_output(output, file, template)
    rules = load(file)
    for how in renamings:
        rules = rules.rename(typed_case(rules, [how]) if "=" in how else how)
    if name is not None:
        deliver(exported(rules, name, **sql), output)
    elif template is not None:
        from rulegen.formats.custom import read_template, render_custom

        deliver(render_custom(rules, read_template(template), template), output)


def _chosen_format(
    to: str | None, template: str | None, output: str | None, sql_options: list[str]
) -> str | None:
    if template is not None:
        if to or sql_options:
            other = "to" if to else sql_options[0]
            raise OptionError(f"--template sets the whole layout, so --{other} does not apply.")
        return None
    by_suffix = {each.suffix: name for name, each in FORMATS.items()}
    to = to or by_suffix.get(Path(output or "").suffix.lower()) or ("sql" if sql_options else None)
    if to is None:
        choices = [*(f"--to {name}" for name in FORMATS), "--template FILE"]
        raise OptionError(f"Choose a format: {in_series(choices, 'or')}.")
    if sql_options and to != "sql":
        raise OptionError(f"--{sql_options[0]} is for SQL, but the format is {to}.")
    return to
