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
from cobayes.data import extend
from cobayes.data.text import as_text
from cobayes.errors import DriftWarning
from cobayes.io.journal import Arrival
from cobayes.io.read import names
from cobayes.pipeline.arrivals import with_table
from cobayes.serve import limits
from cobayes.serve.campaign import enter
from cobayes.serve.limits import Refusal
from cobayes.serve.owner import people, review
from cobayes.serve.questions.desk import Desk
from cobayes.serve.routes.ballots import Ballot, assessor_of, entry_of
from cobayes.serve.routes.bodies import Cells, Id, Offset, Plain, Reply, Rows, Share, Strict
from cobayes.serve.snapshots.beliefs import votes_table

Many = Annotated[int, Field(ge=1, le=limits.OWNER.questions)]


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
    votes: Rows[Ballot]
    items: Rows[Cells] = Field([])


def add(api: APIRouter, desk: Desk) -> None:
    campaign = desk.campaign

    async def once(
        request: Request, rows: int, change: Callable[[sqlite3.Connection], int]
    ) -> Reply:
        """`change` gives the number of rows that were news."""
        key, digest = request.headers.get("idempotency-key"), ""
        if key:
            key = people.digest(key.encode())  # which bounds its size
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
        table, snapshot, result = _as_text(rows), campaign.items, campaign.items.result

        def try_it() -> bool:
            backend = choose(saved=result.inputs)
            merged = with_table(result.inputs, kind, table, backend)
            dataset = snapshot.parts[0].dataset
            if merged.votes is not None and len(merged.votes) == dataset.codebook.rows:
                extend(dataset, merged)  # which reads no vote again
            else:
                backend.encode(merged, result.options)
            return merged.holds_the_same(result.inputs)

        is_true_or_false = (
            snapshot.form.kind == "class" and result.summary["true_class"] is not None
        )
        if not is_true_or_false and (kind == "claims" or "prior" in map(names.key, table[0])):
            raise Refusal(409, "Claims and priors need a result with a label that means true.")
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
    async def post_votes(request: Request, body: Rows[Ballot]) -> Reply:
        """All are on the disk once this answers, or none is.

        An assessor's last vote on an item counts. A voter's token votes only as that voter, and
        only on what they were asked.
        """
        cast, mark = {}, request.headers.get("idempotency-key", "").encode()
        occasion = people.digest(mark or await request.body())[:16]
        for row, vote in enumerate(body):
            entry = entry_of(request, campaign.snapshot, vote, f"{occasion}-{row}")
            cast[entry.assessor, entry.subject] = entry

        def change(db: sqlite3.Connection) -> int:
            snapshot, news = campaign.snapshot, 0
            for name, subject, answer, sure, details in cast.values():
                if request.user == people.OWNER:
                    labels = snapshot.form_of(subject).labels(subject, answer)
                    news += campaign.vote(db, name, labels, sure, details)
                else:
                    news += desk.enter(db, name, desk.subject(db, name, subject), answer, sure)
            return news

        return await once(request, len(body), change)

    @api.post("/api/next", tags=["Programs"])
    async def reserve_questions(request: Request, body: Wish) -> Reply:
        """The `n` most worth asking. Without an `assessor`, each names who should answer it.

        An assessor gets those that they hold already first. To a voter's token, `item` is a
        stand-in that says nothing of the item.
        """
        plan, is_owner = campaign.router.plan, request.user == people.OWNER
        n = min(body.n, (limits.OWNER if is_owner else limits.VOTER).questions)
        if is_owner and body.assessor is None:
            asked = await desk.ask_anyone(n)
            reason = None if asked else "done"
        else:
            name = assessor_of(request, body.assessor)
            is_fitted = name in plan.snapshot.assessors and plan.snapshot.result.summary["votes"]
            if is_owner and is_fitted and len(plan.queues.get(name, ())) < n:
                await asyncio.to_thread(plan.extend, [name], 3 * n + plan.taken[name])
            subjects, reason = desk.ask(name, n)
            asked = [(name, subject) for subject in subjects]
        form = campaign.snapshot.form
        questions = [
            {"assessor": name}
            | (form.named(subject) if is_owner else {"item": desk.id(name, subject)})
            | desk.question(name, subject)
            for name, subject in asked
        ]
        advice = plan.advice if is_owner else None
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
        """Its row of items.csv, which follows each vote at once; or its row of the ranking."""
        if campaign.kind == "vote":
            return Reply(await campaign.row(item))
        table = await ranking()
        if not len(table) or not len(found := table.filter(as_text(table["item"]) == item)):
            raise Refusal(404, f"The ranking has no item {item!r}.")
        return Reply(found.row(0, named=True))

    async def ranking() -> pl.DataFrame:
        if campaign.kind == "vote":
            raise Refusal(409, "A ranking needs comparisons, and the votes are labels or ratings.")
        if campaign.behind:
            await campaign.hurry()
        return campaign.snapshot.result.ranking

    @api.get("/api/ranking", tags=["Programs"])
    async def the_ranking(offset: Offset = 0, limit: Offset = limits.ROWS) -> Reply:
        """The rows of ranking.csv. It waits two seconds at most for a fit with the latest votes."""
        return Reply((await ranking()).slice(offset, min(limit, limits.ROWS)).to_dicts())

    @api.post("/api/apply", tags=["Programs"])
    async def apply_the_model(request: Request, body: Batch) -> Reply:
        """Judges the items in these votes, and stores nothing."""
        if not campaign.snapshot.result.summary["votes"]:
            await campaign.settle()
        snapshot = campaign.snapshot
        entries = [entry_of(request, snapshot, vote, "") for vote in body.votes]
        rows = [
            (item, each.assessor, label, each.confidence)
            for each in entries
            for item, label in snapshot.form_of(each.subject).labels(each.subject, each.answer)
        ]
        votes = votes_table(rows)
        if campaign.kind == "comparison":
            said = [snapshot.form.named(e.subject) | json.loads(e.details or "{}") for e in entries]
            votes = pl.DataFrame(said, infer_schema_length=None).with_columns(
                votes["assessor"], winner=votes["label"]
            )
        items = pl.DataFrame(_as_text(body.items), infer_schema_length=None) if body.items else None
        with warnings.catch_warnings(action="ignore", category=DriftWarning):
            table = await asyncio.to_thread(snapshot.result.model.apply, votes, items=items)
        return Reply({"items": table.to_dicts(), "drift": table.drift})


def _as_text(rows: Sequence[dict[str, Any]]) -> list[dict[str, str | None]]:
    """With the same columns in each row, and cells as a text file would have them."""
    columns = dict.fromkeys(name for row in rows for name in row)
    if not 0 < len(columns) <= limits.COLUMNS or len(columns) * len(rows) > limits.OWNER.body:
        raise Refusal(422, f"Give rows with the same 1 to {limits.COLUMNS:,} columns.")
    return [
        {name: None if row.get(name) is None else str(row[name]) for name in columns}
        for row in rows
    ]
