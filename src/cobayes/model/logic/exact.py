"""Exact inference on small components, by listing their possible worlds once.

A world is three bit masks: the nodes that are true, the uncertain derivations that fired, and
those that failed. A derivation is decided only when its premises hold and its head does not yet,
so each world is a least fixed point and no cycle proves itself.
"""

import math

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.model.logic.program import NONE, TINY, Program
from cobayes.model.logic.topology import components, strata
from cobayes.model.maths.grouped import runs_of, starts_of

BITS = 62
"""The most nodes, and the most uncertain derivations, of a component whose worlds are listed."""

FEW_WORLDS = 256
"""A component with no more worlds is always solved exactly."""

MANY_WORLDS, SPARE_WORLDS = 2**16, 2**18
"""The larger components share `SPARE_WORLDS` equally, up to `MANY_WORLDS` each."""


class Worlds:
    """The worlds of every small component. `nodes` are the nodes that they cover."""

    def __init__(self, program: Program) -> None:
        root = components(program)
        size = np.bincount(root, minlength=len(root))
        choices = np.bincount(root[program.head[program.chance < 1]], minlength=len(root))
        nodes = np.flatnonzero(((size <= BITS) & (choices <= BITS))[root])
        # Deciding premises first spares the leaks of all that they prove.
        nodes = nodes[np.lexsort((strata(program.part(nodes)), root[nodes]))]
        program = program.part(nodes)
        sizes = np.unique_counts(root[nodes]).counts
        self._bounds = starts_of(sizes)
        self._choices = np.flatnonzero(program.chance < 1)
        self._choice_bounds = np.searchsorted(program.head[self._choices], self._bounds)
        self._candidates, self._origin = nodes, program.origin[self._choices]

        masks = *_masks(program, self._bounds), np.zeros((BITS + 2, 3), np.int64)
        nowhere = np.zeros((0, 3), np.int64)
        counts = np.full(len(sizes), FEW_WORLDS)
        _list_worlds(*masks, counts, nowhere)
        if (larger := counts == NONE).any():
            retried = larger * min(MANY_WORLDS, SPARE_WORLDS // int(larger.sum()))
            _list_worlds(*masks, retried, nowhere)
            counts = np.where(larger, np.maximum(retried, 0), counts)
        self._world_bounds = starts_of(counts)
        self._worlds = np.zeros((self._world_bounds[-1], 3), np.int64)
        _list_worlds(*masks, counts, self._worlds)

        self._solved = np.repeat(counts > 0, sizes)
        self.nodes: Ints = nodes[self._solved]
        self.work = int(counts @ sizes)

    def solve(self, chance: Floats, evidence: Floats, belief: Floats, surprise: Floats) -> None:
        """Write the `belief` of these nodes and the `surprise` of their derivations."""
        odds, gain = np.zeros(len(self._candidates)), np.zeros(len(self._choices))
        chance = chance[self._origin]
        _weigh(
            self._bounds,
            self._choice_bounds,
            self._world_bounds,
            self._worlds,
            evidence[self._candidates],
            chance,
            np.log(np.maximum(chance, TINY)),
            np.log1p(-chance),
            np.zeros(len(self._worlds)),
            odds,
            np.zeros(len(odds)),
            gain,
        )
        belief[self.nodes] = odds[self._solved]
        surprise[self._origin] = gain


def _masks(program: Program, bounds: Ints) -> tuple[Ints, Ints, Ints, Ints, Bools]:
    """Each component's derivations as (head, premises) and groups as (members, guard) masks."""
    bit = 1 << (np.arange(program.n_nodes) - bounds[runs_of(bounds)])
    groups = program.groups
    rules = np.zeros((len(program.head), 2), np.int64)
    rules[:, 0] = bit[program.head]
    np.bitwise_or.at(rules[:, 1], runs_of(program.starts), bit[program.premises])
    limits = np.zeros((len(groups.guard), 3), np.int64)
    np.bitwise_or.at(limits[:, 0], runs_of(groups.starts), bit[groups.members])
    limits[:, 1] = np.where(groups.guard == NONE, 0, bit[groups.guard])
    limits[:, 2] = groups.taken
    limit_bounds = np.searchsorted(groups.members[groups.starts[:-1]], bounds)
    return np.searchsorted(program.head, bounds), rules, limit_bounds, limits, program.chance < 1


@kernel
def _list_worlds(
    rule_bounds: Ints,
    rules: Ints,
    limit_bounds: Ints,
    limits: Ints,
    uncertain: Bools,
    stack: Ints,
    counts: Ints,
    worlds: Ints,
) -> None:
    """Replace each cap in `counts` by the number of worlds, or NONE if there are more.

    The worlds are written too, if `worlds` has room.
    """
    written = 0
    for part in range(len(counts)):
        cap, found = counts[part], 0
        stack[0, 0] = stack[0, 1] = stack[0, 2] = 0
        top = 0 if cap > 0 else -1
        while top >= 0 and found <= cap:
            true, fired, failed = stack[top, 0], stack[top, 1], stack[top, 2]
            before, choice, gained = -1, 0, 0
            while before != true:
                before, choice, bit = true, 0, 1
                for rule in range(rule_bounds[part], rule_bounds[part + 1]):
                    ready = rules[rule, 1] & ~true == 0 and rules[rule, 0] & true == 0
                    if uncertain[rule]:
                        if ready and choice == 0 and failed & bit == 0:
                            choice, gained = bit, rules[rule, 0]
                        bit <<= 1
                    elif ready:
                        true |= rules[rule, 0]
            allowed = True
            for limit in range(limit_bounds[part], limit_bounds[part + 1]):
                held = true & limits[limit, 0]
                excess = held if limits[limit, 2] else held & (held - 1)
                if excess != 0 and limits[limit, 1] & ~true == 0:
                    allowed = False
            if allowed and choice != 0:
                stack[top, 0], stack[top, 2] = true, failed | choice
                top += 1
                stack[top, 0], stack[top, 1], stack[top, 2] = true | gained, fired | choice, failed
                continue
            top -= 1
            if allowed:
                found += 1
                if written < len(worlds):
                    worlds[written, 0], worlds[written, 1], worlds[written, 2] = true, fired, failed
                    written += 1
        counts[part] = found if found <= cap else NONE


@kernel
def _weigh(
    node_bounds: Ints,
    choice_bounds: Ints,
    world_bounds: Ints,
    worlds: Ints,
    evidence: Floats,
    chance: Floats,
    log_fired: Floats,
    log_failed: Floats,
    weight: Floats,
    odds: Floats,
    against: Floats,
    surprise: Floats,
) -> None:
    """Fill `odds` and `surprise`; `weight` and `against` are zeroed scratch space."""
    for part in range(len(node_bounds) - 1):
        node, n_nodes = node_bounds[part], node_bounds[part + 1] - node_bounds[part]
        choice, n_choices = choice_bounds[part], choice_bounds[part + 1] - choice_bounds[part]
        best, total = -np.inf, TINY
        for world in range(world_bounds[part], world_bounds[part + 1]):
            score = 0.0
            for i in range(n_nodes):
                score += (worlds[world, 0] >> i & 1) * evidence[node + i]
            for i in range(n_choices):
                score += (worlds[world, 1] >> i & 1) * log_fired[choice + i]
                score += (worlds[world, 2] >> i & 1) * log_failed[choice + i]
            weight[world] = score
            if score > best:
                best = score
        for world in range(world_bounds[part], world_bounds[part + 1]):
            mass = math.exp(weight[world] - best)
            total += mass
            # Both sides are summed, since 1 - p would round a near-certain node's odds away.
            for i in range(n_nodes):
                true = worlds[world, 0] >> i & 1
                odds[node + i] += true * mass
                against[node + i] += (1 - true) * mass
            for i in range(n_choices):
                fired, failed = worlds[world, 1] >> i & 1, worlds[world, 2] >> i & 1
                surprise[choice + i] += mass * (fired - (fired + failed) * chance[choice + i])
        for i in range(node, node + n_nodes):
            odds[i] = math.log((odds[i] + TINY) / (against[i] + TINY))
        for i in range(choice, choice + n_choices):
            surprise[i] /= total
