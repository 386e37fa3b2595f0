"""The engine's `Shards` on workers: each holds a range of items, as an ordinary `Shard`.

A sweep makes new shards and leaves the old ones as they are, so Dask can repeat whatever a lost
worker had done. Every few sweeps the shards are written to the shared folder and read back by
tasks that depend on nothing, which bounds both what Dask remembers and what it must repeat.
"""

import pickle
import weakref
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha1
from itertools import pairwise
from operator import attrgetter, itemgetter, methodcaller
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobayes.backends.dask.connection import Cluster, Future
from cobayes.compute import Floats, Ints
from cobayes.io.write import atomic
from cobayes.model.observe import Items, Observation, Statistics
from cobayes.model.shard import Shard, add_up
from cobayes.model.votes import Votes

SWEEPS_TO_CHECKPOINT = 10

_Held = tuple[Shard, Any]
"""A shard on a worker, with whatever else the task that made it has to tell."""


class RemoteShards:
    """Implements `Shards`. Shard n has the items from `cuts[n]` up to `cuts[n + 1]`."""

    def __init__(self, cluster: Cluster, held: Sequence[Future], cuts: Ints) -> None:
        self._cluster, self._held, self._cuts = cluster, held, cuts
        self._items = [slice(*ends) for ends in pairwise(cuts)]
        self._files: list[Path] = []
        self._sent: dict[bytes, Future] = {}
        self._sweeps = 0  # since the last checkpoint
        weakref.finalize(self, _remove, self._files)
        self._checkpoint()

    @cached_property
    def per_item(self) -> Ints:
        return self._by_item(attrgetter("per_item"))

    @cached_property
    def cast(self) -> Ints:
        return self._total([attrgetter("cast")] * len(self._held))

    def votes(self) -> Votes:
        """All of them, in this process."""
        asked = [self._ask(number, attrgetter("votes")) for number in range(len(self._held))]
        return _joined_votes(self._cluster.gather(asked))

    def marked(self, name: str) -> Floats:
        return self._by_item(methodcaller("marked", name))

    def sweep(self, observation: Observation, items: Items) -> Statistics:
        if self._sweeps == SWEEPS_TO_CHECKPOINT:
            self._checkpoint()
        earlier, self._sent = self._sent, {}

        def send(value: object) -> Future:
            """Whatever the last sweep or another shard was sent is still there."""
            key = _fingerprint(value)
            if key not in self._sent:
                self._sent[key] = earlier.get(key) or self._cluster.send(value)
            return self._sent[key]

        sent = self._cluster.send(observation)
        self._held = [
            self._cluster.submit(_sweep, held, sent, *map(send, items.on(own)))
            for held, own in zip(self._held, self._items, strict=True)
        ]
        self._sweeps += 1
        parts = [self._cluster.submit(itemgetter(1), held) for held in self._held]
        statistics: Statistics = self._cluster.reduce(_add_statistics, parts)
        return statistics

    def take(self, items: Ints) -> Shard:
        order = np.argsort(items, kind="stable")
        wanted = np.split(items[order], np.searchsorted(items[order], self._cuts[1:-1]))
        futures = [
            self._ask(number, methodcaller("take", own - self._cuts[number]))
            for number, own in enumerate(wanted)
            if len(own) or not number
        ]
        return _joined(self._cluster.gather(futures)).take(np.argsort(order))

    def cast_by(self, group: Ints, n_groups: int) -> Ints:
        return self._total([methodcaller("cast_by", group[part], n_groups) for part in self._items])

    def relabelled(self, codes: Ints) -> "RemoteShards":
        return self._changed([methodcaller("relabelled", codes)] * len(self._held))

    def knowing(self, known: Ints) -> "RemoteShards":
        return self._changed([methodcaller("knowing", known[items]) for items in self._items])

    def by_item(self, question: Callable[[Votes], NDArray[Any]]) -> NDArray[Any]:
        return self._by_item(Shard.by_item, self._cluster.send(question))

    def weigh(self, weight: Floats) -> Floats:
        return self._by_item(Shard.weigh, self._cluster.send(weight))

    def credit(self, probabilities: Floats) -> Floats:
        return self._total([methodcaller("credit", probabilities[items]) for items in self._items])

    def _ask(self, number: int, question: Callable[..., Any], *futures: Future) -> Future:
        return self._cluster.submit(partial(_answer, question), self._held[number], *futures)

    def _changed(self, changes: Sequence[Callable[[Shard], Shard]]) -> "RemoteShards":
        pairs = zip(changes, self._held, strict=True)
        held = [self._cluster.submit(partial(_change, change), held) for change, held in pairs]
        return RemoteShards(self._cluster, held, self._cuts)

    def _by_item(self, question: Callable[..., Any], *futures: Future) -> NDArray[Any]:
        answers = [self._ask(number, question, *futures) for number in range(len(self._held))]
        return np.concatenate(self._cluster.gather(answers))

    def _total(self, questions: Sequence[Callable[..., Any]]) -> NDArray[Any]:
        answers = [self._ask(number, question) for number, question in enumerate(questions)]
        return np.asarray(self._cluster.reduce(_add, answers))

    def _checkpoint(self) -> None:
        """Cut the shards off from their past; Dask deals them to the workers there are now."""
        cluster = self._cluster
        files = [cluster.new_file(".shard") for _ in self._held]
        cluster.gather([self._ask(n, partial(_store, file)) for n, file in enumerate(files)])
        self._held = [cluster.submit(partial(_restore, file)) for file in files]
        _remove(self._files)
        self._files[:], self._sweeps = files, 0


def _remove(files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)


def _fingerprint(value: object) -> bytes:
    digest = sha1(usedforsecurity=False)
    digest.update(pickle.dumps(value, 5, buffer_callback=lambda array: digest.update(array.raw())))
    return digest.digest()


def _joined_votes(parts: Sequence[Votes]) -> Votes:
    sure = [part.confidence for part in parts if part.confidence is not None]
    return replace(
        parts[0],
        starts=np.append(0, np.cumsum(np.concatenate([part.per_item for part in parts]))),
        assessor=np.concatenate([part.assessor for part in parts]),
        label=np.concatenate([part.label for part in parts]),
        confidence=np.concatenate(sure) if sure else None,
    )


def _joined(shards: Sequence[Shard]) -> Shard:
    votes = _joined_votes([shard.votes for shard in shards])
    marks = shards[0].marks
    marks = marks and marks._make(map(np.concatenate, zip(*(s.marks for s in shards), strict=True)))
    return Shard(votes, np.concatenate([shard.known for shard in shards]), marks)


def _sweep(held: _Held, observation: Observation, profile: Ints, context: Floats) -> _Held:
    shard = replace(held[0], marks=deepcopy(held[0].marks))
    return shard, shard.sweep(observation, Items(profile, context))


def _change(change: Callable[[Shard], Shard], held: _Held) -> _Held:
    return change(held[0]), None


def _answer(question: Callable[..., Any], held: _Held, *values: object) -> Any:
    return question(held[0], *values)


def _add_statistics(first: Statistics, *rest: Statistics) -> Statistics:
    return add_up([deepcopy(first), *rest])


def _add(first: Floats, *rest: Floats) -> Floats:
    return sum(rest, first)


def _store(file: Path, shard: Shard) -> None:
    with atomic(file) as draft, draft.open("wb") as stream:
        pickle.dump(shard, stream, 5)


def _restore(file: Path) -> _Held:
    with file.open("rb") as stream:  # only this user can write to the shared folder
        return pickle.load(stream), None
