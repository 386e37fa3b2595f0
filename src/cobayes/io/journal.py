"""What has arrived through `cobayes serve`: an SQLite file beside the saved state.

Arrivals are only ever appended, and the latest word on a question stands. A saved result has a
*mark* of the last one that it took in, so any state of the folder can catch up from its own mark.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cobayes.errors import InputError
from cobayes.io.store import Folder, remarks
from cobayes.io.store.manifest import STATE

VERSION = 1
"""Of the tables. A change needs a new number, and a step in `create`."""

_TABLES = f"""
BEGIN;
CREATE TABLE arrivals (
    seq INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
    assessor TEXT NOT NULL, label TEXT, confidence REAL, details TEXT, gain INTEGER NOT NULL
);
CREATE INDEX arrivals_by_subject ON arrivals (subject, assessor);
CREATE INDEX answers ON arrivals (seq) WHERE kind = 'answer';
CREATE TABLE people (
    name TEXT PRIMARY KEY, token_hash TEXT UNIQUE, paused INTEGER NOT NULL DEFAULT 0,
    quota INTEGER, answered INTEGER NOT NULL DEFAULT 0, skipped INTEGER NOT NULL DEFAULT 0,
    last TEXT, last_seen REAL
);
CREATE TABLE questions (
    id TEXT PRIMARY KEY, assessor TEXT NOT NULL, subject TEXT NOT NULL, answer TEXT
) WITHOUT ROWID;
CREATE TABLE requests (
    caller TEXT, key TEXT, digest TEXT NOT NULL, PRIMARY KEY (caller, key)
) WITHOUT ROWID;
CREATE TABLE fits (votes INTEGER PRIMARY KEY, expected REAL, low REAL, high REAL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_COLUMNS = {
    "seq": pl.Int64, "time": pl.Float64, "kind": pl.String, "subject": pl.String,
    "assessor": pl.String, "label": pl.String, "confidence": pl.Float64, "details": pl.String,
}  # fmt: skip

Mark = dict[str, Any]
"""The `seq` and `time` of an arrival, and the earlier ones that are `waiting` to fit in."""


class Arrival(NamedTuple):
    """A "vote" or an "answer" on the item `subject`, where no `label` takes the earlier one back.

    A "comparison" is a vote whose subject is the JSON of `[left, right, prompt, ...]`, with any
    further columns in `details`. Of "items" and "claims", `details` has the rows as JSON.
    """

    kind: str
    subject: str = ""
    assessor: str = ""
    label: str | None = None
    confidence: float | None = None
    details: str | None = None


def path_of(folder: Folder) -> Path:
    return Path(folder, STATE, "arrivals.sqlite").absolute()


def connect(folder: Folder, mode: str) -> sqlite3.Connection:
    """`mode` is "ro", "rw" or "rwc". The caller begins and ends transactions."""
    address = f"{path_of(folder).as_uri()}?mode={mode}"
    return sqlite3.connect(address, 30, uri=True, isolation_level=None, check_same_thread=False)


def create(connection: sqlite3.Connection, folder: Folder) -> None:
    if not _version(connection, folder):
        connection.executescript(_TABLES)


def is_behind(folder: Folder) -> bool:
    """Whether something has arrived that the state saved in `folder` lacks."""
    with _reading(folder) as connection:
        if not connection:
            return False
        return last(connection) > reached(connection, remarks(folder).get("arrived", {}))


def since(folder: Folder, mark: Mark) -> tuple[pl.DataFrame, Mark]:
    """In order, what a result with this `mark` lacks; and the mark of one that has it all."""
    parts = [pl.DataFrame(schema=_COLUMNS)]
    with _reading(folder) as connection:
        if connection:
            seq = reached(connection, mark)
            select = f"SELECT {', '.join(_COLUMNS)} FROM arrivals WHERE seq"
            rows = connection.execute(
                f"{select} IN (SELECT value FROM json_each(?)) UNION ALL {select} > ?",
                (str(mark.get("waiting", []) if seq else []), seq),
            )
            while some := rows.fetchmany(2_000):
                parts.append(pl.DataFrame(some, _COLUMNS, orient="row"))
    arrivals = pl.concat(parts, rechunk=True).sort("seq")
    if len(arrivals) and arrivals["seq"][-1] > seq:
        mark = arrivals.select("seq", "time").row(-1, named=True)
    return arrivals, mark | {"waiting": []}


def last(connection: sqlite3.Connection) -> int:
    return connection.execute("SELECT max(seq) FROM arrivals").fetchone()[0] or 0


def reached(connection: sqlite3.Connection, mark: Mark) -> int:
    """The number of the arrival that `mark` names, or 0 if that is in another journal."""
    query = "SELECT seq FROM arrivals WHERE seq = ? AND time = ?"
    found = connection.execute(query, (mark.get("seq"), mark.get("time"))).fetchone()
    return found[0] if found else 0


@contextmanager
def translated(folder: Folder) -> Iterator[None]:
    """SQLite's errors, for the user."""
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(
            f"{path_of(folder)}: cannot be used ({error}). It holds what arrived through "
            "`cobayes serve`; check the disk and the permissions, or restore it from a backup"
        ) from error


@contextmanager
def _reading(folder: Folder) -> Iterator[sqlite3.Connection | None]:
    if not path_of(folder).exists():
        yield None
        return
    with translated(folder), closing(connect(folder, "ro")) as connection:
        yield connection if _version(connection, folder) else None


def _version(connection: sqlite3.Connection, folder: Folder) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise InputError(f"{path_of(folder)}: was written by a newer cobayes; upgrade cobayes")
    return version
