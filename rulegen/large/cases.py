"""What each row of a block counts for: `weighing.cases_of`, with its scale found beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from rulegen.induction.nodes import Floats, Records
from rulegen.induction.weighing import (
    CASE,
    MOST_COPIES,
    ClassWeight,
    class_weights,
    on_grid,
    totals,
)
from rulegen.large.passes import Block, Blocks
from rulegen.large.sample import Sample, in_class_order


@dataclass(frozen=True, eq=False)
class Weighing:
    """By default, every row counts once."""

    classes: int
    are_copies: bool = False  # the user's weights are whole numbers
    by_class: Floats | None = None  # given whenever weights are relative
    greatest: float = 1.0  # of the relative weights
    bound: float = 1.0  # on the sum of the weights, once the greatest is 1
    scale: float = 1.0
    is_lot_counted: NDArray[np.bool_] | None = None

    def cases(self, block: Block) -> Records:
        cases = np.empty(len(block.labels), CASE)
        cases["label"] = block.labels
        own = 1.0 if block.weights is None else block.weights
        cases["copies"] = cases["weight"] = own if self.are_copies else 1.0
        if self.by_class is not None:
            weights = self.by_class[block.labels] * (1.0 if self.are_copies else own)
            cases["copies"] *= weights > 0
            relative = on_grid(cases["weight"] * (weights / self.greatest), self.bound)
            cases["weight"] = on_grid(relative * self.scale, self.bound * self.scale)
        if self.is_lot_counted is not None:
            cases[~self.is_lot_counted[block.lots]] = 0
        return cases

    def totals(self, blocks: Blocks) -> Floats:
        def add_up(share: Iterator[Block]) -> Floats:
            return reduce(np.add, (totals(self.cases(block), self.classes) for block in share))

        return blocks.fold("weighing the rows", add_up)


def class_weights_for(sample: Sample, class_weight: ClassWeight) -> Floats | None:
    if class_weight is None:
        return None
    weights, sizes = sample.census.weights, sample.sizes.astype(np.float64)
    if sample.weights_column is not None:
        sizes = in_class_order(weights.totals, sample.training)
    if not weights.are_whole:  # the order in which fractions were summed shows in the last digits
        mantissas, exponents = np.frexp(sizes)
        sizes = np.ldexp(mantissas.round(8), exponents)
    return class_weights(sample.training.classes, sizes, class_weight)


def weighing_for(sample: Sample, blocks: Blocks, by_class: Floats | None) -> Weighing:
    """Relative weights take a pass, to be scaled so that they leave the total alone."""
    classes, weights = len(sample.sizes), sample.census.weights
    heaviest = np.ones(classes)
    if sample.weights_column is not None:
        heaviest = in_class_order(weights.greatest, sample.training)
    are_copies = weights.are_whole and bool(heaviest.max() < MOST_COPIES)
    if by_class is None and are_copies:
        return Weighing(classes, are_copies)
    by_class = np.ones(classes) if by_class is None else by_class
    greatest = (by_class if are_copies else by_class * heaviest).max()
    bound = (heaviest * (by_class / greatest)).max() if are_copies else 1.0
    unscaled = Weighing(classes, are_copies, by_class, greatest, bound * len(sample))
    summed = unscaled.totals(blocks)
    return replace(unscaled, scale=summed[-1] / summed[:-1].sum())
