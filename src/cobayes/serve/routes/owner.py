"""The routes of the owner's pages."""

import mimetypes
from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field, StrictBool
from starlette.responses import StreamingResponse

from cobayes.io.store.manifest import read_manifest
from cobayes.serve import limits
from cobayes.serve.campaign import Campaign
from cobayes.serve.database import set_setting
from cobayes.serve.limits import Refusal
from cobayes.serve.owner import people, review
from cobayes.serve.owner.progress import progress
from cobayes.serve.routes.bodies import Count, Id, Offset, Plain, Reply, Short, Strict


class Instructions(Strict):
    text: str = Field(max_length=limits.TEXT)


class Decision(Strict):
    label: Plain


class Draw(Strict):
    n: Annotated[int, Field(ge=1, le=limits.ROWS, strict=True)] = 100


class Name(Strict):
    name: Id


class Invitation(Name):
    quota: Count | None = None


class Alteration(Strict):
    paused: StrictBool = False
    quota: Count | None = None


def add(api: APIRouter, campaign: Campaign) -> None:
    write = campaign.database.write

    @api.get("/api/progress", tags=["Owner"])
    async def the_progress() -> Reply:
        """Counts, the range of the error rate, and whether to stop."""
        return Reply(progress(campaign))

    @api.put("/api/instructions", tags=["Owner"])
    async def set_the_instructions(instructions: Instructions) -> Reply:
        """Plain text, which every voter has in view."""
        await write(lambda db: set_setting(db, "instructions", instructions.text))
        campaign.instructions = instructions.text
        return Reply(instructions)

    @api.get("/api/downloads", tags=["Owner"])
    async def the_files_of_the_result() -> Reply:
        return Reply(sorted(read_manifest(campaign.folder).views))

    @api.get("/api/downloads/{name}", tags=["Owner"])
    async def download_a_file(name: Id) -> StreamingResponse:
        """With all that has arrived, so it may wait for a fit."""
        await campaign.settle()
        if (
            name not in read_manifest(campaign.folder).views
            or not (campaign.folder / name).is_file()
        ):
            raise Refusal(404, f"The result has no file {name!r}.")

        def blocks() -> Iterator[bytes]:
            with (campaign.folder / name).open("rb") as file:  # a later fit replaces it whole
                yield from iter(lambda: file.read(1 << 20), b"")

        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
        return StreamingResponse(blocks(), headers=disposition, media_type=kind)

    _add_review(api, campaign)
    _add_people(api, campaign)


def _add_review(api: APIRouter, campaign: Campaign) -> None:
    write = campaign.database.write

    @api.get("/api/review", tags=["Review"])
    async def the_review_queue(
        show: Literal["open", "decided"] = "open",
        search: Short = "",
        offset: Offset = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    ) -> Reply:
        """Open items, the least sure first; or your decisions, the latest first."""
        return Reply(await review.queue(campaign, show == "decided", search, offset, limit))

    @api.get("/api/review/{item:path}", tags=["Review"])
    async def an_item_to_review(item: Id) -> Reply:
        """With its content, votes and explanation."""
        return Reply(await review.in_full(campaign, item))

    @api.put("/api/answers/{item:path}", tags=["Review"])
    async def decide_an_item(item: Id, decision: Decision) -> Reply:
        """The label becomes a known answer."""
        await write(lambda db: review.decide(campaign, db, item, decision.label, "review"))
        return Reply(await review.brief(campaign, item))

    @api.delete("/api/answers/{item:path}", tags=["Review"])
    async def undo_a_decision(item: Id) -> Reply:
        await write(lambda db: review.undo(campaign, db, item))
        return Reply(await review.brief(campaign, item))

    @api.get("/api/audit", tags=["Review"])
    async def the_audit() -> Reply:
        """The next item that was drawn, without the model's label, and the range so far."""
        return Reply(review.audit(campaign))

    @api.post("/api/audit", tags=["Review"])
    async def draw_an_audit(draw: Draw) -> Reply:
        """Draws items at random, until `n` await an answer."""
        await campaign.settle()
        summary = campaign.items.result.summary
        if not (summary["votes"] or summary["claims"]) or campaign.items.known.all():
            raise Refusal(409, "There is nothing to audit: no votes yet, or no open item.")
        await campaign.settle(audit=draw.n)
        return Reply(review.audit(campaign))

    @api.put("/api/audit/{id}", tags=["Review"])
    async def answer_the_audit(id: str, decision: Decision) -> Reply:
        item = review.audited(campaign, id)
        await write(lambda db: review.decide(campaign, db, item, decision.label, "audit"))
        return Reply(review.audit(campaign))

    @api.delete("/api/audit/{id}", tags=["Review"])
    async def take_back_an_answer_to_the_audit(id: str) -> Reply:
        item = review.audited(campaign, id)
        await write(lambda db: review.undo(campaign, db, item))
        return Reply(review.audit(campaign))


def _add_people(api: APIRouter, campaign: Campaign) -> None:
    def person(name: str) -> Reply:
        return Reply(next((each for each in people.roster(campaign) if each["name"] == name), None))

    @api.get("/api/people", tags=["People"])
    async def the_people() -> Reply:
        """Those who were invited, and all others who have voted."""
        return Reply(people.roster(campaign))

    @api.post("/api/people", tags=["People"], status_code=201)
    async def invite_someone(invitation: Invitation) -> Reply:
        """The token is shown only now. Their link is the server's address, `#token=` and this."""
        return Reply(await people.invite(campaign, invitation.name, invitation.quota), 201)

    @api.post("/api/links", tags=["People"])
    async def give_someone_a_new_link(who: Name) -> Reply:
        """The old one stops working."""
        token = people.new_token()
        await people.alter(campaign, who.name, token_hash=people.digest(token.encode()))
        return Reply({"name": who.name, "token": token})

    @api.patch("/api/people/{name:path}", tags=["People"])
    async def pause_someone_or_set_their_quota(name: Id, alteration: Alteration) -> Reply:
        await people.alter(campaign, name, **alteration.model_dump(exclude_unset=True))
        return person(name)

    @api.delete("/api/people/{name:path}", tags=["People"])
    async def remove_someone(name: Id, votes: Literal["keep", "discard"] = "keep") -> Reply:
        """Their link stops working. What they cast here is kept, unless `votes` is discard."""
        await people.alter(campaign, name, token_hash=None)
        if votes == "discard":
            await people.discard_votes(campaign, name)
        return person(name)
