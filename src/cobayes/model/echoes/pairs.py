"""Assessors who repeat each other, such as one model under four prompts or a copying worker.

Two experts agree a lot too, but they also agree more with everybody else. For independent
assessors, agreement beyond chance is a product of their skills, so a pair's can be foretold from
each one's agreement with the rest. An echo is a pair that disagrees far less than foretold.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.model.echoes.company import company_of
from cobayes.model.echoes.meetings import Meetings, Suspects, surely_below
from cobayes.model.maths.linking import lowest_linked
from cobayes.model.saving import saved

_PERFECT = 0.15  # of the usual disagreement, which even the best two are taken to show
CLOSE = 0.55  # the κ that puts two in one circle, which must not vouch for itself
LURE = 0.1  # of the rest's κ may be shared guesses; experts among the clueless are no echo
_FAINT = 0.25  # an echo weaker than this is ignored
# A pair shares a voice only as it nears a copy on both counts. Shared guesses explain fainter
# echoes, and experts in a crowd that guesses alike would pass the first count alone.
_NEAR_COPY = 0.5, 0.62


@saved
class Voices(NamedTuple):
    """Where n of a group vote on an item, each has 1 / (1 + bond·(n − 1)) of a voice."""

    group: Ints  # [assessor] 0 for none
    bond: Floats  # [assessor] from 0 to 1
    mean: Floats  # [assessor] their voice, on average over their items; 0 for one who has none

    def among(self, rows: Ints) -> "Voices":
        """Those of the assessors at `rows`, where -1 is a newcomer."""
        old = rows >= 0
        if (group := self.group[rows] * old).any():
            group = np.unique(np.append(0, group), return_inverse=True)[1][1:]
        return Voices(group, self.bond[rows] * old, np.where(old, self.mean[rows], 1.0))


@saved
@dataclass(frozen=True)
class Echoes:
    """Echoing pairs, each listed from the side of `assessor`."""

    assessor: Ints
    partner: Ints
    overlap: Floats  # voices like the partner's beside each vote of the assessor
    strength: Floats  # the share of the foretold disagreement that is missing: 1 for a copy
    likeness: Floats  # the same of the disagreement by chance: Cohen's κ
    bond: Floats  # how far the pair counts as one, from 0 to 1

    def voices(self, silent: Bools) -> Voices:
        pairs, size = self.where(self.bond > 0), len(silent)
        bonds, partners, others = (
            np.bincount(pairs.assessor, weights, size)
            for weights in (pairs.bond, None, pairs.bond * pairs.overlap)
        )
        return Voices(pairs.groups(size), bonds / np.maximum(partners, 1), ~silent / (1.0 + others))

    def among(self, rows: Ints, n_assessors: int) -> "Echoes":
        """The pairs of the assessors at `rows`, numbered as those are."""
        if not len(self.assessor):
            return self
        place = np.full(n_assessors + 1, -1)
        place[rows] = np.arange(len(rows))
        moved = replace(self, assessor=place[self.assessor], partner=place[self.partner])
        return moved.where((moved.assessor >= 0) & (moved.partner >= 0))

    def unexplained(self, know: Floats, dependence: float) -> "Echoes":
        """Without the pairs that kept their voices, and that agree because both `know`."""
        ours, theirs = know[self.assessor], know[self.partner]
        expected = ours * theirs + dependence * (1 - ours) * (1 - theirs)
        return self.where((self.bond > 0) | (1 - self.likeness < (1 - _FAINT) * (1 - expected)))

    def where(self, kept: Bools) -> "Echoes":
        return Echoes(*(column[kept] for column in vars(self).values()))

    def joined(self, other: "Echoes") -> "Echoes":
        return Echoes(*map(np.append, vars(self).values(), vars(other).values()))

    def groups(self, n_assessors: int) -> Ints:
        """Each assessor's group, numbered from 1; 0 for those who echo nobody."""
        leader = lowest_linked(self.assessor, self.partner, n_assessors)
        echoing = np.union1d(self.assessor, self.partner)
        group = np.zeros(n_assessors, np.int64)
        group[echoing] = 1 + np.unique(leader[echoing], return_inverse=True)[1]
        return group


NO_ECHOES = Echoes(np.zeros(0, np.int64), np.zeros(0, np.int64), *np.zeros((4, 0)))


