"""The same few votes in each ordinary shape, and tables that only look like one."""

import json
import random
import re
import shlex
from collections import Counter

import pytest

from cobayes import InputError
from cobayes.io.read import read_inputs

PEOPLE = ["ida", "jon", "kim"]
TREES = ["ash", "elm", "oak"]
# Twelve items. On every fourth, somebody errs.
SAID = [[TREES[(i + (i % 4 == 0 and i % 3 == n)) % 3] for n in range(3)] for i in range(12)]
VOTES = sorted(
    (f"i{i}", who, x) for i, row in enumerate(SAID) for who, x in zip(PEOPLE, row, strict=True)
)


def table(header, rows):
    return "".join(
        ",".join(map(str, row)) + "\n" for row in [header.split(","), *rows] if row != [""]
    )


def by_item(header, cells):
    return table(header, ([f"i{i}", *cells(row)] for i, row in enumerate(SAID)))


def records(fields):
    return [{"id": f"i{i}", **fields(row)} for i, row in enumerate(SAID)]


def ballots(row):
    return [{"annotator": who, "label": x} for who, x in zip(PEOPLE, row, strict=True)]


def counts(row):
    return [row.count(tree) for tree in TREES]


def hints(source, **options):
    """The options that a refusal offers, each as keywords."""
    with pytest.raises(InputError) as refusal:
        read_inputs(source, **options)
    offers = re.findall(r"(?:Add|, or) (--.*?) \([\d,]+ votes?", str(refusal.value))
    words = map(shlex.split, offers)
    return [{flag[2:]: value for flag, value in zip(w[::2], w[1::2], strict=True)} for w in words]


NAMED = {
    "lists in two cells": json.dumps(records(lambda r: {"annotators": PEOPLE, "labels": r})),
    "joined in two cells": by_item("id,raters,ratings", lambda r: ["|".join(PEOPLE), "|".join(r)]),
    "records in a cell": by_item("id,votes", lambda r: [f'"{ballots(r)}"']),
    "records beside their majority": json.dumps(
        records(lambda r: {"label": r[1], "votes": ballots(r)})
    ),
    "an envelope": json.dumps(
        {
            "name": "trees",
            "notes": [{"by": "x"}],
            "data": {"rows": records(lambda r: {"votes": ballots(r)})},
        }
    ),
    "a mapping beside summaries": json.dumps(
        records(
            lambda r: {
                "n_votes": 3,
                "answers": dict(zip(PEOPLE, r, strict=True)),
                "soft_label": {"ash": 0.5},
            }
        )
    ),
    "a row for each assessor's records": json.dumps(
        [
            {"worker": p, "answers": [{"item": i, "label": x} for i, who, x in VOTES if who == p]}
            for p in PEOPLE
        ]
    ),
    "one-hot": table(
        "item,rater,is_ash,is_elm,is_oak", ([i, w, *counts([x])] for i, w, x in VOTES)
    ),
    "a matrix whose values show how it lies": by_item("id,ida,jon,kim", list),
    "the same on its side": table(
        "name," + ",".join(f"i{i}" for i in range(12)),
        ([who, *(row[n] for row in SAID)] for n, who in enumerate(PEOPLE)),
    ),
    "guests without an id": table(
        "user_id,user_name,item,label", ([7 * (w == "ida") or "", w, i, x] for i, w, x in VOTES)
    ),
    "a constant task": table("task,photo_id,user,choice", (["T0", *vote] for vote in VOTES)),
    "a text called answer": table(
        "item,judge,answer,verdict", ([i, w, f"It is tree no {i} {w}", x] for i, w, x in VOTES)
    ),
}


@pytest.mark.parametrize("shape", NAMED)
def test_votes_with_names(shape, save, votes_of):
    assert votes_of(save(NAMED[shape])) == VOTES


UNNAMED = {
    "lists": json.dumps(records(lambda r: {"gold_label": r[1], "annotator_labels": r})),
    "lists as Python writes them": by_item("item,votes", lambda r: [f'"{r}"']),
    "lists as NumPy writes them": by_item("item,votes", lambda r: [str(r).replace(",", "")]),
    "lists by id": json.dumps({f"i{i}": row for i, row in enumerate(SAID)}),
    "rows": table("item,label", ([i, x] for i, _, x in VOTES)),
    "rows with a tally": table(
        "item,label,n", ([*pair, n] for pair, n in Counter((i, x) for i, _, x in VOTES).items())
    ),
    "counts": by_item("item,n_ash,n_elm,n_oak", counts),
    "counts beside a total": by_item(
        "item,count,ash,elm,oak,class", lambda r: [3, *counts(r), TREES.index(r[1])]
    ),
}


