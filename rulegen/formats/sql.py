"""Rules as SQL: a query, a view or a bare expression.

A query checks that every cell is readable, reads each input once, runs one flat CASE for each
decision, and looks up the label of the rule that fired. dialects.py holds what differs by engine,
and sql_terms.py spells the small parts.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rulegen.errors import OptionError
from rulegen.formats import sql_terms as terms
from rulegen.formats.dialects import Dialect, dialect_named
from rulegen.formats.sql_literals import backticked, comment_text
from rulegen.resources import render
from rulegen.rules.model import Decision, Input, Kind, Model, Rule, Value

_LINE_WIDTH = 100
_LARGEST_CHAINED_EXPRESSION = 1_000_000  # characters
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,29}")


@dataclass(frozen=True)
class Named:
    """A value that a step names. `type` is for engines whose steps declare one."""

    name: str
    expression: str
    type: str


@dataclass(frozen=True)
class Step:
    alias: str
    purpose: str
    values: Sequence[Named]


def to_sql(
    model: Model,
    table: str,
    dialect: str,
    *,
    schema: str | None = None,
    view: str | None = None,
    expression: bool = False,
    confidence: bool = False,
) -> str:
    """A SELECT of every column of `table`, then `prediction`, `rule_id` and perhaps `confidence`.

    With `view`, it is wrapped in CREATE VIEW. With `expression`, the result is the CASE for
    `prediction` alone. `schema` holds the table and the view; dots separate its parts.
    """
    engine = dialect_named(dialect)
    if expression and (view is not None or confidence):
        raise OptionError("A bare expression is only the prediction: no view, no confidence.")
    added = [] if expression else ["prediction", "rule_id", *["confidence"] * confidence]
    _refuse_clashes(model, engine, added)
    if expression:
        return _expression(model, engine, table) + "\n"
    if view is not None and view.lower() == table.lower():
        raise OptionError(f"The view needs a name other than its table's, {table!r}.")
    writer = _QueryWriter(model, engine, added)
    return render(
        engine.layout,
        dialect=engine,
        about=_comment_lines(model.comment),
        goal=comment_text(model.goal.name),
        view=view if view is None else qualified(engine, view, schema),
        table=qualified(engine, table, schema),
        added=added,
        steps=writer.steps,
        outputs=writer.outputs,
        fired=writer.fired,
        check=_check(model, engine, writer.cell),
        joined=writer.joined,
    )


def qualified(dialect: Dialect, table: str, schema: str | None) -> str:
    parts = [*(schema.split(".") if schema else ()), table]
    return ".".join(terms.name(dialect, part) for part in parts)


class _QueryWriter:
    """The steps that lead to the last decision's rule, and the outputs that follow from it."""

    def __init__(self, model: Model, dialect: Dialect, added: Sequence[str]) -> None:
        self._dialect = dialect
        self._is_lateral = bool(dialect.step)
        self._operands: dict[str, str] = {}
        self.steps: list[Step] = []
        readings = _readings(model, dialect, self.cell)
        inputs = [self._name("v", c.name, c.name, readings[c.name], c) for c in model.used_inputs]
        if inputs:
            self.steps.append(Step("v", "Each input as the rules see it; NULL if missing.", inputs))
        for number, decision in enumerate(model.decisions[:-1], 1):
            is_plain = _PLAIN_NAME.fullmatch(decision.name) and decision.name.lower() not in added
            alias, column = f"d{number}", decision.as_input
            case = _case(model, decision, dialect, self._operands, _label_outcome(dialect))
            if column.kind is Kind.TEXT:
                case = dialect.exact.format(case)
            spelled = decision.name if is_plain else "label"
            named = self._name(alias, spelled, decision.name, case, column)
            self.steps.append(Step(alias, _purpose(decision), [named]))
        self._add_goal(model, added)

    def cell(self, column: Input) -> str:
        return f"t.{terms.name(self._dialect, column.name)}"

    def joined(self, step: Step) -> str:
        """A step as a lateral join."""
        is_typed = bool(self._dialect.step_types)
        values = (v.expression if is_typed else f"{v.expression} AS {v.name}" for v in step.values)
        types = (
            f"{v.name} {v.type} PATH '$[{at}]' ERROR ON ERROR" for at, v in enumerate(step.values)
        )
        return self._dialect.step.format(
            alias=step.alias,
            values=",\n".join(f"  {value}" for value in values),
            types=",\n".join(f"  {declared}" for declared in types),
        )

    def _name(self, alias: str, name: str, known_as: str, value: str, column: Input) -> Named:
        """Name a value in a step, and record how later steps refer to it."""
        dialect = self._dialect
        quoted = dialect.name(name if self._is_lateral else f"{alias}.{name}")
        self._operands[known_as] = f"{alias}.{quoted}" if self._is_lateral else quoted
        return Named(quoted, value, dialect.step_types.get(column.kind, ""))

    def _add_goal(self, model: Model, added: Sequence[str]) -> None:
        dialect, goal = self._dialect, model.goal
        types = defaultdict(str, dialect.step_types)
        case = _case(model, goal, dialect, self._operands, _name_outcome(dialect))
        self.fired = Named("rule_id", dialect.exact.format(case), types[Kind.TEXT])
        rule_id = "fired.value" if dialect.layout == "sql_sqlite.j2" else "rule_id"
        labels = [terms.constant(dialect, rule.label) for rule in goal.all_rules]
        kind = goal.as_input.kind
        label_type = "BIGINT" if kind is Kind.NUMBER else types[kind]
        self.outputs = [Named("prediction", _lookup(dialect, goal, rule_id, labels), label_type)]
        if "confidence" in added:
            chances = [dialect.double.format(dialect.number(c)) for c in goal.confidences]
            lookup = _lookup(dialect, goal, rule_id, chances)
            self.outputs.append(Named("confidence", lookup, types[Kind.NUMBER]))
        if self._is_lateral:
            self.steps.append(Step("fired", _purpose(goal), [self.fired]))
            self.steps.append(Step("decided", "What that rule says.", self.outputs))


