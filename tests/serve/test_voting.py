import polars as pl
import pytest

import cobayes
from cobayes.serve.questions import routing

ITEMS = pl.DataFrame({"item": ["a", "b", "c"], "text": ["first", "second", "third"]})


def shown(question):
    return question["content"][0]["value"]


def cast(folder):
    return sorted(cobayes.load(folder).votes.select("item", "assessor", "label").rows())


def test_a_campaign_starts_from_items_and_labels(served, tmp_path):
    owner = served(tmp_path, items=ITEMS, labels="dog,cat,no", instructions="Look <b>twice</b>")
    ann = owner.invite("ann")
    question = ann.question()
    assert (question["kind"], question["options"]) == ("class", ["dog", "cat", "no"])
    assert ann.question() == question
    reply = ann.answer("no")
    assert shown(reply["question"]) == "second"
    assert (reply["me"]["answered"], reply["me"]["instructions"]) == (1, "Look <b>twice</b>")
    assert owner.ok("GET", "items/a")["label"] == "no"
    assert cobayes.load(tmp_path).summary["classes"] == ["cat", "dog", "no"]
    assert ann.answer(None)["me"]["skipped"] == 1
    assert ann.answer("cat")["reason"] == "done"
    assert cast(tmp_path) == [("a", "ann", "no"), ("c", "ann", "cat")]


@pytest.mark.parametrize(
    ("options", "kind", "answers", "wrong", "votes"),
    [
        ({"labels": "x,y", "tags": True}, "tags", [["y"], []], "x", ["no", "yes", "no", "no"]),
        ({"labels": "poor,so-so,fine", "scale": "ordinal"}, "rating", ["fine"], 2, ["fine"]),
        ({"labels": "1,2,3", "scale": "ordinal"}, "rating", [1], 0, ["1"]),
        ({"labels": "0,100", "scale": "numeric"}, "number", [70, 12.5], 101, ["70", "12.5"]),
    ],
)
def test_each_kind_of_question(served, tmp_path, options, kind, answers, wrong, votes):
    owner = served(tmp_path, items=ITEMS, **options)
    ann = owner.invite("ann")
    assert ann.status("PUT", f"me/answers/{ann.question()['id']}", {"label": wrong}) == 422
    for answer in answers:
        assert ann.question()["kind"] == kind
        ann.answer(answer)
        owner.server.settle()
    assert [str(vote[2]).removesuffix(".0") for vote in cast(tmp_path)] == votes
    item = "a%23x" if kind == "tags" else "a"
    owner.vote("a", "bob", answers[-1])
    assert owner.ok("GET", f"items/{item}")["votes"] == 2
    assert len(owner.ok("GET", f"review/{item}")["ballots"]) == 2


@pytest.mark.parametrize("is_fitted", [False, True])
def test_the_last_vote_can_be_taken_back(served, saved, pets, is_fitted):
    owner = served(saved)
    dee = owner.invite("dee")
    first = dee.question()
    second = dee.answer("cat")["question"]
    dee.answer("dog")
    if is_fitted:
        owner.server.settle()
    assert dee.status("DELETE", f"me/answers/{first['id']}") == 409
    for label in ("dog", None):  # sent twice
        reply = dee.ok("DELETE", f"me/answers/{second['id']}")
        assert (reply["question"], reply["label"], reply["me"]["answered"]) == (second, label, 1)
    assert owner.ok("GET", "progress")["votes"] == len(pets.votes) + 1
    assert [vote[2] for vote in cast(saved) if vote[1] == "dee"] == ["cat"]


def test_people_who_ask_at_once_get_different_items(served, saved, monkeypatch):
    owner = served(saved)
    people = [owner.invite(name) for name in ("dee", "eve", "fay")]
    assert len({shown(person.question()) for person in people}) == 3
    for person in people:
        person.answer("cat")
    owner.server.settle()  # from now on `next` plans for them
    assert len({shown(person.answer("dog")["question"]) for person in people}) == 3


