"""Who can be asked about a pair, and on which prompt their vote would add most.

A vote adds less the more is already known of its match's luck, of its items' quirks on its prompt,
and of its judge's taste for them. That is reckoned from who was asked and never from what they
said, or the matches that get a second vote would be no fair sample to learn the luck from.
"""

from collections import Counter, defaultdict
from functools import cached_property
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.grouped import gather
from cobayes.model.observe.comparisons.kernel import SHARPNESS, flattened
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.clusters import group_rows
from cobayes.model.ranking.layer import Layer, outcomes

ANY = -2
"""In place of a judge or a prompt that is left to choose. -1 is a newcomer, or no prompt."""

_TRIED = 12  # prompts for each question
_MOST_JUDGES = 300  # who are weighed for each question
_MOST_COUNTED = 1000
_USELESS = 0.01  # of what the sharpest judge tells, below which a judge is not asked
_REPEATING = 0.02  # of votes repeat their judge's own, from which a pair may be asked again
# In choosing, a vote is taken to tell this much of its judge's taste: over ten times what it does.
# The judges who seem best may share one taste, which stays unseen unless the others are asked too.
_CAUTION = 2.5


class Choices(NamedTuple):
    """Each [question]."""

    first: Ints
    second: Ints
    judge: Ints  # or `ANY`
    prompt: Ints  # or `ANY`

    def take(self, rows: Ints) -> "Choices":
        return Choices(*(column[rows] for column in self))


class Question(NamedTuple):
    first: int
    second: int
    judge: int
    prompt: int
    precision: float  # that it adds to the gap
    caution: float = 1.0  # the share of that which counts in choosing it


class Rota(NamedTuple):
    """Each [judge]."""

    cost: Floats
    room: Floats  # questions; it is used up in place
    voice: Ints  # the same for those who echo each other; -1 for a crowd without names


def information(layer: Layer, gap: Floats, judge: Ints) -> Floats:
    """The Fisher information on a `gap`, of one vote on a new prompt. The contrary have none."""
    sharpness = np.maximum(layer.judges.mean[SHARPNESS, judge], 1e-3)
    luck = sharpness**2 * layer.luck
    chances = outcomes(sharpness * gap, luck, layer.judges.band[judge])
    first, tie, second = np.moveaxis(chances, -1, 0)
    up, down = first * (1 - first), second * (1 - second)
    fisher = up * (1 - first) + down * (1 - second) + (up - down) ** 2 / (tie + 1e-12) * (tie > 0)
    return np.asarray(fisher * (sharpness * flattened(luck)) ** 2)


