"""From parts in any order to shards of whole items, coded as one machine would code them.

A first shuffle, by the hash of the item's name, lets each name reach the client once. The client
encodes the names, and a second shuffle sends the coded votes to the shard of their item.
"""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from cobayes.backends.dask import pieces
from cobayes.backends.dask.connection import Cluster, Future
from cobayes.backends.dask.shards import RemoteShards
from cobayes.backends.dask.shuffle import TARGET, shuffle
from cobayes.compute import Ints
from cobayes.data import Dataset, encode
from cobayes.data.encoding import no_usable_votes
from cobayes.data.ids.distinct import distinct, distinct_texts
from cobayes.data.ids.vocabulary import MISSING, Vocabulary
from cobayes.data.labels.classes import MAX_SPELLINGS, count_labels, too_many_classes, voted_classes
from cobayes.data.soft import as_one, may_have_samples, repeats, samplers, with_samplers
from cobayes.data.statements import NAMING, name_items
from cobayes.data.tables import source
from cobayes.data.tally import UPDATE, tally, with_confidence
from cobayes.data.text import as_text, retype
from cobayes.inputs import CONFIDENCE, Inputs, Options, Part
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.store.parts import column_types, read_part
from cobayes.model.shard import Shard
from cobayes.model.votes import Votes

_FEWEST_SHARDS = 4
_CODED, _TYPED = ("item", "assessor", "label"), ("time", CONFIDENCE)


def encode_parts(
    cluster: Cluster, inputs: Inputs, options: Options, judges: tuple[str, ...] = ()
) -> tuple[Dataset, RemoteShards]:
    """As `encode_soft` for `inputs.parts`, but `Dataset.votes` is empty and the shards hold them.

    It comes round again with the `judges` whose repeated votes turn out to be samples.
    """
    name, types = source(inputs, "votes"), column_types(inputs.parts)
    abstain, true = options.abstain, options.true
    rows = sum(part.rows for part in inputs.parts)
    count = n_shards(rows)
    buckets = _buckets(cluster, inputs.parts, types, count)
    names, assessors, spellings = _survey(cluster, buckets, name)
    if judges:
        average, labels = options.scale == "numeric", [*filter(None, spellings)]
        merge = partial(as_one, judges=judges, abstain=abstain, average=average, labels=labels)
        buckets = [cluster.submit(merge, bucket) for bucket in buckets]
        names, assessors, spellings = _survey(cluster, buckets, name)
        rows = spellings.total()
        if average and types["label"].is_integer():
            types["label"] = pl.Float64()

    counts, dropped = count_labels(spellings.items(), frozenset(map(label_key, abstain)))
    voted, notes = voted_classes(counts, name)
    named = pl.concat(names)
    stand_in = _stand_in(named.drop("rows"), assessors, list(voted.names), types)
    given = replace(inputs, votes=stand_in, dropped={}, notes=(*inputs.notes, *notes))
    dataset = encode(given, abstain=abstain, true=true)
    codebook, sizes = dataset.codebook, (len(dataset.assessors), len(dataset.labels))

    tables = {role: getattr(given, role) for role in ("votes", "items", "known", "claims")}
    ids = name_items({role: table for role, table in tables.items() if table is not None}).items
    items = codebook.items.find(ids["votes"].head(len(named)))
    cuts = _cuts(items, named["rows"].to_numpy(), len(dataset.items), count)
    classes = {text: codebook.classes.find(text) for text in counts}
    vocabulary = cluster.send(codebook.assessors)
    own_items = np.split(items, np.cumsum([len(table) for table in names])[:-1])
    coded = [
        cluster.submit(partial(_code, own, classes, cuts), bucket, vocabulary)
        for own, bucket in zip(own_items, buckets, strict=True)
    ]
    tallies = [
        cluster.submit(partial(_tally, cuts[n], dataset.known[cuts[n] : cuts[n + 1]], sizes), frame)
        for n, frame in enumerate(shuffle(cluster, coded, range(len(cuts) - 1)))
    ]
    del buckets, coded  # lets the workers forget each once it is used
    counted = [cluster.submit(_counts, each) for each in tallies]
    shards = RemoteShards(cluster, tallies, cuts)
    usable, conflicting = np.sum(cluster.gather(counted), axis=0).tolist()

    standing = int(shards.per_item.sum())
    dropped["no item or assessor"] = rows - usable - dropped.total()
    dropped.update(conflicting=conflicting, repeated=usable - conflicting - standing)
    if not judges and may_have_samples(dropped):
        found = [cluster.submit(repeats, b) for b in _buckets(cluster, inputs.parts, types, count)]
        if judges := samplers(cluster.gather(found)):
            dataset, shards = encode_parts(cluster, inputs, options, judges)
            return with_samplers(dataset, judges), shards
    if not standing and inputs.items is None and inputs.claims is None:
        raise no_usable_votes(dropped, name)
    dropped += Counter(inputs.dropped) + Counter(
        {reason: times for reason, times in dataset.dropped.items() if reason not in dropped}
    )
    starts = np.zeros(len(dataset.items) + 1, np.int64)
    none = Votes(starts, np.empty(0, np.int32), np.empty(0, np.int32), *sizes)
    if judges or CONFIDENCE in types:
        none = replace(none, confidence=np.empty(0, np.float32))
    return replace(
        dataset, votes=none, voted=shards.per_item > 0, dropped=dict(sorted(dropped.items()))
    ), shards


