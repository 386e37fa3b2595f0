"""What to ask each person until the next fit, and whether to go on."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Any

import numpy as np
import polars as pl

from cobayes.errors import InputError
from cobayes.io.wording import counted
from cobayes.result.ask.advice import Advice
from cobayes.result.words import some_names
from cobayes.serve.snapshots import Snapshot

_FEWEST, _MOST = 5, 2_000  # questions planned for each person
_ADVISED = 500  # questions that the advice is about
_LITTLE, _TRIED = 0.25, 30  # of what a good voter's next votes add; and votes, to tell by
_NEVER = 255


class Plan:
    """Each person's questions by `next`. Then come the spares, the least asked first."""

    def __init__(self, snapshot: Snapshot, people: Sequence[str], pace: int) -> None:
        """`pace` is the most questions that one of the `people` took from the last plan."""
        self.snapshot = snapshot
        self.queues: dict[str, dict[str, None]] = {}  # each in order
        self.taken = Counter[str]()
        self.advice: dict[str, Any] | None = None
        self._asked = np.zeros(len(snapshot.spares), np.uint8)  # since the fit
        self._stale: set[str] = set()
        self._barred: dict[str, array[int]] = {}  # places
        if not snapshot.result.summary["votes"]:
            return
        people = [name for name in people if name in snapshot.assessors]
        try:
            depth = int(np.clip(2 * pace, _FEWEST, _MOST))
            weak = self._weak(self.extend(people, depth)) if people else []
            advice = snapshot.next(_ADVISED, None, None)[1]
            self.advice = {"stop": advice.stop, "text": _in_words(advice, weak), "pause": weak}
        except InputError as error:  # the spares still serve
            self.advice = {"stop": False, "text": f"There is no plan: {error}.", "pause": []}

    def extend(self, people: list[str], depth: int) -> pl.DataFrame:
        asked, _ = self.snapshot.next(depth * len(people), people, depth)
        planned = dict(asked.group_by("assessor").agg("subject").iter_rows())
        self.queues |= {name: dict.fromkeys(planned.get(name, ())) for name in people}
        return asked

    def overtaken(self, subject: str) -> None:
        """It has had a vote that the fit lacks, so its place in the plan no longer holds."""
        self._stale.add(subject)
        self.count(subject)

    def offers(self, person: str) -> Iterator[str]:
        yield from filterfalse(self._stale.__contains__, list(self.queues.get(person, ())))
        if person not in self._barred:
            self._barred[person] = array("q", self.snapshot.voted_by(person).tobytes())
        asked = self._asked.copy()
        asked[np.array(self._barred[person])] = _NEVER
        while len(asked) and asked[place := int(asked.argmin())] < _NEVER:
            asked[place] = _NEVER
            yield self.snapshot.spares[place]

    def strike(self, person: str, subject: str) -> None:
        """Never offer it to them again."""
        self.queues.get(person, {}).pop(subject, None)
        if person in self._barred and (place := self.snapshot.place(subject)) is not None:
            self._barred[person].append(place)

    def count(self, subject: str) -> None:
        """Someone has been asked about it."""
        if (place := self.snapshot.place(subject)) is not None and self._asked[place] < _NEVER - 1:
            self._asked[place] += 1

    def _weak(self, asked: pl.DataFrame) -> list[str]:
        """Those whose next votes would add little, beside the others'."""
        gains = asked.group_by("assessor").agg(pl.col("gain").mean())
        weak = gains.filter(pl.col("gain") < _LITTLE * pl.col("gain").quantile(0.75))["assessor"]
        return sorted(name for name in weak if self.snapshot.assessors[name]["votes"] >= _TRIED)


def _in_words(advice: Advice, weak: list[str]) -> str:
    """Those of `next` are about a batch, which a campaign does not have."""
    wrong = f"{counted(round(advice.errors), 'label')} expected to be wrong"
    if type(advice) is not Advice or advice.too_early or not advice.questions:
        text = re.sub(r"^Stop: |^Worth asking: |, at a cost of [\d.,]*\d", "", str(advice))
        text = re.sub("[Tt]his batch|The whole batch", counted(advice.questions, "more vote"), text)
        text = re.sub(r"the first ([\d,]+) of [\d,]+", r"\1 more votes", text)
        text = re.sub(r", if .*?\. ", ". ", text)
    elif advice.stop:
        text = f"More votes would hardly correct the {wrong}. Review the least sure items instead."
    else:
        more = counted(advice.questions, "more vote")
        text = f"{more} should correct about {advice.corrected:,.0f} of the {wrong}."
        if advice.worthwhile < advice.questions:
            text += f" Only the first {advice.worthwhile:,} are worth asking for."
    if weak and not advice.stop:
        text += f" The votes of {some_names(weak)} add little; pause them if votes cost you."
    return text[0].upper() + text[1:]
