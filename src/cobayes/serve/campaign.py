"""A served folder: the journal, the last fit, and the full fits that keep the two together."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from cobayes.errors import InputError
from cobayes.io import journal
from cobayes.io.journal import Arrival
from cobayes.io.store import Folder
from cobayes.io.store.manifest import read_manifest
from cobayes.result.result import Result
from cobayes.serve.database import Database
from cobayes.serve.limits import Refusal
from cobayes.serve.questions.forms import Labels
from cobayes.serve.questions.planning import Plan
from cobayes.serve.questions.routing import Router
from cobayes.serve.refit import fitted, refit_apart
from cobayes.serve.snapshots import Snapshot
from cobayes.serve.snapshots.beliefs import Row, Standing, current_rows
from cobayes.serve.snapshots.comparisons import Comparisons, rivals_file
from cobayes.serve.snapshots.labels import Items, Vote

_POLL = 0.25  # seconds between looks at the folder
_LONGEST_REST = 5.0  # seconds between fits
_SMALL = 2_000_000  # bytes of input, up to which a fit is quicker than starting a process for it
_ROW = 40  # bytes, about
_MOMENT = 2.0  # seconds
# Without the plus, SQLite plans it anew for each kind, in case the index of answers applies.
_LATEST = "SELECT * FROM arrivals WHERE subject = ? AND assessor = ? AND +kind = ?"

_log = logging.getLogger(__name__)


class Campaign:
    """The folder is the only channel to a fit, so a command's change is followed as a fit's is."""

    def __init__(self, folder: Folder, settings: dict[str, Any]) -> None:
        self.folder = Path(folder).absolute()
        self.database = Database(self.folder, settings)
        self.reader = self.database.reader
        self.images = Path(named) if (named := self.database.setting("images")) else None
        self.instructions: str = self.database.setting("instructions")
        self._ends = self.database.setting("range")
        self._generation, result = fitted(self.folder, is_saved=True)
        self.snapshot = self._laid_out(result, None)
        self.through = journal.reached(self.reader, result.inputs.arrived)  # the last that it has
        self.router = Router(Plan(self.snapshot, self.invited(), 0))
        self.running, self.error = False, ""
        self._turn = asyncio.Lock()

    @property
    def behind(self) -> int:
        return journal.last(self.reader) - self.through

    async def follow(self) -> None:
        """For ever. After a fit it rests as long, so that the commands get their turn."""
        while True:
            start = time.monotonic()
            with suppress(Refusal):
                await self.settle()
            took = _LONGEST_REST if self.error else time.monotonic() - start
            await asyncio.sleep(min(max(took, _POLL), _LONGEST_REST))

    async def settle(self, audit: int = 0) -> None:
        """Wait for a fit that has all that has arrived. `audit` is as for `refit`."""
        await asyncio.shield(self._settle(journal.last(self.reader), audit))

    async def _settle(self, arrived: int, audit: int) -> None:
        async with self._turn:
            try:
                is_changed = read_manifest(self.folder).generation != self._generation
                if audit or is_changed or self.through < arrived:
                    self.running = True
                    await self._refresh(audit)
            except Exception as error:
                if not isinstance(error, InputError):
                    _log.exception("The fit failed")
                self.error = f"The fit failed, but what has arrived is safe: {error}"
                raise Refusal(503, self.error) from error
            finally:
                self.running = False
            self.error = ""

    async def _refresh(self, audit: int) -> None:
        behind, inputs = self.behind, self.snapshot.result.inputs
        people = self.router.present() or self.invited()
        pace = max(self.router.plan.taken.values(), default=0)
        size = _ROW * behind + sum(table.estimated_size() for table in inputs.tables.values())
        is_large = size > _SMALL or bool(inputs.parts)

        def work() -> tuple[int, Plan]:
            if is_large and (behind or audit):
                refit_apart(self.folder, audit)
            generation, result = fitted(self.folder, audit, is_saved=is_large)
            plan = Plan(self._laid_out(result, self.snapshot), people, pace)
            since = journal.since(self.folder, result.inputs.arrived)[0].filter(kind="vote")
            for subject in plan.snapshot.form.subjects(since["subject"]).unique():
                plan.overtaken(subject)
            return generation, plan

        self._generation, plan = await asyncio.to_thread(work)
        self.snapshot, summary = plan.snapshot, plan.snapshot.result.summary
        self.through = journal.reached(self.reader, plan.snapshot.result.inputs.arrived)
        self.router.follow(plan)
        names = "votes", "expected_error_rate", "error_rate_low", "error_rate_high"
        if all(summary.get(name) is not None for name in names) and summary["votes"]:
            point = [summary[name] for name in names]
            self.database.write(lambda db: db.execute("REPLACE INTO fits VALUES (?,?,?,?)", point))

    def _laid_out(self, result: Result, last: Snapshot | None) -> Snapshot:
        file = rivals_file(self.folder)
        rivals = pl.read_parquet(file, glob=False) if file.exists() else None
        if result.inputs.are_comparisons or (rivals is not None and not result.summary["votes"]):
            return Comparisons(result, rivals)
        return Items(result, self._ends, last)

    @property
    def items(self) -> Items:
        """The snapshot, for what only labels and ratings have."""
        if not isinstance(self.snapshot, Items):
            raise Refusal(409, "That is for labels and ratings, and the votes are comparisons.")
        return self.snapshot

    async def hurry(self) -> None:
        """Wait a moment for a fit, which is enough for all but large results."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.settle(), _MOMENT)

    def invited(self) -> list[str]:
        """And not paused."""
        query = "SELECT name FROM people WHERE token_hash IS NOT NULL AND NOT paused"
        return [name for (name,) in self.reader.execute(query)]

    def latest(self, db: sqlite3.Connection, kind: str, item: str, assessor: str = "") -> Any:
        """The journal's last word on that, or None."""
        return db.execute(f"{_LATEST} ORDER BY seq DESC LIMIT 1", (item, assessor, kind)).fetchone()

    def label_by(self, db: sqlite3.Connection, assessor: str, item: str) -> str | None:
        return self._label(self.latest(db, self.kind, item, assessor), assessor, item)

    def _label(self, last: Any, assessor: str, item: str) -> str | None:
        served = last["label"] if last else None
        is_new = last and last["seq"] > self.through
        return served if is_new else self.snapshot.label_by(assessor, item, served)

    @property
    def kind(self) -> str:
        """Of a vote in the journal."""
        return "comparison" if isinstance(self.snapshot, Comparisons) else "vote"

    def answer(self, db: sqlite3.Connection, item: str) -> str | None:
        last = self.latest(db, "answer", item)
        return last["label"] if last and last["seq"] > self.through else self.snapshot.answer(item)

    def vote(
        self,
        db: sqlite3.Connection,
        assessor: str,
        labels: Labels,
        confidence: float | None = None,
        details: str | None = None,
    ) -> bool:
        """Enter those that are news, and say whether any were."""
        is_news = False
        for item, label in labels:
            last = self.latest(db, self.kind, item, assessor)
            said = (last["label"], last["confidence"]) if last else (None, None)
            if said != (label, None if label is None else confidence):
                gain = (label is not None) - (self._label(last, assessor, item) is not None)
                enter(db, Arrival(self.kind, item, assessor, label, confidence, details), gain)
                is_news = True
        return is_news

    def standing(self, item: str) -> Standing:
        votes, answer = self.items.part(item).votes(item), self.answer(self.reader, item)
        query = "SELECT * FROM arrivals WHERE subject = ? AND +seq > ? ORDER BY seq"
        news = self.reader.execute(query, (item, self.through)).fetchall()
        for row in news:
            if row["kind"] == "vote":
                votes[row["assessor"]] = Vote(row["label"], row["confidence"])
        cast = {name: vote for name, vote in votes.items() if vote.label is not None}
        return Standing(item, cast, answer, len(news))

    def has_arrived(self, db: sqlite3.Connection, item: str) -> bool:
        """Whether something about it awaits a fit."""
        query = "SELECT 1 FROM arrivals WHERE subject = ? AND +seq > ?"
        return bool(db.execute(query, (item, self.through)).fetchone())

    async def row(self, item: str) -> Row:
        found = (await self.rows([item]))[0]
        if not found and self.has_arrived(self.reader, ""):  # items or claims, which may bring it
            await self.settle()
            found = (await self.rows([item]))[0]
        if not found:
            raise Refusal(404, f"The result has no item {item!r}.")
        return found

    async def rows(self, items: Iterable[str]) -> list[Row]:
        """Their rows of the result's items, as they stand now."""
        items = list(items)
        snapshot, standings = self.items, [self.standing(item) for item in items]
        if not any(each.behind for each in standings):
            return current_rows(snapshot, standings)
        if snapshot.result.summary["votes"]:  # or there is no model to speak of
            with suppress(InputError):
                return await asyncio.to_thread(current_rows, snapshot, standings)
        await self.settle()
        return current_rows(self.items, [Standing(item, {}, None, 0) for item in items])


def enter(db: sqlite3.Connection, arrival: Arrival, gain: int = 0) -> None:
    """`gain` is by how many the votes that count have grown."""
    db.execute("INSERT INTO arrivals VALUES (NULL,?,?,?,?,?,?,?,?)", (time.time(), *arrival, gain))
