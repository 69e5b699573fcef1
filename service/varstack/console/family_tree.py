"""Laying out an environment's ancestry as a picture: a row for each generation, the oldest on top."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

NODE_HEIGHT = 30
_CHARACTER_WIDTH = 8
_PADDING = 28
_GAP = 16
_ROW_HEIGHT = 62
_MARGIN = 2


@dataclass(frozen=True, slots=True)
class TreeNode:
    """An environment in the picture. `x` is its middle, and `y` its top."""

    name: str
    x: int
    y: int
    width: int


@dataclass(frozen=True, slots=True)
class Tree:
    """The picture's nodes and edges. An edge runs from a parent to its child."""

    nodes: list[TreeNode]
    edges: list[tuple[TreeNode, TreeNode]]
    width: int
    height: int


def lay_out(parents: Mapping[str, Sequence[str]]) -> Tree:
    """Lay out the picture. `parents` has each environment after all of its own."""
    rows = _generations(parents)
    width = max(_span(row) for row in rows) + 2 * _MARGIN
    nodes = {}
    for depth, row in enumerate(rows):
        left = (width - _span(row)) // 2
        for name in row:
            nodes[name] = TreeNode(
                name, left + _width(name) // 2, _MARGIN + depth * _ROW_HEIGHT, _width(name)
            )
            left += _width(name) + _GAP
    edges = [(nodes[parent], nodes[name]) for name, own in parents.items() for parent in own]
    return Tree(list(nodes.values()), edges, width, (len(rows) - 1) * _ROW_HEIGHT + NODE_HEIGHT + 2 * _MARGIN)


def _generations(parents: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Each stands just above its highest child, so that few edges pass behind another environment."""
    heights = dict.fromkeys(parents, 0)
    for name in reversed(list(parents)):
        for parent in parents[name]:
            heights[parent] = max(heights[parent], heights[name] + 1)
    levels = range(max(heights.values()), -1, -1)
    return [[name for name in parents if heights[name] == level] for level in levels]


def _width(name: str) -> int:
    return len(name) * _CHARACTER_WIDTH + _PADDING


def _span(row: list[str]) -> int:
    return sum(map(_width, row)) + _GAP * (len(row) - 1)
