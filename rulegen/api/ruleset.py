"""A rule set: the model, with everything that a user does with it one method away.

Each method imports its stage when it is called, so that exporting never loads pandas.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rulegen.files import PathLike, write_text
from rulegen.rules.model import Label, Model

if TYPE_CHECKING:
    import pandas as pd

    from rulegen.rules.check import Findings
    from rulegen.rules.consult import Consultation
    from rulegen.rules.diff import Difference
    from rulegen.rules.evaluate import Evaluation
    from rulegen.rules.explain import Explanation
    from rulegen.rules.row import RowRunner
    from rulegen.verify.verification import Verification

Row = Mapping[str, Any]


class RuleSet(Model):
    """Ordered IF-THEN rules, as learned or as loaded from a rule file. It is immutable."""

    @classmethod
    def of(cls, model: Model) -> RuleSet:
        return cls(model.inputs, model.decisions, model.comment)

    def predict(self, table: pd.DataFrame | PathLike | Row) -> pd.Series[Any] | Label:
        """A Series of labels with the table's index, or the label of one row."""
        if isinstance(table, Mapping):
            return self._runner.predict(table)
        from rulegen.rules.interpret import predict

        return predict(self, self._frame(table))

    def predict_proba(self, table: pd.DataFrame | PathLike) -> pd.DataFrame:
        """Each class's chance, from the smoothed training counts of the rule that fires."""
        from rulegen.rules.interpret import predict_proba

        return predict_proba(self, self._frame(table))

    def evaluate(self, table: pd.DataFrame | PathLike, target: str | None = None) -> Evaluation:
        """Accuracy, and each rule's figures beside those from training."""
        from rulegen.rules.evaluate import evaluate

        return evaluate(self, [self._frame(table, target or self.goal.name)], target)

    def explain(self, row: Row) -> Explanation:
        """Why one case gets its answer, and the smallest change that would give another."""
        from rulegen.rules.explain import explain

        return explain(self, row)

    def ask(self) -> Consultation:
        """A consultation that asks only for the inputs that can still change the answer."""
        from rulegen.rules.consult import Consultation

        return Consultation(self)

    def check(self) -> Findings:
        """Contradictions, rules that cannot fire or are not needed, and unused inputs."""
        from rulegen.rules.check import check

        return check(self)

    def diff(
        self, new: Model, table: pd.DataFrame | PathLike | None = None, target: str | None = None
    ) -> Difference:
        """What changed from these rules to `new`, and which cases get another answer."""
        from rulegen.api.comparing import compare

        return compare(self, new, table, target)

    def simplify(self) -> RuleSet:
        """The same answer on every possible row, without redundant tests and rules."""
        from rulegen.rules.shorten import shorten

        return RuleSet.of(shorten(self))

    def verify(
        self, table: pd.DataFrame | PathLike | None = None, *, database: str | None = None
    ) -> Verification:
        """Run the exports against the interpreter. With `database`, `table` names a table in it."""
        from rulegen.verify.verification import verify

        return verify(self, table, database=database)

    def to_dsl(self) -> str:
        from rulegen.formats.dsl import to_dsl

        return to_dsl(self)

    def to_python(self) -> str:
        from rulegen.formats.python import to_python

        return to_python(self)

    def to_sql(
        self,
        table: str = "data",
        dialect: str = "sqlite",
        *,
        schema: str | None = None,
        view: str | None = None,
        expression: bool = False,
        confidence: bool = False,
    ) -> str:
        """One SELECT over `table`; or a view of that name, or the bare CASE expression."""
        from rulegen.formats.sql import to_sql

        return to_sql(
            self,
            table,
            dialect,
            schema=schema,
            view=view,
            expression=expression,
            confidence=confidence,
        )

    def render(self, template: str) -> str:
        """The rules laid out by your own jinja2 template text, run in a sandbox."""
        from rulegen.formats.custom import render_custom

        return render_custom(self, template)

    def save(self, path: PathLike) -> None:
        write_text(path, self.to_dsl())

    def __str__(self) -> str:
        return self.to_dsl()

    @cached_property
    def _runner(self) -> RowRunner:
        from rulegen.rules.row import RowRunner

        return RowRunner(self)

    def _frame(self, table: pd.DataFrame | PathLike, target: str | None = None) -> pd.DataFrame:
        from rulegen.data.scoring import frame_for

        return frame_for(self, table, target=target)


def parse(text: str) -> RuleSet:
    """The rules that a rule file's text states."""
    from rulegen.formats.reader import parse_model

    return RuleSet.of(parse_model(text))


def load(path: PathLike) -> RuleSet:
    """The rules in a rule file. No code in it is run."""
    from rulegen.formats.reader import load_model

    return RuleSet.of(load_model(path))
