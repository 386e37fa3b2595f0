"""The check on every request's token, rate and size. A route is the owner's unless listed here."""

import hmac
import re
import time
from sqlite3 import Connection

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from cobayes.serve import limits
from cobayes.serve.limits import Allowance, Refusal
from cobayes.serve.owner import people

_PRIVATE = re.compile(r"/(api(/|$)|openapi\.json)")  # the rest is the pages' code, with no data
_VOTERS = re.compile(r"/api/(me(/.*)?|votes|next|images/\d+)|/openapi\.json")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data: http: "
    "https:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_MOST_STRANGERS = 10_000  # addresses whose rates are remembered


class Guard:
    """Puts the caller's name in the request's `user`."""

    def __init__(self, app: ASGIApp, reader: Connection, owners_token: str) -> None:
        self._app, self._reader = app, reader
        self._owner = people.digest(owners_token.encode())
        self._credit: dict[str, tuple[float, float]] = {}  # caller -> requests left, and when

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        try:
            body = await _body(scope, receive, self._admit(scope))
        except Refusal as refusal:
            await refused(refusal)(scope, receive, send_safely)
            return
        if body is None:
            return
        messages = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return messages.pop() if messages else await receive()

        # Bodies are JSON whatever they are called, as `curl -d` calls them forms.
        others = (header for header in scope["headers"] if header[0] != b"content-type")
        scope["headers"] = [(b"content-type", b"application/json"), *others]
        await self._app(scope, replay, send_safely)

    def _admit(self, scope: Scope) -> Allowance:
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        name = None
        if scheme.lower() == b"bearer":
            given = people.digest(token.strip())
            is_owner = hmac.compare_digest(given, self._owner)
            name = people.OWNER if is_owner else people.holder(self._reader, given)
        allowance = limits.OWNER if name == people.OWNER else limits.VOTER
        if name is None:
            self._spend(f"\0{(scope['client'] or [''])[0]}", limits.STRANGER)
            if _PRIVATE.match(scope["path"]):
                raise Refusal(401, "This needs a valid link or token. Ask the owner for a new one.")
            return limits.STRANGER
        self._spend(name, allowance)
        if (
            name != people.OWNER
            and _PRIVATE.match(scope["path"])
            and not _VOTERS.fullmatch(scope["path"])
        ):
            raise Refusal(403, "Only the owner may do that.")
        scope["user"] = name
        return allowance

    def _spend(self, caller: str, allowance: Allowance) -> None:
        now = time.monotonic()
        if len(self._credit) > _MOST_STRANGERS:
            self._credit.clear()
        left, then = self._credit.get(caller, (allowance.burst, now))
        left = min(allowance.burst, left + (now - then) * allowance.rate)
        self._credit[caller] = left - (left >= 1), now
        if left < 1:
            raise Refusal(429, f"Too fast: the limit is {allowance.rate:,g} requests a second.")


class Protocol(HttpToolsProtocol):
    """uvicorn's own would hold a request's address and headers, however long."""

    _head = 0  # bytes of this request that are not its body

    def data_received(self, data: bytes) -> None:
        self._head += len(data)
        super().data_received(data)
        if self._head > limits.HEAD and not self.transport.is_closing():
            self.send_400_response("The headers are too long.")

    def on_body(self, body: bytes) -> None:
        self._head -= len(body)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head = 0
        super().on_message_complete()


def refused(refusal: Refusal) -> JSONResponse:
    headers = {
        401: {"WWW-Authenticate": "Bearer"},
        429: {"Retry-After": "1"},
        503: {"Retry-After": "2"},
    }
    detail = refusal.detail.encode(errors="replace").decode()
    return JSONResponse({"detail": detail}, refusal.status, headers.get(refusal.status))


async def _body(scope: Scope, receive: Receive, allowance: Allowance) -> bytes | None:
    """None if the caller left before its end."""
    size, parts = int(dict(scope["headers"]).get(b"content-length", 0)), []
    read = 0
    while max(size, read) <= allowance.body:
        message = await receive()
        if message["type"] != "http.request":
            return None
        parts.append(message.get("body", b""))
        read += len(parts[-1])
        if not message.get("more_body") and read <= allowance.body:
            return b"".join(parts)
    raise Refusal(
        413, f"The body is past the limit of {allowance.body >> 20} MB; send it in parts."
    )
