"""`rulegen check`: faults in a rule file, found without data."""

import click

from rulegen.cli.console import json_option, show, show_json


@click.command()
@click.argument("file")
@json_option
def check(file: str, as_json: bool) -> None:
    """Find contradictions, dead or needless rules, unused inputs and stale counts.

    Exits with 1 if there is a finding.
    """
    from rulegen.api.ruleset import load

    findings = load(file).check()
    if as_json:
        show_json(findings.to_dict())
    else:
        show(findings.text(file))
    if findings:
        raise SystemExit(1)
