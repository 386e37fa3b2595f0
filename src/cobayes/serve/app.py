"""The web application: the API, its description, and the pages."""

from pathlib import Path
from typing import Any, get_type_hints

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cobayes.errors import InputError
from cobayes.serve.campaign import Campaign
from cobayes.serve.guard import Guard, refused
from cobayes.serve.limits import Refusal
from cobayes.serve.questions.desk import Desk
from cobayes.serve.routes import owner, programs, voting
from cobayes.serve.routes.bodies import fault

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
    return Guard(_with_shortcuts(app), campaign.reader, owners_token)


def _with_shortcuts(app: FastAPI) -> ASGIApp:
    """Routes that take just the request and a `body` skip FastAPI's layers, to save time."""
    shortcuts = []
    for route in (each for each in app.routes if isinstance(each, APIRoute)):
        types = get_type_hints(route.endpoint, include_extras=True)
        if types.keys() - route.param_convertors.keys() == {"request", "body", "return"}:
            parse = TypeAdapter(types["body"]).validate_json
            shortcuts += [(method, route, parse) for method in route.methods or ()]

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        for method, route, parse in shortcuts:
            if scope["method"] == method and (path := route.path_regex.match(scope["path"])):
                request = Request(scope, receive)
                try:
                    body = parse(await request.body())
                    reply = await route.endpoint(request, body=body, **path.groupdict())
                except (Refusal, InputError, ValidationError) as error:
                    reply = await _refuse(request, error)
                await reply(scope, receive, send)
                return
        await app(scope, receive, send)

    return dispatch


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
    if isinstance(error, RequestValidationError | ValidationError):
        return refused(Refusal(422, fault(error.errors()[0])))
    return refused(error if isinstance(error, Refusal) else Refusal(422, str(error)))
