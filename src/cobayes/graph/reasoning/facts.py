"""The facts known so far, stored for semi-naive joins."""

from collections import defaultdict

import numpy as np
import polars as pl

from cobayes.graph.terms.coding import Codes

Partition = tuple[int, bool]
"""A relation, and whether only its direct facts are meant: those not owed to transitivity alone."""


class Facts:
    """Triples of term codes. Ids count up from 0 and do not depend on the order of the rows added.

    Each partition is a list of batches of triples with their `id`, so what is new since an
    earlier `mark()` is a slice of that list.
    """

    def __init__(self) -> None:
        self.batches: dict[Partition, list[pl.DataFrame]] = defaultdict(list)
        self._triples: list[pl.DataFrame] = []
        self._count = 0
        self._direct = np.zeros(0, np.bool_)
        self._runs: dict[int, list[tuple[Codes, Codes]]] = defaultdict(list)

    def __len__(self) -> int:
        return self._count

    def mark(self) -> dict[Partition, int]:
        return {part: len(own) for part, own in self.batches.items()}

    def triples(self) -> pl.DataFrame:
        """Subject, relation and object; row i is fact i."""
        return pl.concat([_triples(0, _EMPTY), *self._triples])

    def add(self, subject: Codes, relation: Codes, object: Codes, *, direct: bool = True) -> Codes:
        """Store the triples that are new, and return the id of each row."""
        keys, ids = subject << 32 | object, np.empty(len(subject), np.int64)
        order = np.argsort(relation, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(relation[order])) + 1):
            if len(rows):
                distinct, inverse = np.unique(keys[rows], return_inverse=True)
                ids[rows] = self._add(int(relation[rows[0]]), distinct, direct)[inverse]
        return ids

    def _add(self, relation: int, keys: Codes, direct: bool) -> Codes:
        ids = np.full(len(keys), -1)
        for known, known_ids in self._runs[relation]:
            at = np.minimum(np.searchsorted(known, keys), len(known) - 1)
            found = known[at] == keys
            ids[found] = known_ids[at[found]]
        if len(new := np.flatnonzero(ids < 0)):
            ids[new] = self._count + np.arange(len(new))
            self._count += len(new)
            self._index(relation, keys[new], ids[new])
            self._triples.append(_triples(relation, keys[new]))
            self._append((relation, False), self._triples[-1], ids[new])
        if len(self._direct) < self._count:
            self._direct = np.concatenate([self._direct, np.zeros(self._count, np.bool_)])
        if direct and len(new := np.flatnonzero(~self._direct[ids])):
            self._direct[ids[new]] = True
            self._append((relation, True), _triples(relation, keys[new]), ids[new])
        return ids

    def _append(self, part: Partition, triples: pl.DataFrame, ids: Codes) -> None:
        self.batches[part].append(triples.hstack([pl.Series("id", ids.astype(np.uint32))]))

    def _index(self, relation: int, keys: Codes, ids: Codes) -> None:
        """Keep sorted runs of falling size: a round then costs what it adds, not what is known."""
        runs = self._runs[relation]
        while runs and len(runs[-1][0]) < 2 * len(keys):
            old_keys, old_ids = runs.pop()
            keys, ids = np.concatenate([old_keys, keys]), np.concatenate([old_ids, ids])
            order = np.argsort(keys, kind="stable")
            keys, ids = keys[order], ids[order]
        runs.append((keys, ids))


_EMPTY = np.zeros(0, np.int64)


def _triples(relation: int, keys: Codes) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "subject": (keys >> 32).astype(np.uint32),
            "relation": np.full(len(keys), relation, np.uint32),
            "object": keys.astype(np.uint32),
        }
    )
