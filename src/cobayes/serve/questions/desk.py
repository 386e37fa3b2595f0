"""A voter's side of a campaign: their questions, their answers, and taking one back."""

import asyncio
import hashlib
import json
import sqlite3
import time
from functools import partial
from itertools import islice
from typing import Any

from cobayes.serve.campaign import Campaign
from cobayes.serve.limits import Refusal
from cobayes.serve.owner.people import OWNER
from cobayes.serve.questions import content
from cobayes.serve.questions.forms import Form

Json = dict[str, Any]

_SKIPPED = "null"  # as a question's `answer`, which is NULL until there is one


class Desk:
    """A question's id says nothing of its item, whose name might give the answer away."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self._reader = campaign, campaign.reader
        self._salt = campaign.database.setting("salt").encode()

    def me(self, name: str) -> Json:
        person = self._person(self._reader, name)
        return {
            "name": name,
            "role": "owner" if name == OWNER else "voter",
            "title": self.campaign.folder.name,
            "instructions": self.campaign.instructions,
            **{key: person[key] for key in ("answered", "skipped", "quota", "last")},
            "paused": bool(person["paused"]),
            "can_undo": person["last"] is not None,
        }

    def next(self, name: str) -> Json:
        with self._reader:
            self._reader.execute("BEGIN")  # or each query takes the locks anew
            subjects, reason = self.ask(name, 1)
            question = self.question(name, subjects[0]) if subjects else None
            return {"question": question, "reason": reason, "me": self.me(name)}

    def ask(self, name: str, n: int) -> tuple[list[str], str | None]:
        """Reserve up to `n` subjects; or say why there are none."""
        person = self._person(self._reader, name)
        if person and person["paused"]:
            return [], "paused"
        if person and person["quota"] is not None:
            n = min(n, person["quota"] - person["answered"])
        if n < 1:
            return [], "quota"
        subjects, is_busy = self.campaign.router.ask(name, n, partial(self._is_open, name))
        self._record([(name, subject) for subject in subjects])
        return subjects, None if subjects else "wait" if is_busy else "done"

    async def ask_anyone(self, n: int) -> list[tuple[str, str]]:
        """Reserve up to `n` subjects, each for the assessor whom `next` names."""
        campaign, router = self.campaign, self.campaign.router
        if not campaign.snapshot.result.summary["votes"]:
            await campaign.settle()
        query = "SELECT name FROM people WHERE paused OR token_hash IS NULL OR answered >= quota"
        away = {name for (name,) in self._reader.execute(query)}
        if not (
            people := [name for name in campaign.snapshot.assessors if name and name not in away]
        ):
            raise Refusal(409, "Nobody has voted yet, so name the assessor.")
        wanted = n + router.outstanding() + campaign.behind
        asked, _ = await asyncio.to_thread(campaign.snapshot.next, wanted, people, None)
        rows = asked.select("assessor", "subject").unique(maintain_order=True).iter_rows()
        chosen = list(islice((r for r in rows if not router.holds(*r) and self._is_open(*r)), n))
        for name, subject in chosen:
            router.reserve(name, subject)
        self._record(chosen)
        return chosen

    def _record(self, asked: list[tuple[str, str]]) -> None:
        """Nobody waits for this: an answer takes its turn behind it."""
        rows = [(self.id(*each), *each) for each in asked]
        query = "INSERT OR IGNORE INTO questions VALUES (?, ?, ?, NULL)"
        self.campaign.database.write(lambda db: db.executemany(query, rows).close(), len(rows))

    def id(self, name: str, subject: str) -> str:
        both = f"{name}\0{subject}".encode()
        return hashlib.blake2b(both, key=self._salt, digest_size=12).hexdigest()

    def question(self, name: str, subject: str) -> Json:
        id, form = self.id(name, subject), self.campaign.snapshot.form_of(subject)
        return {"id": id, **task(self.campaign, form, subject, f"question={id}")}

    def subject(self, db: sqlite3.Connection, name: str, id: str) -> str:
        query = "SELECT subject FROM questions WHERE id = ? AND assessor = ?"
        if not (found := db.execute(query, (id, name)).fetchone()):
            raise Refusal(404, "You were asked no such question.")
        return str(found[0])

    def enter(
        self,
        db: sqlite3.Connection,
        name: str,
        subject: str,
        answer: object,
        sure: float | None = None,
    ) -> bool:
        """Enter an answer, or None for "don't know", and say whether it was news."""
        if self._person(db, name)["paused"]:
            raise Refusal(403, "The owner has paused your link.")
        labels = self.campaign.snapshot.form_of(subject).labels(subject, answer)
        is_news = self.campaign.vote(db, name, labels, sure)
        said = _SKIPPED if labels[0][1] is None else json.dumps(answer)
        self._set(db, name, self.id(name, subject), said)
        return is_news

    async def answer(self, name: str, id: str, answer: object) -> Json:
        def change(db: sqlite3.Connection) -> str:
            subject = self.subject(db, name, id)
            self.enter(db, name, subject, answer)
            return subject

        self.campaign.router.answered(name, await self.campaign.database.write(change))
        return self.next(name)

    async def take_back(self, name: str, id: str) -> Json:
        def change(db: sqlite3.Connection) -> tuple[str, str | None]:
            subject, said = self.subject(db, name, id), self._answer(db, id)
            if said is not None:
                if self._person(db, name)["last"] != id:
                    raise Refusal(409, "Only your last answer can be taken back.")
                self.enter(db, name, subject, None)
                self._set(db, name, id, None)
            return subject, said

        subject, said = await self.campaign.database.write(change)
        self.campaign.router.dismiss(name)
        self.campaign.router.reserve(name, subject)
        return self.next(name) | {"label": json.loads(said or _SKIPPED)}

    def _set(self, db: sqlite3.Connection, name: str, id: str, answer: str | None) -> None:
        if (before := self._answer(db, id)) == answer:
            return
        skipped = (answer == _SKIPPED) - (before == _SKIPPED)
        answered = (answer is not None) - (before is not None) - skipped
        db.execute("UPDATE questions SET answer = ? WHERE id = ?", (answer, id))
        db.execute(
            "UPDATE people SET answered = answered + ?, skipped = skipped + ?, last = ?, "
            "last_seen = ? WHERE name = ?",
            (answered, skipped, answer and id, time.time(), name),
        )

    def _is_open(self, name: str, subject: str) -> bool:
        campaign, db = self.campaign, self._reader
        form = campaign.snapshot.form
        return not any(
            self._answer(db, self.id(name, each))
            or campaign.label_by(db, name, form.items(each)[0])
            for each in form.alike(subject)
        ) and any(campaign.answer(db, item) is None for item in form.items(subject))

    @staticmethod
    def _answer(db: sqlite3.Connection, id: str) -> str | None:
        found = db.execute("SELECT answer FROM questions WHERE id = ?", (id,)).fetchone()
        return found[0] if found else None

    @staticmethod
    def _person(db: sqlite3.Connection, name: str) -> Any:
        return db.execute("SELECT * FROM people WHERE name = ?", (name,)).fetchone()


def task(campaign: Campaign, form: Form, subject: str, query: str) -> Json:
    """What is shown and asked. `query` says in an image's address who may see it."""
    cells = campaign.snapshot.cells(subject)
    shown = content.shown(cells, campaign.images, lambda place: f"api/images/{place}?{query}")
    return form.as_json() | shown