class Panel:
    """The judges of one `Layer`, with their votes so far and those that are planned."""

    def __init__(
        self, layer: Layer, unit: float, votes: Ballots, members: Ints, rota: Rota
    ) -> None:
        """`unit` turns the layer's scores into the leaderboard's."""
        self.layer, self.unit, self._votes, self._rota = layer, unit, votes, rota
        self._usual = float(information(layer, np.zeros(1), np.array([-1]))[0])  # of one vote
        self._need = layer.scores.variance**2 + 1e-30
        telling = information(layer, np.zeros(len(members)), members)
        ranked = np.argsort(-telling / rota.cost[members], kind="stable")
        self._members = members[ranked[telling[ranked] >= _USELESS * telling.max(initial=0)]]
        self.has_judges = bool(len(members))
        # The votes on an item are counted for the best voices only; the rest share a last slot.
        self._n_slots = min(len(self._members), _MOST_COUNTED)
        slots = np.full(len(rota.room) + 1, self._n_slots)
        slots[rota.voice[self._members[: self._n_slots]]] = np.arange(self._n_slots)
        self._slot = slots[rota.voice]
        self._by_item = group_rows(votes.ends[votes.played].ravel())
        prompts = np.random.default_rng(len(votes.match)).permutation(votes.prompt.max() + 1)
        self._prompts, self._n_tried = cycle(prompts.tolist()), min(len(prompts), _TRIED)
        self._matches: dict[tuple[int, int], dict[int, list[int]]] = {}
        self._seen: dict[int, tuple[Counter[int], Floats]] = {}

    def at_best(self, choices: Choices, gap: Floats) -> tuple[Floats, Ints]:
        """The precision of a vote that repeats nothing, and its judge: for `ANY`, the best free."""
        is_free = np.zeros(len(self._slot), np.bool_)
        is_free[free := self._free()] = True
        judge = np.where(choices.judge == ANY, free[0] if len(free) else 0, choices.judge)
        return self._precision(gap, judge) * is_free[judge], judge

    def offer(self, choices: Choices, gap: Floats) -> list[Question | None]:
        """For each choice, the most telling question for its cost, if any is left."""
        judges, rota = choices.judge[:, None], self._rota
        if (judges == ANY).any():
            judges = np.where(judges == ANY, self._free()[:_MOST_JUDGES], judges)
        precision = self._precision(gap[:, None], judges)
        pairs = list(zip(choices.first.tolist(), choices.second.tolist(), strict=True))
        votes = np.array([[self._of_item(item)[1] for item in pair] for pair in pairs])
        repeats = np.take_along_axis(votes, self._slot[judges][:, None], axis=2).swapaxes(0, 1)
        share = self._share(choices.first, choices.second)[:, None]
        expected, cautious = (
            precision * _unrepeated(self.layer.tastes * each, share, *repeats)
            for each in (self._usual, _CAUTION)
        )
        merit = cautious / rota.cost[judges] * (rota.room[judges] >= 1)
        return list(map(self._best, pairs, choices.prompt.tolist(), judges, expected, merit))

    def has_room(self, judge: int) -> bool:
        return bool(self._rota.room[judge] >= 1)

    def ask(self, question: Question) -> None:
        first, second, judge, prompt = question[:4]
        voices = self._of_pair((first, second)).setdefault(prompt, [])
        for by_prompt, by_judge in map(self._of_item, (first, second)):
            by_prompt[prompt] += prompt >= 0 and not voices
            by_judge[self._slot[judge]] += self._slot[judge] < self._n_slots
        voices.append(int(self._rota.voice[judge]))
        self._rota.room[judge] -= 1

    def _best(
        self, pair: tuple[int, int], prompt: int, judges: Ints, precision: Floats, merit: Floats
    ) -> Question | None:
        """On the prompt that repeats least, among those that a judge can still be asked."""
        luck, quirks = self.layer.luck * self._usual, self.layer.quirks * self._usual
        (ours, _), (theirs, _) = map(self._of_item, pair)
        matches, share = self._of_pair(pair), float(self._share(*pair))

        def novelty(prompt: int) -> float:
            """n voices on a match tell n / (1 + (n − 1)·luck) times as much as one."""
            n = len(matches.get(prompt, ()))
            others = (each.get(prompt, 0) - (n > 0 and prompt >= 0) for each in (ours, theirs))
            added = (1 - luck) / (1 + (n - 1) * luck) / (1 + n * luck)
            return float(added * _unrepeated(quirks, share, *others))

        options = self._options(ours, theirs) if prompt == ANY else [prompt]
        for each in sorted(options, key=novelty, reverse=True):
            open_to = merit
            if each in matches and not (each < 0 and self._may_repeat):
                heard = set(matches[each]) - {-1}
                open_to = merit * [v not in heard for v in self._rota.voice[judges].tolist()]
            if len(open_to) and open_to[best := open_to.argmax()]:
                judge = int(judges[best])
                caution = merit[best] * self._rota.cost[judge] / precision[best]
                return Question(*pair, judge, each, precision[best] * novelty(each), caution)
        return None

    def _share(self, first: Ints | int, second: Ints | int) -> Floats:
        """Of a vote's worth, that which is the `first` item's: nearly all if the other is sure."""
        return np.asarray(self._need[first] / (self._need[first] + self._need[second]))

    def _free(self) -> Ints:
        """Those who have room, the best first."""
        return np.asarray(self._members[self._rota.room[self._members] >= 1])

    def _precision(self, gap: Floats, judge: Ints) -> Floats:
        return information(self.layer, gap / self.unit, judge) / self.unit**2

    def _options(self, ours: Counter[int], theirs: Counter[int]) -> list[int]:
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

    def _of_item(self, item: int) -> tuple[Counter[int], Floats]:
        """Its matches on each prompt, and [slot] the votes on it."""
        if item not in self._seen:
            votes, played = self._votes, self._played(item)
            prompts, rows = votes.prompt[votes.played[played]], gather(votes.starts, played)[1]
            by_judge = np.bincount(self._slot[votes.judge[rows]], minlength=self._n_slots + 1)
            by_judge[-1] = 0
            self._seen[item] = Counter(prompts[prompts >= 0].tolist()), by_judge.astype(np.float32)
        return self._seen[item]

    def _of_pair(self, pair: tuple[int, int]) -> dict[int, list[int]]:
        """The voices on each of its prompts."""
        key = min(pair), max(pair)
        if key not in self._matches:
            votes, played = self._votes, self._played(key[0])
            played = played[votes.ends[votes.played[played], 1] == key[1]]
            matches, rows = defaultdict(list), gather(votes.starts, played)[1]
            rows = rows[~votes.joins[rows]]
            prompts, voices = votes.prompt[votes.match[rows]], self._rota.voice[votes.judge[rows]]
            for prompt, voice in zip(prompts.tolist(), voices.tolist(), strict=True):
                matches[prompt].append(voice)
            self._matches[key] = matches
        return self._matches[key]


def _unrepeated(variance: float, share: Any, first: Any, second: Any) -> Any:
    """What is left of a vote's worth, after so many in its cluster on each of its items."""
    return share / (1 + variance * first) ** 2 + (1 - share) / (1 + variance * second) ** 2


def are_nested(ballots: Ballots) -> bool:
    """Whether each item belongs to one prompt, as an answer does and a model does not."""
    home = np.full(ballots.pairs.n_items, -1)
    home[ballots.ends] = ballots.prompt[:, None]
    strays = (home[ballots.ends] != ballots.prompt[:, None]).mean()
    return bool(ballots.prompt.max() >= 0 and strays < 0.05)
