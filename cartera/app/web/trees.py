"""A large tree, cut down to what a screen can draw. Its outline holds the rest."""

from collections import deque
from dataclasses import replace

from cartera.core.views import Diagram

MOST_LEAVES = 7


def crown(root: Diagram) -> Diagram:
    """The splits nearest the root. A box that stands for a branch says how much it hides."""
    drawn, waiting, leaves = set(), deque([root]), 1
    while waiting:
        node = waiting.popleft()
        if node.children and leaves + len(node.children) - 1 <= MOST_LEAVES:
            drawn.add(id(node))
            waiting.extend(node.children)
            leaves += len(node.children) - 1

    def cut(node: Diagram) -> Diagram:
        if id(node) in drawn or not node.children:
            return replace(node, children=[cut(child) for child in node.children])
        return replace(node, lines=[*node.lines, f"+ {splits(node)} more"], children=[])

    return cut(root)


def splits(node: Diagram) -> int:
    return bool(node.children) + sum(map(splits, node.children))
