"""How mixed a set of rows is. A set's cost is its impurity times its weight, so costs add up."""

import math

import numpy as np

from rulegen.induction.nodes import Floats
from rulegen.induction.settings import ENTROPY, GINI
from rulegen.kernels import inner, kernel

TIE = 1e-12  # gains that differ by less are equal, and the first one found wins

_TABULATED = 2048
_BITS = np.arange(_TABULATED) * np.log2(np.maximum(np.arange(_TABULATED), 1))


@inner
def bits(weight: float) -> float:
    """weight * log2(weight). Nearly all weights are small whole numbers, and are looked up."""
    if weight < _TABULATED and np.int64(weight) == weight:
        tabulated: float = _BITS[np.uint32(np.int64(weight))]
        return tabulated
    return weight * math.log2(weight)


@inner
def with_class(purity: float, weight: float, impurity: int) -> float:
    """A running figure of how much of a set is in few classes, after one more class."""
    if impurity == GINI:
        return purity + weight * weight
    if impurity == ENTROPY:
        return purity + bits(weight)
    return weight if weight > purity else purity


@inner
def cost_from(purity: float, total: float, impurity: int) -> float:
    if impurity == GINI:
        return total - purity / total
    return (bits(total) if impurity == ENTROPY else total) - purity


@inner
def cost(table: Floats, row: int, classes: int, impurity: int) -> float:
    """The cost of one row of a table of class weights."""
    total = purity = 0.0
    for label in range(classes):
        total += table[row, label]
        purity = with_class(purity, table[row, label], impurity)
    return cost_from(purity, total, impurity)


def costs(weights: Floats, impurity: int) -> Floats:
    """The cost of each row of class weights. No row may be empty."""
    result = np.empty(len(weights))
    _fill_costs(np.array(weights, np.float64, order="C"), impurity, result)
    return result


@kernel
def _fill_costs(weights: Floats, impurity: int, result: Floats) -> None:
    for row in range(len(weights)):
        result[row] = cost(weights, row, weights.shape[1], impurity)
