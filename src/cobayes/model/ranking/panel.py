"""Who can be asked about a pair, and on which prompt their vote would add most.

A vote adds less the more is already known of its match's luck, of its items' quirks on its prompt,
and of its judge's taste for them.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.observe.comparisons.kernel import SHARPNESS, WEIGHT, flattened
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.clusters import group_rows
from cobayes.model.ranking.layer import Heard, Layer, outcomes

ANY = -2
"""In place of a judge or a prompt that is left to choose. -1 is a newcomer, or no prompt."""

_TRIED = 12  # prompts for each question
_MOST_JUDGES = 300  # who are weighed for each question
_MOST_COUNTED = 1000
_USELESS = 0.01  # of what the sharpest judge tells, below which a judge is not asked
_REPEATING = 0.02  # of votes repeat their judge's own, from which a pair may be asked again
# What a vote tells of its judge's taste. It is five times a usual vote's precision, as the judges
# who seem best may share one taste, which stays unseen while they are asked about different pairs.
_CURVE = 1.0


class Question(NamedTuple):
    judge: int
    prompt: int
    precision: float  # that it adds to the gap


class Rota(NamedTuple):
    """Each [judge]."""

    cost: Floats
    room: Floats  # questions; it is used up in place
    voice: Ints  # the same for those who echo each other; -1 for a crowd without names


def information(layer: Layer, gap: Floats, judge: Ints) -> Floats:
    """The Fisher information on a `gap`, of one vote on a new prompt. The contrary have none."""
    sharpness = np.maximum(layer.judges.mean[SHARPNESS, judge], 1e-3)
    luck = sharpness**2 * layer.luck
    first, tie, second = outcomes(sharpness * gap, luck, layer.judges.band[judge]).T
    up, down = first * (1 - first), second * (1 - second)
    fisher = up * (1 - first) + down * (1 - second) + (up - down) ** 2 / (tie + 1e-12) * (tie > 0)
    return np.asarray(fisher * (sharpness * flattened(luck)) ** 2)


@dataclass
class _Match:
    precision: float = 0.0  # that it gives the gap
    voices: set[int] = field(default_factory=set)


class Panel:
    """The judges of one `Layer`, with their votes so far and those that are planned."""

    def __init__(
        self, layer: Layer, unit: float, votes: Ballots, heard: Heard, members: Ints, rota: Rota
    ) -> None:
        """`unit` turns the layer's scores into the leaderboard's."""
        self.layer, self.unit, self._votes, self._rota = layer, unit, votes, rota
        self._weight = heard.matches[:, WEIGHT]
        telling = information(layer, np.zeros(len(members)), members)
        ranked = np.argsort(-telling / rota.cost[members], kind="stable")
        self._members = members[ranked[telling[ranked] >= _USELESS * telling.max(initial=0)]]
        self.has_judges = bool(len(members))
        # The votes on an item are counted for the best judges only; the rest share a last slot.
        self._n_slots = min(len(self._members), _MOST_COUNTED)
        self._slot = np.full(len(rota.room), self._n_slots)
        self._slot[self._members[: self._n_slots]] = np.arange(self._n_slots)
        self._by_item = group_rows(votes.ends[votes.played].ravel())
        prompts = np.random.default_rng(len(votes.match)).permutation(votes.prompt.max() + 1)
        self._prompts, self._n_tried = cycle(prompts.tolist()), min(len(prompts), _TRIED)
        self._matches: dict[tuple[int, int], dict[int, _Match]] = {}
        self._seen: dict[int, tuple[dict[int, float], Floats]] = {}
        self._free = self._members[:0]

    def at_best(self, gap: Floats, judge: Ints) -> tuple[Floats, Ints]:
        """The precision of a vote that repeats nothing, and its judge: for `ANY`, the best free."""
        free = self._members[self._rota.room[self._members] >= 1]
        self._free = free[:_MOST_JUDGES]
        judge = np.where(judge == ANY, free[0] if len(free) else 0, judge)
        return self._precision(gap, judge) * np.isin(judge, free), judge

    def offer(self, pair: tuple[int, int], gap: float, judge: int, prompt: int) -> Question | None:
        """The most telling question about `pair` for its cost, if any is left."""
        judges = self._free if judge == ANY else np.array([judge])
        (ours, our_votes), (theirs, their_votes) = map(self._of_item, pair)
        layer, rota, matches = self.layer, self._rota, self._of_pair(pair)
        taste, slots = layer.tastes * _CURVE, self._slot[judges]
        precision = self._precision(np.full(len(judges), gap), judges)
        precision /= (1 + taste * our_votes[slots]) * (1 + taste * their_votes[slots])
        merit = precision / rota.cost[judges] * (rota.room[judges] >= 1)

        def novelty(prompt: int) -> float:
            luck = layer.luck * matches[prompt].precision if prompt in matches else 0.0
            quirks = (1 + layer.quirks * each.get(prompt, 0.0) for each in (ours, theirs))
            return max(1 - luck, 0.01) ** 2 / next(quirks) / next(quirks)

        options = self._options(ours, theirs) if prompt == ANY else [int(prompt)]
        for new, each in sorted(((novelty(each), each) for each in options), key=lambda o: -o[0]):
            open_to = merit
            if each in matches and not (each < 0 and self._may_repeat):
                open_to = merit * [
                    v < 0 or v not in matches[each].voices for v in rota.voice[judges].tolist()
                ]
            if open_to.any():
                best = int(open_to.argmax())
                return Question(int(judges[best]), each, float(precision[best] * new))
        return None

    def has_room(self, judge: int) -> bool:
        return bool(self._rota.room[judge] >= 1)

    def ask(self, pair: tuple[int, int], question: Question) -> None:
        judge, prompt = question.judge, question.prompt
        precision = question.precision * self.unit**2
        match = self._of_pair(pair).setdefault(prompt, _Match())
        match.precision += precision
        match.voices.add(int(self._rota.voice[judge]))
        self._rota.room[judge] -= 1
        for by_prompt, by_judge in map(self._of_item, pair):
            by_prompt[prompt] = by_prompt.get(prompt, 0.0) + precision * (prompt >= 0)
            by_judge[self._slot[judge]] += self._slot[judge] < self._n_slots

    def _precision(self, gap: Floats, judge: Ints) -> Floats:
        return information(self.layer, gap / self.unit, judge) / self.unit**2

    def _options(self, ours: dict[int, float], theirs: dict[int, float]) -> list[int]:
        if not self._n_tried:
            return [-1]
        if self._are_nested:
            return sorted(ours.keys() & theirs.keys()) or [-1]
        return list(islice(self._prompts, self._n_tried))

    @cached_property
    def _are_nested(self) -> bool:
        return are_nested(self._votes)

    @cached_property
    def _may_repeat(self) -> bool:
        """Without prompts, a judge who meets a pair again may well be shown something new."""
        votes = self._votes
        same_side = np.append(False, np.diff(votes.columns[:, 0]) == 0)
        return bool((votes.again & same_side).sum() > _REPEATING * len(same_side))

    def _played(self, item: int) -> Ints:
        """Its places among the matches that have votes."""
        starts, order = self._by_item
        return order[starts[item] : starts[item + 1]] // 2 if item + 1 < len(starts) else order[:0]

    def _judges(self, played: Ints) -> Ints:
        starts = self._votes.starts
        sizes = starts[played + 1] - starts[played]
        before = np.repeat(starts[played] - np.cumsum(sizes) + sizes, sizes)
        return np.asarray(self._votes.judge[before + np.arange(len(before))])

    def _of_item(self, item: int) -> tuple[dict[int, float], Floats]:
        """The precision that each prompt has given it, and [slot] the votes on it."""
        if item not in self._seen:
            played = self._played(item)
            matches, by_prompt = self._votes.played[played], defaultdict[int, float](float)
            for prompt, weight in zip(
                self._votes.prompt[matches].tolist(), self._weight[matches].tolist(), strict=True
            ):
                by_prompt[prompt] += weight * (prompt >= 0)
            by_judge = np.bincount(self._slot[self._judges(played)], minlength=self._n_slots + 1)
            by_judge[-1] = 0
            self._seen[item] = dict(by_prompt), by_judge.astype(np.float32)
        return self._seen[item]

    def _of_pair(self, pair: tuple[int, int]) -> dict[int, _Match]:
        key = min(pair), max(pair)
        if key not in self._matches:
            votes, played = self._votes, self._played(key[0])
            played = played[votes.ends[votes.played[played], 1] == key[1]]
            self._matches[key] = {
                int(votes.prompt[match]): _Match(
                    float(self._weight[match]),
                    set(self._rota.voice[votes.judge[start:end]].tolist()),
                )
                for match, start, end in zip(
                    votes.played[played],
                    votes.starts[played],
                    votes.starts[played + 1],
                    strict=True,
                )
            }
        return self._matches[key]


def are_nested(ballots: Ballots) -> bool:
    """Whether each item belongs to one prompt, as an answer does and a model does not."""
    home = np.full(ballots.pairs.n_items, -1)
    home[ballots.ends] = ballots.prompt[:, None]
    strays = (home[ballots.ends] != ballots.prompt[:, None]).mean()
    return bool(ballots.prompt.max() >= 0 and strays < 0.05)
