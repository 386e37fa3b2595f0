import io

import polars as pl
import pytest

import cobayes


def test_a_decision_becomes_a_known_answer_and_can_be_undone(served, saved, pets):
    owner = served(saved)
    queue = owner.ok("GET", "review?limit=3")
    first = queue["items"][0]
    assert (queue["total"], first["confidence"]) == (30, pets.items["confidence"].min())
    path = f"answers/{first['item']}"
    full = owner.ok("GET", f"review/{first['item']}")
    assert full["explanation"]["text"] == str(pets.explain(first["item"]))
    assert [ballot["assessor"] for ballot in full["ballots"]] == ["ann", "bob", "cyd"]

    assert owner.ok("PUT", path, {"label": "EMU"})["confidence"] == 1
    assert owner.ok("GET", "review")["total"] == 29
    assert owner.ok("GET", "review?show=decided")["items"][0]["label"] == "emu"
    owner.server.settle()
    assert cobayes.load(saved).summary["known"] == 1
    assert not owner.ok("DELETE", path)["known"]
    assert cobayes.load(saved).items.equals(pets.items)


def test_undoing_a_decision_brings_back_the_files_answer(served, saved):
    cobayes.update(saved, known=pl.DataFrame({"item": ["i0"], "label": ["cat"]}))
    owner = served(saved)
    assert owner.status("DELETE", "answers/i0") == 409
    for label in ("dog", "emu"):
        owner.ok("PUT", "answers/i0", {"label": label})
        owner.server.settle()
    for _ in range(2):
        assert owner.ok("DELETE", "answers/i0")["label"] == "cat"
    assert cobayes.load(saved).inputs.known.rows() == [("i0", "cat")]


def test_an_exact_id_comes_first(served, saved):
    found = served(saved).ok("GET", "review?search=i1")
    assert (found["total"], found["items"][0]["item"]) == (11, "i1")


def test_criteria_on_different_scales(served, tmp_path):
    votes = pl.DataFrame(
        {"item": n, "assessor": who, "safe": ["no", "yes"][n % 2], "score": 7.5 * n + len(who)}
        for n in range(12)
        for who in ("al", "bea")
    )
    cobayes.fit(votes, label="safe,score").save(tmp_path)
    owner = served(tmp_path)
    asked = owner.ok("POST", "next", {"assessor": "gpt", "n": 2})["questions"]
    assert {question["kind"] for question in asked} == {"class", "number"}
    assert (
        owner.status("POST", "votes", [{"item": "1#score", "assessor": "x", "label": "no"}]) == 422
    )
    owner.vote("99#score", "al", 40)
    owner.ok("PUT", "answers/1%23safe", {"label": "no"})
    assert owner.ok("GET", "review?search=SAFE")["total"] == 11  # of ids, with no other text
    assert owner.ok("GET", "review/99%23score")["votes"] == 1
    assert owner.ok("GET", "progress")["votes"] == 49
    assert [person["votes"] for person in owner.ok("GET", "people")] == [25, 24]


def test_the_audit_is_blind_and_narrows_the_range(served, saved):
    owner = served(saved)
    audit = owner.ok("POST", "audit", {"n": 20})
    before = audit["error"]
    assert owner.ok("GET", "review")["total"] == 10  # which shows no label of a drawn item
    while question := audit["question"]:
        assert [part["name"] for part in question["content"]] == ["text"]
        assert not {"label", "confidence", "ballots"} & question.keys()
        truth = question["options"][int(question["content"][0]["value"][4:]) % 3]
        audit = owner.ok("PUT", f"audit/{question['id']}", {"label": truth})
    owner.server.settle()
    after = owner.ok("GET", "audit")["error"]
    assert (before["basis"], after["basis"], after["sample"]) == ("crowds", "sample", 20)
    assert after["high"] - after["low"] < before["high"] - before["low"]
    assert owner.ok("DELETE", f"audit/{audit['last']}")["question"]["id"] == audit["last"]
    assert cobayes.load(saved).summary["sample"] == 19


def test_downloads_have_all_that_has_arrived(served, saved):
    owner = served(saved)
    owner.vote("new", "gpt", "dog")
    assert "items.csv" in owner.ok("GET", "downloads")
    table = pl.read_csv(io.BytesIO(owner.get("api/downloads/items.csv").content))
    assert table.row(-1, named=True) == pytest.approx(owner.ok("GET", "items/new"))
    assert owner.status("GET", "downloads/cobayes-state") == 404
    progress = owner.ok("GET", "progress")
    assert (progress["votes"], progress["arrived"], progress["fit"]["behind"]) == (91, 1, 0)
    assert progress["error"]["low"] <= progress["error"]["high"] and progress["advice"]["text"]
