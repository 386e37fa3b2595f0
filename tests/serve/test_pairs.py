import polars as pl
import pytest

import cobayes

ANSWERS = pl.DataFrame(
    {"model": model, "prompt_id": prompt, "question": f"Why {prompt}?", "response": f"{n}{prompt}"}
    for prompt in "pq"
    for n, model in enumerate(["tiny", "mid", "big"])
)
WIN = {"left": "a", "right": "b", "assessor": "gpt", "winner": "a"}


def better(question):
    left, right = (side[0]["value"] for side in question["sides"])
    return "left" if left > right else "right"


def test_a_campaign_of_preferences_starts_from_answers(served, tmp_path):
    owner = served(tmp_path, compare=ANSWERS)
    ann = owner.invite("ann")
    first = ann.question()
    assert (first["kind"], first["content"][0]["name"]) == ("preference", "question")
    assert not any(model in str(first) for model in ANSWERS["model"])
    ann.answer("tie")
    assert len(owner.ok("GET", "ranking")) == 3
    ann.ok("DELETE", f"me/answers/{first['id']}")
    assert owner.ok("GET", "ranking") == []
    while question := ann.question():
        ann.answer(better(question))
        if ann.ok("GET", "me")["answered"] == 3:
            owner.server.settle()
    assert [row["item"] for row in owner.ok("GET", "ranking")] == ["big", "mid", "tiny"]
    assert (
        owner.ok("GET", "items/big")["rank"] == 1
        and "big" in owner.ok("GET", "explanations/big")["text"]
    )
    assert owner.ok("GET", "progress")["votes"] == cobayes.load(tmp_path).summary["votes"] == 6
    assert owner.status("GET", "review") == 409


def test_a_prompts_text_is_shown_and_its_id_is_not(served, tmp_path):
    one = ANSWERS.filter(prompt_id="p").with_columns(topic=pl.lit("sky"))
    for name, table in {"ids": one, "texts": one.drop("prompt_id")}.items():
        question = served(tmp_path / name, compare=table).invite("ann").question()
        assert [part["value"] for part in question["content"]] == ["Why p?", "sky"]


def test_programs_post_comparisons(served, tmp_path):
    games = pl.DataFrame([WIN, WIN | {"right": "c"}, WIN | {"left": "c", "winner": "b"}])
    cobayes.fit(games.with_columns(length_left=1, length_right=2)).save(tmp_path)
    owner = served(tmp_path)
    for body, key, accepted in [
        ([WIN, WIN], "", 2),  # without a prompt, equal rows are separate games
        ([WIN, WIN], "", 0),
        ([WIN, WIN], "again", 2),
        ([WIN | {"prompt": "p", "winner": "Model B", "length_left": 3}], "", 1),
        ([WIN | {"prompt": "p", "winner": "tie"}], "", 1),
    ]:
        assert (
            owner.ok("POST", "votes", body, headers={"Idempotency-Key": key})["accepted"]
            == accepted
        )
        owner.server.settle()
    for fault in [{"winner": "z"}, {"right": "a"}, {"colour": 1}, {"length_left": "long"}]:
        assert owner.status("POST", "votes", [WIN | fault]) == 422
    assert owner.status("POST", "votes", [{"item": "a", "assessor": "x", "label": "left"}]) == 422
    board = cobayes.load(tmp_path)
    assert (board.summary["votes"], board.summary["ties"]) == (8, 1)
    assert len(owner.ok("POST", "apply", {"votes": [WIN]})["items"]) == 1
    with pytest.raises(cobayes.InputError, match="count twice"):
        cobayes.fit(pl.DataFrame([WIN] * 5)).save(tmp_path, replace=True)
