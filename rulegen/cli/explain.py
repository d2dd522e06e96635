"""`rulegen explain`: why one case gets its answer."""

from typing import Any

import click

from rulegen.cli.console import json_option, show_result
from rulegen.cli.options.reading import reading_options
from rulegen.errors import OptionError, some_of


@click.command()
@click.argument("file")
@click.argument("case", nargs=-1, metavar="[DATA] [INPUT=VALUE]...")
@click.option(
    "--row", type=click.IntRange(min=1), metavar="N", help="The row of DATA; the first is 1."
)
@reading_options
@json_option
def explain(
    file: str, case: tuple[str, ...], row: int | None, reading: dict[str, Any], as_json: bool
) -> None:
    """Say why one case gets its answer, and what would change it.

    Give the case as INPUT=VALUE words, with nothing after the = for a missing value. Or give
    DATA and --row N; any words after DATA then replace that row's values.
    """
    from rulegen.api.cases import filed_case, typed_case
    from rulegen.api.ruleset import load

    rules = load(file)
    if row is not None and case:
        changes = typed_case(rules, case[1:])
        cells = filed_case(rules, case[0], row, **reading) | changes
    elif row is not None or reading or (case and "=" not in case[0]):
        raise OptionError("Give the case as INPUT=VALUE words, or as DATA --row N.")
    else:
        cells = typed_case(rules, case)
        if absent := [column.name for column in rules.used_inputs if column.name not in cells]:
            raise OptionError(
                f"The case lacks {some_of(absent)}. Give INPUT=VALUE, or INPUT= for a missing "
                "value. `rulegen ask` needs only the inputs that matter."
            )
    explanation = rules.explain(cells)
    show_result(explanation, as_json)
