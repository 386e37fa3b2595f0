"""Why the model says what it says: each statement's message, split among its causes."""

from dataclasses import dataclass, replace

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.logic.acyclic import make_acyclic
from cobayes.model.logic.learning import LogicModel, sweeps_to_settle
from cobayes.model.logic.program import NONE, TINY
from cobayes.model.logic.propagation import Propagation
from cobayes.model.maths.grouped import runs_of

SUPPORT, CONSEQUENCE, EXCLUSION = range(3)
"""A statement is the head of a derivation, one of its premises, or bound up in a group."""


@dataclass(frozen=True)
class Shares:
    node: Ints
    role: Ints
    cause: Ints  # a derivation of the model's program, or for an exclusion a group
    log_odds: Floats


def shares(model: LogicModel) -> Shares:
    """Propagation's messages to the listed statements, beyond their leaks.

    They add up to the model's message on a tree. Elsewhere they only give the proportions.
    """
    whole = replace(model.program, origin=np.arange(len(model.program.head)))
    network = make_acyclic(whole.part(model.nodes), merge=False)
    state = Propagation(network)
    state.solve(model.chances(), model.evidence[model.nodes], sweeps_to_settle(state.work))
    program, groups, owner = network.program, network.program.groups, model.nodes[network.owner]
    is_rule = (program.origin != NONE) & (program.origin < len(whole.head) - len(model.leak))

    # Derivations raise the odds together; each is credited by its part of -log P(none fires).
    rules = np.flatnonzero(is_rule & (owner[program.head] < len(model.leak)))
    head = owner[program.head[rules]]
    strength = -np.log(state.fires[rules, 1] + TINY)
    total = np.bincount(head, strength)[head]
    with np.errstate(divide="ignore", invalid="ignore"):
        lift = np.logaddexp(total, np.log(np.expm1(np.minimum(total, 600))) - model.leak[head])
    support = lift * strength / np.maximum(total, TINY)

    derivation = runs_of(program.starts)
    edges = np.flatnonzero(is_rule[derivation])
    guarded = np.flatnonzero(groups.guard != NONE)
    parts = [
        (head, SUPPORT, program.origin[rules], support),
        (
            owner[program.premises[edges]],
            CONSEQUENCE,
            program.origin[derivation[edges]],
            state.to_premise[edges],
        ),
        (owner[groups.members], EXCLUSION, groups.origin[runs_of(groups.starts)], state.to_member),
        (owner[groups.guard[guarded]], EXCLUSION, groups.origin[guarded], state.to_guard[guarded]),
    ]
    node, role, cause, log_odds = (
        np.concatenate([np.broadcast_to(part[i], len(part[0])) for part in parts]) for i in range(4)
    )
    kept = node < len(model.leak)
    return Shares(node[kept], role[kept], cause[kept], log_odds[kept])
