"""Assessors who repeat each other, such as one model under four prompts or a copying worker.

Two experts agree a lot too, but they also agree more with everybody else. For independent
assessors, agreement beyond chance is a product of their skills, so a pair's can be foretold from
each one's agreement with the rest. An echo is a pair that disagrees far less than foretold.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel, thread_map
from cobayes.model.votes import Votes

_PARTNERS = 8  # suspects kept for each assessor; they stand in for any others
_ITEMS = 120  # of each assessor's are compared, or their share of `_ALL_ITEMS` if that is more
_ALL_ITEMS = 200_000
_VOICES = 32  # votes compared for each that an assessor gave, which keeps the search linear
_SUSPECT = 0.8  # of the usual disagreement, or less
_PERFECT = 0.15  # of the usual disagreement, which even the best two are taken to show
_SURE = 3.0  # standard errors added to a pair's disagreement
_FAINT = 0.25  # an echo weaker than this is ignored
# A pair shares a voice only as it nears a copy on both counts. Shared guesses explain fainter
# echoes, and experts in a crowd that guesses alike would pass the first count alone.
_STRENGTH_RAMP, _LIKENESS_RAMP = (0.55, 0.8), (0.7, 0.85)


class Choirs(NamedTuple):
    """Where n of a choir vote on an item, each has 1 / (1 + bond·(n − 1)) of a voice."""

    member_of: Ints  # [assessor] 0 for none
    bond: Floats  # [assessor] from 0 to 1


@dataclass(frozen=True)
class Echoes:
    """Echoing pairs, each listed from the side of `assessor`."""

    assessor: Ints
    partner: Ints
    overlap: Floats  # voices like the partner's beside each vote of the assessor
    strength: Floats  # the share of the foretold disagreement that is missing: 1 for a copy
    likeness: Floats  # the same of the disagreement by chance: Cohen's κ

    @property
    def bond(self) -> Floats:
        """How far each pair counts as one, from 0 to 1."""
        strong = np.interp(self.strength, _STRENGTH_RAMP, (0, 1))
        return np.asarray(strong * np.interp(self.likeness, _LIKENESS_RAMP, (0, 1)))

    def weights(self, n_assessors: int) -> Floats:
        """The share of a voice that each assessor has, on average over their items."""
        return 1 / (1 + np.bincount(self.assessor, self.overlap * self.bond, n_assessors))

    def choirs(self, n_assessors: int) -> Choirs:
        pairs = self._where(self.bond > 0)
        bonds, partners = (np.bincount(pairs.assessor, w, n_assessors) for w in (pairs.bond, None))
        return Choirs(pairs.groups(n_assessors), bonds / np.maximum(partners, 1))

    def unexplained(self, know: Floats, dependence: float) -> "Echoes":
        """Without the pairs that kept their voices, and that agree because both `know`."""
        ours, theirs = know[self.assessor], know[self.partner]
        expected = ours * theirs + dependence * (1 - ours) * (1 - theirs)
        return self._where((self.bond > 0) | (1 - self.likeness < (1 - _FAINT) * (1 - expected)))

    def _where(self, kept: Bools) -> "Echoes":
        return Echoes(*(column[kept] for column in vars(self).values()))

    def groups(self, n_assessors: int) -> Ints:
        """Each assessor's group, numbered from 1; 0 for those who echo nobody."""
        ours, theirs = self.assessor, self.partner
        leader = np.arange(n_assessors)
        while (leader[ours] != leader[theirs]).any():
            lowest = np.minimum(leader[ours], leader[theirs])
            np.minimum.at(leader, ours, lowest)
            np.minimum.at(leader, theirs, lowest)
            leader = leader[leader]
        echoing = np.union1d(ours, theirs)
        group = np.zeros(n_assessors, np.int64)
        group[echoing] = 1 + np.unique(leader[echoing], return_inverse=True)[1]
        return group


NO_ECHOES = Echoes(np.zeros(0, np.int64), np.zeros(0, np.int64), *np.zeros((3, 0)))


