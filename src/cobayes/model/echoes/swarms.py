"""Many copies of one source, of whom no two meet often enough to show it: workers who paste a bot.

The test is that of `echoes`, on a whole group: it agrees within itself far more than its agreement
with the rest foretells. Some items choose the group and others test it, or luck would pass for
copying.
"""

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.model.echoes.pairs import CLOSE, LURE, NO_ECHOES, Echoes, unsigned_agreement
from cobayes.model.maths.grouped import runs_of
from cobayes.model.shard import sample_items
from cobayes.model.votes import Votes, pair_agreement

_FEWEST_ASSESSORS = 30  # fewer meet often enough in pairs
_SORTING_VOTES, _SORTING_ROUNDS, _BANDS = 30, 12, 12  # the votes are of each assessor
_TESTED_VOTES, _NEIGHBOURS = 15_000, 4  # each of these votes is compared with the next few
_SUSPECT, _COPY = 0.15, 0.4  # the κ beyond what is foretold: of the bands, and of the members
_LIKE = 0.65  # the members' own κ
_ROUNDS = 4


def find_swarm(votes: Votes, free: Bools) -> Echoes:
    """Each member paired with the first. Only those who are `free` can be members."""
    if np.count_nonzero(free) < _FEWEST_ASSESSORS:
        return NO_ECHOES
    votes = votes if free.all() else votes.where(free[votes.assessor])
    most = _SORTING_VOTES * len(free) + _TESTED_VOTES
    items = sample_items(votes.per_item, most)
    is_tested = np.arange(len(items)) * 0.618034 % 1 < min(0.3, _TESTED_VOTES / most)
    tested, sorting = votes.take(items[is_tested]), votes.take(items[~is_tested])
    band, lower = _bands(sorting), np.tri(_BANDS - 1, _BANDS, dtype=np.bool_)
    groups = np.concatenate([lower, ~lower])
    within, foretold = _likeness(tested, band, groups)
    if (within - foretold).max() < _SUSPECT:
        return NO_ECHOES

    is_member = _members(sorting, groups[(within - foretold).argmax(), band])
    alike, expected = _tested(tested, is_member)
    if alike < _LIKE or alike - expected < _COPY:
        return NO_ECHOES
    is_member = _members(votes, is_member)
    members, cast = np.flatnonzero(is_member), votes.cast()[is_member]
    if len(members) < 2 or _are_specialists(cast * 1.0):
        return NO_ECHOES
    partner = np.where(members == members[0], members[1], members[0])
    overlap = _company(votes, is_member * 1.0)[0, members] / cast.sum(axis=1)
    shared = (np.full(len(members), x) for x in ((alike - expected) / (1 - expected), alike, 1.0))
    return Echoes(members, partner, overlap, *shared)


def _bands(votes: Votes) -> Ints:
    """[assessor] by their place on the line that best parts those who agree from those who do not.

    That is the first eigenvector of their agreement. Each band has about as many votes.
    """
    met, agreed = _company(votes, np.ones(votes.n_assessors)) + 1e-9
    usual, place = agreed.sum() / met.sum(), agreed / met
    for _ in range(_SORTING_ROUNDS):
        beside, alike = _company(votes, place - place @ met / met.sum())
        place = (alike - usual * beside) / (met + met.mean() / 4)
    order = np.argsort(place, kind="stable")
    band = np.empty(len(order), np.int64)
    band[order] = np.cumsum(met[order]) * _BANDS // (met.sum() + 1)
    return band


