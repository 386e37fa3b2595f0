"""The votes on Dask workers."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cobayes.backends.backend import Encoded
from cobayes.backends.dask.connection import Cluster
from cobayes.backends.dask.encoding import encode_parts, n_shards
from cobayes.backends.dask.reading import all_in_parts
from cobayes.backends.dask.shards import RemoteShards
from cobayes.backends.local import Local
from cobayes.data import merge
from cobayes.inputs import Inputs, Options
from cobayes.memory import NO_TABLE, VOTE_BYTES, has_room
from cobayes.model.shard import Shard

_MOST_FETCHED = 50_000_000  # votes; one process makes no table of more either


class Dask:
    """A `Backend`. `where` is as for `Cluster`."""

    lasts = False  # the user's client may soon close

    def __init__(self, where: object) -> None:
        self.cluster = Cluster(where)

    def read(self, reader: Callable[..., Inputs]) -> Inputs:
        return reader(cluster=self.cluster)

    def merge(self, old: Inputs, new: Inputs) -> Inputs:
        """Any parts of `new` come after all the votes of `old`."""
        if new.parts:
            old = all_in_parts(self.cluster, old)
            number = old.parts[-1].update + 1 if old.parts else 0
            old = replace(old, parts=(*old.parts, *(replace(p, update=number) for p in new.parts)))
        return merge(old, new)

    def encode(self, inputs: Inputs, options: Options) -> Encoded:
        if inputs.anonymous or (inputs.votes is None and not inputs.parts):
            return Local().encode(inputs, options)
        spread = all_in_parts(self.cluster, inputs)
        dataset, shards = encode_parts(self.cluster, spread, options)
        # Votes that this process holds stay so, which lets `merge` know them when they come again.
        for part in spread.parts[len(inputs.parts) :]:
            part.path.unlink()
        kept, size = replace(inputs, parts=spread.parts[: len(inputs.parts)]), shards.per_item.sum()
        if size > _MOST_FETCHED:
            return Encoded(kept, dataset, shards, False)
        if not has_room(int(size) * VOTE_BYTES):
            return Encoded(kept, replace(dataset, notes=(*dataset.notes, NO_TABLE)), shards, False)
        return Encoded(kept, replace(dataset, votes=shards.votes()), shards, True)

    def spread(self, shard: Shard) -> RemoteShards:
        starts = shard.votes.starts
        cuts = np.unique(
            np.searchsorted(starts, np.linspace(0, starts[-1], n_shards(starts[-1]) + 1))
        )
        parts = (shard.take(np.arange(*ends)) for ends in pairwise(cuts))
        return RemoteShards(self.cluster, [self.cluster.send((part, None)) for part in parts], cuts)
