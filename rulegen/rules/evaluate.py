"""Running rules over batches of rows, in constant memory, to score them or to count them afresh.

A decision's true labels are in the column of its name. `target` names another column for the last
decision, or picks an earlier decision by its name.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rulegen.errors import DataError, suggest
from rulegen.notes import note, progress
from rulegen.rules.columns import Table, cells_by_name, column_names
from rulegen.rules.confusion import Confusion
from rulegen.rules.drift import compare_rules
from rulegen.rules.evaluation import Evaluation
from rulegen.rules.interpret import Interpreter
from rulegen.rules.labels import LabelCounter
from rulegen.rules.model import Decision, Model
from rulegen.rules.surprises import Surprises


def evaluate(model: Model, batches: Iterable[Table], target: str | None = None) -> Evaluation:
    """Without labels, there is still each rule's coverage, and what has drifted."""
    run = _Run(model, batches, target)
    rules_in_all = sum(len(decision.all_rules) for decision in model.decisions)
    figures = tuple(
        figure
        for decision, covered in zip(model.decisions, run.covered, strict=True)
        for figure in compare_rules(
            decision, covered.tolist(), run.recounted.get(decision.name), rules_in_all
        )
    )
    if not run.recounted:
        note(f"{run.why_unlabelled()} Only coverage and drift are measured.")
        return Evaluation(model.goal.name, None, None, figures, run.surprises)
    scored = run.recounted.get(target or "") or list(run.recounted.values())[-1]
    column = run.counters[scored.name].column
    return Evaluation(scored.name, column, Confusion(scored), figures, run.surprises)


def recount(model: Model, batches: Iterable[Table], target: str | None = None) -> Model:
    """The same rules, with counts from these rows. A decision without labels keeps its own."""
    run = _Run(model, batches, target)
    if not run.recounted:
        raise DataError(f"{run.why_unlabelled()} Counts need labels.")
    read = {column.name for column in model.used_inputs}
    inputs = tuple(
        replace(column, gaps=run.surprises.missing[column.name]) if column.name in read else column
        for column in model.inputs
    )
    decisions = tuple(run.recounted.get(decision.name, decision) for decision in model.decisions)
    return Model(inputs, decisions, model.comment)


class _Run:
    """Everything that one pass over the batches counts."""

    def __init__(self, model: Model, batches: Iterable[Table], target: str | None) -> None:
        self._model, self._target = model, target
        self._names: list[str] = []
        self.surprises = Surprises()
        self.covered = [np.zeros(len(decision.all_rules), np.int64) for decision in model.decisions]
        self.counters = {
            decision.name: LabelCounter(decision, self._label_column(decision))
            for decision in model.decisions
        }
        interpreter = Interpreter(model)
        for batch in batches:
            self._add(batch, interpreter)
            progress(f"Scored {self.surprises.rows:,} rows")
        if not self.surprises.rows:
            raise DataError("The table has no rows.")
        self.recounted = {
            name: decision
            for name, counter in self.counters.items()
            if (decision := counter.recounted())
        }

    def why_unlabelled(self) -> str:
        column = self._target or self._model.goal.name
        if column in self._names:
            return f"Column {column!r} has no labels."
        others = (name for name in self._names if name not in self._model.columns)
        return f"The table has no column {column!r}.{suggest(column, others)}"

    def _label_column(self, decision: Decision) -> str:
        names_a_decision = any(other.name == self._target for other in self._model.decisions)
        is_renamed = decision is self._model.goal and not names_a_decision
        return self._target if self._target is not None and is_renamed else decision.name

    def _add(self, batch: Table, interpreter: Interpreter) -> None:
        self._names = column_names(batch)
        if self._target is not None and self._target not in self._names:
            raise DataError(self.why_unlabelled())
        fired = interpreter.fired(batch, self.surprises)
        for counter, covered, positions in zip(
            self.counters.values(), self.covered, fired, strict=True
        ):
            covered += np.bincount(positions, minlength=len(covered))
            if counter.column in self._names:
                counter.add(cells_by_name(batch, [counter.column])[counter.column], positions)
