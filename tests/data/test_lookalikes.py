import polars as pl
import pytest

from cobayes import InputError
from cobayes.data import encode, extend, merge
from cobayes.inputs import Inputs


def table(columns, *rows):
    return pl.DataFrame(rows, schema=columns.split(), orient="row")


def said(*pairs, **tables):
    """Each pair is an item and an assessor."""
    votes = table("item assessor label", *((*pair, "yes") for pair in pairs))
    return Inputs(votes=votes, **tables)


@pytest.mark.parametrize(
    ("usual", "other"),
    [("a b", "a\xa0b"), ("ab", "ａｂ"), ("ab", "a\u200bb"), ("ab", "ab\0"), ("7", "7.0")],
)
def test_accidents_of_typing_make_one_id(usual, other):
    items = encode(said((other, "u"), (usual, "v"), (usual, "w")))
    assert (items.items["item"].to_list(), items.votes.per_item.tolist()) == ([usual], [3])
    assert items.notes == (f"The item {other!r} is read as {usual!r}.",)
    assessors = encode(said(("i", other), ("i", usual), ("j", usual)))
    assert (assessors.assessors["assessor"].to_list(), assessors.dropped) == (
        [usual],
        {"repeated": 1},
    )
    assert assessors.codebook.assessors.find(pl.Series([other])).tolist() == [0]


def test_an_id_without_a_twin_keeps_its_spelling():
    ids = ["1.0", "a\xa0b", "x2", "x²", "好，好"]
    dataset = encode(said(*((name, "u") for name in ids)))
    assert (dataset.items["item"].to_list(), dataset.notes) == (ids, ())


@pytest.mark.parametrize(
    ("usual", "other"), [("Alice", "alice"), ("Alice", "Alice."), ("ChatGPT", "CHATGPT")]
)
def test_a_name_in_another_case_is_one_assessor(usual, other):
    dataset = encode(said(("i", usual), ("j", usual), ("k", other)))
    assert dataset.assessors["assessor"].to_list() == [usual]
    assert dataset.notes == (f"The assessor {other!r} is read as {usual!r}.",)


@pytest.mark.parametrize(
    "inputs",
    [
        said(("i", "Alice"), ("i", "alice")),
        said(("i", "dQw4w9WgXcQ"), ("j", "dQw4w9WgXcq")),
        said(("i", "A1"), ("j", "a1")),
        said(("i", "Ann"), ("j", "ann"), assessors=table("assessor", ("Ann",), ("ann",))),
        said(("Apple", "u"), ("apple", "v")),
    ],
)
def test_ids_that_may_differ_by_case_alone_stay_apart_and_are_named(inputs):
    dataset = encode(inputs)
    for kind, ids in (("item", dataset.items), ("assessor", dataset.assessors)):
        assert set(ids[kind]) == set(inputs.votes[kind])
    assert "look alike but are kept apart" in dataset.notes[0]


def test_a_known_answer_in_another_case_finds_its_item():
    dataset = encode(said(("img1", "u"), known=table("item label", ("IMG1", "no"))))
    assert (dataset.items["item"].to_list(), dataset.known.tolist()) == (["img1"], [0])


def test_an_update_may_bring_a_twin_and_then_outvote_its_spelling():
    inputs = said(("i", "ann"), ("j", "ann"), ("i", "bob"))
    dataset = encode(inputs)
    for items, names in (("k", ["ann", "bob"]), ("lm", ["Ann", "bob"])):
        inputs = merge(inputs, said(*((item, "Ann") for item in items)))
        dataset, recoding = extend(dataset, inputs)
        assert dataset.assessors["assessor"].to_list() == names
        assert recoding.assessors.tolist() == [0, 1]


def test_terms_and_sources_that_look_alike_are_named():
    rows = ("Wiki", "Ada", "born", "London"), ("wiki", "LONDON", "born.", "x")
    notes = encode(Inputs(claims=table("source subject relation object", *rows))).notes
    assert [note.partition(" look alike")[0] for note in notes] == [
        "The terms 'LONDON', 'London'",
        "The relations 'born', 'born.'",
        "The sources 'Wiki', 'wiki'",
    ]


def test_known_answers_that_match_no_vote_are_refused_or_counted():
    pairs = ("007", "u"), ("008", "u")
    with pytest.raises(InputError, match=r"1 of its 1 items \('7'\); the votes have '007'"):
        encode(said(*pairs, known=table("item label", ("7", "no"))))
    some = encode(said(*pairs, known=table("item label", ("7", "no"), ("008", "no"))))
    assert "no vote matches 1 of its 2 items" in some.notes[0]


@pytest.mark.parametrize("kind", ["item", "assessor"])
@pytest.mark.parametrize(
    ("ids", "is_noted"),
    [(["7", "8"], True), (["007", "8"], True), (["007"], False), (["007", "008", "009"], False)],
)
def test_features_that_miss_the_votes_are_noted(kind, ids, is_noted):
    features = {f"{kind}s": pl.DataFrame({kind: ids, "topic": "t"})}
    notes = encode(said(("007", "007"), ("008", "008"), **features)).notes
    assert any("no vote matches" in note for note in notes) == is_noted
