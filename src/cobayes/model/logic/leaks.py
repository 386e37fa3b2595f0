"""How often a statement is true for reasons that no rule gives."""

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.logic.program import Program
from cobayes.model.maths.grouped import runs_of

ROLE_SPREAD = 1.0
"""The prior standard deviation of a role's shift from the class prior, in log-odds."""

KIND_SPREAD = 0.5
"""That of a kind's shift from its role's."""


def roles(program: Program, n_listed: int) -> Ints:
    """Whether each listed statement can be derived, and whether another is derived from it.

    One that can be derived needs its leak less often. And lists are rarely drawn at random:
    true statements chain into other listed ones more often than false statements do.
    """
    derivable = np.bincount(program.head, minlength=program.n_nodes) > 0
    for_listed = program.head[runs_of(program.starts)] < n_listed
    supports = np.bincount(program.premises[for_listed], minlength=program.n_nodes) > 0
    return np.asarray(2 * derivable + supports)[:n_listed]


class Shifts:
    """The log-odds by which leaks differ from the class prior: one for each role and kind."""

    def __init__(self, role: Ints, kind: Ints) -> None:
        cells = np.unique_all(kind * (role.max(initial=0) + 1) + role)
        self._cell, self._role = cells.inverse_indices, role[cells.indices]
        self._shift: Floats = np.zeros(len(cells.values))
        self._step: Floats = np.zeros(len(cells.values))
        self._pace: Floats = np.full(len(cells.values), 0.7)

    @property
    def values(self) -> Floats:
        """For each statement."""
        return self._shift[self._cell]

    def learn(self, score: Floats) -> float:
        """One step of Fisher scoring, from each leak's slope. Returns the largest move."""
        information = np.bincount(self._cell, score**2)
        pull = np.bincount(self._cell, score) + information * self._shift
        kept = 1 / (1 + information * KIND_SPREAD**2)  # how far a cell stays with its role
        precision = np.bincount(self._role, information * kept) + 1 / ROLE_SPREAD**2
        centre = np.bincount(self._role, pull * kept) / precision
        step = kept * (centre[self._role] + pull * KIND_SPREAD**2) - self._shift
        # That information treats leaks as independent. Where they are not, the steps fall short
        # or overshoot, which shows in whether they keep their direction.
        turned = step * self._step < 0
        self._pace = np.where(turned, np.minimum(self._pace, 2) / 2, self._pace * 1.4).clip(0.1, 10)
        self._step = np.clip(self._pace * step, -1, 1)
        self._shift = self._shift + self._step
        return float(np.abs(self._step).max())