def find_echoes(meetings: Meetings, pairs: Suspects, trusted: Bools) -> Echoes:
    """Those who are `trusted` agree because they are right, and so do those who agree with them."""
    a, b, disagreement = pairs.assessor, pairs.partner, pairs.disagreement
    if not len(a):
        return NO_ECHOES
    by_habit = 1 - np.einsum("ij,ij->i", meetings.habit[a], meetings.habit[b]) + 1e-9
    # One who gets the items of a single class agrees with any expert, who has no other label there.
    lesser = meetings.habit[np.where(meetings.n_votes[a] < meetings.n_votes[b], a, b)]
    by_chance = np.minimum(by_habit, 1 - np.einsum("ij,ij->i", lesser, lesser) + pairs.bound)
    close = 1 - (disagreement + pairs.bound) / 2 / by_chance > CLOSE
    bound = np.where(close, np.minimum(pairs.bound, _pooled_bound(pairs, close)), pairs.bound)
    cautious = (disagreement + bound) / 2
    likeness = 1 - cautious / by_chance
    of_a, of_b, of_rest, leads = _beyond_chance(meetings, pairs, close, by_habit - disagreement)
    # Of two camps that each agree closely, the larger is taken for copies only if it is far closer.
    other_camp = of_rest * (leads & (of_rest > CLOSE * by_chance))

    def foretold(lure: float) -> Floats:
        product = of_a * of_b / np.maximum(of_rest - lure * by_chance, 1e-9)
        product = np.maximum(product, other_camp)
        return np.asarray(np.clip(by_habit - product, _PERFECT * meetings.usual, by_chance))

    bond = np.interp(1 - cautious / foretold(LURE), _NEAR_COPY, (0, 1))
    bond *= np.interp(likeness, _NEAR_COPY, (0, 1))
    echoes = Echoes(a, b, pairs.overlap, 1 - cautious / foretold(0), likeness, bond)
    return echoes.where((bound < (1 - _FAINT) * foretold(0)) & ~trusted[a] & ~trusted[b])


def _pooled_bound(pairs: Suspects, close: Bools) -> Floats:
    """From an assessor's meetings with all who are `close`, when each pair alone met too seldom."""
    met = close * pairs.share * pairs.compared + 1e-9
    trials, differing = (np.bincount(pairs.assessor, x) for x in (met, met * pairs.disagreement))
    trials, differing = trials[pairs.assessor], differing[pairs.assessor]
    bound = surely_below(differing / trials, np.minimum(trials, pairs.compared))
    return np.asarray(np.maximum(bound, pairs.disagreement))


def _beyond_chance(
    meetings: Meetings, pairs: Suspects, close: Bools, within: Floats
) -> tuple[Floats, Floats, Floats, Bools]:
    """The agreement beyond chance of each of a pair with the rest, and among the rest.

    The rest are outside the pair and its circles. Each figure errs toward innocence by one
    standard error. `within` is the same figure for the pair itself. Last comes whether the rest
    are outnumbered.
    """
    a, b, size = pairs.assessor, pairs.partner, len(meetings.met)
    circle = lowest_linked(a[close], b[close], size)

    def apart(total: Floats, of_pair: Floats) -> tuple[Floats, Floats, Floats]:
        inside = np.bincount(a, close * of_pair * pairs.overlap / pairs.share, size)
        own = ~close * of_pair
        touching = np.bincount(circle, total - inside / 2)
        both = touching[circle[a]] + touching[circle[b]] * (circle[a] != circle[b]) - own
        return (total - inside)[a] - own, (total - inside)[b] - own, total.sum() / 2 - both

    together = pairs.share * meetings.n_votes[a]
    excesses = np.array(apart(meetings.excess, together * within))
    counts = np.maximum(apart(meetings.met, together), 1e-3)
    of_a, of_b, of_rest = excesses / counts
    ours, theirs = circle[a], circle[b]
    company = company_of(meetings.votes, meetings.habit, circle, np.append(ours, theirs))
    # For a pair within one circle these figures are counted, and not just estimated.
    is_one = ours == theirs
    of_rest = np.where(is_one, company.among[ours], of_rest)
    counts[2] = np.where(is_one, company.pairs[ours] + 1e-3, counts[2])
    errors = 0.3 / np.sqrt(counts)
    of_rest += (company.shift[ours] + company.shift[theirs]) / 2 - errors[2]
    by_chance = 1 - meetings.overall @ meetings.overall
    least = unsigned_agreement(company.across[ours].clip(max=0) * is_one, by_chance)
    of_a, of_b = (np.maximum(unsigned_agreement(x, by_chance), least) for x in (of_a, of_b))
    return of_a + errors[0], of_b + errors[1], of_rest.clip(1e-9), company.outnumbered[ours]


def unsigned_agreement(agreement: Floats, differing_by_chance: Floats | float) -> Floats:
    """To differ from those who swap labels takes as much skill as to agree with honest voters."""
    odds = differing_by_chance / (1 - differing_by_chance + 1e-9)
    return np.asarray(np.maximum(agreement, -odds * agreement))


@kernel
def share_voices(starts: Ints, assessors: Ints, voices: Voices, voice: Floats) -> None:
    """Write each vote's share of a `voice`."""
    group, bond, mean = voices
    present = np.zeros(len(bond) + 1, np.int32)
    for j in range(len(starts) - 1):
        for v in range(starts[j], starts[j + 1]):
            present[group[assessors[v]]] += 1
        for v in range(starts[j], starts[j + 1]):
            m = assessors[v]
            voice[v] = (mean[m] > 0) / (1 + bond[m] * (present[group[m]] - 1))
        for v in range(starts[j], starts[j + 1]):
            present[group[assessors[v]]] = 0
