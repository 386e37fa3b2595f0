"""Inference with fixed leaks: exact where a component is small, propagation elsewhere."""

from copy import copy
from dataclasses import replace

import numpy as np

from cobayes.compute import Floats
from cobayes.model.logic.acyclic import make_acyclic
from cobayes.model.logic.exact import Worlds
from cobayes.model.logic.program import NONE, Program
from cobayes.model.logic.propagation import Propagation


class Solver:
    """Compiled once for a program's shape. Chances below 1 may then change between calls."""

    def __init__(self, program: Program) -> None:
        program = replace(program, origin=np.arange(len(program.head)))
        self._worlds = Worlds(program)
        large = np.ones(program.n_nodes, np.bool_)
        large[self._worlds.nodes] = False
        self._large = np.flatnonzero(large)
        self._propagation = Propagation(make_acyclic(program.part(self._large)))
        self.n_exact = len(self._worlds.nodes)
        self.work = self._worlds.work // 10 + self._propagation.work  # in messages a sweep

    def fresh(self) -> "Solver":
        """A solver for the same program, with messages of its own."""
        other = copy(self)
        other._propagation = Propagation(self._propagation.network)
        return other

    def solve(self, chance: Floats, evidence: Floats, sweeps: int) -> tuple[Floats, Floats]:
        """Each node's posterior log-odds, given log likelihood ratios, and each leak's surprise.

        The surprise, posterior less prior, is the slope of the log evidence in the leak's log-odds.
        """
        belief, surprise = np.zeros(len(evidence)), np.zeros(len(chance))
        self._worlds.solve(chance, evidence, belief, surprise)
        if len(self._large):
            origin = self._propagation.network.program.origin
            belief[self._large], gain = self._propagation.solve(
                chance, evidence[self._large], sweeps
            )
            surprise[origin[origin != NONE]] = gain[origin != NONE]
        return belief, surprise