@pytest.mark.parametrize("shape", UNNAMED)
def test_votes_without_names(shape, save):
    inputs = read_inputs(save(UNNAMED[shape]))
    assert inputs.anonymous
    assert sorted(inputs.votes["item", "label"].rows()) == sorted((i, x) for i, _, x in VOTES)
    assert inputs.votes["item", "assessor"].is_unique().all()


def test_a_matrix_without_ids_or_header(save, votes_of):
    assert votes_of(save(table("", SAID[1:]))) == sorted(
        (i, f"column {n}", x) for i, row in enumerate(SAID[1:], 1) for n, x in enumerate(row, 1)
    )


def test_patterns_with_a_tally(save):
    votes = read_inputs(save("rater1,rater2,n\n0,0,5\n0,1,2\n1,1,1\n")).votes
    assert (votes["item"].n_unique(), Counter(votes["label"])) == (8, {"0": 12, "1": 4})


def test_a_blank_beside_ticks_is_a_no(save, votes_of):
    votes = votes_of(save("item,ida,jon\na,x,x\nb,,\nc,X,\n"))
    assert [label for *_, label in votes] == ["x", "x", "no", "no", "X", "no"]


def test_an_answer_that_ticks_nothing_is_a_no_to_each_option(save, votes_of):
    votes = votes_of(save("item,assessor,label\n1,a,p;q\n1,b,\n"), split=";")
    assert [(item, label) for item, who, label in votes if who == "b"] == [
        ("1#p", "no"),
        ("1#q", "no"),
    ]


def test_an_assessor_of_several_columns(save, votes_of):
    path = save("item,judge,order,verdict\n1,j,AB,x\n1,j,BA,y\n")
    assert votes_of(path, assessor="judge,order") == [("1", "j#AB", "x"), ("1", "j#BA", "y")]


@pytest.mark.parametrize("gap", ["NA", "nan", "null", "N/A", "-", "None", "#N/A"])
def test_a_marker_among_numbers_is_a_gap(gap, save):
    inputs = read_inputs(save(f"item,rater1,rater2\na,1,{gap}\nb,2,3\n"))
    assert inputs.votes["label"].to_list() == ["1", "2", None, "3"]
    assert f"{gap!r} as a missing vote" in inputs.notes[0]


def test_a_marker_among_words_is_in_doubt_until_the_classes_are_named(save):
    path = save("item,assessor,label\n1,a,x\n1,b,NA\n2,a,y\n")
    assert hints(path) == [{"labels": "x,y"}, {"labels": "x,y,NA"}]
    assert read_inputs(path, labels="x,y").votes["label"].to_list() == ["x", None, "y"]
    for settled in ({"labels": ["x", "y", "NA"]}, {"abstain": ("NA",)}):
        assert read_inputs(path, **settled).votes["label"].to_list() == ["x", "NA", "y"]
    with pytest.raises(InputError, match="--labels does not list 'y'"):
        read_inputs(path, labels="x,z")


