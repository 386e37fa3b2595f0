"""The routes of the voting page."""

from typing import Annotated

from fastapi import APIRouter, Path, Request
from starlette.responses import FileResponse

from cobayes.serve.limits import Refusal
from cobayes.serve.owner import people
from cobayes.serve.questions import content
from cobayes.serve.questions.desk import Desk
from cobayes.serve.routes.bodies import Id, Label, Reply, Strict


class Answer(Strict):
    label: Label | None


def add(api: APIRouter, desk: Desk) -> None:
    campaign = desk.campaign

    @api.put("/api/me/answers/{id}", tags=["Voting"])
    async def answer_a_question(request: Request, id: str, body: Answer) -> Reply:
        """A null label is "don't know". The reply has your next question."""
        return Reply(await desk.answer(request.user, id, body.label))

    @api.post("/api/me/next", tags=["Voting"])
    async def your_next_question(request: Request) -> Reply:
        """It is reserved for you, and stays the same until you answer it."""
        return Reply(desk.next(request.user))

    @api.delete("/api/me/answers/{id}", tags=["Voting"])
    async def take_back_your_last_answer(request: Request, id: Id) -> Reply:
        """The reply has that question again."""
        return Reply(await desk.take_back(request.user, id))

    @api.get("/api/me", tags=["Voting"])
    async def who_you_are(request: Request) -> Reply:
        """Your name and progress, and the owner's instructions."""
        return Reply(desk.me(request.user))

    @api.get("/api/images/{place}", tags=["Voting"])
    async def an_image(
        request: Request,
        place: Annotated[int, Path(ge=0)],
        question: Id | None = None,
        item: Id | None = None,
    ) -> FileResponse:
        """From the owner's folder, at the address that a question gives."""
        if item is None or request.user != people.OWNER:
            item = await campaign.database.write(
                lambda db: desk.subject(db, request.user, question or "")  # once it is recorded
            )
        names = list(campaign.snapshot.cells(item).values())[place : place + 1]
        if not (names and (file := content.image_file(campaign.images, names[0]))):
            raise Refusal(404, "There is no such image.")
        return FileResponse(file, media_type=content.IMAGE_TYPES.get(file.suffix.lower()))
