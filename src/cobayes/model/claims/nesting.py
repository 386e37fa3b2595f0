"""Objects that contain one another, as a state does its towns, found from the claims alone.

Where one source names a town and another its state, the same two meet again for other subjects,
and the state also meets other towns. Chance mistakes do not keep such company. A confusion that
sources share does. But it is among a few objects, always the same, or else the supposed container
is an ordinary answer of the other sources too.
"""

from dataclasses import replace

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.claims.table import ClaimTable, Grouping, Nesting
from cobayes.model.maths.correction import sureness
from cobayes.model.maths.grouped import gather, runs_of, total

LIKELY = 0.75
"""The chance that a containment found here holds, or that a confusion is none."""

OF_SORT, OF_LINK = 3.0, 0.1
"""How many answers that chance is worth, against those on other objects and on the same two."""

MOST, NEW = 0.5, 0.1
"""A relation has a hierarchy if this share of its other answers lies in a container. If fewer do,
its containers must keep meeting new parts, in this share of their meetings."""

MOST_RIVALS = 8
"""Pairs with more candidates are passed over, which keeps the work linear."""

LIFT, SHARE = 4.0, 0.2
"""Two objects keep company if they meet this many times more often than chance would have it,
and in this share of the rarer one's disputes."""


def find_nesting(table: ClaimTable) -> Nesting:
    """`table.nesting`, and what the claims suggest where every source names one object."""
    size, reports = np.diff(table.starts), table.reports
    lists = total(reports.first[reports.of], None, table.n_pairs) > np.bincount(reports.first)
    is_open = ~lists & (size <= MOST_RIVALS) & ~(table.functional | table.many)[table.relation]
    is_open[table.pair[table.nesting.specific]] = False
    named = table.claimed & np.isnan(table.number) & is_open[table.pair]
    disputed = named & (size > 1)[table.pair]
    disputes = np.bincount(table.value, disputed)
    stands_alone = np.bincount(table.value, named & ~disputed & (table.n_claims > 1)) > 0

    specific, general = _rivals(table, np.flatnonzero(disputed))
    rarer = disputes[table.value[specific]] < disputes[table.value[general]]
    specific, general = specific[rarer], general[rarer]
    inner, outer = table.value[specific], table.value[general]
    meetings = Grouping.by(inner, outer).of
    again, elsewhere = np.bincount(meetings)[meetings] - 1, disputes[inner] - 1
    chance = disputes[outer] / np.bincount(table.relation)[table.candidate_relation[general]]
    keeps = (again > 0) & (again >= np.maximum(LIFT * chance, SHARE) * elsewhere)

    # A misspelling keeps company too, but sources never agree on it. And a container has two parts.
    parts = Grouping.by(inner[keeps & stands_alone[inner]], outer[keeps & stands_alone[inner]])
    n_values = len(disputes)
    contains = total(parts.second, None, n_values) > 1
    usually = total(outer, keeps, n_values) > total(outer, elsewhere > 0, n_values) / 3
    found = contains[outer] & (keeps | (elsewhere == 0) & usually[outer])
    specific, general, given = specific[found], general[found], table.nesting
    relation = table.candidate_relation[general]
    is_partial = _share_contained(table, specific, general)[relation] < MOST
    new = np.bincount(relation, again[found] == 0)[relation] / np.bincount(relation)[relation]
    is_mistake = is_partial & ((new < NEW) | _are_peers(table, specific, general)[outer[found]])
    return Nesting(
        np.concatenate([given.specific, specific]),
        np.concatenate([given.general, general]),
        np.concatenate([given.chance, np.where(is_mistake, 1 - LIKELY, LIKELY)]),
        np.concatenate([given.support, np.full(len(general), LIKELY)]),
    )


def answered(
    guessed: Nesting, table: ClaimTable, belief: Floats, teaching: Floats, others: Floats
) -> Nesting:
    """With the chances that answers and votes on the containers bear out.

    Those that are `teaching` speak of all guesses of their sort. The `others` may have been picked,
    and speak only of the same two objects, for whatever subject.
    """
    specific, general, chance = guessed.specific, guessed.general, guessed.chance
    sort = Grouping.by(
        table.candidate_relation[general], (chance > 0.5).astype(np.int64) + (chance == 1)
    )
    link = Grouping.by(table.value[specific], table.value[general])
    for group, evidence, strength in (sort.of, teaching, OF_SORT), (link.of, others, OF_LINK):
        trials = sureness(evidence[general]) * belief[specific]
        hits, all_trials = (
            np.bincount(group, x)[group] for x in (trials * (evidence[general] > 0), trials)
        )
        chance = (hits + strength * chance) / (all_trials + strength)
    return replace(guessed, chance=np.where(guessed.chance < 1, chance, 1))


def _are_peers(table: ClaimTable, specific: Ints, general: Ints) -> Bools:
    """By value, whether one that seems to be a container is as fine an answer as its parts.

    The sources that name its parts where others name it then name it, too, more often than those.
    """
    n_values = int(table.value.max()) + 1
    starts, claims = gather(
        np.searchsorted(table.candidate, np.arange(table.n_candidates + 1)), specific
    )
    of_part = table.value[general][runs_of(starts)], table.source[claims]
    of_whole = table.value[table.candidate], table.source
    habits = Grouping.by(*map(np.concatenate, zip(of_part, of_whole, strict=True)))
    in_part, in_whole = np.split(habits.of, [len(claims)])
    parts, disputed = total(in_part, None, len(habits)), np.isin(table.candidate, general)
    instead, elsewhere = (total(in_whole, each, len(habits)) for each in (disputed, ~disputed))
    is_precise = instead < SHARE * parts
    return total(habits.first, is_precise * (elsewhere - parts), n_values) > 0


def _share_contained(table: ClaimTable, specific: Ints, general: Ints) -> Floats:
    """By relation, how many of its candidates, containers aside, have an object that is a part."""
    is_part = np.isin(table.value, table.value[specific])
    others = table.claimed & (is_part | ~np.isin(table.value, table.value[general]))
    parts, every = (np.bincount(table.candidate_relation, each) for each in (is_part, others))
    return np.asarray(parts / np.maximum(every, 1))


def _rivals(table: ClaimTable, candidates: Ints) -> tuple[Ints, Ints]:
    """Each two of `candidates` that share a pair, both ways round."""
    first, second = [], []
    for step in range(1, MOST_RIVALS):
        together = table.pair[candidates[:-step]] == table.pair[candidates[step:]]
        first.append(candidates[:-step][together])
        second.append(candidates[step:][together])
    return np.concatenate(first + second), np.concatenate(second + first)
