import re

import httpx
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cobayes
from cobayes.serve import limits
from cobayes.serve.questions import content


def routes(owner):
    paths = owner.get("openapi.json").json()["paths"]
    return [(verb, re.sub(r"{.*}", "0", path)) for path in paths for verb in paths[path]]


def test_every_route_needs_a_token_and_most_the_owners(served, saved):
    owner = served(saved)
    ann, strangers = owner.invite("ann"), [owner.using(None), owner.using("wrong")]
    hers = set()
    for verb, path in [*routes(owner), ("get", "/openapi.json")]:
        assert {each.request(verb, path).status_code for each in strangers} == {401}
        if ann.request(verb, path).status_code != 403:
            hers.add(path)
    assert hers == {
        "/api/me", "/api/me/next", "/api/me/answers/0", "/api/images/0", "/api/votes", "/api/next",
        "/openapi.json",
    }  # fmt: skip
    page = strangers[0].get("")
    assert page.is_success and "default-src 'none'" in page.headers["content-security-policy"]
    assert strangers[0].get("%2e%2e/guard.py").status_code == 404


def test_a_voter_has_only_their_own_questions(served, saved):
    owner = served(saved)
    dee, eve = owner.invite("dee"), owner.invite("eve")
    reply = dee.get("api/next")
    assert not re.search(r'"i\d+"|gold|confidence', reply.text)
    id = reply.json()["questions"][0]["item"]
    assert eve.status("PUT", f"me/answers/{id}", {"label": "cat"}) == 404
    assert dee.status("GET", "next?assessor=eve") == 403
    assert dee.status("POST", "votes", [{"item": id, "assessor": "eve", "label": "cat"}]) == 403
    assert dee.status("POST", "votes", [{"item": "i5", "label": "cat"}]) == 404
    assert dee.vote(id, "dee", "cat")["accepted"] == 1
    assert owner.status("POST", "people", {"name": "Owner"}) == 422
    owner.server.settle()
    stored = b"".join(path.read_bytes() for path in saved.rglob("*.*") if "shm" not in path.name)
    assert not any(each.token.encode() in stored for each in (owner, dee))


def test_images_come_only_from_the_named_folder(served, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for name in ("photos/a.png", "photos/b.svg", "private.png"):
        (tmp_path / name).write_bytes(name.encode())
    (photos / "link.png").symlink_to(tmp_path / "private.png")
    outside = ["../private.png", "private.png", str(tmp_path / "private.png"), "link.png", "b.svg"]
    items = pl.DataFrame(
        {"item": ["x"], "photo": "a.png"} | {f"c{n}": c for n, c in enumerate(outside)}
    )
    owner = served(tmp_path / "out", items=items, labels="a,b", images=photos)
    ann, bob = owner.invite("ann"), owner.invite("bob")
    parts = ann.question()["content"]
    assert [part["type"] for part in parts] == ["file"] + ["text"] * 5
    assert ann.get(address := parts[0]["value"]).content == b"photos/a.png"
    assert {ann.get(address.replace("/0?", f"/{n}?")).status_code for n in range(1, 7)} == {404}
    assert (bob.get(address).status_code, bob.status("GET", "images/0?item=x")) == (404, 404)


def test_addresses_and_sides_are_told_by_their_looks():
    cells = {
        "prompt": "Hi", "model_a": "big", "response_a": "Yo", "response_b": "Hello",
        "image": "https://example.org/1", "page": "https://example.org/2",
        "photo": "javascript:a.png",
    }  # fmt: skip
    shown = content.shown(cells, None, str)
    assert [[part["value"] for part in side] for side in shown["sides"]] == [["Yo"], ["Hello"]]
    assert [part["type"] for part in shown["content"]] == ["text", "image", "text", "text"]


def test_bodies_and_rates_have_limits(served, saved, monkeypatch):
    monkeypatch.setattr(limits, "VOTER", limits.Allowance(100, 0.001, 4, 1))
    owner = served(saved)
    ann = owner.invite("ann")
    for body in (b" " * 101, iter([b" " * 60] * 2)):  # with a length, and without
        assert ann.post("api/votes", content=body).status_code == 413
    assert [ann.status("GET", "me") for _ in range(3)] == [200, 200, 429]
    assert owner.status("POST", "votes", [{}] * (limits.ROWS + 1)) == 422
    with pytest.raises(httpx.HTTPError):  # refused, or cut off
        owner.get("api/me", headers={"Long": "x" * 2 * limits.HEAD}).raise_for_status()
    for body in (b"[" * 100_000, b"\xff", b'[{"item":"\\ud800"}]', b"1" * 9999, b""):
        for path in ("votes", "people"):
            assert owner.post(f"api/{path}", content=body).status_code in (400, 422)


CELLS = st.sampled_from(["cat", "i0", "", "=1", "a#b", 1, 0.5, 10**30, None, True, []]) | st.text()
KEYS = [
    "item",
    "assessor",
    "label",
    "confidence",
    "subject",
    "relation",
    "object",
    "prior",
    "p_cat",
]
ROWS = st.dictionaries(st.sampled_from([*KEYS, "name", "n", "text", "votes"]), CELLS, max_size=4)
ROWS |= st.fixed_dictionaries({"item": CELLS, "assessor": CELLS, "label": st.just("cat")})


def test_no_body_breaks_the_server_or_a_later_fit(served, saved):
    owner = served(saved)
    writes = [route for route in routes(owner) if route[0] != "get"]

    @settings(max_examples=50, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(writes), ROWS | st.lists(ROWS, max_size=2))
    def send(route, body):
        assert owner.request(*route, json=body).status_code < 500

    send()
    assert "served but unusable" not in cobayes.load(saved).summary["dropped"]
