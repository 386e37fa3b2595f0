"""Who holds a link. Only a token's hash is stored."""

import hashlib
import secrets
import sqlite3
from typing import Any

from cobayes.io.read.cells.spelling import label_key
from cobayes.serve.campaign import Campaign
from cobayes.serve.limits import Refusal

OWNER = "owner"

_FIGURES = "accuracy", "accuracy_low", "accuracy_high", "status"


def new_token() -> str:
    return secrets.token_urlsafe(24)


def digest(token: bytes) -> str:
    """A token is too random to need a salt or a slow hash."""
    return hashlib.sha256(token).hexdigest()


def holder(db: sqlite3.Connection, token_hash: str) -> str | None:
    found = db.execute("SELECT name FROM people WHERE token_hash = ?", (token_hash,)).fetchone()
    return found[0] if found else None


async def invite(campaign: Campaign, name: str, quota: int | None) -> dict[str, str]:
    """A name that differs from an assessor's only in how it is typed goes on with their record."""
    token, key = new_token(), label_key(name)
    alike = [known for known in campaign.snapshot.assessors if label_key(known) == key]

    def change(db: sqlite3.Connection) -> str:
        if not key or key == OWNER:
            raise Refusal(422, f"{name!r} cannot be a voter's name.")
        people = [row for row in db.execute("SELECT * FROM people") if label_key(row[0]) == key]
        if people and people[0]["token_hash"]:
            raise Refusal(409, f"{people[0][0]} has a link already. You can give them a new one.")
        chosen = people[0][0] if people else name if name in alike or not alike else alike[0]
        db.execute(
            "INSERT INTO people (name, token_hash, quota) VALUES (?1, ?2, ?3) "
            "ON CONFLICT (name) DO UPDATE SET token_hash = ?2, quota = ?3, paused = 0",
            (chosen, digest(token.encode()), quota),
        )
        return chosen

    return {"name": await campaign.database.write(change), "token": token}


async def alter(campaign: Campaign, name: str, **columns: object) -> None:
    """Of someone who was invited."""

    def change(db: sqlite3.Connection) -> None:
        if (
            name == OWNER
            or not db.execute("SELECT 1 FROM people WHERE name = ?", (name,)).fetchone()
        ):
            raise Refusal(404, f"Nobody called {name!r} was invited.")
        for column, value in columns.items():
            db.execute(f"UPDATE people SET {column} = ? WHERE name = ?", (value, name))

    await campaign.database.write(change)
    campaign.router.dismiss(name)


async def discard_votes(campaign: Campaign, name: str) -> None:
    """Take back all that they cast through the server. The journal still holds it."""

    def change(db: sqlite3.Connection) -> None:
        query = "SELECT DISTINCT subject FROM arrivals WHERE assessor = ?"
        campaign.vote(db, name, [(item, None) for (item,) in db.execute(query, (name,)).fetchall()])
        db.execute("DELETE FROM questions WHERE assessor = ?", (name,))
        db.execute(
            "UPDATE people SET answered = 0, skipped = 0, last = NULL WHERE name = ?", (name,)
        )

    await campaign.database.write(change, rows=campaign.through + campaign.behind)


def roster(campaign: Campaign) -> list[dict[str, Any]]:
    """The invited, and then all others who have voted."""
    snapshot, db = campaign.snapshot, campaign.reader
    fitted = snapshot.assessors
    invited = {row["name"]: row for row in db.execute("SELECT * FROM people ORDER BY name")}
    query = "SELECT assessor, sum(gain) FROM arrivals WHERE seq > ? GROUP BY +assessor"
    gains = dict(db.execute(query, (campaign.through,)).fetchall())
    people = []
    for name in filter(None, invited | fitted | gains):
        row, figures = invited.get(name), fitted.get(name, {})
        votes = figures.get("votes", 0) + gains.get(name, 0)
        if name == OWNER and not votes:
            continue
        state = "uninvited"
        if row and name != OWNER:
            state = "removed" if not row["token_hash"] else "paused" if row["paused"] else "active"
        people.append(
            {"name": name, "state": state, "votes": votes}
            | {key: row[key] if row else 0 for key in ("answered", "skipped")}
            | {key: row[key] if row else None for key in ("quota", "last_seen")}
            | {key: figures.get(key) for key in _FIGURES}
        )
    return people
