"""The server's hold on the journal. Writes that wait together share one flush to the disk."""

import asyncio
import json
import secrets
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from cobayes.io import journal
from cobayes.io.store import Folder
from cobayes.io.write.files import flush
from cobayes.serve.limits import Refusal

Outcome = TypeVar("Outcome")
Change = Callable[[sqlite3.Connection], Any]

_MANY = 500  # rows, past which a transaction would hold up the event loop


class Database:
    """`reader` sees only what is on the disk. Use it, and `write`, from the event loop."""

    def __init__(self, folder: Folder, settings: dict[str, Any]) -> None:
        self._path = journal.path_of(folder)
        with journal.translated(folder):
            self._writer = journal.connect(folder, "rwc")
            journal.create(self._writer, folder)
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"):
                self._writer.execute(f"PRAGMA {pragma}")
            self._writer.execute("INSERT OR IGNORE INTO people (name) VALUES ('owner')")
            for default in (("salt", f'"{secrets.token_hex(16)}"'), ("instructions", '""')):
                self._writer.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", default)
            for name, value in settings.items():
                set_setting(self._writer, name, value)
            self.reader = journal.connect(folder, "rw")
        self.reader.row_factory = self._writer.row_factory = sqlite3.Row
        flush(self._path.parent)
        self._inode = self._path.stat().st_ino
        self._waiting: list[tuple[Change, int, asyncio.Future[Any]]] = []
        self._flusher: asyncio.Task[None] | None = None

    def setting(self, name: str) -> Any:
        row = self.reader.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def write(
        self, change: Callable[[sqlite3.Connection], Outcome], rows: int = 1
    ) -> "asyncio.Future[Outcome]":
        """Done once `change` is on the disk. Changes run in order, each whole or not at all."""
        done: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        done.add_done_callback(lambda _: done.cancelled() or done.exception())  # none need await it
        self._waiting.append((change, rows, done))
        if not self._flusher or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return done

    async def close(self) -> None:
        if self._flusher:
            await self._flusher
        self.reader.close()
        with suppress(sqlite3.Error):  # as one file it can be read where nothing can be written
            self._writer.execute("PRAGMA busy_timeout = 0")
            self._writer.execute("PRAGMA journal_mode = DELETE")
        self._writer.close()

    async def _flush(self) -> None:
        while self._waiting:
            changes, rows, futures = zip(*self._waiting, strict=True)
            self._waiting = []
            try:
                is_long = sum(rows) > _MANY
                outcomes = (
                    await asyncio.to_thread(self._run, changes) if is_long else self._run(changes)
                )
                await asyncio.to_thread(self._commit)
            except (sqlite3.Error, OSError) as error:
                with suppress(sqlite3.Error):
                    self._writer.rollback()
                detail = f"Not saved: {error}. The owner must check the server's disk."
                outcomes = [Refusal(507, detail) for _ in futures]
            for future, outcome in zip(futures, outcomes, strict=True):
                if not future.done():
                    failed = isinstance(outcome, Exception)
                    future.set_exception(outcome) if failed else future.set_result(outcome)

    def _run(self, changes: tuple[Change, ...]) -> list[Any]:
        outcomes = []
        self._writer.execute("BEGIN IMMEDIATE")
        for change in changes:
            self._writer.execute("SAVEPOINT change")
            try:
                outcomes.append(change(self._writer))
            except sqlite3.OperationalError:
                raise
            except Exception as error:
                self._writer.execute("ROLLBACK TO change")
                outcomes.append(error)
            self._writer.execute("RELEASE change")
        return outcomes

    def _commit(self) -> None:
        if not self._path.exists() or self._path.stat().st_ino != self._inode:
            raise OSError("the result's folder was moved or deleted")
        self._writer.commit()


def set_setting(connection: sqlite3.Connection, name: str, value: object) -> None:
    connection.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
