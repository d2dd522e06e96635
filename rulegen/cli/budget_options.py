"""The options that steer the simplifier, for every command that learns short rules."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

_BUDGETS = {
    "max_rules": "The most rules, not counting the ELSE.",
    "max_conditions": "The most conditions in all the rules.",
    "max_tests": "The most tests in one rule.",
    "min_rows": "The fewest training rows that a rule may decide.",
}


def budget_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass those that were given as one argument, `budgets`."""

    @wraps(command)
    def with_budgets(cost: tuple[tuple[str, str, float], ...], **named: Any) -> Any:
        budgets = {name: given for name in _BUDGETS if (given := named.pop(name)) is not None}
        if cost:
            budgets["costs"] = {(actual, predicted): price for actual, predicted, price in cost}
        return command(budgets=budgets, **named)

    decorated: Callable[..., Any] = click.option(
        "--cost",
        type=(str, str, float),
        multiple=True,
        metavar="ACTUAL PREDICTED COST",
        help="What one kind of error costs; the others cost 1. Repeatable.",
    )(with_budgets)
    for name, meaning in reversed(_BUDGETS.items()):
        decorated = click.option("--" + name.replace("_", "-"), type=int, help=meaning)(decorated)
    return decorated
