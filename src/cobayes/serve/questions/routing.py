"""Who is asked what: the plan of `next`, handed out one question at a time and reserved."""

import time
from collections import defaultdict
from collections.abc import Callable
from math import inf

from cobayes.serve.questions.planning import Plan

RESERVED = 600.0  # seconds for which a question is kept for the one who was asked
_PATIENCE = 30.0  # seconds after which it is shared with someone who has nothing else to do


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
        offers = plan.offers(person)
        while len(held) < n and (offer := next(offers, None)) is not None:
            if offer in held:
                continue
            if not is_open(offer):
                plan.strike(person, offer)
            elif (age := now - self._since(offer)) < RESERVED:
                busy[offer] = age
            else:
                self.reserve(person, offer)
        for subject, age in busy.items():
            if age > _PATIENCE and len(held) < n:
                self.reserve(person, subject)
        return list(held)[:n], bool(busy)

    def outstanding(self) -> int:
        return sum(self.holds(name, subject) for name in self._held for subject in self._held[name])

    def holds(self, person: str, subject: str) -> bool:
        return time.monotonic() - self._held[person].get(subject, -inf) < RESERVED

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
        return -inf if holder is None else self._held[holder][subject]
