"""The running server, on a thread of its own."""

import asyncio
import ipaddress
import os
import signal
import socket
import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from typing import Any, Self
from urllib.parse import quote

import uvicorn
from filelock import FileLock, Timeout

from cobayes.errors import InputError
from cobayes.io import journal
from cobayes.io.store import Folder
from cobayes.result.words import printable
from cobayes.serve.app import application
from cobayes.serve.campaign import Campaign
from cobayes.serve.guard import Protocol
from cobayes.serve.limits import Refusal
from cobayes.serve.owner import people
from cobayes.serve.questions.content import is_lost_image

_SHORT_TOKEN = 16  # characters
_GRACE = 5  # seconds for requests to end


def owners_token(given: str | None) -> tuple[str, bool]:
    """The token, and whether it was made here."""
    token = (os.environ.get("COBAYES_TOKEN", "") if given is None else given).strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("the owner's token must be plain ASCII, as it travels in a header")
    return token or people.new_token(), not token


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host or "127.0.0.1", port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port} ({error}); choose another --host or --port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    return listener


class Server:
    """`url` is where it listens, `token` the owner's, and `link` opens the owner's pages."""

    def __init__(
        self, folder: Folder, settings: dict[str, Any], listener: socket.socket, token: str
    ) -> None:
        self._lock = FileLock(journal.path_of(folder).with_name("serving"), thread_local=False)
        try:
            self._lock.acquire(timeout=0)
            self.campaign = Campaign(folder, settings)
        except BaseException as error:
            listener.close()
            self._lock.release()
            if isinstance(error, Timeout):
                raise InputError(f"{folder}: is being served already; stop that server") from None
            raise
        host, port = listener.getsockname()[:2]
        self._address = ipaddress.ip_address(host)
        host = "localhost" if self._address.is_unspecified else f"[{host}]" if ":" in host else host
        self.url, self.token = f"http://{host}:{port}/", token
        self.link = f"{self.url}#token={quote(token, safe='')}"
        self.headers = {"Authorization": f"Bearer {token}"}

        config = uvicorn.Config(
            application(self.campaign, token), access_log=False, log_config=None, lifespan="off",
            ws="none", server_header=False, timeout_graceful_shutdown=_GRACE,
            timeout_keep_alive=75, http=Protocol,
        )  # fmt: skip
        self._http, self._loop = uvicorn.Server(config), asyncio.new_event_loop()
        self._ended = Future[None]()
        threading.Thread(target=self._run, args=[listener], daemon=True).start()

    def greeting(self, *, with_token: bool) -> list[str]:
        link = self.link if with_token else f"{self.url}#token=  followed by your token"
        lines = [f"Serving {self.campaign.folder}. Stop with Ctrl+C.", f"The owner's link: {link}"]
        snapshot, images = self.campaign.snapshot, self.campaign.images
        cells = (cell for each in snapshot.spares[:100] for cell in snapshot.cells(each).values())
        if lost := next((cell for cell in cells if is_lost_image(images, cell)), None):
            lines.append(f"Voters cannot see {printable(lost)}: give its folder with --images.")
        if not self._address.is_loopback:
            lines.append(
                "Other machines can connect, and plain HTTP shows tokens to the network: "
                "put a TLS proxy in front."
            )
        if len(self.token) < _SHORT_TOKEN:
            lines.append(f"A token of under {_SHORT_TOKEN} characters can be guessed.")
        return lines

    def settle(self) -> None:
        """Wait until a full fit has taken in all that has arrived."""
        asyncio.run_coroutine_threadsafe(self.campaign.settle(), self._loop).result()

    def wait(self) -> None:
        """Until Ctrl+C, a request to terminate, or `stop`."""
        is_main = threading.current_thread() is threading.main_thread()
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler) if is_main else None
        with suppress(KeyboardInterrupt):
            while not wait([self._ended], 0.5).done:
                pass
        if is_main:
            signal.signal(signal.SIGTERM, usual)

    def stop(self) -> None:
        """A last fit brings the folder's files up to date."""
        self._http.should_exit = True
        self._ended.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Server: {self.url}>"

    def _run(self, listener: socket.socket) -> None:
        async def run() -> None:
            following = asyncio.create_task(self.campaign.follow())
            try:
                await self._http.serve([listener])
            finally:
                following.cancel()
                with suppress(Refusal):
                    await self.campaign.settle()
                await self.campaign.database.close()

        try:
            with ExitStack() as stack:
                stack.callback(self._lock.release)
                stack.enter_context(asyncio.Runner(loop_factory=lambda: self._loop)).run(run())
        except BaseException as error:  # for `stop` to raise, or it would end with the process
            self._ended.set_exception(error)
        else:
            self._ended.set_result(None)
