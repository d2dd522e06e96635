"""A random forest from the same grower: the simplifier's teacher, and its source of candidates."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulegen.data.bins.binned import Dataset
from rulegen.induction.folds import content_order
from rulegen.induction.grower import grower_for
from rulegen.induction.nodes import Codes, Floats, Nodes
from rulegen.induction.routing import route
from rulegen.induction.settings import Settings
from rulegen.induction.weighing import cases_of
from rulegen.kernels import in_parallel, thread_count

_FEW_VALUES = 4
_LEAST_BLOCK, _MOST_BLOCK = 2**12, 2**15  # rows that one thread predicts at a time


@dataclass(frozen=True, eq=False)
class Forest:
    trees: list[Nodes]
    dataset: Dataset  # what it was grown on
    undrawn: list[NDArray[np.intp]]  # for each tree, the rows that it did not see

    def probabilities(self, codes: Codes) -> NDArray[np.float32]:
        """[row, class]: the mean over trees of the class shares in the row's leaf."""
        shares = self._shares
        total = np.zeros((len(codes), len(self.dataset.classes)), np.float32)
        block = min(max(-(-len(codes) // thread_count()), _LEAST_BLOCK), _MOST_BLOCK)

        def add_block(start: int) -> None:
            rows = slice(start, start + block)
            for tree, share in zip(self.trees, shares, strict=True):
                total[rows] += share.take(route(tree, codes[rows]), axis=0)

        in_parallel(add_block, range(0, len(codes), block))
        total /= len(self.trees)
        return total

    @cached_property
    def out_of_bag(self) -> NDArray[np.float32]:
        """`probabilities` of the training rows, each from only the trees that did not see it.

        A row that every tree saw gets the class shares at the roots.
        """
        total = np.zeros((len(self.dataset), len(self.dataset.classes)), np.float32)
        votes = np.zeros((len(total), 1), np.float32)
        for tree, share, rows in zip(self.trees, self._shares, self.undrawn, strict=True):
            total[rows] += share.take(route(tree, self.dataset.codes.take(rows, axis=0)), axis=0)
            votes[rows] += 1
        prior = np.mean([share[0] for share in self._shares], axis=0)
        return np.where(votes > 0, total / np.maximum(votes, 1), prior).astype(np.float32)

    @cached_property
    def _shares(self) -> list[NDArray[np.float32]]:
        weights = (tree.weights for tree in self.trees)
        return [(each / each.sum(axis=1, keepdims=True)).astype(np.float32) for each in weights]


def grow_forest(
    dataset: Dataset,
    trees: int,
    *,
    weights: Floats | None = None,
    seed: int = 0,
    min_leaf: int = 1,
) -> Forest:
    """Two-way Gini trees, each on a resample of the rows and a few random columns at each node."""
    cases, width = cases_of(dataset, weights), len(dataset.features)
    grower = grower_for(dataset, Settings("gini", "subsets", min_leaf=min_leaf), cases)
    grower.plan["tries"] = max(math.ceil(math.sqrt(width)), min(math.ceil(width / 3), 16))
    grower.plan["few_values"] = _FEW_VALUES
    order = content_order(dataset)
    order = order[cases["copies"][order] > 0]

    def grow_tree(number: int) -> tuple[Nodes, NDArray[np.intp]]:
        random = np.random.default_rng([seed, number])
        draws = np.bincount(order[random.integers(len(order), size=len(order))], None, len(cases))
        resampled = cases.copy()
        resampled["weight"] *= draws
        resampled["copies"] *= draws > 0
        plan = grower.plan.copy()
        plan["random"] = random.integers(2**62) * 2 + 1
        return grower.grow_by(plan, dataset.codes, resampled), np.flatnonzero(draws == 0)

    grown = in_parallel(grow_tree, range(trees))
    return Forest([tree for tree, _ in grown], dataset, [rows for _, rows in grown])
