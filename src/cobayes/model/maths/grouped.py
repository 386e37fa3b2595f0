"""Arrays in groups: by a code for each entry, or as consecutive runs with their `starts`."""

from collections.abc import Sequence

import numpy as np

from cobayes.compute import Bools, Floats, Ints


def total(group: Ints, values: Floats | Bools | None, size: int) -> Floats:
    """The sum of `values` in each of `size` groups, or the groups' sizes."""
    return np.bincount(group, values, size).astype(np.float64, copy=False)


def shrunk(group: Ints, hits: Floats, trials: Floats, prior: Floats, strength: float) -> Floats:
    """Each group's rate of hits, held to its `prior` by `strength` pseudo-trials."""
    size = len(prior)
    found = total(group, hits, size) + strength * prior
    return np.asarray(found / (total(group, trials, size) + strength))


def starts_of(sizes: Ints | Sequence[int]) -> Ints:
    """The bounds of consecutive runs of these sizes."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def runs_of(starts: Ints) -> Ints:
    """For each entry, the run it lies in."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def gather(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The bounds of the runs `rows` laid end to end, and where their entries came from."""
    sizes = starts[rows + 1] - starts[rows]
    bounds = starts_of(sizes)
    return bounds, np.arange(bounds[-1]) + np.repeat(starts[rows] - bounds[:-1], sizes)