def find_echoes(votes: Votes) -> Echoes:
    cast = votes.cast()
    n_votes = cast.sum(axis=1)
    habit = cast / np.maximum(n_votes, 1)[:, None]
    stride = 1 + n_votes // max(_ITEMS, _ALL_ITEMS // len(cast))
    first = np.append(0, np.cumsum((n_votes + stride - 1) // stride))
    history = np.empty((first[-1], 3), np.int32)
    company = np.zeros((votes.n_assessors, 3))
    _survey(
        votes.starts, votes.assessor, votes.label, habit, stride, first.copy(), history, company
    )
    met, agreed, by_chance = company.T
    usual = 1 - agreed.sum() / max(met.sum(), 1)

    partners = np.full((votes.n_assessors, _PARTNERS), -1)
    tallies = np.ones((votes.n_assessors, _PARTNERS, 4))
    n_parts = min(16, 1 + len(history) // 50_000)
    thread_map(
        lambda part: _suspects(
            part, n_parts, n_votes, first, history, votes.assessor, votes.label,
            _SUSPECT * usual, partners, tallies,
        ),
        range(n_parts),
    )  # fmt: skip
    found = np.nonzero(partners >= 0)
    a, b = found[0], partners[found]
    bound, disagreement, share, overlap = tallies[found].T

    def beyond_chance(excess: Floats, meetings: Floats, errors: float) -> Floats:
        meetings = np.maximum(meetings, 1e-3)
        return np.maximum(excess / meetings + errors * 0.3 / np.sqrt(meetings), 1e-9)

    # Each figure leaves out the pair's own meetings, and errs toward innocence.
    chance = np.einsum("ij,ij->i", habit[a], habit[b])
    excess, together = agreed - by_chance, share * n_votes[a]
    own = together * (1 - disagreement - chance)
    of_a, of_b = (beyond_chance(excess[m] - own, met[m] - together, 1) for m in (a, b))
    of_rest = beyond_chance(
        excess.sum() / 2 - excess[a] - excess[b] + own,
        met.sum() / 2 - met[a] - met[b] + together,
        -1,
    )
    foretold = np.maximum(1 - chance - of_a * of_b / of_rest, _PERFECT * usual)
    foretold = np.minimum(foretold, 1 - chance)
    echo = bound < (1 - _FAINT) * foretold
    cautious = (disagreement + bound)[echo] / 2
    strength, likeness = 1 - cautious / foretold[echo], 1 - cautious / (1 - chance[echo])
    return Echoes(a[echo], b[echo], overlap[echo], strength, likeness)


@kernel
def _survey(
    starts: Ints,
    assessors: Ints,
    labels: Ints,
    habit: Floats,
    stride: Ints,
    free: Ints,
    history: Ints,
    company: Floats,
) -> None:
    """Fill `history` with every `stride`-th vote of each assessor: its item's rows, and its label.

    Adds to `company` [m] the other votes that m met, those that agreed, and those that would
    have if m had answered from habit.
    """
    said, wait = np.zeros(habit.shape[1]), np.zeros(len(habit), np.int64)
    for j in range(len(starts) - 1):
        first, end = starts[j], starts[j + 1]
        for v in range(first, end):
            said[labels[v]] += 1
        for v in range(first, end):
            m, a = assessors[v], labels[v]
            by_chance = -habit[m, a]
            for label in range(len(said)):
                by_chance += habit[m, label] * said[label]
            company[m, 0] += end - first - 1
            company[m, 1] += said[a] - 1
            company[m, 2] += by_chance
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
) -> None:
    """For every `n_parts`-th assessor, write the `partners` who differ least, if below `limit`.

    Their `tallies` are an upper bound on the disagreement, the disagreement, the share of the
    assessor's items that they met on, and that share raised to cover the suspects left out.
    """
    common, differing = np.zeros(len(partners), np.int32), np.zeros(len(partners), np.int32)
    met = np.empty(len(partners) + 1, np.int32)
    for m in range(part, len(partners), n_parts):
        budget, n_met = _VOICES * n_votes[m], 0
        for place in range(first[m], first[m + 1]):
            start, end, label = history[place, 0], history[place, 1], history[place, 2]
            if end - start <= budget:
                budget -= end - start
                for v in range(start, end):
                    other = assessors[v]
                    met[n_met] = other
                    n_met += common[other] == 0
                    common[other] += 1
                    differing[other] += labels[v] != label
        compared, all_shares, kept_shares = common[m], 0.0, 0.0
        for index in range(n_met):
            other = met[index]
            both, differ = common[other], differing[other]
            common[other] = differing[other] = 0
            if both * limit <= 2 * _SURE or other == m:
                continue
            bound = (differ + _SURE * (np.sqrt(differ * (1 - differ / both)) + 2.0)) / both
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
            tallies[m, slot, 3] = tallies[m, slot, 2] * all_shares / kept_shares


@kernel
def share_voices(starts: Ints, assessors: Ints, choirs: Choirs, voice: Floats) -> None:
    """Write each vote's share of a `voice`."""
    member_of, bond = choirs
    present = np.zeros(len(bond) + 1, np.int32)
    for j in range(len(starts) - 1):
        for v in range(starts[j], starts[j + 1]):
            present[member_of[assessors[v]]] += 1
        for v in range(starts[j], starts[j + 1]):
            voice[v] = 1 / (1 + bond[assessors[v]] * (present[member_of[assessors[v]]] - 1))
        for v in range(starts[j], starts[j + 1]):
            present[member_of[assessors[v]]] = 0
