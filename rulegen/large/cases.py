"""What each row of a block counts for: `weighing.cases_of`, with its scale known beforehand."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rulegen.induction.nodes import Floats, Records
from rulegen.induction.weighing import CASE, ClassWeight, class_weights
from rulegen.large.passes import Block
from rulegen.large.sample import Sample, class_totals

_MOST_COPIES = 2**24


@dataclass(frozen=True, eq=False)
class Weighing:
    """By default, every row counts once."""

    are_copies: bool = False  # the user's weights are whole numbers
    factors: Floats | None = None  # by class, where weights are relative
    step: float = 1.0  # relative weights are multiples of it, so that any sum of them is exact
    counted_lots: Floats | None = None  # 1 or 0 for each lot, if only some are counted

    def cases(self, block: Block) -> Records:
        cases = np.empty(len(block.labels), CASE)
        cases["label"] = block.labels
        own = 1.0 if block.weights is None else block.weights
        cases["copies"] = cases["weight"] = own if self.are_copies else 1.0
        if self.factors is not None:
            cases["weight"] = np.ceil(own * self.factors[block.labels] / self.step) * self.step
            cases["copies"] *= cases["weight"] > 0
        if self.counted_lots is not None:
            cases["weight"] *= self.counted_lots[block.lots]
            cases["copies"] *= self.counted_lots[block.lots]
        return cases

    def only(self, is_counted: np.ndarray) -> "Weighing":
        return replace(self, counted_lots=is_counted.astype(np.float64))


def weighing_for(sample: Sample, class_weight: ClassWeight) -> Weighing:
    """Relative weights are scaled to leave the total alone, as they are in memory."""
    weights, training = sample.census.weights, sample.training
    totals = copies = sample.sizes.astype(np.float64)
    are_copies = weights.are_whole and weights.greatest < _MOST_COPIES
    if sample.weights_column is not None:
        totals = class_totals(weights.totals, training)
        copies = totals if are_copies else class_totals(weights.weighted_rows, training)
    if class_weight is None and are_copies:
        return Weighing(are_copies=sample.weights_column is not None)
    by_class = class_weights(training.classes, totals, class_weight or {})
    counted = copies[by_class > 0].sum()
    # Rounded, because the order in which fractions were summed shows in their last digits.
    factors = (by_class * totals / (by_class @ totals)).astype(np.float32) * counted
    factors = np.divide(factors, totals, out=np.zeros(len(totals)), where=totals > 0)
    mantissas, exponents = np.frexp(factors)
    factors = np.ldexp(mantissas.astype(np.float32).astype(np.float64), exponents)
    return Weighing(are_copies, factors, math.ldexp(1.0, math.frexp(counted)[1] - 50))
