"""The routes for LLM judges and other programs."""

import asyncio
import json
import sqlite3
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Request
from pydantic import Field

from cobayes.backends import choose
from cobayes.errors import DriftWarning
from cobayes.io.journal import Arrival
from cobayes.pipeline.arrivals import with_table
from cobayes.serve import limits, people, review
from cobayes.serve.beliefs import votes_table
from cobayes.serve.campaign import enter
from cobayes.serve.desk import Desk
from cobayes.serve.limits import Refusal
from cobayes.serve.progress import advice_of
from cobayes.serve.routes.bodies import Cells, Id, Label, Plain, Reply, Rows, Share, Strict

Many = Annotated[int, Field(ge=1, le=limits.OWNER.questions)]


class Vote(Strict):
    item: Id
    assessor: Id | None = Field(None, description="A voter may leave out their own name.")
    label: Label
    confidence: Share | None = None


class Known(Strict):
    item: Id
    label: Plain


class Claim(Strict):
    source: Id
    subject: Id
    relation: Id
    object: Id
    confidence: Share | None = None


class Wish(Strict):
    n: Many = 1
    assessor: Id | None = None


class Batch(Strict):
    votes: Rows[Vote]
    items: Rows[Cells] = Field([])


def add(api: APIRouter, desk: Desk) -> None:
    campaign = desk.campaign

    async def once(
        request: Request, rows: int, change: Callable[[sqlite3.Connection], int]
    ) -> Reply:
        """`change` gives the number of rows that were news."""
        key, digest = request.headers.get("idempotency-key"), ""
        if key:
            digest = people.digest(request.scope["path"].encode() + await request.body())

        def unless_seen(db: sqlite3.Connection) -> int:
            if key:
                query = "SELECT digest FROM requests WHERE caller = ? AND key = ?"
                if seen := db.execute(query, (request.user, key)).fetchone():
                    if seen[0] != digest:
                        raise Refusal(409, "That Idempotency-Key was used for another request.")
                    return 0
                db.execute("INSERT INTO requests VALUES (?, ?, ?)", (request.user, key, digest))
            return change(db)

        accepted = await campaign.database.write(unless_seen, rows)
        return Reply({"accepted": accepted, "repeated": rows - accepted})

    async def add_table(request: Request, kind: str, rows: Sequence[dict[str, Any]]) -> Reply:
        if not rows:
            return Reply({"accepted": 0, "repeated": 0})
        table, result = _as_text(rows), campaign.snapshot.result

        def try_it() -> bool:
            backend = choose(saved=result.inputs)
            merged = with_table(result.inputs, kind, table, backend)
            backend.encode(merged, result.options)
            return merged.holds_the_same(result.inputs)

        if kind == "claims" and result.summary["true_class"] is None:
            raise Refusal(409, "Claims need a result with a label that means true.")
        was_there, details = await asyncio.to_thread(try_it), json.dumps(table)

        def change(db: sqlite3.Connection) -> int:
            last = campaign.latest(db, kind, "")
            is_pending = last and last["seq"] > campaign.through
            if last and last["details"] == details and (was_there or is_pending):
                return 0
            enter(db, Arrival(kind, details=details))
            return len(rows)

        return await once(request, len(rows), change)

    @api.post("/api/votes", tags=["Programs"])
    async def post_votes(request: Request, body: Rows[Vote]) -> Reply:
        """All are on the disk once this answers, or none is.

        An assessor's last vote on an item counts. A voter's token votes only as that voter, and
        only on what they were asked.
        """
        cast = {(_assessor(request, vote.assessor), vote.item): vote for vote in body}

        def change(db: sqlite3.Connection) -> int:
            form, news = campaign.snapshot.form, 0
            for (name, item), vote in cast.items():
                if request.user == people.OWNER:
                    news += campaign.vote(db, name, form.labels(item, vote.label), vote.confidence)
                else:
                    subject = desk.subject(db, name, item)
                    news += desk.enter(db, name, subject, vote.label, vote.confidence)
            return news

        return await once(request, len(body), change)

    @api.post("/api/next", tags=["Programs"])
    async def reserve_questions(request: Request, body: Wish) -> Reply:
        """The `n` most worth asking that assessor, with those that they hold already.

        To a voter's token, `item` is a stand-in that says nothing of the item.
        """
        name, plan, n = _assessor(request, body.assessor), campaign.router.plan, body.n
        is_owner = request.user == people.OWNER
        n = min(n, (limits.OWNER if is_owner else limits.VOTER).questions)
        if is_owner and len(plan.queues.get(name, ())) < n and name in plan.snapshot.assessor_codes:
            await asyncio.to_thread(plan.extend, [name], 3 * n + plan.taken[name])
        subjects, reason = desk.ask(name, n)
        questions = [
            desk.question(name, subject) | {"item": subject if is_owner else desk.id(name, subject)}
            for subject in subjects
        ]
        advice = advice_of(campaign) if is_owner else None
        return Reply({"questions": questions, "reason": reason, "advice": advice})

    @api.get("/api/next", tags=["Programs"])
    async def reserve_questions_by_address(
        request: Request, wish: Annotated[Wish, Query()]
    ) -> Reply:
        return await reserve_questions(request, wish)

    @api.post("/api/answers", tags=["Programs"])
    async def post_known_answers(request: Request, body: Rows[Known]) -> Reply:
        """Certain answers, picked in any way."""

        def change(db: sqlite3.Connection) -> int:
            last = {answer.item: answer.label for answer in body}
            return sum(review.decide(campaign, db, *each, "review") for each in last.items())

        return await once(request, len(body), change)

    @api.post("/api/claims", tags=["Programs"])
    async def post_claims(request: Request, body: Rows[Claim]) -> Reply:
        """What sources assert. Claims count from the next full fit on."""
        return await add_table(request, "claims", [c.model_dump(exclude_none=True) for c in body])

    @api.post("/api/items", tags=["Programs"])
    async def post_items(request: Request, body: Rows[Cells]) -> Reply:
        """Rows of `item` and any other columns, which add items or replace their cells."""
        return await add_table(request, "items", body)

    @api.get("/api/explanations/{item:path}", tags=["Programs"])
    async def an_explanation(item: Id) -> Reply:
        """Why the item got its label. `behind` counts its votes that no full fit has had yet."""
        return Reply(await review.explanation(campaign, item))

    @api.get("/api/items/{item:path}", tags=["Programs"])
    async def an_item(item: Id) -> Reply:
        """Its row of items.csv, which follows each vote at once."""
        return Reply(await campaign.row(item))

    @api.post("/api/apply", tags=["Programs"])
    async def apply_the_model(request: Request, body: Batch) -> Reply:
        """Judges the items in these votes, and stores nothing."""
        if not campaign.snapshot.result.summary["votes"]:
            await campaign.settle()
        snapshot = campaign.snapshot
        rows = [
            (item, _assessor(request, vote.assessor), label, vote.confidence)
            for vote in body.votes
            for item, label in snapshot.form.labels(vote.item, vote.label)
        ]
        votes = votes_table(rows)
        items = pl.DataFrame(_as_text(body.items), infer_schema_length=None) if body.items else None
        with warnings.catch_warnings(action="ignore", category=DriftWarning):
            table = await asyncio.to_thread(snapshot.result.model.apply, votes, items=items)
        return Reply({"items": table.to_dicts(), "drift": table.drift})


def _assessor(request: Request, name: str | None) -> str:
    if request.user != people.OWNER and name not in (None, request.user):
        raise Refusal(403, f"You can only vote as {request.user}.")
    if request.user == people.OWNER and name is None:
        raise Refusal(422, "Name the assessor.")
    return str(name or request.user)


def _as_text(rows: Sequence[dict[str, Any]]) -> list[dict[str, str | None]]:
    """With the same columns in each row, and cells as a text file would have them."""
    columns = dict.fromkeys(name for row in rows for name in row)
    if not 0 < len(columns) <= limits.COLUMNS or len(columns) * len(rows) > limits.OWNER.body:
        raise Refusal(422, f"Give rows with the same 1 to {limits.COLUMNS:,} columns.")
    return [
        {name: None if row.get(name) is None else str(row[name]) for name in columns}
        for row in rows
    ]
