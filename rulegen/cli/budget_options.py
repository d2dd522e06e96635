"""The options that steer the simplifier, for every command that learns short rules."""

import click

from rulegen.cli.options import Decorator, gathered

_BUDGETS = {
    "max_rules": "The most rules, not counting the ELSE.",
    "max_conditions": "The most conditions in all the rules.",
    "max_tests": "The most tests in one rule.",
    "min_rows": "The fewest training rows that a rule may decide.",
}
_OPTIONS: dict[str, Decorator] = {
    name: click.option("--" + name.replace("_", "-"), type=int, help=meaning)
    for name, meaning in _BUDGETS.items()
}
_OPTIONS["costs"] = click.option(
    "--cost",
    "costs",
    type=(str, str, float),
    multiple=True,
    callback=lambda _, __, given: {(actual, guess): cost for actual, guess, cost in given},
    metavar="ACTUAL PREDICTED COST",
    help="What one kind of error costs; the others cost 1. Repeatable.",
)

budget_options = gathered("budgets", _OPTIONS)