def test_the_last_item_is_shared_after_a_while(served, tmp_path, monkeypatch):
    owner = served(tmp_path, items=ITEMS[:1], labels="x,y")
    ann, bob = owner.invite("ann"), owner.invite("bob")
    ann.question()
    assert bob.ok("POST", "me/next")["reason"] == "wait"
    monkeypatch.setattr(routing, "_PATIENCE", 0)
    assert shown(bob.question()) == "first"


def test_questions_come_from_next(served, saved):
    owner = served(saved)
    owner.vote("i0", "gpt", "cat")
    owner.server.settle()
    asked = owner.ok("POST", "next", {"assessor": "gpt", "n": 3})["questions"]
    best = cobayes.load(saved).next(9, assessor="gpt")["item"].to_list()
    assert [question["item"] for question in asked] == best[:3]
    assert owner.ok("GET", "next?assessor=ann")["reason"] == "done"  # she has voted on all


def test_a_program_is_told_whom_to_ask(served, saved):
    owner = served(saved)
    owner.ok("POST", "votes", [{"item": "new", "assessor": name, "label": "cat"} for name in "xy"])
    owner.server.settle()
    first, second = (
        [(q["item"], q["assessor"]) for q in owner.ok("POST", "next", {"n": 4})["questions"]]
        for _ in range(2)
    )
    assert first == cobayes.load(saved).next(4).select("item", "assessor").rows()
    assert len({*first, *second}) == 8


def test_the_first_number_counts(served, tmp_path):
    owner = served(tmp_path, items=ITEMS, labels="0,10", scale="numeric")
    owner.vote("a", "ann", 7)
    assert owner.ok("GET", "items/a")["value"] == pytest.approx(7, abs=1)
    more = pl.DataFrame({"item": ["b"], "assessor": ["bob"], "label": [3.5]})
    assert cobayes.update(tmp_path, more).summary["votes"] == 2


def test_a_question_shows_what_is_needed_to_answer_it(served, tmp_path):
    votes = pl.DataFrame(
        {"item": word, "assessor": "x", "sweet": "yes", "ripe": "no"}
        for word in ("fig", "yam", "pea")
    )
    items = pl.DataFrame({"item": [f"{w}#{q}" for w in votes["item"] for q in ("sweet", "ripe")]})
    cobayes.fit(votes, label="sweet,ripe", items=items.with_columns(aisle=pl.lit("3a"))).save(
        tmp_path
    )
    content = served(tmp_path).invite("ann").question()["content"]
    assert [part["name"] for part in content] == ["item", "aisle", "criterion"]


def test_pausing_quotas_and_removing(served, saved, pets):
    owner = served(saved)
    dee = owner.invite("dee", quota=1)
    question = dee.question()
    owner.ok("PATCH", "people/dee", {"paused": True})
    assert dee.ok("POST", "me/next")["reason"] == "paused"
    assert dee.status("PUT", f"me/answers/{question['id']}", {"label": "cat"}) == 403
    assert owner.ok("PATCH", "people/dee", {"paused": False})["quota"] == 1
    assert dee.answer("cat")["reason"] == "quota"
    assert owner.status("POST", "people", {"name": "Dee"}) == 409
    again = owner.using(owner.ok("POST", "links", {"name": "dee"})["token"])
    assert (dee.status("GET", "me"), again.status("GET", "me")) == (401, 200)
    assert owner.ok("DELETE", "people/dee")["votes"] == 1
    assert again.status("GET", "me") == 401
    owner.server.settle()
    assert owner.ok("DELETE", "people/dee?votes=discard")["votes"] == 0
    assert len(cast(saved)) == len(pets.votes)
    assert owner.ok("POST", "people", {"name": "ANN"})["name"] == "ann"


def test_an_answer_counts_after_a_restart(served, saved):
    owner = served(saved, instructions="Be kind")
    dee = owner.invite("dee")
    question = dee.question()
    owner.server.stop()
    reply = (
        served(saved).using(dee.token).ok("PUT", f"me/answers/{question['id']}", {"label": "cat"})
    )
    assert (reply["me"]["answered"], reply["me"]["instructions"]) == (1, "Be kind")
