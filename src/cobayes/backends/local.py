"""The votes in this process."""

from collections.abc import Callable

import polars as pl

from cobayes.backends.backend import Encoded
from cobayes.data import merge
from cobayes.data.soft import encode_soft
from cobayes.data.statements import NAMING, has_triples
from cobayes.data.tables import source
from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, Inputs, Options
from cobayes.io.store.parts import gathered, set_aside
from cobayes.memory import BY_SUBJECT, IN_PARTS, has_room, require_memory
from cobayes.model.shard import Shard

_MOST_TO_GATHER = 100_000_000  # votes that a cluster saved; one machine takes 8 GB for as many
_FEW, _COMPILED = 100_000, 100_000_000  # rows, and the bytes of compiled code
_ROW_BYTES, _CONFIDENCE_BYTES, _ITEM_BYTES, _STATEMENT_BYTES, _NAME_COPIES = 10, 155, 110, 390, 5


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
        _require_room(inputs)
        dataset = encode_soft(inputs, options)
        inputs = set_aside(inputs)
        return Encoded(inputs, dataset, Shard(dataset.votes, dataset.known), not inputs.parts)

    def spread(self, shard: Shard) -> Shard:
        return shard


def _require_room(inputs: Inputs) -> None:
    """For the encoding, which goes by the rows, and by the distinct items and their names."""
    role = max(("votes", "claims", "items"), key=lambda role: len(inputs.tables.get(role, ())))
    if len(rows := inputs.tables.get(role, pl.DataFrame())) < _FEW:
        return
    names = rows.select(name for name in NAMING if name in rows)
    each = _ROW_BYTES + _CONFIDENCE_BYTES * (CONFIDENCE in rows and role == "votes")
    of_item = _ITEM_BYTES + _NAME_COPIES * int(names.head(1000).estimated_size()) // 1000
    of_item += _STATEMENT_BYTES * has_triples(rows)
    if not has_room(len(rows) * (each + of_item)):  # as a rule, the items need no counting
        items = names.select(pl.struct(pl.all()).hash().approx_n_unique()).item()
        work = f"{source(inputs, role)}: encoding {len(rows):,} {role}"
        require_memory(
            len(rows) * each + items * of_item + _COMPILED,
            work,
            BY_SUBJECT if has_triples(rows) else IN_PARTS,
        )
