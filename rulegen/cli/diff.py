"""`rulegen diff`: what changed between two rule files, and what it does."""

from typing import Any

import click

from rulegen.cli.console import json_option, show_result
from rulegen.cli.options.reading import labels_option, reading_options


@click.command()
@click.argument("old")
@click.argument("new")
@click.argument("data", required=False)
@labels_option
@click.option("--exit-code", is_flag=True, help="Exit with 1 unless the two always agree.")
@reading_options
@json_option
def diff(
    old: str,
    new: str,
    data: str | None,
    target: str | None,
    exit_code: bool,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Show the rules that changed, and whether any case gets another answer.

    With DATA, also show which of its rows change, and what happens to accuracy.
    """
    from rulegen.api.comparing import compare
    from rulegen.api.ruleset import load

    difference = compare(load(old), load(new), data, target, **reading)
    show_result(difference, as_json)
    if exit_code and not difference.agree:
        raise SystemExit(1)
