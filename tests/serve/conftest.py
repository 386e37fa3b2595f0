from contextlib import ExitStack

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.serve.campaign import Campaign

pytest.importorskip("fastapi")
httpx = pytest.importorskip("httpx")


class Client(httpx.Client):
    """Calls the API with one token. `ok` insists on success, and gives the JSON."""

    def __init__(self, server, token, stack):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(
            base_url=server.url, headers=headers, trust_env=False, verify=False, timeout=60
        )
        self.server, self.token, self._stack = server, token, stack
        stack.callback(self.close)

    def ok(self, method, path, body=None, **options):
        reply = self.request(method, f"api/{path}", json=body, **options)
        assert reply.is_success, reply.text
        return reply.json()

    def status(self, method, path, body=None, **options):
        return self.request(method, f"api/{path}", json=body, **options).status_code

    def using(self, token):
        return Client(self.server, token, self._stack)

    def invite(self, name, **more):
        return self.using(self.ok("POST", "people", {"name": name, **more})["token"])

    def question(self):
        return self.ok("POST", "me/next")["question"]

    def answer(self, label):
        return self.ok("PUT", f"me/answers/{self.question()['id']}", {"label": label})

    def vote(self, item, assessor, label, **more):
        return self.ok("POST", "votes", [dict(item=item, assessor=assessor, label=label, **more)])


@pytest.fixture
def served(monkeypatch):
    """Serves a folder and gives the owner's client. Fits wait for `server.settle()`."""

    async def idle(campaign):
        pass

    monkeypatch.setattr(Campaign, "hurry", Campaign.settle)  # however slow the machine

    with ExitStack() as stack:

        def start(folder, *, follow=False, **options):
            with monkeypatch.context() as patch:
                if not follow:
                    patch.setattr(Campaign, "follow", idle)
                server = stack.enter_context(cobayes.serve(folder, port=0, wait=False, **options))
                client = Client(server, server.token, stack)
                client.ok("GET", "me")
            return client

        yield start
        monkeypatch.setattr(Campaign, "settle", idle)  # nobody needs a last fit


@pytest.fixture(scope="session")
def pets():
    """Thirty items, with a vote each from three people who are right four times in five."""
    random, labels = np.random.default_rng(0), ["cat", "dog", "emu"]
    votes = [
        (f"i{item}", who, labels[item % 3 if random.random() < 0.8 else random.integers(3)])
        for item in range(30)
        for who in ("ann", "bob", "cyd")
    ]
    items = pl.DataFrame(
        {"item": f"i{n}", "text": f"pet {n}", "gold": labels[n % 3]} for n in range(30)
    )
    return cobayes.fit(
        pl.DataFrame(votes, ["item", "assessor", "label"], orient="row"), items=items
    )


@pytest.fixture
def saved(pets, tmp_path):
    pets.save(tmp_path / "pets")
    return tmp_path / "pets"
