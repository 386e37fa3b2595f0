"""From `Inputs` to a `Dataset`. A first encoding extends the empty one, so both agree."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from operator import call
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Ints, thread_map
from cobayes.data import tables
from cobayes.data.dataset import Codebook, Dataset
from cobayes.data.ids.distinct import distinct, recode
from cobayes.data.ids.lookalikes import Lookalikes, find_lookalikes, suspects
from cobayes.data.ids.unmatched import unmatched
from cobayes.data.ids.vocabulary import MISSING, Vocabulary
from cobayes.data.labels.classes import (
    MAX_SPELLINGS,
    Classes,
    are_scores,
    count_labels,
    spellings,
    too_many_classes,
    voted_classes,
)
from cobayes.data.statements import NAMING, Naming, name_items
from cobayes.data.tables import source
from cobayes.data.tally import overlay, tally
from cobayes.data.text import as_numbers, as_text, retype
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io.read.cells.spelling import label_key
from cobayes.model.votes import UNKNOWN, Votes

_STAND_INS = 2000  # of each kind: see `_rounded`
NO_VOTES = pl.DataFrame(schema=dict.fromkeys(("item", "assessor", "label"), pl.String))


@dataclass(frozen=True)
class Recoding:
    """The new code of each old code, or -1 for one that is gone.

    An item goes when an update gives its triple an id; a class, when it was only assumed.
    """

    items: Ints
    assessors: Ints
    labels: Ints
    added: tuple[Ints, Ints] | None = None  # the items and assessors of the new rows of votes


@dataclass(frozen=True)
class _Entry:
    """What entering votes in a codebook gives."""

    codebook: Codebook
    recoding: Recoding
    codes: dict[str, Ints]  # of the rows of the other tables
    lookalikes: tuple[Lookalikes, Lookalikes]  # among the items and the assessors
    notes: list[str]


def encode(inputs: Inputs, *, abstain: Iterable[object] = (), true: object = None) -> Dataset:
    """Give items, assessors and classes their codes, and settle repeated votes.

    `abstain` lists labels that are no vote; `true` names the class that rules read as true.
    """
    keys = frozenset(map(label_key, [abstain] if isinstance(abstain, str) else abstain))
    return _afresh(Codebook(keys, true), inputs, _name(inputs))


def extend(dataset: Dataset, merged: Inputs) -> tuple[Dataset, Recoding]:
    """`encode(merged)` with the options of `dataset`, reading only the votes that it lacks.

    `merged` is `merge(old, new)`, where `old` is what `dataset` encodes.
    """
    old, naming = dataset.codebook, _name(merged)
    # Start afresh if a bare triple may have changed its id, or ids or labels now group differently.
    if old.ways | naming.ways != {"bare", "given"} and not (
        old.items.aliases or old.assessors.aliases
    ):
        entry = _enter(old, merged, naming)
        moves = [(old.classes.find(s), entry.codebook.classes.find(s)) for s in old.spellings]
        is_same = all(entry.recoding.labels[before] == after for before, after in moves)
        if is_same and not any(lookalikes.aliases for lookalikes in entry.lookalikes):
            return _dataset(entry, merged, naming), entry.recoding
    extended = _afresh(Codebook(old.abstain, old.true), merged, naming)
    new = extended.codebook
    return extended, Recoding(
        new.items.find(old.items.ids),
        new.assessors.find(old.assessors.ids),
        _class_map(old.classes, new.classes),
    )


def no_usable_votes(dropped: Counter[str], name: str) -> InputError:
    reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in (+dropped).items())
    return InputError(
        f"{name}: no usable votes ({reasons or 'no rows'}); "
        "give rows that each have an item, an assessor and a label"
    )


def _name(inputs: Inputs) -> Naming:
    given = {name: getattr(inputs, name) for name in ("items", "known", "claims")}
    given = {"votes": NO_VOTES if inputs.votes is None else inputs.votes} | given
    return name_items({name: table for name, table in given.items() if table is not None})


def _class_map(old: Classes, new: Classes) -> Ints:
    return tables.class_codes(pl.Series(old.names, dtype=pl.String), new)


def _afresh(empty: Codebook, inputs: Inputs, naming: Naming) -> Dataset:
    entry = _enter(empty, inputs, naming)
    items, assessors = (Vocabulary(aliases=lookalikes.aliases) for lookalikes in entry.lookalikes)
    if items.aliases or assessors.aliases:
        again = _enter(replace(empty, items=items, assessors=assessors), inputs, naming)
        entry = replace(again, lookalikes=entry.lookalikes)
    return _dataset(entry, inputs, naming)


def _dataset(entry: _Entry, inputs: Inputs, naming: Naming) -> Dataset:
    codebook, codes, classes = entry.codebook, entry.codes, entry.codebook.classes
    standing, conflicting = codebook.tally.without_conflicts()
    votes = Votes(
        standing.starts,
        standing.assessor,
        standing.label,
        len(codebook.assessors),
        len(classes.names),
    )
    dropped = codebook.dropped + Counter(
        conflicting=conflicting,
        repeated=codebook.rows - codebook.dropped.total() - conflicting - len(votes.label),
    )
    if not votes.n_items or not (len(votes.label) or codes.keys() & {"items", "claims"}):
        raise no_usable_votes(dropped, source(inputs, "votes"))

    items = _typed(codebook.items.ids, "item", inputs.votes, inputs.items, inputs.known).to_frame()
    ids = items["item"]
    labels = _typed(pl.Series(classes.names), "label", inputs.votes)
    if naming.statements is not None:
        triples = naming.statements.drop("item")
        items = items.hstack(tables.aligned(triples, codes["statements"], ids, "statements"))
    if inputs.items is not None:
        name = source(inputs, "items")
        features = inputs.items.drop(set(NAMING) & set(items.columns), strict=False)
        features = tables.with_probabilities(features, classes, labels, name)
        items = items.hstack(tables.aligned(features, codes["items"], ids, name))
    assessors = _typed(
        codebook.assessors.ids, "assessor", inputs.votes, inputs.assessors
    ).to_frame()
    if inputs.assessors is not None:
        features, name = inputs.assessors.drop("assessor"), source(inputs, "assessors")
        features = tables.aligned(features, codes["assessors"], assessors["assessor"], name)
        assessors = assessors.hstack(features)

    if inputs.anonymous:  # all votes are of one nameless crowd
        votes = replace(votes, assessor=np.zeros_like(votes.assessor), n_assessors=1)
        assessors = pl.Series("assessor", [None], pl.String).to_frame()

    known: Ints = np.full(len(ids), UNKNOWN, np.int32)
    if inputs.known is not None:
        known, dropped["empty known answer"] = tables.known_answers(
            inputs.known["label"], codes["known"], ids, classes, source(inputs, "known")
        )
    prior = None
    if inputs.prior is not None:
        prior = tables.class_prior(inputs.prior, classes, source(inputs, "prior"))
    if "claims" in codes and len(gaps := np.flatnonzero(codes["claims"] < 0)):
        raise InputError(
            f"{source(inputs, 'claims')}: claim {gaps[0] + 1} lacks a subject, relation or object; "
            "fill it in or remove the row"
        )
    true_class = classes.true_class() if codebook.true is None else classes.find(codebook.true)
    if codebook.true is not None and true_class is None:
        raise InputError(f"--true {codebook.true}: no such label; choose one of {classes}")

    notes = [*inputs.notes, *entry.notes]
    for kind, lookalikes in zip(("item", "assessor"), entry.lookalikes, strict=True):
        notes += lookalikes.notes(kind)
    if (terms := naming.statements) is not None:
        # Equal numbers and dates are one value, however they are spelled.
        named = (ids.filter(~ids.str.contains(r"^[\d\W]+$")) for ids in terms["subject", "object"])
        notes += suspects("term", *named)
        notes += suspects("relation", terms["relation"])
    if inputs.claims is not None:
        notes += suspects("source", inputs.claims["source"])
    notes += unmatched(inputs, codebook, codes, linked=naming.statements is not None)

    return Dataset(
        items=items,
        assessors=assessors,
        labels=labels,
        votes=votes,
        known=known,
        voted=votes.per_item > 0,
        sampled=np.zeros(len(known), np.bool_),
        answered=codes.get("known"),
        prior=prior,
        true_class=true_class,
        claimed=codes.get("claims"),
        dropped=dict(sorted((Counter(inputs.dropped) + dropped).items())),
        notes=tuple(notes),
        codebook=codebook,
    )


def _enter(old: Codebook, inputs: Inputs, naming: Naming) -> _Entry:
    """Enter the votes that `old` lacks, and all ids."""
    votes = (NO_VOTES if inputs.votes is None else inputs.votes).slice(old.rows)
    item_columns = naming.items | {"votes": naming.items["votes"].slice(old.rows)}
    if naming.statements is not None:
        item_columns["statements"] = naming.statements["item"]
    assessor_columns = {"votes": votes["assessor"]}
    # A table of items that has been entered before only needs its codes moved.
    described = old.described[1] if old.described and old.described[0] is inputs.items else None
    if described is not None and naming.statements is None:
        del item_columns["items"]
    if inputs.assessors is not None:
        assessor_columns["assessors"] = inputs.assessors["assessor"]

    jobs: list[Callable[[], Any]] = [
        lambda: old.items.add(list(item_columns.values())),
        lambda: old.assessors.add(list(assessor_columns.values())),
        lambda: _spelled(votes["label"], source(inputs, "votes"), old.abstain),
    ]
    (items, item_codes, item_map), (assessors, assessor_codes, assessor_map), (label, texts) = (
        thread_map(call, jobs)
    )
    codes = dict(zip(item_columns, item_codes, strict=True))
    item = codes["votes"]
    if described is not None:
        codes.setdefault("items", np.append(item_map, MISSING).astype(np.int32)[described])
    codes |= dict(zip(assessor_columns, assessor_codes, strict=True))
    assessor = codes.pop("votes")

    counts, dropped = count_labels(texts, old.abstain)
    counts = old.spellings + counts
    voted, notes = voted_classes(counts, source(inputs, "votes"), tables.stated_classes(inputs))
    classes, more_notes = tables.all_classes(voted, inputs, old.abstain, old.true)
    table = [classes.find(text) if text in counts else MISSING for text, _ in texts]
    recode(label, np.array(table, np.int32))

    sizes = len(items), len(assessors), len(classes.names)
    tallied, usable = tally(votes, (item, assessor, label), sizes)
    dropped["no item or assessor"] = len(votes) - usable - dropped.total()
    recoding = Recoding(item_map, assessor_map, _class_map(old.classes, classes))
    if old.rows:
        recoding = replace(recoding, added=(item, assessor))
        tallied = overlay(old.tally, (item_map, assessor_map, recoding.labels), tallied)
    codebook = Codebook(
        old.abstain,
        old.true,
        rows=old.rows + len(votes),
        ways=naming.ways,
        items=items,
        assessors=assessors,
        spellings=counts,
        classes=classes,
        tally=tallied,
        dropped=old.dropped + dropped,
        described=None if inputs.items is None else (inputs.items, codes["items"]),
    )
    lookalikes = find_lookalikes(inputs, codebook, codes, linked=naming.statements is not None)
    return _Entry(codebook, recoding, codes, lookalikes, notes + more_notes)


def _spelled(
    labels: pl.Series, name: str, abstain: frozenset[str]
) -> tuple[Ints, list[tuple[str | None, int]]]:
    """Each row's index into the distinct spellings, and those with their counts."""
    codes, rows = distinct(labels)
    if len(rows) > MAX_SPELLINGS:
        stand_in = _rounded(labels.gather(rows), len(labels), name, abstain)
        kept, place = np.unique(stand_in, return_inverse=True)
        codes, rows = place.astype(np.int32)[codes], rows[kept]
    parts = np.array_split(codes, len(codes) // 2**16 + 1)  # bincount copies what it counts
    counts = np.sum([np.bincount(part, minlength=len(rows)) for part in parts], axis=0)
    return codes, list(zip(as_text(labels.gather(rows)), counts.tolist(), strict=True))


def _rounded(labels: pl.Series, n_votes: int, name: str, abstain: frozenset[str]) -> Ints:
    """For each of very many distinct numbers, the row of a near one that stands in for it.

    Those are spread evenly by rank and by value, so that dense and sparse parts keep detail.
    """
    numbers, stand_in = as_numbers(labels).to_numpy(), np.arange(len(labels))
    words = labels.filter(~np.isfinite(numbers))
    if len(words) > _STAND_INS or not set(map(label_key, spellings(words))) <= abstain:
        raise too_many_classes(spellings(words.head(4)), name)
    if not are_scores(labels.filter(np.isfinite(numbers)), n_votes):
        raise too_many_classes(spellings(labels.head(4)), name)
    order = np.argsort(numbers)
    order = order[np.isfinite(numbers[order])]
    ranked = numbers[order]
    cell = np.arange(len(order)) * _STAND_INS // len(order)
    cell += ((ranked - ranked[0]) / (np.ptp(ranked) or 1) * _STAND_INS).astype(np.int64)
    sizes = np.bincount(cell)
    stand_in[order] = order[(np.cumsum(sizes) - sizes + sizes // 2)[cell]]
    return stand_in


def _typed(text: pl.Series, column: str, *given: pl.DataFrame | None) -> pl.Series:
    """`text` in the type of the first table that has `column`."""
    types = [table.schema[column] for table in given if table is not None and column in table]
    return (retype(text, types[0]) if types else text).alias(column)
