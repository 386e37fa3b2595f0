"""Belief propagation on an acyclic program, at a cost linear in its premises and members.

The one approximation: the messages that meet at a factor are taken to be independent.
Probabilities travel with their complements, since 1 - p would round near-certainty away.
"""

import math

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.model.logic.acyclic import Network
from cobayes.model.logic.program import NONE, TINY

KEEP = 0.3
"""The share of its old value that a message keeps in a sweep."""

TOLERANCE = 1e-7
"""Sweeps stop once no probability moves by more."""

LIMIT = 600.0
"""The largest log-odds whose exponential is still safe to multiply."""


class Propagation:
    """Messages, as log-odds, that are kept from one `solve` to the next."""

    def __init__(self, network: Network) -> None:
        self.network = network
        program = network.program
        self._node_starts = program.node_starts
        self.to_premise = np.zeros(len(program.premises))
        self.to_member = np.zeros(len(program.groups.members))
        self.to_guard = np.zeros(len(program.groups.guard))
        self.fires = np.zeros((len(program.head), 2))  # each derivation's chance to, and not to
        self._received = np.zeros(program.n_nodes)
        self.work = program.n_nodes + len(program.head) + len(self.to_premise) + len(self.to_member)

    def solve(self, chance: Floats, evidence: Floats, sweeps: int) -> tuple[Floats, Floats]:
        """The log-odds of the original nodes, and the surprise of this program's derivations."""
        program, place = self.network.program, self.network.place
        groups = program.groups
        chance = np.where(program.origin == NONE, 1.0, chance[program.origin])
        evidence = np.bincount(place, evidence, program.n_nodes).astype(np.float64)
        likelihood = evidence + self._received
        support, surprise = np.zeros(program.n_nodes), np.zeros(len(chance))
        cavity = np.zeros((len(self.to_premise), 2))
        longest = max(np.diff(runs).max(initial=0) for runs in (self._node_starts, groups.starts))
        scratch = np.zeros((longest + 1, 3))
        shape = self._node_starts, program.starts, program.premises, chance
        state = self.to_premise, likelihood, cavity, self.fires

        _forward(*shape, *state, support)
        before = np.tanh((support + likelihood) / 2)
        for _ in range(sweeps):
            _exclude(
                *(groups.starts, groups.members, groups.guard, groups.taken),
                *(support, likelihood, self.to_member, self.to_guard, scratch),
            )
            _backward(*shape, *state, surprise, scratch)
            _forward(*shape, *state, support)
            after = np.tanh((support + likelihood) / 2)
            if np.abs(after - before).max(initial=0) < 2 * TOLERANCE:
                break
            before = after
        self._received = likelihood - evidence
        return (support + likelihood)[place], surprise


@kernel
def _chances(log_odds: float) -> tuple[float, float]:
    small = math.exp(-abs(log_odds)) + TINY
    large = 1 / (1 + small)
    return (large, small * large) if log_odds > 0 else (small * large, large)


@kernel
def _add_logs(a: float, b: float) -> float:
    return (a if a > b else b) + math.log1p(math.exp(-abs(a - b)))


@kernel
def _forward(
    node_starts: Ints,
    starts: Ints,
    premises: Ints,
    chance: Floats,
    to_premise: Floats,
    likelihood: Floats,
    cavity: Floats,
    fires: Floats,
    support: Floats,
) -> None:
    """From premises to heads: write `cavity`, `fires` and each node's `support`."""
    for node in range(len(support)):
        some, none = 0.0, 1.0
        for derivation in range(node_starts[node], node_starts[node + 1]):
            holds, fails = chance[derivation], 1 - chance[derivation]
            for edge in range(starts[derivation], starts[derivation + 1]):
                premise = premises[edge]
                true, false = _chances(support[premise] + likelihood[premise] - to_premise[edge])
                cavity[edge, 0], cavity[edge, 1] = true, false
                holds, fails = holds * true, fails + holds * false
            fires[derivation, 0], fires[derivation, 1] = holds, fails
            some, none = some + none * holds, none * fails
        support[node] = math.log((some + TINY) / (none + TINY))


