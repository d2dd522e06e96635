"""The result of evaluating rules: as attributes, as JSON and as readable text."""

from dataclasses import asdict, dataclass
from typing import Any

from rulegen.notes import counted, printable
from rulegen.rules.confusion import Confusion, percent
from rulegen.rules.drift import RuleFigures
from rulegen.rules.layout import aligned
from rulegen.rules.surprises import Surprises

_WIDEST_MATRIX = 12
_MOST_MISTAKES = 15


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`confusion` sets `decision` against the column `target`. Without labels, both are None."""

    decision: str
    target: str | None
    confusion: Confusion | None
    rules: tuple[RuleFigures, ...]
    surprises: Surprises

    @property
    def rows(self) -> int:
        return self.surprises.rows

    @property
    def unlabelled(self) -> int:
        """Rows that count toward coverage only."""
        return self.rows - (self.confusion.rows if self.confusion else 0)

    @property
    def accuracy(self) -> float:
        """NaN without labels, like the other scores."""
        return self.confusion.accuracy if self.confusion else float("nan")

    @property
    def balanced_accuracy(self) -> float:
        return self.confusion.balanced_accuracy if self.confusion else float("nan")

    @property
    def baseline(self) -> float:
        return self.confusion.baseline if self.confusion else float("nan")

    @property
    def shifted(self) -> list[RuleFigures]:
        """The rules whose coverage or precision has moved beyond chance."""
        return [figures for figures in self.rules if figures.shifts]

    @property
    def has_training_figures(self) -> bool:
        return any(figures.training_rows for figures in self.rules)

    @property
    def has_drift(self) -> bool:
        return bool(self.shifted or self.surprises.unseen or self.surprises.gaps)

    def drift(self) -> list[str]:
        """A sentence for each shifted rule, and for each column with unseen values or new gaps."""
        of = " of {!r}" if self.rules[0].decision != self.rules[-1].decision else ""
        return self.surprises.sentences() + [
            f"Rule {figures.rule}{of.format(figures.decision)}: {figures.describe_shifts()}."
            for figures in self.shifted
        ]

    def to_dict(self) -> dict[str, Any]:
        confusion, surprises = self.confusion, self.surprises
        return {
            "decision": self.decision,
            "target": self.target,
            "rows": self.rows,
            "unlabelled": self.unlabelled,
            "accuracy": confusion and confusion.accuracy,
            "balanced_accuracy": confusion and confusion.balanced_accuracy,
            "baseline": confusion and confusion.baseline,
            "classes": [asdict(score) for score in confusion.scores] if confusion else [],
            "confusion": confusion.matrix if confusion else [],
            "rules": [{**vars(figures), "shifts": list(figures.shifts)} for figures in self.rules],
            "unseen": {
                column: {"rows": rows, "examples": surprises.examples(column)}
                for column, rows in surprises.unseen.items()
            },
            "new_gaps": dict(surprises.gaps),
            "has_drift": self.has_drift,
        }

    def __repr__(self) -> str:
        parts = self._scores(self.confusion) if self.confusion else [counted(self.rows, "row")]
        decisions = dict.fromkeys(figures.decision for figures in self.rules)
        return "\n\n".join([*parts, *map(self._rule_table, decisions), self._drift_text()])

    def _scores(self, confusion: Confusion) -> list[str]:
        left_out = f", and {self.unlabelled:,} without a label" if self.unlabelled else ""
        headline = (
            f"Accuracy           {percent(self.accuracy):>6}  "
            f"of {printable(self.decision)} on {counted(confusion.rows, 'row')}{left_out}\n"
            f"Balanced accuracy  {percent(self.balanced_accuracy):>6}\n"
            f"Baseline           {percent(self.baseline):>6}  always {confusion.commonest!r}"
        )
        classes = aligned(
            ["Class", "rows", "precision", "recall"],
            [
                [score.label, f"{score.rows:,}", percent(score.precision), percent(score.recall)]
                for score in confusion.scores
            ],
        )
        return [headline, _confusion_text(confusion), classes]

    def _rule_table(self, decision: str) -> str:
        rules = [figures for figures in self.rules if figures.decision == decision]
        header = ["Rule", decision, "rows"]
        rows = [[figures.rule, figures.label, f"{figures.rows:,}"] for figures in rules]
        for name in ("coverage", "training_coverage", "precision", "training_precision"):
            shares = [getattr(figures, name) for figures in rules]
            if any(share is not None for share in shares):
                header.append(name.replace("_", " "))
                for row, figures, share in zip(rows, rules, shares, strict=True):
                    row.append(("* " if name in figures.shifts else "") + percent(share))
        return aligned(header, rows, left=2)

    def _drift_text(self) -> str:
        lines = self.drift()
        if not self.has_training_figures:
            lines.append("The rules carry no current counts, so shifts cannot be tested.")
        title = "Drift (* is beyond chance)" if self.shifted else "Drift"
        listed = lines or ["No shift beyond chance, no unseen values and no new gaps."]
        return "\n  ".join([title, *map(printable, listed)])


def _confusion_text(confusion: Confusion) -> str:
    if len(confusion.classes) > _WIDEST_MATRIX:
        mistakes = [[*pair, f"{rows:,}"] for *pair, rows in confusion.mistakes(_MOST_MISTAKES)]
        return "Commonest mistakes\n" + aligned(["Actual", "predicted", "rows"], mistakes, left=2)
    rows = [
        [label, *(f"{count:,}" for count in counts)]
        for label, counts in zip(confusion.classes, confusion.matrix, strict=True)
    ]
    return aligned(["Actual \\ predicted", *confusion.classes], rows)
