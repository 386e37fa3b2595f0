"""The web application: the API, its description, and the pages."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.types import ASGIApp

from cobayes.errors import InputError
from cobayes.serve.campaign import Campaign
from cobayes.serve.guard import Guard, refused
from cobayes.serve.limits import Refusal
from cobayes.serve.questions.desk import Desk
from cobayes.serve.routes import owner, programs, voting
from cobayes.serve.routes.bodies import Route, fault

_PAGES = Path(__file__).parent / "pages"
_SHARED = Path(__file__).parents[1] / "result" / "report" / "templates"
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_ABOUT = (
    "Send `Authorization: Bearer TOKEN` with every request. A reply of 2xx means that it is on "
    "the disk, and any write may be sent again. An error has a sentence in `detail`."
)


def application(campaign: Campaign, owners_token: str) -> ASGIApp:
    # FastAPI's own pages about the API load their code from elsewhere.
    app = FastAPI(
        title="cobayes", description=_ABOUT, version="1", docs_url=None, redoc_url=None,
        redirect_slashes=False, telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers=dict.fromkeys((Refusal, InputError, RequestValidationError), _refuse),
    )  # fmt: skip
    desk = Desk(campaign)
    app.router.route_class = Route
    voting.add(app.router, desk)
    programs.add(app.router, desk)
    owner.add(app.router, campaign)
    _add_pages(app)
    describe = app.openapi

    def openapi() -> dict[str, Any]:
        description = describe()
        description["components"]["securitySchemes"] = {
            "token": {"type": "http", "scheme": "bearer"}
        }
        return description | {"security": [{"token": []}]}

    app.openapi = openapi  # type: ignore[method-assign]
    return Guard(app, campaign.reader, owners_token)


def _add_pages(app: FastAPI) -> None:
    """Only the files that are there now, so that no address leads anywhere else."""
    files = {path.relative_to(_PAGES).as_posix(): path for path in _PAGES.rglob("*")}
    files |= {f"shared/{path.name}": path for path in _SHARED.iterdir() if path.suffix != ".html"}

    async def page(request: Request) -> Response:
        name = request.path_params["name"] or "index.html"
        if name == "docs":
            return RedirectResponse("./#api")
        if name not in files or files[name].suffix not in _TYPES:
            raise Refusal(404, "There is nothing at this address.")
        return FileResponse(files[name], media_type=_TYPES[files[name].suffix])

    app.add_route("/{name:path}", page, include_in_schema=False)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return refused(Refusal(422, fault(error.errors()[0])))
    return refused(error if isinstance(error, Refusal) else Refusal(422, str(error)))
