"""Rewrite a program so that propagation counts no path twice and no node supports itself."""

from dataclasses import dataclass, replace

import numpy as np

from cobayes.compute import Bools, Ints
from cobayes.model.logic.program import NONE, Program
from cobayes.model.logic.topology import depths, strata
from cobayes.model.maths.grouped import runs_of, starts_of


@dataclass(frozen=True)
class Network:
    """A program in which every premise is a lower node than its head, sorted by head."""

    program: Program
    place: Ints  # (old nodes,) the node that stands for each
    owner: Ints  # (nodes,) an old node that each is, or is a part of


def make_acyclic(program: Program, *, merge: bool = True) -> Network:
    """With `merge`, nodes that imply each other become one, as those of a symmetric relation do."""
    n_old = program.n_nodes
    program, owner = _split(program, program.chained, program.direct, np.arange(n_old))
    place = np.arange(program.n_nodes)
    if merge:
        sure = (np.diff(program.starts) == 1) & (program.chance == 1)
        classes = np.unique_all(strata(program.take(np.flatnonzero(sure))))
        place = classes.indices[classes.inverse_indices]
        program = program.renamed(place, program.n_nodes)
    program = _without_repeats(program)
    rank = strata(program)
    if rank.max(initial=NONE) + 1 < program.n_nodes:
        program, owner = _cut_cycles(program, rank, owner)
        rank = strata(program)
    order = np.argsort(rank)
    return Network(program.part(order), rank[place[:n_old]], owner[order])


def _split(program: Program, outer: Bools, inner: Bools, owner: Ints) -> tuple[Program, Ints]:
    """Let the `inner` premises see only what their nodes owe to derivations that are not `outer`.

    Such a node gets a core, which takes those derivations and implies the node.
    """
    n = program.n_nodes
    used = np.bincount(program.premises[inner], minlength=n) > 0
    nodes = np.flatnonzero(used & (np.bincount(program.head[outer], minlength=n) > 0))
    core = np.arange(n)
    core[nodes] = n + np.arange(len(nodes))
    program = replace(
        program,
        n_nodes=n + len(nodes),
        head=np.where(outer, program.head, core[program.head]),
        premises=np.where(inner, core[program.premises], program.premises),
    )
    return program.extended(nodes, core[nodes], 1.0, NONE), np.concatenate([owner, owner[nodes]])


def _without_repeats(program: Program) -> Program:
    """Drop derivations that need their own head, and certain ones that repeat another."""
    derivation = runs_of(program.starts)
    useless = np.zeros(len(program.head), np.bool_)
    useless[derivation[program.premises == program.head[derivation]]] = True
    # Sums of random 64-bit words tell sets of nodes apart, whatever their order.
    words = np.random.default_rng(0).integers(2**64, size=(2, program.n_nodes), dtype=np.uint64)
    digest = words[0, program.head]
    np.add.at(digest, derivation, words[1, program.premises])
    sure = np.flatnonzero(program.chance == 1)
    sure = sure[np.argsort(digest[sure], kind="stable")]
    useless[sure[1:][digest[sure[1:]] == digest[sure[:-1]]]] = True
    return program.take(np.flatnonzero(~useless))


def _cut_cycles(program: Program, rank: Ints, owner: Ints) -> tuple[Program, Ints]:
    """Keep the proofs that enter a cycle and then move away from where they entered.

    A node's depth is its steps from a proof outside the cycle. Of a premise that is as deep as
    its head, or deeper, a derivation may use only the support from outside the cycle.
    Every proof kept is sound, so what is lost can only understate a node's support.
    """
    derivation = runs_of(program.starts)
    head = program.head[derivation]
    inside = rank[program.premises] == rank[head]
    sizes = np.bincount(derivation[inside], minlength=len(program.head))
    depth = depths(replace(program, starts=starts_of(sizes), premises=program.premises[inside]))
    reached = depth[program.premises]
    backward = inside & ((reached >= depth[head]) | (reached == NONE))
    lost = derivation[backward & (reached != 0)]
    program, owner = _split(program, sizes > 0, backward, owner)
    return program.take(np.flatnonzero(np.bincount(lost, minlength=len(program.head)) == 0)), owner
