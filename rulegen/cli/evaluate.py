"""`rulegen evaluate`: score rules on a table, and watch them for drift."""

from typing import Any

import click

from rulegen.cli.console import json_option, show_result
from rulegen.cli.options.reading import labels_option, source_options
from rulegen.files import write_text
from rulegen.notes import counted, note


@click.command()
@click.argument("file")
@click.argument("data", required=False)
@labels_option
@click.option("--update-counts", is_flag=True, help="Replace the counts in FILE with DATA's.")
@json_option
@source_options
def evaluate(
    file: str,
    data: str,
    target: str | None,
    update_counts: bool,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Measure accuracy and drift on a table.

    FILE is a rule file. DATA is a file, a folder of parts, or - for standard input. Without
    labels, DATA still shows each rule's coverage, unseen values and new gaps.
    """
    from rulegen.api.ruleset import RuleSet
    from rulegen.formats.rulefile.reader import parse_model, read_rule_text
    from rulegen.formats.rulefile.recount import with_counts

    text = read_rule_text(file)
    result = RuleSet.of(parse_model(text, file)).evaluate(data, target, **reading)
    if update_counts:
        write_text(file, with_counts(text, result.recounted()))
        note(f"The counts in {file} are now those of {counted(result.labelled, 'row')} of {data}.")
    show_result(result, as_json)
