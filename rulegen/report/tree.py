"""A tree drawn as nested, foldable branches. Of a large one, the nodes with most rows are drawn."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rulegen.report.layout import colours_of, lay_out

if TYPE_CHECKING:
    from rulegen.rules.outline import TreeNode

_MOST_NODES = 150
_MOST_DEPTH = 12


@dataclass
class Branch:
    node: TreeNode
    rows: int
    children: list[Branch] = field(default_factory=list)
    left_out: int = 0  # nodes under those of its children that are not drawn


def tree_html(outline: Sequence[TreeNode]) -> str:
    """A fragment with its own styles, for a page or a notebook."""
    branches = [Branch(node, sum(rows for _, rows in node.counts)) for node in outline]
    drawn = _largest(branches)
    sizes = [1] * len(outline)
    for position in range(len(outline) - 1, 0, -1):
        sizes[outline[position].parent] += sizes[position]
    for position, branch in enumerate(branches[1:], 1):
        parent = branches[branch.node.parent]
        if position in drawn:
            parent.children.append(branch)
        else:
            parent.left_out += sizes[position]
    classes = {node.label for node in outline}.union(dict(outline[0].counts))
    return lay_out("tree", root=branches[0], colours=colours_of(classes))


def _largest(branches: list[Branch]) -> set[int]:
    children: list[list[int]] = [[] for _ in branches]
    for position, branch in enumerate(branches[1:], 1):
        children[branch.node.parent].append(position)
    drawn: set[int] = set()
    waiting = [(0, 0, 0)]
    while waiting and len(drawn) < _MOST_NODES:
        _, position, depth = heapq.heappop(waiting)
        drawn.add(position)
        for child in children[position] if depth < _MOST_DEPTH else ():
            heapq.heappush(waiting, (-branches[child].rows, child, depth + 1))
    return drawn
