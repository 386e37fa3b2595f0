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


CELLS = st.text() | st.sampled_from(
    ["", "=1", "a#b", "i0#", "tie", "nan", "^x$", 0, 2.5, 1e308, 10**30, None, True, [], ["x"], {}]
)
KEYS = st.sampled_from(
    ["item", "assessor", "label", "confidence", "left", "winner", "prompt", "time", "subject",
     "prior", "p_cat", "size", "name", "n", "votes", "^x$", ""]
)  # fmt: skip
VOTES = {
    "classes": {"item": "i0", "assessor": "ann", "label": "cat"},
    "numeric": {"item": "i0", "assessor": "ann", "label": 2.5},
    "comparisons": {"left": "i0", "right": "i1", "assessor": "ann", "winner": "i0", "prompt": "p"},
}


@pytest.mark.parametrize("kind", VOTES)
def test_no_body_breaks_the_server_or_a_later_fit(served, saved, tmp_path, kind):
    """Each is a sound body with a cell or two spoiled, so that it gets past the first checks."""
    vote, folder = VOTES[kind], saved if kind == "classes" else tmp_path / kind
    if kind != "classes":
        other = {"item": "i1", "label": 7.0} if kind == "numeric" else {"prompt": "q"}
        votes = pl.DataFrame([vote, vote | other])
        cobayes.fit(votes, scale=kind if kind == "numeric" else None).save(folder)
    owner, label = served(folder), {"label": vote.get("label", "tie")}
    claim = dict.fromkeys(("source", "subject", "relation", "object"), "x")
    requests = [
        *[("POST", "votes", vote, lambda row: [row])] * 3,
        ("POST", "apply", vote, lambda row: {"votes": [row]}),
        ("POST", "items", {"item": "i0", "size": 3}, lambda row: [row]),
        ("POST", "answers", {"item": "i0"} | label, lambda row: [row]),
        ("POST", "claims", claim, lambda row: [row]),
        ("POST", "next", {"n": 2, "assessor": "ann"}, dict),
        ("POST", "people", {"name": "dee"}, dict),
        ("PUT", "answers/i0", label, dict),
        ("PUT", f"me/answers/{owner.question()['id']}", label, dict),
    ]
    others = [(verb, path[5:], {}, dict) for verb, path in routes(owner) if verb != "get"]

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(requests) | st.sampled_from(others), st.data())
    def send(request, data):
        verb, path, row, wrap = request
        keys = st.sampled_from([*row, ""]) | KEYS
        spoiled = row | data.draw(st.dictionaries(keys, CELLS, max_size=2))
        assert owner.status(verb, path, wrap(spoiled)) < 500

    send()
    assert "served but unusable" not in cobayes.load(folder).summary["dropped"]
