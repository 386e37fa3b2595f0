"""How often assessors meet on an item and agree, counted in time linear in the votes."""

from typing import Any, NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, kernel, prefetch, thread_map, unsigned
from cobayes.model.votes import Votes

_PARTNERS = 8  # suspects kept for each assessor; they stand in for any others
_ITEMS = 120  # of each assessor's are compared, or their share of `_ALL_ITEMS` if that is more
_ALL_ITEMS = 200_000
_VOICES = 32  # votes compared for each that an assessor gave, which keeps the search linear
_AHEAD = 8  # items, whose votes are asked for early
_SUSPECT = 0.8  # of the usual disagreement, or less
_USUAL_VOTES = 30  # pseudo-votes that pull a first estimate of skill toward the crowd's
_SURE = 3.0  # standard errors added to a pair's disagreement


class Meetings(NamedTuple):
    votes: Votes
    n_votes: Ints  # [assessor]
    habit: Floats  # [assessor, label] shares
    overall: Floats  # [label] shares of all votes
    alone: Floats  # [assessor] their votes beside no other
    met: Floats  # [assessor] other votes on their items
    excess: Floats  # [assessor] how many more of those agreed than would by chance
    shared_skew: Floats  # [assessor] Σ (habit − overall)·(the shares of the others − overall)
    usual: float  # disagreement between two votes on an item
    recurrence: float  # of a voter's other items, the share on which a fellow voter is there again

    def know(self, likings: Floats) -> Floats:
        """[assessor] a first estimate: two agree beyond chance as often as both know."""
        guesses = self.n_votes @ likings / self.n_votes.sum()
        usual = np.sqrt(np.clip(1 - self.usual / (1 - guesses @ guesses + 1e-9), 0.01, 0.9))
        standing = self.excess / (self.met + 1e-9) * self.met.sum() / max(self.excess.sum(), 1)
        own = np.clip(usual * standing, 0.03, 0.95)
        weight = (self.met > 0) * self.n_votes / (self.n_votes + _USUAL_VOTES)
        return np.asarray(usual + weight * (own - usual))

    def likings(self) -> Floats:
        """[assessor, label] their habits, less the lean of those who agree beyond chance.

        That lean is the classes' own. Were it taken for habit, a rare class would seem common.
        """
        weight = self.n_votes * (self.excess / (self.met + _USUAL_VOTES)).clip(0) ** 2
        liked = self.habit / (weight @ self.habit + 0.01 * weight.sum() + 1e-12)
        return np.asarray(liked / (liked.sum(axis=1, keepdims=True) + 1e-30))


class Suspects(NamedTuple):
    """Pairs who disagree much less than is usual, each listed from the side of `assessor`."""

    assessor: Ints
    partner: Ints
    compared: Floats  # of the assessor's items
    share: Floats  # of those, on which the two met
    overlap: Floats  # that share, raised to stand in for the suspects not listed
    disagreement: Floats
    bound: Floats  # what the disagreement is surely below


