"""`rulegen learn`: from a table to short rules."""

from typing import TYPE_CHECKING, Any

import click

from rulegen.cli.console import json_option, show, show_json
from rulegen.cli.options.learning import budget_options, column_options, target_option, tree_options
from rulegen.cli.options.reading import source_options
from rulegen.errors import OptionError
from rulegen.files import check_outputs, write_text
from rulegen.layout import percent
from rulegen.notes import counted

if TYPE_CHECKING:
    from rulegen.api.ruleset import RuleSet
    from rulegen.api.validation import Validation


@click.command()
@click.argument("data", required=False)
@target_option
@click.option("-o", "--output", metavar="FILE", help="Save the rules as a rule file.")
@click.option("--report", metavar="FILE", help="Write an HTML page with the size curve and a tree.")
@json_option
@budget_options
@column_options
@tree_options
@source_options
def learn(
    data: str,
    target: str,
    output: str | None,
    report: str | None,
    as_json: bool,
    budgets: dict[str, Any],
    columns: dict[str, Any],
    growing: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Learn short rules from a table, and measure them on held-out rows.

    The rules are learned from all rows. The accuracy is that of the same learning repeated
    without the rows that score it. A table too large for memory is streamed: its rules are fitted
    to a sample, and scored on the other rows.
    """
    from rulegen.api import learning
    from rulegen.api.growing import grow
    from rulegen.api.loading import load_table
    from rulegen.large.sample import Sample

    if output is not None and output.lower().endswith((".sql", ".py", ".html")):
        raise OptionError(
            f"-o saves a rule file, which {output} would not be taken for. Save NAME.rules, and "
            "give that to `rulegen export` or `rulegen report`."
        )
    check_outputs([output, report], data)
    training = load_table(data, target, seed=growing.get("seed", 0), **columns, **reading)
    options = growing | budgets
    rules = learning.learn(training, target, **options)
    if output is not None:
        rules.save(output)
    measured = (
        learning.accuracy_outside(rules, training)
        if isinstance(training, Sample)
        else learning.held_out_accuracy(training, **options)
    )
    if report is not None:
        from rulegen.report.page import to_html

        curve = learning.size_curve(training, target, **options)
        # Without exact cuts and raising, the picture needs little that is not yet compiled.
        tree = grow(training, target, **{"exact": False, "raising": False, **growing}).outline()
        write_text(
            report, to_html(rules, curve=curve, tree=tree, held_out=_sentence(measured, rules))
        )
    if as_json:
        sizes = {"rows": len(training), "rules": rules.rule_count, "conditions": rules.size}
        show_json({**sizes, "held_out": measured and measured.to_dict(), "text": rules.to_dsl()})
        return
    # As comments, so that redirected output is itself a rule file.
    size = f"{counted(rules.rule_count, 'rule')} with {counted(rules.size, 'condition')}"
    lines = [f"{size}, learned from {counted(len(training), 'row')}."]
    lines += _sentence(measured, rules).replace(". ", ".\n").splitlines()
    show(rules.to_dsl() + "\n" + "\n".join(f"# {line}" for line in lines))


def _sentence(measured: "Validation | None", rules: "RuleSet") -> str:
    if measured is None:
        return "There are too few rows to hold any out and measure the accuracy."
    return (
        f"Held-out accuracy {percent(measured.accuracy)} "
        f"(balanced {percent(measured.balanced_accuracy)}), measured {measured.method}. "
        f"The baseline, always giving the commonest class, scores {percent(measured.baseline)} "
        f"(balanced {percent(1 / len(rules.goal.classes))})."
    )
