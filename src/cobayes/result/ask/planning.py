"""The next batch, as codes: who may answer, and how much each may be given."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.echoes.pairs import NO_ECHOES
from cobayes.model.maths.logodds import logit
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.terms.trusted import Trusted
from cobayes.model.votes import UNKNOWN, Votes
from cobayes.pipeline.analysis import Analysis
from cobayes.result.ask.greedy import NO_QUESTIONS, Batch, best_value, fill, ranked
from cobayes.result.ask.information import (
    Offers,
    entropy,
    offers_of_all,
    offers_of_pairs,
    share_removed,
)
from cobayes.result.ask.stakes import Stakes, reducible

_LOAD = 3.0  # times an even share; with no cap, a lucky start hides better assessors for good
_LIGHT_LOAD = 20  # questions, which are not too many for anybody
_OVERLAP, _TRIAL_VOTES = 0.6, 20  # the share of votes that should meet, or so many an assessor
_MEETING = 3  # votes that an item for trials draws, about
_TRIAL_WEIGHT = 2.5  # of its gains, for they also show who is good
_HOPE = 1.5  # standard deviations of skill, in the best case
_REPEAT_WEIGHT = 0.1  # the same, for an answer to its near-duplicate tells of it too
_SHORTLIST = 200_000  # items beyond `n` whose votes are fetched from a cluster


class Staff(NamedTuple):
    """Each [assessor]."""

    cost: Floats  # of one vote
    capacity: Floats  # questions in this batch; NaN for a fair load


class Tier(NamedTuple):
    """Assessors of one standing, the crowd or the trusted, and what their votes can settle."""

    members: Bools  # [assessor]
    stakes: Stakes
    offers: Offers
    weight: Floats  # [item] of its gains in the choice


def plan(
    analysis: Analysis, n: int, stakes: Stakes, staff: Staff, pairs: tuple[Ints, Ints] | None
) -> Batch:
    """Up to `n` questions, from the distinct `pairs` of item and assessor, sorted, or from all."""
    crowd, open_to = analysis.fit.crowd, unasked(analysis, staff, pairs)
    if (n := min(n, int(open_to.sum()))) == 0:
        return NO_QUESTIONS
    votes, bits = votes_at_hand(analysis, stakes.bits, n, pairs)
    tiers = [
        _tier(analysis, n, stakes._replace(bits=bits), members, pairs)
        for members in ((open_to > 0) & ~crowd.trusted, (open_to > 0) & crowd.trusted)
        if members.any()
    ]

    def ask(tier: Tier, room: Ints, items: Bools | bool = True) -> Batch:
        stakes = tier.stakes._replace(bits=tier.stakes.bits * tier.weight * items)
        batch = fill(n, stakes, tier.offers, staff.cost, room * tier.members, votes, crowd.voices)
        return batch._replace(gain=batch.gain / tier.weight[batch.item])

    def ask_all(room: Ints) -> list[Batch]:
        """Each item goes to the crowd or to the trusted, whoever settles more for the cost."""
        first = ask(tiers[0], room)
        if len(tiers) == 1:
            return [first]
        rival = np.zeros(len(bits))
        np.maximum.at(rival, first.item, first.gain / staff.cost[first.assessor])
        wins = best_value(tiers[1].stakes, tiers[1].offers, staff.cost) > rival
        answers = ask(tiers[1], room, wins)
        return [answers, ask(tiers[0], room, np.bincount(answers.item, minlength=len(bits)) == 0)]

    return at_fair_loads(n, staff, open_to, lambda room: ranked(ask_all(room), staff.cost, n))


def unasked(analysis: Analysis, staff: Staff, pairs: tuple[Ints, Ints] | None) -> Ints:
    """[assessor] how many items they could be asked about, at most."""
    if pairs is None:
        open_to = len(analysis.dataset.items) - analysis.shards.cast.sum(axis=1)
    else:
        open_to = np.bincount(pairs[1], minlength=len(staff.cost))
    return np.asarray(open_to * (staff.capacity != 0))


def at_fair_loads(n: int, staff: Staff, open_to: Ints, ask: Callable[[Ints], Batch]) -> Batch:
    """What `ask` makes of each assessor's room. A fair load gives way to fill the batch."""
    load = np.ceil(np.clip(_LOAD * n * open_to / open_to.sum(), _LIGHT_LOAD, n / 2))
    unstated = np.isnan(staff.capacity)
    while True:
        batch = ask(np.minimum(np.where(unstated, load, staff.capacity), n).astype(np.int64))
        full = np.bincount(batch.assessor, minlength=len(load)) == load
        if len(batch.item) == n or not (full & unstated).any():
            return batch
        load *= 2