def test_a_rare_marker_among_very_many_votes_is_found(save):
    rows = ([i // 3, i % 3, "NA" if i == 20_001 else i % 2] for i in range(30_000))
    assert read_inputs(save(table("item,assessor,label", rows))).votes["label"].null_count() == 1


def test_decimal_commas(save):
    votes = read_inputs(save("item;rater;score\n1;a;2,5\n1;b;3\n")).votes
    assert votes["label"].to_list() == ["2.5", "3"]


def test_the_one_column_that_can_be_the_label_is_taken(save, votes_of):
    rows = ([item, who, len(who) + (who == "ida"), x] for item, who, x in VOTES)
    assert votes_of(save(table("photo_id,user_id,years,species", rows))) == VOTES


def test_an_adjudicated_column_is_no_assessor(save):
    draw = random.Random(0)
    said = [
        [i % 3 if draw.random() < 0.6 else draw.randrange(3) for _ in PEOPLE] for i in range(200)
    ]
    rows = ([i, *row, max(row, key=row.count) if i % 9 else i % 3] for i, row in enumerate(said))
    assert hints(save(table("item,ida,jon,kim,ruling", rows))) == [{"label": "ida..kim"}]


def test_counts_whose_zeros_are_left_out(save):
    source = save(by_item("item,ash,elm,oak", lambda row: [n or "" for n in counts(row)]))
    found = read_inputs(source)
    assert found.anonymous and len(found.votes) == len(VOTES)


@pytest.mark.parametrize("cell", ["", "n/a", "#REF!", "2?", "inf"])
def test_one_bad_count_does_not_turn_classes_into_assessors(save, cell):
    text = by_item("item,ash,elm,oak", counts).replace("i1,0,3", f"i1,{cell},4")
    with pytest.raises(InputError, match="look like counts"):
        read_inputs(save(text))


def test_an_id_that_is_unique_only_within_its_book(save):
    rows = (
        [i % 90, i // 90, who, (i + (i % 7 == n)) % 2]
        for i in range(100)
        for n, who in enumerate(PEOPLE)
    )
    assert hints(save(table("sentence_id,book,rater,label", rows)))[0] == {
        "item": "sentence_id,book"
    }


DOUBTS = {  # the table, the user's options, and the cause that the refusal names
    "unusual names": (table("thing,who,what", VOTES), {}, "no 'label' column"),
    "no header": (table("", VOTES), {}, "no 'label' column"),
    "names under an unusual name": (table("item,who,label", VOTES), {}, "may name the assessors"),
    "the truth called label": (
        table("item,rater,label,pick", ([i, w, SAID[int(i[1:])][1], x] for i, w, x in VOTES)),
        {},
        "fact about the item",
    ),
    "a summary named as an assessor": (
        by_item("item,ida,jon,kim,majority", lambda r: [*r, max(r, key=r.count)]),
        {"label": "ida..majority"},
        "only sums up",
    ),
    "a table on its side": (NAMED["the same on its side"], {"item": "name"}, "on its side"),
    "prose named as the label": (NAMED["a text called answer"], {"label": "answer"}, "free text"),
}


@pytest.mark.parametrize("case", DOUBTS)
def test_a_doubt_names_its_cause_and_its_first_hint_gives_the_votes(case, save, votes_of):
    text, options, cause = DOUBTS[case]
    with pytest.raises(InputError, match=cause):
        read_inputs(save(text), **options)
    assert votes_of(save(text), **options | hints(save(text), **options)[0]) == VOTES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            table("question,model,judge,score", ([i, m, "j", m] for i in range(9) for m in "12")),
            "--item 'question,model'",
        ),
        (table("item,judge,label", ([i % 3, "j", i % 2] for i in range(30))), "contradict"),
        (
            by_item("item,ash,elm,oak", lambda r: [round(n / 3, 2) for n in counts(r)]),
            "counts or shares",
        ),
        (table("item,lf1,lf2", [[1, 0, -1], [2, 1, 1]]), "--abstain '-1'"),
        (
            by_item("item,ida_tone,jon_tone,ida_size,jon_size", lambda r: [*r[:2], *r[1:]]),
            "several questions",
        ),
        (
            table("item,fluency,adequacy", ([i, i % 3, i % 3] for i in range(9))),
            "look like questions",
        ),
        (
            table("item,a,b,c", ([i, *(1 + (i + n) % 3 for n in range(3))] for i in range(9))),
            "ranks",
        ),
        (json.dumps(records(lambda r: {"label_counts": counts(r)})), "--layout 'counts'"),
        (json.dumps(records(lambda r: {"labels": sorted(set(r))})), "multi-select"),
        ('{"id": 1, "annotators": ["a", "b"], "labels": ["x"]}', "differ in length"),
    ],
    ids=lambda value: value[:20],
)
def test_what_only_looks_like_votes_is_refused(text, cause, save):
    with pytest.raises(InputError, match=cause):
        read_inputs(save(text))


def test_a_layout_stated_in_full_overrules_a_likelihood(save):
    path = save(UNNAMED["counts"])
    for layout in (
        "wide item=item label=n_*",
        {"form": "wide", "label": ["n_ash", "n_elm", "n_oak"]},
    ):
        assert set(read_inputs(path, layout=layout).votes["assessor"]) == {
            "n_ash",
            "n_elm",
            "n_oak",
        }


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("tall", "no form 'tall'"),
        ("wide rows=id", "no part 'rows'"),
        ("toloka", "lacks the columns"),
    ],
)
def test_a_mistaken_layout(layout, cause, save):
    with pytest.raises(InputError, match=cause):
        read_inputs(save(UNNAMED["counts"]), layout=layout)


def test_the_best_of_unequal_assessors_is_seldom_taken_for_the_true_answers():
    def is_refused(seed, rows, last=None):
        draw = random.Random(seed)
        skills = [draw.uniform(0.1, 0.95) for _ in range(4)]
        skills = [0.5, 0.6, 0.8, last] if last else skills
        truths = draw.choices(TREES, k=rows)
        votes = [[t if draw.random() < s else draw.choice(TREES) for s in skills] for t in truths]
        try:
            read_inputs(
                [
                    dict(zip([*PEOPLE, "lee"], row, strict=True), item=n)
                    for n, row in enumerate(votes)
                ]
            )
        except InputError as error:
            return "true answers" in str(error)
        return False

    assert sum(is_refused(seed, 40) for seed in range(50)) <= 1
    assert sum(is_refused(seed, 300, last=1) for seed in range(10)) >= 8