def count_meetings(votes: Votes) -> tuple[Meetings, Suspects]:
    cast = votes.cast()
    n_votes = cast.sum(axis=1)
    habit = cast / np.maximum(n_votes, 1)[:, None]
    stride = 1 + n_votes // max(_ITEMS, _ALL_ITEMS // len(cast))
    first = np.append(0, np.cumsum((n_votes + stride - 1) // stride))
    history, company = np.empty((first[-1], 3), np.int32), np.zeros((len(cast), 5))
    rows, overall = (votes.assessor, votes.label), cast.sum(axis=0) / cast.sum()
    _survey(votes.starts, *rows, habit, overall, stride, first.copy(), history, company)
    met, agreed, by_chance, shared, alone = company.T
    shared = shared - (n_votes - alone) * ((habit - overall) @ overall)
    usual = float(1 - agreed.sum() / max(met.sum(), 1))

    partners, tallies = np.full((len(cast), _PARTNERS), -1), np.ones((len(cast), _PARTNERS, 5))
    n_parts, limit = min(16, 1 + len(history) // 50_000), _SUSPECT * usual
    again = thread_map(
        lambda n: _suspects(n, n_parts, n_votes, first, history, *rows, limit, partners, tallies),
        range(n_parts),
    )
    recurrence = float(sum(again) / max(met.sum(), 1))
    found = np.nonzero(partners >= 0)
    bound, disagreement, share, overlap, compared = tallies[found].T
    return (
        Meetings(
            votes,
            n_votes,
            habit,
            overall,
            alone,
            met,
            agreed - by_chance,
            shared,
            usual,
            recurrence,
        ),
        Suspects(found[0], partners[found], compared, share, overlap, disagreement, bound),
    )


def surely_below(rate: Any, trials: Any) -> Any:
    """An upper bound on a `rate` seen in so many `trials`, which holds for a rate of 0 too."""
    return rate + _SURE * (np.sqrt(rate * (1 - rate) * trials) + 2.0) / trials


@kernel
def _survey(
    starts: Ints,
    assessors: Ints,
    labels: Ints,
    habit: Floats,
    overall: Floats,
    stride: Ints,
    free: Ints,
    history: Ints,
    company: Floats,
) -> None:
    """Fill `history` with every `stride`-th vote of each assessor: its item's rows, and its label.

    Adds to `company` [m] the other votes that m met, those that agreed, those that would
    have if m had answered from habit, the excess of that share over an `overall` voter's, and
    m's lone votes.
    """
    said, wait = np.zeros(habit.shape[1]), np.zeros(len(habit), np.int64)
    for j in range(len(starts) - 1):
        first, end, others = (
            unsigned(starts[j]),
            unsigned(starts[j + 1]),
            starts[j + 1] - starts[j] - 1,
        )
        usual, per_other = 0.0, 1 / max(others, 1)
        for v in range(first, end):
            said[labels[v]] += 1
            usual += overall[labels[v]]
        for v in range(first, end):
            m, a = unsigned(assessors[v]), unsigned(labels[v])
            by_chance = -habit[m, a]
            for label in range(len(said)):
                by_chance += habit[m, label] * said[label]
            company[m, 0] += others
            company[m, 1] += said[a] - 1
            company[m, 2] += by_chance
            company[m, 3] += (by_chance - usual + overall[a]) * per_other
            company[m, 4] += others == 0
            if wait[m] == 0:
                history[free[m], 0], history[free[m], 1], history[free[m], 2] = first, end, a
                free[m] += 1
                wait[m] = stride[m]
            wait[m] -= 1
        for v in range(first, end):
            said[labels[v]] = 0


@kernel
def _suspects(
    part: int,
    n_parts: int,
    n_votes: Ints,
    first: Ints,
    history: Ints,
    assessors: Ints,
    labels: Ints,
    limit: float,
    partners: Ints,
    tallies: Floats,
) -> float:
    """For every `n_parts`-th assessor, write the `partners` who differ least, if below `limit`.

    Their `tallies` are the bound, disagreement, share, overlap and compared of `Suspects`. Returns
    the sum of the recurrence over these assessors' meetings.
    """
    common, differing = np.zeros(len(partners), np.int32), np.zeros(len(partners), np.int32)
    met = np.empty(len(partners) + 1, np.int32)
    again = 0.0
    for m in range(part, len(partners), n_parts):
        budget, n_met = _VOICES * n_votes[m], 0
        for place in range(first[m], first[m + 1]):
            start, end, label = history[place, 0], history[place, 1], history[place, 2]
            ahead = history[min(place + _AHEAD, len(history) - 1), 0]
            prefetch(assessors, ahead)
            prefetch(labels, ahead)
            if end - start <= budget:
                budget -= end - start
                for v in range(unsigned(start), unsigned(end)):
                    other = unsigned(assessors[v])
                    met[n_met] = other
                    n_met += common[other] == 0
                    common[other] += 1
                    differing[other] += labels[v] != label
        compared, all_shares, kept_shares = common[m], 0.0, 0.0
        per_pair = n_votes[m] / max(compared * (compared - 1.0), 1.0)
        for index in range(n_met):
            other = met[index]
            both, differ = common[other], differing[other]
            common[other] = differing[other] = 0
            again += (other != m) * both * (both - 1.0) * per_pair
            if both * limit <= 2 * _SURE or other == m:
                continue
            bound = surely_below(differ / both, both)
            worst = 0
            for slot in range(_PARTNERS):
                if tallies[m, slot, 0] > tallies[m, worst, 0]:
                    worst = slot
            all_shares += both / compared * (bound < limit)
            if bound < min(limit, tallies[m, worst, 0]):
                kept_shares += both / compared - tallies[m, worst, 2] * (partners[m, worst] >= 0)
                partners[m, worst], tallies[m, worst, 0] = other, bound
                tallies[m, worst, 1], tallies[m, worst, 2] = differ / both, both / compared
        for slot in range(_PARTNERS):
            tallies[m, slot, 3] = tallies[m, slot, 2] * all_shares / max(kept_shares, 1e-300)
            tallies[m, slot, 4] = compared
    return again
