"""The logical model as evidence: it learns the leaks and returns each statement's message."""

import numpy as np
from numpy.typing import ArrayLike

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.evidence import CERTAIN
from cobayes.model.logic.leaks import Shifts, roles
from cobayes.model.logic.program import NONE, Program
from cobayes.model.logic.solver import Solver
from cobayes.model.logic.topology import needed
from cobayes.model.maths.grouped import runs_of
from cobayes.model.maths.logodds import sigmoid

STRONGEST = 2.5 * CERTAIN
"""Evidence is capped here, which keeps its exponential in range and above a known answer."""

MESSAGES_A_CALL = 2_000_000
"""A small program spends about this many on converging within each `update`."""

SUREST_LEAK = 30.0


class LogicModel:
    """The first `len(leak)` nodes of `program` are listed statements; the rest are latent.

    A listed statement is true if a derivation fires or its leak does (Kasneci et al. 2011,
    equation 4), and worlds that break a group are ruled out. `leak` holds probabilities, or NaN
    to learn one: the class prior, shifted as the statements of its role and `kind` suggest.
    Only those that may be `shifted` take a shift, and only in a kind of which a rule links some
    to another listed statement or to a group. Those of them that `teach` move it.
    """

    def __init__(
        self,
        program: Program,
        leak: Floats,
        kind: Ints | None = None,
        shifted: Bools | bool = True,
        teach: Bools | bool = True,
    ) -> None:
        self._listed = listed = np.arange(len(leak))
        self._learned = np.isnan(leak)
        with np.errstate(divide="ignore"):
            self._given = np.log(leak) - np.log1p(-leak)
        kind = listed * 0 if kind is None else kind
        self._shifts = Shifts(roles(program, len(leak)), kind)

        self.program = program.extended(listed, None, 0.5, NONE)
        wanted = np.concatenate([listed, program.groups.nodes])
        self.nodes = np.flatnonzero(needed(self.program, wanted))
        self.core = core = self.program.part(self.nodes)  # numbered by place in `nodes`
        self._leaks = core.node_starts[listed + 1] - 1
        linked = np.diff(core.node_starts) > 1
        linked[core.premises] = linked[core.groups.nodes] = True
        self.is_involved = linked[listed]
        self._shifted = self._learned & np.isin(kind, kind[self.is_involved]) & shifted
        self._teaches = self._shifted & teach
        self._solver, has_groups = Solver(core), len(core.groups.guard) > 0
        self._blank = self._solver.fresh() if has_groups and self._teaches.any() else None

        self.leak = np.zeros(len(leak))  # log-odds
        self.evidence: Floats = np.zeros(program.n_nodes)
        self._credit: Floats = np.zeros(program.n_nodes)
        self.belief = np.full(program.n_nodes, np.nan)  # log-odds, for `nodes`

    @property
    def n_exact(self) -> int:
        """How many of `nodes` are solved exactly."""
        return self._solver.n_exact

    @property
    def work(self) -> int:
        """The messages of one sweep."""
        return self._solver.work

    def update(self, prior: Floats, others: Floats) -> Floats:
        """One step of `Evidence`, over the listed statements."""
        sweeps = MESSAGES_A_CALL // max(self.work, 1)
        steps = int(np.clip(sweeps // 20, 1, 5)) if self._teaches.any() else 0
        sweeps = int(np.clip(sweeps // (steps + 1), 2, 200))
        surprise = self._solve(prior, others, sweeps)
        for _ in range(steps):
            if self._learn(surprise, sweeps) < 1e-3:
                break
            surprise = self._solve(prior, others, sweeps)
        bound = CERTAIN + np.abs(others)
        return np.asarray(np.clip(self.belief[self._listed] - others, -bound, bound) - prior)

    def chances(self) -> Floats:
        """The chance of each derivation of `program`, with the leaks as they now stand."""
        chance = self.program.chance.copy()
        chance[len(chance) - len(self.leak) :] = sigmoid(self.leak)
        return chance

    def all_beliefs(self) -> Floats:
        """The log-odds of every node, also of those that no listed statement depends on."""
        if len(self.nodes) == self.program.n_nodes:
            return self.belief
        solver = Solver(self.program)
        belief, _ = solver.solve(self.chances(), self.evidence, sweeps_to_settle(solver.work))
        belief[self.nodes] = self.belief[self.nodes]
        return belief

    def nudged(self, nudge: Floats, sweeps: int) -> Floats:
        """The log-odds of `nodes`, solved afresh with `nudge` added to their evidence."""
        evidence = self.evidence[self.nodes] + nudge
        return self._solver.fresh().solve(self.core.chance, evidence, sweeps)[0]

    def _solve(self, prior: Floats, others: Floats, sweeps: int) -> Floats:
        leak = np.where(self._learned, prior + self._shifts.values * self._shifted, self._given)
        self.leak = np.clip(leak, -SUREST_LEAK, SUREST_LEAK)
        self.core.chance[self._leaks] = sigmoid(self.leak)
        self._credit = self._guard_credit()
        self.evidence = self._credit.copy()
        self.evidence[self._listed] += np.clip(others, -STRONGEST, STRONGEST)
        belief, surprise = self._solver.solve(self.core.chance, self.evidence[self.nodes], sweeps)
        self.belief[self.nodes] = belief
        return surprise

    def _learn(self, surprise: Floats, sweeps: int) -> float:
        """Move the learned leaks; return the largest move."""
        if self._blank is not None:
            # Groups alone make leaks look rare. Without this the leaks would sink to zero.
            _, expected = self._blank.solve(self.core.chance, self._credit[self.nodes], sweeps)
            surprise = surprise - expected
        return self._shifts.learn(surprise[self._leaks] * self._teaches)

    def _guard_credit(self) -> Floats:
        """For each guard, -log P(its groups hold by chance).

        A group can only ever lower its guard. With this credit, a constraint that is itself in
        doubt gains when the statements obey it more often than their leaks would.
        """
        groups, n = self.program.groups, self.program.n_nodes
        groups = groups.take(np.flatnonzero(groups.guard != NONE))
        odds = np.zeros(n)
        odds[self._listed] = np.exp(self.leak)
        group, size = runs_of(groups.starts), len(groups.guard)
        all_false = -np.bincount(group, np.log1p(odds[groups.members]), size)
        one_true = np.log1p(np.bincount(group, odds[groups.members], size)) * ~groups.taken
        return np.bincount(groups.guard, -(all_false + one_true), n).astype(np.float64)


def sweeps_to_settle(work: int) -> int:
    """How many sweeps a solver of this much `work` gets when it starts from nothing."""
    return int(np.clip(5 * MESSAGES_A_CALL // max(work, 1), 8, 200))


def infer(program: Program, leak: ArrayLike, evidence: ArrayLike = 0.0) -> Floats:
    """The probability of every node.

    `leak` is the leak probability of the first nodes, NaN where it is to be learned, and
    `evidence` the natural log of their likelihood ratios.

    >>> infer(Program.of(3, [(2, [0, 1], 1.0)]), leak=[0.3, 0.3, 0.3]).round(3)
    array([0.3  , 0.3  , 0.363])
    """
    leak = np.asarray(leak, np.float64)
    others = np.broadcast_to(np.asarray(evidence, np.float64), leak.shape)
    model = LogicModel(program, leak)
    before: Floats = np.zeros(len(leak))
    for _ in range(30):
        after = sigmoid(others + model.update(np.zeros(len(leak)), others))
        if np.abs(after - before).max(initial=0) < 1e-5:
            break
        before = after
    return sigmoid(model.all_beliefs())
