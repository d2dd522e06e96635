"""How mixed a set of rows is. A set's cost is its impurity times its weight, so costs add up."""

import math

import numpy as np

from rulegen.induction.nodes import Floats
from rulegen.kernels import inner, kernel

ENTROPY, GINI, ERROR = range(3)
IMPURITY_OF = {
    "entropy": ENTROPY,
    "gain_ratio": ENTROPY,
    "influence": ENTROPY,
    "gini": GINI,
    "error": ERROR,
}
TIE = 1e-12  # gains that differ by less are equal, and the first one found wins

_TABULATED = 2048
_BITS = np.arange(_TABULATED) * np.log2(np.maximum(np.arange(_TABULATED), 1))


@inner
def bits(weight: float) -> float:
    """weight * log2(weight). Nearly all weights are small whole numbers, and are looked up."""
    whole = np.uint64(np.int64(weight))
    if weight < _TABULATED and np.int64(weight) == weight:
        return _BITS[whole]  # type: ignore[no-any-return]
    return weight * math.log2(weight)


@inner
def cost(table: Floats, row: int, classes: int, impurity: int) -> float:
    """The cost of one row of a table of class weights."""
    total = part = 0.0
    for label in range(classes):
        weight = table[row, label]
        total += weight
        if impurity == GINI:
            part += weight * weight
        elif impurity == ENTROPY:
            part += bits(weight)
        elif weight > part:
            part = weight
    if impurity == GINI:
        return total - part / total
    return (bits(total) if impurity == ENTROPY else total) - part


def costs(weights: Floats, impurity: int) -> Floats:
    """The cost of each row of class weights. No row may be empty."""
    result = np.empty(len(weights))
    _fill_costs(np.array(weights, np.float64, order="C"), impurity, result)
    return result


@kernel
def _fill_costs(weights: Floats, impurity: int, result: Floats) -> None:
    for row in range(len(weights)):
        result[row] = cost(weights, row, weights.shape[1], impurity)
