"""A campaign in the browser and over HTTP: people and programs vote, and the result follows."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from cobayes.errors import InputError

if TYPE_CHECKING:
    from cobayes.io.read import Source
    from cobayes.io.read.formats import Sources
    from cobayes.serve.server import Server


def serve(
    folder: str | os.PathLike[str],
    *,
    items: "Sources" = None,
    compare: "Source | None" = None,
    labels: str | Sequence[object] | None = None,
    tags: bool = False,
    scale: str | None = None,
    instructions: str | None = None,
    images: str | os.PathLike[str] | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    wait: bool = True,
) -> "Server":
    """Serve the result in `folder`, or start one there from `items` and `labels`.

    >>> cobayes.serve("out")  # prints the owner's link, and runs until interrupted
    >>> with cobayes.serve("new", items="photos.csv", labels="cat,dog", wait=False) as server:
    ...     httpx.get(f"{server.url}api/progress", headers=server.headers)

    `compare` is a table of `item[, prompt]` and columns to show, two rows at a time.
    With `tags` a voter ticks any number of the labels. `scale` is as for `fit`; the labels of a
    numeric one are its two ends. `instructions` is text for the voters, and `images` the folder
    of the pictures that the items name. The folder remembers all of these.

    The owner's `token` is by default COBAYES_TOKEN, or else a new one. Port 0 is any free port.
    """
    if not all(map(find_spec, ("fastapi", "httptools", "uvicorn"))):
        raise InputError("serving needs more packages: `pip install 'cobayes[serve]'`")
    from cobayes.serve.server import Server, listen, owners_token
    from cobayes.serve.starting import prepare

    secret, is_new = owners_token(token)
    with listen(host, port) as socket:
        settings = prepare(folder, items, compare, labels, tags, scale, instructions, images)
        server = Server(folder, settings, socket.dup(), secret)
    if wait:
        with server:
            print(*server.greeting(with_token=is_new), sep="\n", flush=True)
            server.wait()
    return server
