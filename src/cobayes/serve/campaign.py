"""A served folder: the journal, the last fit, and the full fits that keep the two together."""

import asyncio
import logging
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cobayes.errors import InputError
from cobayes.io import journal, store
from cobayes.io.journal import Arrival
from cobayes.io.store import Folder
from cobayes.io.store.manifest import read_manifest
from cobayes.result.result import Result
from cobayes.serve.beliefs import Row, Standing, current_rows
from cobayes.serve.database import Database
from cobayes.serve.forms import Labels
from cobayes.serve.limits import Refusal
from cobayes.serve.refit import REFUSED, refit
from cobayes.serve.routing import Plan, Router
from cobayes.serve.snapshot import Snapshot, Vote

_POLL = 0.25  # seconds between looks at the folder
_LONGEST_REST = 5.0  # seconds between fits
_SMALL = 2_000_000  # bytes of input, up to which a fit is quicker than starting a process for it
_LATEST = "SELECT * FROM arrivals WHERE subject = ? AND assessor = ? AND kind = ? ORDER BY seq DESC"

_log = logging.getLogger(__name__)


class Campaign:
    """The folder is the only channel to a fit, so a command's change is followed as a fit's is."""

    def __init__(self, folder: Folder, settings: dict[str, Any]) -> None:
        self.folder = Path(folder).absolute()
        self._generation = read_manifest(self.folder).generation
        result = Result.restored(store.load(self.folder), self.folder)
        self.database = Database(self.folder, settings)
        self.reader = self.database.reader
        self.images = Path(named) if (named := self.database.setting("images")) else None
        self._ends = self.database.setting("range")
        self.snapshot = Snapshot(result, self._ends)
        self.through = journal.reached(self.reader, result.inputs.arrived)  # the last that it has
        self.router = Router(Plan(self.snapshot, self._expected(), 0))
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
        behind, plan = self.behind, self.router.plan
        people, pace = (
            self.router.present() or self._expected(),
            max(plan.taken.values(), default=0),
        )
        inputs = self.snapshot.result.inputs
        size = 40 * behind + sum(table.estimated_size() for table in inputs.tables.values())
        is_large = size > _SMALL or bool(inputs.parts)

        def work() -> tuple[int, Plan]:
            if is_large and (behind or audit):
                _refit_apart(self.folder, audit)
            with store.opened(self.folder):
                saved = store.load(self.folder) if is_large else None
                result = Result.restored(saved, self.folder) if saved else refit(self.folder, audit)
                generation = read_manifest(self.folder).generation
            return generation, Plan(Snapshot(result, self._ends), people, pace)

        self._generation, plan = await asyncio.to_thread(work)
        self.snapshot, summary = plan.snapshot, plan.snapshot.result.summary
        self.through = journal.reached(self.reader, plan.snapshot.result.inputs.arrived)
        self.router.follow(plan)
        names = "votes", "expected_error_rate", "error_rate_low", "error_rate_high"
        if all(summary.get(name) is not None for name in names) and summary["votes"]:
            point = [summary[name] for name in names]
            self.database.write(lambda db: db.execute("REPLACE INTO fits VALUES (?,?,?,?)", point))

    def _expected(self) -> list[str]:
        query = "SELECT name FROM people WHERE token_hash IS NOT NULL AND NOT paused"
        return [name for (name,) in self.reader.execute(query)]

    def latest(self, db: sqlite3.Connection, kind: str, item: str, assessor: str = "") -> Any:
        """The journal's last word on that, or None."""
        return db.execute(f"{_LATEST} LIMIT 1", (item, assessor, kind)).fetchone()

    def label_by(self, db: sqlite3.Connection, assessor: str, item: str) -> str | None:
        return self._label(self.latest(db, "vote", item, assessor), assessor, item)

    def _label(self, last: Any, assessor: str, item: str) -> str | None:
        is_new = last and last["seq"] > self.through
        return last["label"] if is_new else self.snapshot.label_by(assessor, item)

    def answer(self, db: sqlite3.Connection, item: str) -> str | None:
        last = self.latest(db, "answer", item)
        return last["label"] if last and last["seq"] > self.through else self.snapshot.answer(item)

    def vote(
        self, db: sqlite3.Connection, assessor: str, labels: Labels, confidence: float | None = None
    ) -> bool:
        """Enter those that are news, and say whether any were."""
        is_news = False
        for item, label in labels:
            last = self.latest(db, "vote", item, assessor)
            had = self._label(last, assessor, item)
            said = (last["label"], last["confidence"]) if last else (None, None)
            if said != (label, None if label is None else confidence) or (label and not had):
                gain = (label is not None) - (had is not None)
                enter(db, Arrival("vote", item, assessor, label, confidence), gain)
                is_news = True
        return is_news

    def standing(self, item: str) -> Standing:
        votes, answer = self.snapshot.votes(item), self.answer(self.reader, item)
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
        snapshot, standings = self.snapshot, [self.standing(item) for item in items]
        if not any(each.behind for each in standings):
            return current_rows(snapshot, standings)
        if snapshot.result.summary["votes"]:  # or there is no model to speak of
            with suppress(InputError):
                return await asyncio.to_thread(current_rows, snapshot, standings)
        await self.settle()
        return current_rows(self.snapshot, [Standing(item, {}, None, 0) for item in items])


def enter(db: sqlite3.Connection, arrival: Arrival, gain: int = 0) -> None:
    """`gain` is by how many the votes that count have grown."""
    db.execute("INSERT INTO arrivals VALUES (NULL,?,?,?,?,?,?,?,?)", (time.time(), *arrival, gain))


def _refit_apart(folder: Path, audit: int) -> None:
    """In a new process, whose Python code holds no lock that requests need."""
    command = [sys.executable, "-P", "-m", "cobayes.serve.refit", str(folder), str(audit)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    if done.returncode == REFUSED:
        raise InputError(done.stdout.decode())
    done.check_returncode()