def n_shards(n_votes: int) -> int:
    """It depends on the votes alone, so that the number of workers changes no digit."""
    return _FEWEST_SHARDS * max(1, -(-n_votes // (_FEWEST_SHARDS * pieces.PIECE_ROWS)))


def _buckets(
    cluster: Cluster, parts: tuple[Part, ...], types: pl.Schema, count: int
) -> list[Future]:
    """Each has all the votes on its items."""
    load = partial(_load, types, parts[-1].update > 0, count)
    step = -(-len(parts) // count)  # many small parts would make a shuffle of very many pieces
    loaded = [
        cluster.submit(partial(load, parts[n : n + step])) for n in range(0, len(parts), step)
    ]
    return shuffle(cluster, loaded, range(count))


def _survey(
    cluster: Cluster, buckets: list[Future], name: str
) -> tuple[list[pl.DataFrame], pl.Series, Counter[str | None]]:
    """Each bucket's item names, all assessors, and the rows of each label."""
    names = [cluster.submit(_names, bucket) for bucket in buckets]
    words = [cluster.submit(partial(_words, name), bucket) for bucket in buckets]
    assessors, spellings = cluster.reduce(_all_words, words)
    return cluster.gather(names), assessors, spellings


def _stand_in(
    names: pl.DataFrame, assessors: pl.Series, classes: list[str], types: pl.Schema
) -> pl.DataFrame:
    """Made-up votes that mention each item name once, in order, and every assessor and class."""
    size = max(len(names), len(assessors), 2 * len(classes))  # labels that repeat are no free text
    columns = [column.extend_constant(None, size - len(names)) for column in names]
    for name, values in (("assessor", assessors), ("label", pl.Series(classes))):
        values = values if len(values) else values.clear(1)
        columns.append(values.gather(np.arange(size) % len(values)).alias(name))
    return pl.DataFrame(
        [retype(c, types[c.name]).alias(c.name) if c.name in _CODED else c for c in columns]
    )


def _cuts(items: Ints, rows: Ints, n_items: int, count: int) -> Ints:
    """The first item of each of `count` even shards or fewer, and then `n_items`."""
    work = np.cumsum(np.bincount(items + 1, rows, n_items + 1)[1:] + 1)
    inner = np.searchsorted(work, work[-1] * np.arange(1, count) / count) + 1
    return np.unique([0, *inner, n_items])


def _load(types: pl.Schema, updated: bool, count: int, parts: tuple[Part, ...]) -> pl.DataFrame:
    votes = pl.concat(_aligned(types, updated, part) for part in parts)
    return votes.with_columns((_naming(votes).hash_rows() % count).cast(pl.Int32).alias(TARGET))


def _aligned(types: pl.Schema, updated: bool, part: Part) -> pl.DataFrame:
    """A part with the same columns as every other, ids and labels as text."""
    votes = read_part(part)
    votes = votes.with_columns(pl.lit(None, t).alias(n) for n, t in types.items() if n not in votes)
    votes = pl.DataFrame([_uniform(votes[name], dtype) for name, dtype in types.items()])
    return votes.with_columns(pl.lit(part.update, pl.Int32).alias(UPDATE)) if updated else votes


def _uniform(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    if cells.name in _TYPED:
        return cells.cast(dtype)
    if cells.name not in ("assessor", "label"):
        return as_text(cells)
    codes, texts = distinct_texts(cells)  # as categories, they take a quarter of the bytes
    return pl.Series(cells.name, texts, pl.String).cast(pl.Categorical).gather(codes)


def _naming(votes: pl.DataFrame) -> pl.DataFrame:
    return votes.select(name for name in NAMING if name in votes)


def _names(bucket: pl.DataFrame) -> pl.DataFrame:
    codes, firsts = distinct(naming := _naming(bucket))
    return naming[firsts].with_columns(rows=pl.Series(np.bincount(codes)))


def _words(name: str, bucket: pl.DataFrame) -> tuple[pl.Series, Counter[str | None]]:
    labels = bucket["label"].value_counts().cast({"label": pl.String})
    if len(labels) > MAX_SPELLINGS:
        raise too_many_classes(labels["label"].drop_nulls().head(4).to_list(), name)
    assessors = bucket["assessor"].drop_nulls().unique().cast(pl.String)
    return assessors, Counter(dict(labels.iter_rows()))


def _all_words(*words: tuple[pl.Series, Counter[str | None]]) -> tuple[pl.Series, object]:
    assessors, spellings = zip(*words, strict=True)
    return pl.concat(assessors).unique(), sum(spellings, Counter[str | None]())


def _code(
    items: Ints,
    labels: dict[str, int | None],
    cuts: Ints,
    bucket: pl.DataFrame,
    assessors: Vocabulary,
) -> pl.DataFrame:
    """The bucket's usable votes as codes. `items` are those of its `_names`."""
    item = items[distinct(_naming(bucket))[0]]
    (who, names), (said, spellings) = map(distinct_texts, bucket.select("assessor", "label"))
    classes = (labels.get(text or "") for text in spellings)
    label = np.array([MISSING if code is None else code for code in classes], np.int32)[said]
    return (
        bucket.drop(NAMING, strict=False)
        .with_columns(
            pl.Series("item", item),
            pl.Series("assessor", assessors.find(pl.Series(names, dtype=pl.String))[who]),
            pl.Series("label", label),
            pl.Series(TARGET, np.searchsorted(cuts, item, "right") - 1, pl.Int32),
        )
        .filter(pl.min_horizontal(_CODED) >= 0)
    )


def _tally(
    first: int, known: Ints, sizes: tuple[int, int], votes: pl.DataFrame
) -> tuple[Shard, tuple[int, int]]:
    """The shard of the items from `first` on, with its usable and its conflicting rows."""
    item, assessor, label = (votes[name].to_numpy(writable=True) for name in _CODED)
    codes = item - int(first), assessor, label
    tallied, usable = tally(votes, codes, (len(known), *sizes))
    standing, conflicting = tallied.without_conflicts()
    kept = Votes(standing.starts, standing.assessor, standing.label, *sizes)
    kept = with_confidence(kept, votes, codes) if CONFIDENCE in votes else kept
    return Shard(kept, known), (usable, conflicting)


def _counts(tallied: tuple[Shard, tuple[int, int]]) -> tuple[int, int]:
    return tallied[1]
