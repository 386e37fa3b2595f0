"""The votes in this process."""

from collections.abc import Callable

from cobayes.backends.backend import Encoded
from cobayes.backends.room import require_room_to_encode
from cobayes.data import merge
from cobayes.data.soft import encode_soft
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.io.store.parts import gathered, set_aside
from cobayes.model.shard import Shard

_MOST_TO_GATHER = 100_000_000  # votes that a cluster saved; one machine takes 8 GB for as many


class Local:
    """A `Backend`."""

    lasts = True

    def read(self, reader: Callable[..., Inputs]) -> Inputs:
        return reader()

    def merge(self, old: Inputs, new: Inputs) -> Inputs:
        return merge(old, new)

    def encode(self, inputs: Inputs, options: Options) -> Encoded:
        if (rows := sum(part.rows for part in inputs.parts)) > _MOST_TO_GATHER:
            raise InputError(
                f"the result holds {rows:,} votes, too many for one process; "
                "use --cluster, or set COBAYES_CLUSTER to a scheduler's address or to local"
            )
        inputs = gathered(inputs) if inputs.parts else inputs
        require_room_to_encode(inputs)
        dataset = encode_soft(inputs, options)
        inputs = set_aside(inputs)
        return Encoded(inputs, dataset, Shard(dataset.votes, dataset.known), not inputs.parts)

    def spread(self, shard: Shard) -> Shard:
        return shard
