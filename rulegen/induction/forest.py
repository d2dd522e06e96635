"""A random forest from the same grower: the simplifier's teacher, and its source of candidates."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulegen.data.binned import Dataset
from rulegen.induction.folds import content_order
from rulegen.induction.grower import grower_for
from rulegen.induction.nodes import Codes, Floats, Nodes
from rulegen.induction.routing import route
from rulegen.induction.settings import Settings
from rulegen.induction.weighing import cases_of, counted_rows
from rulegen.kernels import in_parallel, thread_count

_FEW_VALUES = 4
_BLOCK_ROWS = 2**15


@dataclass(frozen=True, eq=False)
class Forest:
    trees: list[Nodes]

    def probabilities(self, codes: Codes) -> NDArray[np.float32]:
        """[row, class]: the mean over trees of the class shares in the row's leaf."""
        shares = self._shares
        total = np.zeros((len(codes), shares[0].shape[1]), np.float32)
        block = min(max(-(-len(codes) // thread_count()), 1024), _BLOCK_ROWS)

        def add_block(start: int) -> None:
            rows = slice(start, start + block)
            for tree, share in zip(self.trees, shares, strict=True):
                total[rows] += share.take(route(tree, codes[rows]), axis=0)

        in_parallel(add_block, range(0, len(codes), block))
        return total

    @cached_property
    def _shares(self) -> list[NDArray[np.float32]]:
        weights = [tree.weights.astype(np.float32) for tree in self.trees]
        return [each / (each.sum(axis=1, keepdims=True) * len(weights)) for each in weights]


def grow_forest(
    dataset: Dataset,
    trees: int,
    *,
    weights: Floats | None = None,
    seed: int = 0,
    min_leaf: int = 1,
) -> Forest:
    """Two-way Gini trees, each on a resample of the rows and a few random columns at each node."""
    cases = cases_of(dataset, weights)
    grower = grower_for(dataset, Settings("gini", "subsets", min_leaf=min_leaf), cases)
    order = content_order(dataset)
    order = order[cases["copies"][order] > 0]

    def grow_tree(number: int) -> Nodes:
        random = np.random.default_rng([seed, number])
        draws = np.bincount(order[random.integers(len(order), size=len(order))], None, len(cases))
        resampled = cases.copy()
        resampled["weight"] *= draws
        resampled["copies"] *= draws > 0
        plan = grower.plan.copy()
        plan["tries"] = math.ceil(math.sqrt(len(dataset.features)))
        plan["few_values"] = _FEW_VALUES
        plan["random"] = random.integers(2**62) * 2 + 1
        rows = counted_rows(resampled)
        return grower.grow_by(plan, dataset.codes, resampled, rows, lambda f, x: list(map(f, x)))

    return Forest(in_parallel(grow_tree, range(trees)))