Outcome = Callable[[Rule], tuple[str, object]]  # what follows THEN, and the remark beside it


def _label_outcome(dialect: Dialect) -> Outcome:
    return lambda rule: (terms.constant(dialect, rule.label), rule.name)


def _name_outcome(dialect: Dialect) -> Outcome:
    return lambda rule: (terms.constant(dialect, rule.name), rule.label)


def _case(
    model: Model,
    decision: Decision,
    dialect: Dialect,
    operands: dict[str, str],
    outcome: Outcome,
    first: Sequence[str] = (),
) -> str:
    """A decision as one flat CASE. `first` are WHEN lines that go before the rules."""
    if not decision.rules and not first:
        return outcome(decision.otherwise)[0]
    lines = list(first)
    for rule in decision.all_rules:
        result, remark = outcome(rule)
        evidence = f" ({rule.right:,} of {rule.rows:,} training rows)" if rule.counts else ""
        lines += [f"-- {line}" for line in _comment_lines(rule.comment)]
        if rule is decision.otherwise:
            lines.append(f"ELSE {result}")
        else:
            conditions = terms.grouped(
                [
                    terms.condition(
                        dialect, test, model.columns[test.column], operands[test.column]
                    )
                    for test in rule.tests
                ]
            )
            is_short = sum(map(len, conditions)) + 5 * len(conditions) < _LINE_WIDTH - 20
            joint = " AND " if is_short else "\n      AND "
            lines.append(f"WHEN {joint.join(conditions)} THEN {result}")
        lines[-1] += f"  -- {comment_text(remark)}{evidence}"
    return _block(lines)


