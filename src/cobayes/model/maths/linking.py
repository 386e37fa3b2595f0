"""The connected components of a graph."""

import numpy as np

from cobayes.compute import Ints, kernel


def lowest_linked(left: Ints, right: Ints, n_nodes: int) -> Ints:
    """[node] the lowest node that a chain of these edges links it with."""
    root = np.arange(n_nodes)
    if len(left):  # most fits have no echo, and need not load the kernel
        _unite(np.array(left, np.int64), np.array(right, np.int64), root)
    return root


@kernel
def _unite(left: Ints, right: Ints, root: Ints) -> None:
    """Union-find with path halving; leaves each node's lowest relative in `root`."""
    for edge in range(len(left)):
        a, b = left[edge], right[edge]
        while root[a] != a:
            root[a] = root[root[a]]
            a = root[a]
        while root[b] != b:
            root[b] = root[root[b]]
            b = root[b]
        if a < b:
            root[b] = a
        else:
            root[a] = b
    for node in range(len(root)):
        root[node] = root[root[node]]
