"""Adding to a result. Every interface comes through here, so an update has one outcome.

As a rule everything is fitted again. A large result that gains only a few votes is *topped up*:
the frozen model judges the items that they touch, as `apply` would.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.data import extend
from cobayes.data.sampling import with_batch
from cobayes.data.schema import Batch
from cobayes.data.statements import name_items
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, Inputs
from cobayes.model.content import CONTENT
from cobayes.model.engine import Posterior
from cobayes.model.expertise.features import profiles
from cobayes.model.shard import Shard
from cobayes.model.shortlist import Shortlist
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, State, reader_of, scores_of
from cobayes.pipeline.judging import judge_batch

_FEWEST_VOTES = 100_000  # below that a fresh fit is quick
_MOST_NEWS = 0.06  # the share of all votes that the model may not have seen
_MOST_OWN_NEWS, _FEW = 0.15, 10  # the same of any one assessor's, beyond a few


def withdrawn(inputs: Inputs, items: Sequence[object]) -> Inputs:
    """`inputs` without the known answers to `items`."""
    known = inputs.known
    ids = pl.Series(dtype=pl.String)
    if known is not None:
        tables = {name: getattr(inputs, name) for name in ("items", "known")}
        ids = as_text(name_items({k: t for k, t in tables.items() if t is not None}).items["known"])
        ids = ids.set(known["label"].is_null(), None)
    wanted = as_text(pl.Series("item", map(str, items)))
    if known is None or len(stray := wanted.filter(~wanted.is_in(ids.drop_nulls().implode()))):
        raise InputError(
            f"--withdraw {(wanted if known is None else stray)[0]}: the result has no known answer "
            "to that item; give an id from the rows of its items where known is true"
        )
    return replace(inputs, known=known.filter(~ids.is_in(wanted.implode()).fill_null(False)))


def may_top_up(old: Inputs, merged: Inputs) -> bool:
    """Whether only a few votes, and perhaps features of items, have been added to many."""
    if old.votes is None or merged.votes is None or merged.parts or merged.anonymous:
        return False
    added = len(merged.votes) - len(old.votes)
    same = "assessors", "known", "prior", "draws"
    return (
        len(old.votes) >= _FEWEST_VOTES
        and 0 < added <= _MOST_NEWS * len(old.votes)
        and "subject" not in merged.votes
        and all(getattr(merged, name) is getattr(old, name) for name in same)
    )


def top_up(old: Analysis, merged: Inputs, batch: int) -> Analysis | None:
    """None where the model of `old` would not serve, and a fresh fit is due."""
    assert merged.votes is not None
    if old.state.ratings or old.dataset.samplers or CONFIDENCE in merged.votes:
        return None
    schema, fit = old.state.schema, old.fit
    others = fit.terms.keys() - {CONTENT}
    if not (old.at_hand and fit.trust) or others or "prior" in old.dataset.items:
        return None
    dataset, recoding = extend(old.dataset, merged)
    same_labels = np.array_equal(recoding.labels, np.arange(len(dataset.labels)))
    if not same_labels or min(recoding.items.min(), recoding.assessors.min()) < 0:
        return None
    if dataset.dropped.get("conflicting", 0) > old.dataset.dropped.get("conflicting", 0) + _FEW:
        return None  # they may be a judge's samples
    if not recoding.added or not set(dataset.items.columns) <= set(old.dataset.items.columns):
        return None

    (voted, voters), n_items = recoding.added, len(dataset.items)
    rows = np.full(len(dataset.assessors), -1)
    rows[recoding.assessors] = np.arange(len(recoding.assessors))
    unseen = np.bincount(voters[voters >= 0], minlength=len(rows))
    unseen += old.state.unseen[rows] * (rows >= 0)
    seen = fit.crowd.cast.sum(axis=1)[rows] * (rows >= 0)
    if unseen.sum() > _MOST_NEWS * seen.sum() or (unseen > _FEW + _MOST_OWN_NEWS * seen).any():
        return None

    changed = np.ones(n_items + 1, np.bool_)  # the last is for votes without an item
    changed[recoding.items] = False
    ids = dataset.items["item"]
    merged = with_batch(merged, ids[:0], ids.filter(changed[:-1]), batch)
    changed[voted] = True
    if merged.items is not old.inputs.items:
        changed[recoding.items] |= _differ(old.dataset.items[:, 1:], dataset.items[recoding.items])
    touched = np.flatnonzero(changed[:-1])
    if len(touched) > 5 * _MOST_NEWS * n_items:
        return None

    items = dataset.items[touched]
    part = Shard(dataset.votes.take(touched), dataset.known[touched])
    scores = scores_of(reader_of(fit, None), items, part, merged.embeddings)
    asked = Batch(items, dataset.assessors, rows, part.votes, Counter(), None)
    found = judge_batch(schema, fit, None, merged.layout, asked, part, scores)
    state = _spliced(old.state, found, recoding.items, touched, dataset.known)
    if state is None:
        return None
    schema = replace(schema, assessors=(*as_text(dataset.assessors["assessor"]),))
    state, shard = replace(state, schema=schema, unseen=unseen), Shard(dataset.votes, dataset.known)
    return replace(old, inputs=merged, dataset=dataset, shards=shard, state=state)


def _spliced(old: State, new: State, moved: Ints, touched: Ints, known: Ints) -> State | None:
    """The beliefs of `old`, whose items have `moved`, with those of `new` on the `touched` ones."""
    assert old.fit and old.posterior and new.fit and new.posterior
    before, judged = old.posterior, new.posterior

    def spliced(ours: Any, theirs: Any) -> Any:
        if isinstance(ours, Shortlist) and isinstance(theirs, Shortlist):
            return replace(ours, short=spliced(ours.short, theirs.short))
        whole = np.empty((len(known), *ours.shape[1:]), ours.dtype)
        for column, old_column in zip(np.atleast_2d(whole.T), np.atleast_2d(ours.T), strict=True):
            column[moved] = old_column  # NumPy scatters columns faster than short rows
        whole[touched] = theirs
        return whole

    # Old and new profiles are numbered together, by their levels.
    sides = old.fit.crowd.what, new.fit.crowd.what
    mixes = [
        replace(ours.feature, codes=np.append(ours.codes, theirs.codes) % (len(ours.levels) + 1))
        for ours, theirs in zip(sides[0].columns, sides[1].columns, strict=True)
    ]
    if any((mix.codes == len(mix.levels)).any() for mix in mixes):
        return None  # a level that the model has not met
    number, mixes = profiles(mixes, sum(len(side.vectors.mean) for side in sides))
    profile = number[spliced(before.profile, judged.profile + len(sides[0].vectors.mean))]
    what = sides[0].described(mixes, np.full(number.max() + 1, -1))

    blind = before.blind.copy()
    blind[np.isin(np.flatnonzero(known != UNKNOWN), touched)] = judged.blind
    terms = {
        name: term if len(term) == 1 else spliced(term, judged.terms[name])
        for name, term in before.terms.items()
    }
    posterior = Posterior(terms, known, blind, profile, spliced(before.surplus, judged.surplus))
    fit = replace(new.fit, crowd=replace(new.fit.crowd, what=what))
    return replace(new, fit=fit, posterior=posterior)


def _differ(old: pl.DataFrame, new: pl.DataFrame) -> Bools:
    """[row] whether any cell of `old` is otherwise in `new`."""
    differ = np.zeros(len(new), np.bool_)
    for cells in old:
        differ |= cells.ne_missing(new[cells.name].cast(cells.dtype, strict=False)).to_numpy()
    return differ
