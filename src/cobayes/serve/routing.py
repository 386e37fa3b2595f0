"""Who is asked what: the plan of `next`, handed out one question at a time and reserved."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from cobayes.data.text import as_text
from cobayes.result.ask.advice import Advice
from cobayes.serve.snapshot import Snapshot

RESERVED = 600.0  # seconds for which a question is kept for the one who was asked
_PATIENCE = 30.0  # seconds after which it is shared with someone who has nothing else to do
_FEWEST, _MOST = 20, 2_000  # questions planned for each person
_ADVISED = 100  # questions that the advice is about, while there is nobody to plan for
_NEVER = 255


class Plan:
    """Each person's questions by `next`. Then come the least asked, the least sure first."""

    def __init__(self, snapshot: Snapshot, people: Sequence[str], pace: int) -> None:
        """`pace` is the most questions that one of the `people` took from the last plan."""
        self.snapshot = snapshot
        self.queues: dict[str, dict[str, None]] = {}  # each in order
        self.taken = Counter[str]()
        subjects = snapshot.form.subjects(snapshot.ids.gather(snapshot.order))
        first = subjects.is_first_distinct()
        self._subjects = subjects.filter(first)
        self._place = np.empty(len(subjects), np.int64)  # [item] of its subject
        self._place[snapshot.order] = (
            np.arange(len(subjects))
            if first.all()
            else subjects.replace_strict(self._subjects, range(len(self._subjects)))
        )
        self._asked = np.full(len(self._subjects), _NEVER, np.uint8)  # since the fit
        self._asked[self._place[~snapshot.known]] = 0
        self._barred: dict[str, np.ndarray] = {}
        self.advice = self.extend(people, int(np.clip(3 * pace, _FEWEST, _MOST)))

    def extend(self, people: Sequence[str], depth: int) -> Advice | None:
        """Plan for those of `people` whom the fit knows."""
        snapshot, result = self.snapshot, self.snapshot.result
        if not result.summary["votes"]:
            return None
        people = [name for name in people if name in snapshot.assessor_codes]
        if not people:
            return result.next(_ADVISED).advice
        depth *= len(snapshot.form.items(""))
        questions = result.next(depth * len(people), assessor=people, capacity=depth)
        subjects = snapshot.form.subjects(as_text(questions["item"]))
        table = pl.DataFrame([as_text(questions["assessor"]), subjects]).unique(maintain_order=True)
        planned = dict(table.group_by("assessor").agg("item").iter_rows())
        self.queues |= {name: dict.fromkeys(planned.get(name, ())) for name in people}
        return questions.advice

    def planned(self, person: str) -> Iterator[str]:
        return iter(list(self.queues.get(person, ())))

    def others(self, person: str) -> Iterator[str]:
        if person not in self._barred:
            self._barred[person] = self._place[self.snapshot.voted_by(person)]
        asked = self._asked.copy()
        asked[self._barred[person]] = _NEVER
        while asked[place := int(asked.argmin())] < _NEVER:
            asked[place] = _NEVER
            yield self._subjects[place]

    def strike(self, person: str, subject: str) -> None:
        """Never offer it to them again."""
        self.queues.get(person, {}).pop(subject, None)
        if person in self._barred and (place := self._place_of(subject)) is not None:
            self._barred[person] = np.append(self._barred[person], place)

    def count(self, subject: str) -> None:
        """Someone has been asked about it."""
        if (place := self._place_of(subject)) is not None and self._asked[place] < _NEVER - 1:
            self._asked[place] += 1

    def _place_of(self, subject: str) -> int | None:
        code = self.snapshot.code(self.snapshot.form.items(subject)[0])
        return None if code is None else int(self._place[code])


class Router:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._held: dict[str, dict[str, float]] = defaultdict(dict)  # person -> subject -> since
        self._holders: dict[str, str] = {}  # subject -> the last who was asked
        self._seen: dict[str, float] = {}

    def present(self) -> list[str]:
        """Those who have lately asked for a question."""
        return [name for name, when in self._seen.items() if time.monotonic() - when < RESERVED]

    def follow(self, plan: Plan) -> None:
        self.plan = plan
        for subject in self._holders:
            plan.count(subject)

    def ask(self, person: str, n: int, is_open: Callable[[str], bool]) -> tuple[list[str], bool]:
        """Up to `n` subjects, those that they hold first; and whether others hold any more."""
        now, held, plan = time.monotonic(), self._held[person], self.plan
        self._seen[person] = now
        for subject, since in list(held.items()):
            if now - since > RESERVED or not is_open(subject):
                self.release(person, subject)
        busy: dict[str, float] = {}
        offers = chain(plan.planned(person), plan.others(person))
        while len(held) < n and (subject_ := next(offers, None)) is not None:
            if subject_ in held:
                continue
            if not is_open(subject_):
                plan.strike(person, subject_)
            elif (age := now - self._since(subject_)) < RESERVED:
                busy[subject_] = age
            else:
                self.reserve(person, subject_)
        for subject, age in busy.items():
            if age > _PATIENCE and len(held) < n:
                self.reserve(person, subject)
        return list(held)[:n], bool(busy)

    def reserve(self, person: str, subject: str) -> None:
        self._held[person][subject], self._holders[subject] = time.monotonic(), person
        self.plan.count(subject)
        self.plan.taken[person] += 1

    def release(self, person: str, subject: str) -> None:
        self._held[person].pop(subject, None)
        if self._holders.get(subject) == person:
            del self._holders[subject]

    def answered(self, person: str, subject: str) -> None:
        self.release(person, subject)
        self.plan.strike(person, subject)

    def dismiss(self, person: str) -> None:
        """Free all that they hold."""
        self._seen.pop(person, None)
        for subject in list(self._held[person]):
            self.release(person, subject)

    def _since(self, subject: str) -> float:
        holder = self._holders.get(subject)
        return -np.inf if holder is None else self._held[holder][subject]