def _lookup(dialect: Dialect, decision: Decision, rule_id: str, results: Sequence[str]) -> str:
    """For each rule's name, its entry in `results`."""
    names = defaultdict(list)
    for rule, result in zip(decision.all_rules, results, strict=True):
        if result != results[-1]:
            names[result].append(rule.name)
    lines = [f"WHEN {terms.among(dialect, rule_id, names[r])} THEN {r}" for r in names]
    return _block([*lines, f"ELSE {results[-1]}"]) if lines else results[-1]


def _check(model: Model, dialect: Dialect, cell: Callable[[Input], str]) -> str:
    """A CASE that is 1, or raises an error if any input is unreadable. Empty without inputs."""
    lines = [
        f"WHEN {test}\n      THEN {error}"
        for column in model.used_inputs
        for test, error in terms.checks(dialect, column, cell(column))
    ]
    return _block([*lines, "ELSE 1"]) if lines else ""


def _readings(model: Model, dialect: Dialect, cell: Callable[[Input], str]) -> dict[str, str]:
    constants: dict[str, list[Value]] = defaultdict(list)
    for decision in model.decisions:
        for rule in decision.rules:
            for test in rule.tests:
                constants[test.column] += test.values
    return {
        column.name: terms.reading(dialect, column, cell(column), constants[column.name])
        for column in model.used_inputs
    }


def _expression(model: Model, dialect: Dialect, table: str) -> str:
    """With no steps to name them, readings and earlier decisions are written at every use."""

    def cell(column: Input) -> str:
        quoted = terms.name(dialect, column.name)
        if column.name.lower() == table.lower():  # or an absent column could mean the whole row
            return f"{terms.name(dialect, table)}.{quoted}"
        # SQLite would take an absent column in double quotes for text.
        return backticked(column.name) if dialect.layout == "sql_sqlite.j2" else quoted

    operands = _readings(model, dialect, cell)
    outcome = _label_outcome(dialect)
    for position, decision in enumerate(model.decisions):
        earlier = {d.name for d in model.decisions[:position]}
        uses = (t.column for rule in decision.rules for t in rule.tests if t.column in earlier)
        if sum(len(operands[name]) for name in uses) > _LARGEST_CHAINED_EXPRESSION:
            raise OptionError(
                f"As a bare expression, decision {decision.name!r} would repeat the decisions"
                " before it too many times. Export a query or a view."
            )
        check = _check(model, dialect, cell) if decision is model.goal else ""
        first = [f"WHEN {check} = 0 THEN NULL"] if check else []
        case = _case(model, decision, dialect, operands, outcome, first)
        is_operand = decision is not model.goal and decision.as_input.kind is Kind.TEXT
        operands[decision.name] = dialect.exact.format(case) if is_operand else case
    return operands[model.goal.name]


def _refuse_clashes(model: Model, dialect: Dialect, added: Sequence[str]) -> None:
    def folded(name: str) -> str:
        return name.lower() if dialect.ignores_name_case else name

    for column in model.inputs:
        if folded(column.name) in added:
            raise OptionError(
                f"The input {column.name!r} clashes with the column {folded(column.name)} that"
                " the query adds. Rename the input, or export a bare expression."
            )
    _refuse_alike(dialect, "columns", (column.name for column in model.used_inputs), folded)
    if dialect.ignores_trailing_spaces:
        for decision in model.decisions:
            names = (rule.name for rule in decision.all_rules)
            _refuse_alike(dialect, "rules", names, lambda name: name.rstrip(" "))


def _refuse_alike(
    dialect: Dialect, noun: str, names: Iterable[str], key: Callable[[str], str]
) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if seen.setdefault(key(name), name) != name:
            raise OptionError(
                f"{dialect.title} cannot tell the {noun} {seen[key(name)]!r} and {name!r} apart."
                " Rename one."
            )


def _purpose(decision: Decision) -> str:
    return f"Decide {comment_text(decision.name)}: the first rule that holds wins."


def _comment_lines(comment: str) -> list[str]:
    return [comment_text(line) for line in comment.splitlines()]


def _block(lines: Sequence[str]) -> str:
    return "CASE\n" + "".join(f"    {line}\n" for line in lines) + "  END"
