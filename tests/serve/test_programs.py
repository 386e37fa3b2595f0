import polars as pl
import pytest

import cobayes
from cobayes.serve import campaign, refit

VOTE = {"item": "i0", "assessor": "gpt", "label": "dog"}
CLAIM = {"source": "wiki", "subject": "ada", "relation": "born_in", "object": "london"}


def test_beliefs_follow_each_vote_before_any_fit(served, saved, pets):
    owner = served(saved)
    assert owner.ok("GET", "items/i0") == pets.items.row(0, named=True)
    owner.vote("i0", "gpt", "dog")
    owner.vote("i0", "ann", "dog")
    owner.vote("a/new one", "bob", "emu")
    votes = pl.DataFrame(
        [
            ("i0", "gpt", "dog"), ("i0", "ann", "dog"), ("a/new one", "bob", "emu"),
            *pets.votes.filter(pl.col("assessor") != "ann", item="i0")[:, :3].rows(),
        ],
        ["item", "assessor", "label"],
        orient="row",
    )  # fmt: skip
    for row in pets.model.apply(votes, items=pets.inputs.items[:1]).to_dicts():
        assert owner.ok("GET", f"items/{row['item']}") == pytest.approx(row, abs=0.02)
    assert owner.ok("GET", "progress")["fit"]["behind"] == 3
    assert owner.status("GET", "items/nothing") == 404
    assert owner.ok("GET", "explanations/i0")["verdict"]["votes"] == 4


def test_full_fits_come_by_themselves(served, saved):
    owner = served(saved, follow=True)
    owner.vote("i0", "gpt", "dog")
    assert any(not owner.ok("GET", "progress")["fit"]["behind"] for _ in range(5000))
    assert pl.read_csv(saved / "items.csv")["votes"][0] == 4


def test_a_large_fit_runs_in_another_process(served, saved, monkeypatch):
    monkeypatch.setattr(campaign, "_SMALL", 0)
    monkeypatch.setattr(refit, "refit", None)
    owner = served(saved)
    owner.vote("i0", "gpt", "dog")
    assert owner.ok("POST", "audit", {"n": 5})["left"] == 5
    assert pl.read_csv(saved / "items.csv")["votes"][0] == 4


def test_a_repeated_request_counts_once(served, saved):
    owner, key = served(saved), {"Idempotency-Key": "first"}
    assert owner.ok("POST", "votes", [VOTE], headers=key) == {"accepted": 1, "repeated": 0}
    assert owner.ok("POST", "votes", [VOTE, VOTE]) == {"accepted": 0, "repeated": 2}
    owner.server.settle()
    assert owner.ok("POST", "votes", [VOTE])["accepted"] == 0
    assert owner.vote("i0", "gpt", "emu")["accepted"] == 1
    assert owner.ok("POST", "votes", [VOTE], headers=key)["accepted"] == 0  # a late retry
    assert owner.status("POST", "votes", [VOTE | {"item": "i1"}], headers=key) == 409
    result = cobayes.load(saved)
    assert result.votes.filter(assessor="gpt")["label"].to_list() == ["emu"]
    assert not result.summary["dropped"]


def test_one_bad_vote_keeps_the_whole_request_out(served, saved):
    owner = served(saved)
    for fault in [
        {"label": "cow"}, {"label": None}, {"label": ["cat"]}, {"label": {"a": 1}}, {"label": ""},
        {"item": " "}, {"item": True}, {"item": "a\0b"}, {"item": "x" * 2001}, {"assessor": None},
        {"confidence": 1.5}, {"confidence": "high"}, {"lable": "cat"},
    ]:  # fmt: skip
        reply = owner.post("api/votes", json=[VOTE | {"item": "i1"}, VOTE | fault])
        assert (reply.status_code, type(reply.json()["detail"])) == (422, str), fault
    assert owner.ok("GET", "progress")["fit"]["behind"] == 0


def test_claims_and_priors_need_true_and_false(served, saved):
    owner = served(saved)
    assert owner.status("POST", "claims", [CLAIM]) == 409
    assert owner.status("POST", "items", [{"item": "i0", "Prior": 0.5}]) == 409


def test_ids_and_labels_keep_their_types(served, tmp_path):
    votes = {"item": [1, 1, 2, 2], "assessor": [7, 8, 7, 8], "label": [True, True, False, True]}
    cobayes.fit(pl.DataFrame(votes)).save(tmp_path)
    owner = served(tmp_path)
    for label in (False, "no", 0):
        owner.vote(3.0, 7, label, confidence=0.9)
    for _ in range(2):
        row = owner.ok("GET", "items/3")
        assert (row["item"], row["label"], row["votes"]) == (3, False, 1)
        owner.server.settle()


def test_claims_items_and_answers(served, tmp_path):
    cobayes.fit(claims=pl.DataFrame([CLAIM, CLAIM | {"source": "news"}])).save(tmp_path)
    owner, rome = served(tmp_path), "items/ada born_in rome"
    for accepted in (1, 0):
        assert owner.ok("POST", "claims", [CLAIM | {"object": "rome"}])["accepted"] == accepted
    doubted = owner.ok("GET", rome)["p_true"]
    owner.vote("ada born_in rome", "ann", "true")
    assert owner.ok("GET", rome)["p_true"] > doubted
    triple = {"subject": "bo", "relation": "born_in", "object": "oslo"}
    owner.ok("POST", "items", [triple])
    owner.ok("POST", "answers", [{"item": "ada born_in london", "label": True}])
    assert owner.status("POST", "items", [{"colour": "red", "size": 3}]) == 422
    owner.server.settle()
    asked = owner.ok("POST", "next", {"assessor": "ann", "n": 5})["questions"]
    assert [question["statement"] for question in asked] == [triple]
    summary = cobayes.load(tmp_path).summary
    assert [summary[name] for name in ("claims", "items", "votes", "known")] == [3, 3, 1, 1]


def test_apply_stores_nothing(served, saved, pets):
    owner = served(saved)
    reply = owner.ok("POST", "apply", {"votes": [VOTE]})
    assert reply["items"] == pets.model.apply(pl.DataFrame([VOTE])).to_dicts()
    assert owner.ok("GET", "progress")["votes"] == 90


def test_the_api_describes_itself(served, saved):
    description = served(saved).get("openapi.json").json()
    body = description["paths"]["/api/votes"]["post"]["requestBody"]["content"]["application/json"]
    assert "Vote" in str(body["schema"]["items"]) and description["security"]