@kernel
def _backward(
    node_starts: Ints,
    starts: Ints,
    premises: Ints,
    chance: Floats,
    to_premise: Floats,
    likelihood: Floats,
    cavity: Floats,
    fires: Floats,
    surprise: Floats,
    later: Floats,
) -> None:
    """From heads to premises: write `to_premise`, `likelihood` and `surprise`."""
    for node in range(len(likelihood) - 1, -1, -1):
        first, count = node_starts[node], node_starts[node + 1] - node_starts[node]
        later[count, 0], later[count, 1] = 0.0, 1.0
        for i in range(count - 1, 0, -1):
            later[i, 0] = fires[first + i, 0] + fires[first + i, 1] * later[i + 1, 0]
            later[i, 1] = fires[first + i, 1] * later[i + 1, 1]
        if_true, if_false = _chances(likelihood[node])
        some, none = 0.0, 1.0
        for i in range(count):
            derivation = first + i
            holds, fails = fires[derivation, 0], fires[derivation, 1]
            # The likelihood if this derivation fails and the node is left to the others.
            without = (some + none * later[i + 1, 0]) * if_true + none * later[i + 1, 1] * if_false
            without += TINY
            surprise[derivation] = (
                holds * if_true / (holds * if_true + fails * without + TINY) - holds
            )
            for edge in range(starts[derivation], starts[derivation + 1]):
                rest, broken = chance[derivation], 1 - chance[derivation]
                for other in range(starts[derivation], starts[derivation + 1]):
                    if other != edge:
                        rest, broken = rest * cavity[other, 0], broken + rest * cavity[other, 1]
                message = math.log(rest * if_true / without + broken + TINY)
                step = (1 - KEEP) * (message - to_premise[edge])
                to_premise[edge] += step
                likelihood[premises[edge]] += step
            some, none = some + none * holds, none * fails


@kernel
def _exclude(
    starts: Ints,
    members: Ints,
    guard: Ints,
    taken: Bools,
    support: Floats,
    likelihood: Floats,
    to_member: Floats,
    to_guard: Floats,
    later: Floats,
) -> None:
    """At most one: write `to_member`, `to_guard` and `likelihood`.

    Given that the other members are all false, they could instead hold one true member with
    odds Σ exp(cavity). Running sums from both ends leave each member out at linear cost.
    """
    for group in range(len(guard)):
        first, count = starts[group], starts[group + 1] - starts[group]
        later[count, 0] = 0.0  # log(1 + Σ odds) of the members from here on
        all_false = 0.0
        for i in range(count - 1, -1, -1):
            member = members[first + i]
            cavity = support[member] + likelihood[member] - to_member[first + i]
            later[i, 0] = 0.0 if taken[group] else _add_logs(later[i + 1, 0], cavity)
            later[i, 1], later[i, 2] = cavity, _add_logs(0.0, cavity)
            all_false -= later[i, 2]
        lifted = -np.inf  # the log-odds that the group does not bind
        if guard[group] != NONE:
            lifted = to_guard[group] - support[guard[group]] - likelihood[guard[group]]
            step = (1 - KEEP) * (all_false + later[0, 0] - to_guard[group])
            to_guard[group] += step
            likelihood[guard[group]] += step
        earlier = -np.inf
        for i in range(count):
            free = lifted - (all_false + later[i, 2])
            if taken[group]:
                message = _add_logs(free, -LIMIT) - _add_logs(free, 0.0)
            else:
                message = _add_logs(free, 0.0) - _add_logs(
                    free, _add_logs(earlier, later[i + 1, 0])
                )
                earlier = _add_logs(earlier, later[i, 1])
            step = message - to_member[first + i]
            to_member[first + i] = message
            likelihood[members[first + i]] += step
