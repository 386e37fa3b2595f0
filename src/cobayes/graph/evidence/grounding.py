"""From derivations and exclusions among facts to the logical model's program."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.graph.reasoning.reasoner import Derivations, Reasoner
from cobayes.graph.terms.coding import codes
from cobayes.model.logic import Groups, Program
from cobayes.model.logic.program import NONE
from cobayes.model.maths.grouped import starts_of


@dataclass(frozen=True)
class Grounding:
    """Certain facts have no node. The first `n_listed` nodes are items that some rule touches.

    A derivation's `origin` is its row among the reasoner's derivations laid end to end.
    """

    program: Program
    n_listed: int
    fact: Ints  # (nodes,) the fact that a node is, or that it is one rule's case for
    n_facts: int  # the nodes from here on are such cases
    members: pl.DataFrame  # the exclusions of the program's groups, certain members included


def ground(reasoner: Reasoner, listed: Ints, members: pl.DataFrame) -> Grounding:
    """`listed` are the facts of the items, and `members` the exclusions."""
    n_certain, n_facts = reasoner.n_certain, len(reasoner.facts)
    members = _in_doubt(members, n_certain)
    program, cases = _derivations(reasoner, _groups(members, n_certain))

    touched = np.zeros(program.n_nodes, np.bool_)
    for nodes in program.head, program.premises, program.groups.nodes:
        touched[nodes] = True
    is_listed = np.bincount(listed, minlength=program.n_nodes) > 0
    first = np.flatnonzero(touched & is_listed)
    order = np.concatenate([first, np.flatnonzero(touched & ~is_listed)])
    name = np.full(program.n_nodes, NONE)
    name[order] = np.arange(len(order))
    fact = np.concatenate([np.arange(n_facts), cases])[order]
    program = program.renamed(name, len(order))
    return Grounding(program, len(first), fact, int((order < n_facts).sum()), members)


def _in_doubt(members: pl.DataFrame, n_certain: int) -> pl.DataFrame:
    """The groups that depend on something uncertain, numbered afresh."""
    certain = pl.col("fact") < n_certain
    members = members.with_columns(broken=certain.sum().over("group") > pl.col("room"))
    # Where certain facts already break a group, what they rule out is its declaration.
    refuted = members.filter("broken").unique("group").with_columns(fact="guard")
    members = pl.concat([members.filter(certain | ~pl.col("broken")), refuted])
    members = members.with_columns(guard=pl.when(~pl.col("broken")).then("guard"))
    members = members.filter(~certain.all().over("group")).sort("group", "fact")
    return members.with_columns(pl.col("group").rle_id().cast(pl.Int64)).drop("broken")


def _groups(members: pl.DataFrame, n_certain: int) -> Groups:
    fact, guard = pl.col("fact"), pl.col("guard").first()
    groups = members.group_by("group", maintain_order=True).agg(
        size=(fact >= n_certain).sum(),
        guard=pl.when(guard >= n_certain).then(guard).otherwise(NONE),
        taken=(fact < n_certain).sum() >= pl.col("room").first(),
    )
    uncertain = codes(members.filter(fact >= n_certain)["fact"])
    taken = groups["taken"].to_numpy(writable=True)
    starts = starts_of(codes(groups["size"]))
    return Groups(starts, uncertain, codes(groups["guard"]), taken, codes(groups["group"]))


def _derivations(reasoner: Reasoner, groups: Groups) -> tuple[Program, Ints]:
    """The program over fact ids, and the fact that each further node is a case for.

    A mined rule's confidence is the share of its conclusions that hold, however many ways each
    is reached. So all its uses for one head prove one node, which implies the head by that chance.
    """
    rules, batches = reasoner.rules, reasoner.derivations
    sizes = [len(batch.head) for batch in batches]
    rule = np.repeat(np.array([batch.rule for batch in batches], np.int64), sizes)
    head = np.concatenate([np.zeros(0, np.int64), *(batch.head for batch in batches)])
    counts, premises, direct = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], [np.zeros(0, bool)]
    for batch in batches:
        kept = _uncertain(batch, reasoner.n_certain)
        steps = [atom.direct for atom in rules[batch.rule].body]
        counts.append(kept.sum(axis=1))
        premises.append(batch.premises[kept])
        direct.append(np.broadcast_to(steps, kept.shape)[kept])

    confidence = np.array([each.confidence for each in rules])
    chance = confidence[rule]
    unsure = np.flatnonzero(chance < 1)
    pairs = np.unique_all(head[unsure] * len(rules) + rule[unsure])
    shared = pairs.counts > 1
    node = len(reasoner.facts) + np.cumsum(shared) - 1
    uses = shared[pairs.inverse_indices]
    head[unsure[uses]], chance[unsure[uses]] = node[pairs.inverse_indices[uses]], 1.0
    case_head, case_rule = np.divmod(pairs.values[shared], len(rules))
    program = Program(
        len(reasoner.facts) + len(case_head),
        head,
        starts_of(np.concatenate(counts)),
        np.concatenate(premises),
        chance,
        np.array([each.chains for each in rules])[rule],
        np.concatenate(direct),
        np.arange(len(head)),
        groups,
    )
    example = unsure[pairs.indices[shared]]
    return program.extended(case_head, node[shared], confidence[case_rule], example), case_head


def _uncertain(batch: Derivations, n_certain: int) -> Bools:
    """Which premises are in doubt, counting a fact that meets two atoms once."""
    kept = batch.premises >= n_certain
    for atom in range(1, kept.shape[1]):
        kept[:, atom] &= (batch.premises[:, :atom] != batch.premises[:, [atom]]).all(axis=1)
    return kept
