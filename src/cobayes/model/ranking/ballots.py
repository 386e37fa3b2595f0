"""All comparisons as arrays, and which of their votes share a voice."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.echoes.meetings import count_meetings
from cobayes.model.echoes.pairs import NO_ECHOES, Echoes, find_echoes
from cobayes.model.observe.comparisons.votes import PairVotes
from cobayes.model.ranking.pairs import Pairs
from cobayes.model.shard import sample_items
from cobayes.model.votes import Votes

_ECHO_VOTES, _OF_EACH = 50_000, 100  # searched for echoes: in all, or for each judge if more


@dataclass(frozen=True)
class Ballots:
    """Votes by rising match, and in a match by rising judge."""

    pairs: Pairs
    pair: Ints  # [match]
    prompt: Ints  # [match] -1 for none
    topic: Ints
    n_judges: int
    named: bool  # or else the first judge stands for a whole crowd
    time: Floats  # [row of the input] NaN if it is not given
    match: Ints  # [vote]
    judge: Ints
    label: Ints
    columns: Floats  # as in `PairVotes`
    share: Floats  # below 1 for the pairs of a list
    weight: Floats  # that times its share of a voice
    joins: Bools
    row: Ints  # [vote] where it is in the input

    @cached_property
    def starts(self) -> Ints:
        """Of the matches that have votes, and then the end."""
        return np.flatnonzero(np.append(~_follows(self.match), True))

    @cached_property
    def played(self) -> Ints:
        """The matches that have votes."""
        return self.match[self.starts[:-1]]

    @cached_property
    def ends(self) -> Ints:
        """[match, 2] its items."""
        return self.pairs.ends.take(self.pair, axis=0)

    @cached_property
    def again(self) -> Bools:
        """[vote] whether the vote before it is by the same judge on the same match."""
        return _follows(self.match) & _follows(self.judge)

    def take(self, rows: Ints | Bools) -> "Ballots":
        if rows.dtype == np.bool_ and rows.all():
            return self
        names = "match", "judge", "label", "columns", "share", "weight", "joins", "row"
        taken: dict[str, Any] = {name: getattr(self, name)[rows] for name in names}
        return replace(self, **taken)

    def voiced(self, voices: "Voices") -> "Ballots":
        """With the votes that share a voice together, and weighed accordingly.

        On one prompt, all that a judge says is one voice, and so is most of what their echoes say.
        Without a prompt the votes on a pair may be on anything, so a judge's stay apart, but for
        one in each order.
        """
        if not self.named:
            return self
        ours, speaker = self, self.judge
        if voices.bond.any():
            keys = self.match * np.int64(self.n_judges) + voices.leader[self.judge]
            ours = self.take(np.argsort(keys, kind="stable"))
            speaker = voices.leader[ours.judge]
        joins = _follows(ours.match) & _follows(speaker)
        if not len(rows := np.flatnonzero(joins)):
            return ours
        side, again = ours.columns[:, 0], np.append(ours.again, False)
        swapped = (side[rows] * side[rows - 1] < 0) & ~again[rows - 1] & ~again[rows + 1]
        joins[rows] = (ours.prompt[ours.match[rows]] >= 0) | swapped | ~again[rows]
        shared, weight = np.flatnonzero(joins | np.roll(joins, -1)), ours.weight.copy()
        repeats = (joins & ours.again)[shared]
        voice, own = np.cumsum(~joins[shared]) - 1, np.cumsum(~repeats) - 1
        others = np.bincount(voice[~repeats])[voice] - 1
        weight[shared] /= np.bincount(own)[own] * (1 + voices.bond[ours.judge[shared]] * others)
        return replace(ours, weight=weight, joins=joins)

    @property
    def votes(self) -> PairVotes:
        return PairVotes(
            self.starts, self.judge, self.label, self.n_judges, 3,
            pair=self.pair[self.match], columns=self.columns, weight=self.weight, joins=self.joins,
        )  # fmt: skip

    def echoes(self, trusted: Bools) -> Echoes:
        """Judges who repeat each other, by the first vote of each on a match."""
        most = max(_ECHO_VOTES, _OF_EACH * self.n_judges)
        matches = sample_items(np.diff(self.starts), most)
        votes = Votes(self.starts, self.judge, self.label, self.n_judges, 3)
        firsts = ~self.again[votes.rows(matches)]
        if firsts.sum() <= len(matches):
            return NO_ECHOES
        return find_echoes(*count_meetings(votes.take(matches).where(firsts)), trusted)


class Voices(NamedTuple):
    """By judge. Of n in a group who vote on a match, each has 1/(1 + bond·(n − 1)) voice."""

    leader: Ints  # the first of their group of echoes, or themselves
    bond: Floats

    @property
    def tastes(self) -> Ints:
        """Whose taste they have. The last judge gives the known answers, and has none: -1."""
        return np.append(self.leader[:-1], -1)

    @classmethod
    def of(cls, echoes: Echoes, n_judges: int) -> "Voices":
        group, bond = echoes.groups(n_judges), np.zeros(n_judges)
        for side in (echoes.assessor, echoes.partner):
            np.maximum.at(bond, side, np.maximum(echoes.bond, echoes.strength))
        firsts = np.unique(np.append(group, 0), return_index=True)[1]
        return cls(np.where(group > 0, firsts[group], np.arange(n_judges)), bond)


def _follows(codes: Ints) -> Bools:
    return np.append(False, codes[1:] == codes[:-1])[: len(codes)]
