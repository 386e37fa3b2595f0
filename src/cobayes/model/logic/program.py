"""Ground rules and constraints as index arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.maths.grouped import gather, runs_of, starts_of

NONE = -1
"""In an array of indices, no index."""

TINY = 1e-300
"""Keeps a probability's logarithm finite."""


def _flat(rows: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    entries = np.array([entry for row in rows for entry in row], np.int64)
    return starts_of([len(row) for row in rows]), entries


@dataclass(frozen=True)
class Groups:
    """At most one of `members[starts[g]:starts[g + 1]]` is true, for each group g."""

    starts: Ints
    members: Ints
    guard: Ints  # (groups,) the node without which the group does not bind, or NONE
    taken: Bools  # (groups,) something certain holds the one place, so no member may be true
    origin: Ints  # (groups,) a label that survives reordering

    @classmethod
    def of(cls, groups: Sequence[Sequence[int]] = ()) -> "Groups":
        """Groups that always bind."""
        size = len(groups)
        return cls(*_flat(groups), np.full(size, NONE), np.zeros(size, np.bool_), np.arange(size))

    @property
    def nodes(self) -> Ints:
        """The members and the guards."""
        return np.concatenate([self.members, self.guard[self.guard != NONE]])

    def take(self, rows: Ints) -> "Groups":
        starts, entries = gather(self.starts, rows)
        return Groups(
            starts, self.members[entries], self.guard[rows], self.taken[rows], self.origin[rows]
        )

    def renamed(self, name: Ints) -> "Groups":
        guard = np.where(self.guard == NONE, NONE, name[self.guard])
        return replace(self, members=name[self.members], guard=guard)

    def broken(self, true: Bools) -> Bools:
        """The groups that this world violates."""
        count = np.bincount(runs_of(self.starts), true[self.members], len(self.guard))
        return np.asarray((count + self.taken > 1) & ((self.guard == NONE) | true[self.guard]))


@dataclass(frozen=True)
class Program:
    """Derivation d makes node `head[d]` true with probability `chance[d]`, once all of
    `premises[starts[d]:starts[d + 1]]` are. A leak is a derivation without premises.

    `chained` and `direct` tell propagation how to count each path of a transitive relation once;
    they must not change what follows. Indices are int64.
    """

    n_nodes: int
    head: Ints
    starts: Ints
    premises: Ints
    chance: Floats
    chained: Bools  # (derivations,) extends a path by one step
    direct: Bools  # (premises,) is such a step: only its unchained derivations matter here
    origin: Ints  # (derivations,) a label that survives reordering; NONE for added links
    groups: Groups = field(default_factory=Groups.of)

    @classmethod
    def of(
        cls,
        n_nodes: int,
        derivations: Sequence[tuple[int, Sequence[int], float]] = (),
        at_most_one: Sequence[Sequence[int]] = (),
    ) -> "Program":
        """A program from (head, premises, chance) derivations and lists of exclusive nodes."""
        starts, premises = _flat([body for _, body, _ in derivations])
        return cls(
            n_nodes,
            np.array([head for head, _, _ in derivations], np.int64),
            starts,
            premises,
            np.array([chance for _, _, chance in derivations], np.float64),
            np.zeros(len(derivations), np.bool_),
            np.zeros(len(premises), np.bool_),
            np.arange(len(derivations)),
            Groups.of(at_most_one),
        )

    @property
    def node_starts(self) -> Ints:
        """The bounds of each node's derivations, once they are sorted by head."""
        return starts_of(np.bincount(self.head, minlength=self.n_nodes))

    def take(self, rows: Ints) -> "Program":
        """These derivations, in this order."""
        starts, edges = gather(self.starts, rows)
        return replace(
            self,
            head=self.head[rows],
            starts=starts,
            premises=self.premises[edges],
            chance=self.chance[rows],
            chained=self.chained[rows],
            direct=self.direct[edges],
            origin=self.origin[rows],
        )

    def by_head(self) -> "Program":
        return self.take(np.argsort(self.head, kind="stable"))

    def renamed(self, name: Ints, n_nodes: int) -> "Program":
        """The same program with node n called `name[n]`."""
        return replace(
            self,
            n_nodes=n_nodes,
            head=name[self.head],
            premises=name[self.premises],
            groups=self.groups.renamed(name),
        )

    def part(self, nodes: Ints) -> "Program":
        """What derives and constrains `nodes`, which must include all that they depend on.

        Node `nodes[i]` becomes node i, and the derivations are sorted by head.
        """
        name = np.full(self.n_nodes, NONE)
        name[nodes] = np.arange(len(nodes))
        heads, firsts = name[self.head], name[self.groups.members[self.groups.starts[:-1]]]
        kept = replace(self.take(_rising(heads)), groups=self.groups.take(_rising(firsts)))
        return kept.renamed(name, len(nodes))

    def extended(
        self, head: Ints, premise: Ints | None, chance: Floats | float, origin: Ints | int
    ) -> "Program":
        """With more derivations: each from one premise, or from none."""
        added = np.zeros(0, np.int64) if premise is None else premise
        ends = self.starts[-1] + np.arange(1, len(head) + 1) * (premise is not None)
        return replace(
            self,
            head=np.concatenate([self.head, head]),
            starts=np.concatenate([self.starts, ends]),
            premises=np.concatenate([self.premises, added]),
            chance=np.concatenate([self.chance, np.broadcast_to(chance, len(head))]),
            chained=np.concatenate([self.chained, np.zeros(len(head), np.bool_)]),
            direct=np.concatenate([self.direct, np.zeros(len(added), np.bool_)]),
            origin=np.concatenate([self.origin, np.broadcast_to(origin, len(head))]),
        )


def _rising(keys: Ints) -> Ints:
    """The positions of the keys other than NONE, by rising key."""
    rows = np.flatnonzero(keys != NONE)
    return rows[np.argsort(keys[rows], kind="stable")]