def _likeness(votes: Votes, band: Ints, groups: Bools) -> tuple[Floats, Floats]:
    """Cohen's κ within each of `groups` [group, band], and the most that is foretold of it.

    Both err toward innocence. So does a group that agrees less than the rest do, and the larger of
    two close camps unless it is far closer.
    """
    item, size = runs_of(votes.starts), groups.shape[1]
    of_vote, label = band[votes.assessor], votes.label
    tallies = np.zeros(2 * size * size)
    for step in range(1, _NEIGHBOURS + 1):
        cell = (label[step:] == label[:-step]) * size**2 + of_vote[step:] * size + of_vote[:-step]
        tallies += np.bincount(cell, item[step:] == item[:-step], len(tallies))
    tallies = tallies.reshape(2, size, size)
    differing, agreeing = tallies + tallies.transpose(0, 2, 1)
    cast = np.bincount(of_vote * votes.n_classes + label, minlength=size * votes.n_classes)

    def kappa(ours: Bools, *, across: bool) -> Floats:
        """Within each group less two standard errors, or `across` to its rest plus two."""
        theirs = ~ours if across else ours
        differed, agreed = (((ours @ x) * theirs).sum(axis=1) for x in (differing, agreeing))
        a, b = (side @ cast.reshape(size, -1) + 1e-9 for side in (ours, theirs))
        by_chance = 1 - (a * b).sum(axis=1) / a.sum(axis=1) / b.sum(axis=1) + 1e-9
        met = differed + agreed + 1e-9
        seen, margin = 1 - differed / met / by_chance, 2 / np.sqrt(met) / by_chance
        seen = unsigned_agreement(seen, by_chance) + margin if across else seen - margin
        return np.asarray(seen.clip(0, 1))

    within, rest = kappa(groups, across=False), kappa(~groups, across=False)
    foretold = kappa(groups, across=True) ** 2 / np.maximum(rest - LURE, 1e-9)
    leads = groups @ cast.reshape(size, -1).sum(axis=1) > len(label) / 2
    is_closer = np.where(leads & (rest > CLOSE), 1 - within < (1 - rest) / 2, within > rest)
    return within, np.where((rest > LURE) & is_closer, foretold, 1)


def _tested(votes: Votes, is_member: Bools) -> tuple[float, float]:
    """`_likeness` on the items of both members and others. Elsewhere the crowd may be better."""
    members = votes.weigh(is_member * 1.0).sum(axis=1)
    shared = votes.take(np.flatnonzero((members > 0) & (members < votes.per_item)))
    (within,), (foretold,) = _likeness(shared, is_member * 1, np.array([[False, True]]))
    return within, foretold


def _members(votes: Votes, seeds: Bools) -> Bools:
    """Who agrees with the swarm as its members do."""
    for _ in range(_ROUNDS):
        beside, alike = _company(votes, seeds * 1.0)
        inside, outside = ((alike[s].sum() + 1) / (beside[s].sum() + 2) for s in (seeds, ~seeds))
        for_it, against = np.log([inside / outside, (1 - outside) / (1 - inside)])
        seeds = alike * for_it > (beside - alike) * against
    return seeds


def _are_specialists(cast: Floats) -> bool:
    """Whether each keeps to their own labels, as keyword rules do. Those meet only to agree."""
    own, overall = (1 - pair_agreement(x).mean() for x in (cast, cast.sum(axis=0, keepdims=True)))
    return bool(own < overall / 2)


def _company(votes: Votes, weight: Floats) -> Floats:
    """[2, assessor] the `weight` of the others on their items, and of those who agreed."""
    sums = np.zeros((2, votes.n_assessors))
    _add_company(votes.starts, votes.assessor, votes.label, weight, np.zeros(votes.n_classes), sums)
    return sums


@kernel
def _add_company(
    starts: Ints, assessors: Ints, labels: Ints, weight: Floats, said: Floats, sums: Floats
) -> None:
    for j in range(len(starts) - 1):
        total = 0.0
        for v in range(starts[j], starts[j + 1]):
            said[labels[v]] += weight[assessors[v]]
            total += weight[assessors[v]]
        for v in range(starts[j], starts[j + 1]):
            m = assessors[v]
            sums[0, m] += total - weight[m]
            sums[1, m] += said[labels[v]] - weight[m]
        for v in range(starts[j], starts[j + 1]):
            said[labels[v]] = 0.0
