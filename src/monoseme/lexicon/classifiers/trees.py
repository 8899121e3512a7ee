"""Gradient-boosted trees as plain arrays, and the kernels that walk them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from monoseme.core.jit import noalloc_kernel

LEAF, MAX_DEPTH = np.float32(np.inf), 64
BLOCK = 128  # Rows that go down a tree side by side, so that no step waits for the one before.


class Trees(NamedTuple):
    """Node i sends a row to node `lefts[i]`, or to the next if its input number `inputs[i]` exceeds `cuts[i]`.

    A leaf is its own left child, and `checked` gives it a cut that nothing exceeds.
    `values` are mean log odds under each node.
    """

    roots: np.ndarray
    depths: np.ndarray
    inputs: np.ndarray
    cuts: np.ndarray
    lefts: np.ndarray
    values: np.ndarray

    @classmethod
    def checked(cls, stored: Mapping[str, Any], width: int) -> "Trees":
        """Trees in which every step stays inside the arrays, which the kernels take on trust."""
        types = {name: np.float32 if name in ("cuts", "values") else np.uint32 for name in cls._fields}
        trees = cls(*(np.array(stored[name], kind).ravel() for name, kind in types.items()))
        (nodes,) = set(map(len, (trees.inputs, trees.cuts, trees.lefts, trees.values)))
        trees.cuts[trees.lefts == np.arange(nodes)] = LEAF
        rights = trees.lefts.astype(np.int64) + (trees.cuts != LEAF)
        limits = ((rights, nodes), (trees.roots, nodes), (trees.inputs, width), (trees.depths, MAX_DEPTH))
        if len(trees.roots) != len(trees.depths) or any((values >= limit).any() for values, limit in limits):
            raise ValueError("its trees do not hold together")
        return trees

    def log_odds(self, rows: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(rows))
        _add_leaves(self, rows, np.empty(BLOCK, np.uint32), sums)
        return sums

    def contributions(self, rows: np.ndarray) -> np.ndarray:
        """How far each input moves each row's log odds on its way down the trees."""
        moves = np.zeros(rows.shape)
        _add_moves(self, rows, moves)
        return moves


@noalloc_kernel
def _add_leaves(trees: Trees, rows: np.ndarray, nodes: np.ndarray, sums: np.ndarray) -> None:
    for start in range(0, len(rows), BLOCK):
        block, block_sums = rows[start : start + BLOCK], sums[start : start + BLOCK]
        for tree, root in enumerate(trees.roots):
            nodes[:] = root
            for _ in range(trees.depths[tree]):
                for i in range(len(block)):
                    node = nodes[i]
                    nodes[i] = trees.lefts[node] + (block[i, trees.inputs[node]] > trees.cuts[node])
            for i in range(len(block)):
                block_sums[i] += trees.values[nodes[i]]


@noalloc_kernel
def _add_moves(trees: Trees, rows: np.ndarray, moves: np.ndarray) -> None:
    for i, row in enumerate(rows):
        for tree, node in enumerate(trees.roots):
            for _ in range(trees.depths[tree]):
                child = np.uint32(trees.lefts[node] + (row[trees.inputs[node]] > trees.cuts[node]))
                moves[i, trees.inputs[node]] += trees.values[child] - trees.values[node]
                node = child