def _tier(
    analysis: Analysis, n: int, stakes: Stakes, members: Bools, pairs: tuple[Ints, Ints] | None
) -> Tier:
    """The trusted can settle all doubt about an item, and the crowd only part of it."""
    crowd, posterior, shards = analysis.fit.crowd, analysis.posterior, analysis.shards
    beliefs, weight = posterior.probabilities, np.ones(len(stakes.bits))
    if crowd.trusted[members].any():
        slip = analysis.fit.terms[Trusted.name]["slip"]
        crowd = _knowing(crowd, 1 - slip * beliefs.shape[1] / max(beliefs.shape[1] - 1, 1))
    else:
        beliefs = reducible(beliefs, shards.per_item > 0)
        own = entropy(beliefs.T)
        bits = stakes.bits * own / np.maximum(stakes.own, 1e-300)
        stakes = Stakes(bits / repetition(analysis, shards.per_item), own, stakes.pool)
        weight[repeats := _repeats(analysis, bits)] = _REPEAT_WEIGHT
        weight[_trials(analysis, n, int(members.sum()), (bits > 0) & ~repeats)] = _TRIAL_WEIGHT
    if pairs is None:
        offers = offers_of_all(crowd, beliefs, posterior.profile, np.flatnonzero(members))
    else:
        theirs = members[pairs[1]]
        offers = offers_of_pairs(crowd, beliefs, posterior.profile, *(p[theirs] for p in pairs))
    return Tier(members, stakes, offers, weight)


def repetition(analysis: Analysis, votes: Ints) -> Floats:
    """With correlation ρ, v votes count as v / (1 + ρv) independent ones: this divisor."""
    return 1 + analysis.fit.crowd.dependence * votes


def hope(analysis: Analysis, items: Ints, assessors: Ints) -> Floats:
    """[question] how many times more it would tell if its assessor proved as good as they may."""
    crowd, posterior = analysis.fit.crowd, analysis.posterior
    mean = crowd.who.vectors.mean.copy()
    mean[:, 0] += _HOPE * np.sqrt(crowd.who.vectors.var[:, 0])
    asked = (
        posterior.probabilities[items],
        np.arange(len(items)),
        assessors,
        posterior.profile[items],
    )
    hoped, expected = (share_removed(each, *asked) for each in (_with_skill(crowd, mean), crowd))
    return np.asarray(np.maximum(hoped / np.maximum(expected, 1e-9), 1))


def _knowing(crowd: ClassVotes, know: float) -> ClassVotes:
    """As if everybody knew an answer with this probability."""
    mean = np.zeros_like(crowd.who.vectors.mean)
    mean[:, 0] = logit(np.array(know))
    return _with_skill(crowd, mean)


def _with_skill(crowd: ClassVotes, mean: Floats) -> ClassVotes:
    return replace(crowd, who=replace(crowd.who, vectors=crowd.who.vectors._replace(mean=mean)))


def _trials(analysis: Analysis, n: int, assessors: int, is_open: Bools) -> Bools:
    """[item] whether votes should meet on it, for lone votes show nobody's skill."""
    per_item = analysis.shards.per_item
    checked = per_item[(per_item > 1) | (analysis.dataset.known != UNKNOWN)].sum()
    lacking = min(_OVERLAP * (per_item.sum() + n), _TRIAL_VOTES * assessors) - checked
    trials = np.zeros(len(per_item), np.bool_)
    if lacking > 0:
        thin = np.concatenate([np.flatnonzero(is_open & (per_item == v)) for v in (1, 0)])
        trials[thin[: int(lacking / _MEETING)]] = True
    return trials


def _repeats(analysis: Analysis, bits: Floats) -> Bools:
    """[item] whether a near-duplicate is more in doubt, and so has its turn first."""
    repeats = np.full(len(bits), analysis.copies is not None)
    if analysis.copies is not None:
        order = np.argsort(-bits, kind="stable")
        repeats[order[np.unique(analysis.copies[order], return_index=True)[1]]] = False
    return repeats


def plan_for_stranger(n: int, stakes: Stakes, share: float) -> Batch:
    """Up to `n` questions for assessor 0, who has not voted and removes this `share` of doubt."""
    size, nobody = len(stakes.bits), np.zeros(0, np.int32)
    n = min(n, size)
    offers = Offers(np.zeros(size, np.int64), np.arange(2), np.arange(1), np.full(1, share))
    votes = Votes(np.zeros(size + 1, np.int64), nobody, nobody, 1, 0)
    return fill(
        n, stakes, offers, np.ones(1), np.array([n]), votes, NO_ECHOES.voices(np.zeros(1, np.bool_))
    )


def votes_at_hand(
    analysis: Analysis, stake: Floats, n: int, pairs: tuple[Ints, Ints] | None
) -> tuple[Votes, Floats]:
    """The votes so far. A cluster sends those on a shortlist, and other items lose their stake."""
    if analysis.at_hand:
        return analysis.dataset.votes, stake
    items = np.unique(np.argsort(-stake)[: n + _SHORTLIST] if pairs is None else pairs[0])
    votes = analysis.shards.take(items).votes
    starts = votes.starts[np.searchsorted(items, np.arange(len(stake) + 1))]
    return replace(votes, starts=starts), stake * np.isin(np.arange(len(stake)), items)
