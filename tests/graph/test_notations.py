from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.graph.terms.notations import standard
from cobayes.inputs import TRIPLE

SPELLINGS = {
    "1990-03-05": ["5 March 1990", "March 5th, 1990", "5-Mar-1990", "1990/3/5", "05.03.1990"],
    "1990-09-25": ["Sept. 25 1990", "25th of September, 1990", "25/9/1990", "09-25-1990"],
    "1990-03": ["March 1990", "1990-03"],
    "19:05:00": ["7:05 p.m.", "19:05", "7:05PM"],
    "00:00:00": ["12am"],
    "1234000": ["1,234,000"],
    None: [
        "3/5/1990",
        "30 February 1990",
        "Apollo 1990",
        "1.2.3",
        "12",
        "1,5",
        "25:00",
        "5 May 90",
    ],
}


def claims(rows):
    return pl.DataFrame(rows, ["source", *TRIPLE], orient="row")


def test_only_what_is_sure_gets_a_standard_form():
    texts, right = zip(
        *((text, to) for to, each in SPELLINGS.items() for text in each), strict=True
    )
    assert standard(pl.Series(texts)).to_list() == list(right)


def test_sources_with_their_own_spelling_of_dates_give_the_result_of_one(tmp_path):
    random = np.random.default_rng(0)
    days = date(1990, 1, 1) + timedelta(1) * random.integers(9000, size=(40, 2))
    said = [(s, f"e{n}", days[n, int(random.random() < 0.2)]) for n in range(40) for s in range(4)]

    def fitted(*forms):
        return cobayes.fit(
            claims=claims([(s, e, "born", f"{day:{forms[s]}}") for s, e, day in said])
        )

    gold = [
        {"subject": f"e{n}", "relation": "born", "object": f"{day:%d/%m/%Y}"}
        for n, day in enumerate(days[:, 0])
    ]
    plain, mixed = (
        fitted(*["%Y-%m-%d"] * 4),
        fitted("%m/%d/%Y", "%d/%m/%Y", "%B %d, %Y", "%d.%m.%Y"),
    )
    scores = cobayes.evaluate(mixed, gold)
    assert scores == pytest.approx(cobayes.evaluate(plain, gold)) and scores["top_claim"] > 0.8
    assert cobayes.export(mixed)["object"].equals(cobayes.export(plain)["object"])


def test_a_date_of_unclear_order_is_the_one_that_others_name():
    rows = [
        ("a", "x", "born", "1990-03-05"),
        ("b", "x", "born", "3/5/1990"),
        ("b", "y", "born", "4/6/1990"),
    ]
    assert cobayes.fit(claims=claims(rows)).items["object"].to_list() == ["1990-03-05", "4/6/1990"]
    later = cobayes.fit(claims=claims(rows[1:])).update(claims=claims(rows[:1]))
    assert later.items["object"].to_list() == ["3/5/1990", "4/6/1990"]


@pytest.mark.parametrize(
    "objects",
    [
        ("1990-03-05", "6 March 1990", "1975-01-01"),
        ("7:35 pm", "19:36", "06:00"),
        ("1990-03-05", "1990", "1975-01-01"),
    ],
)
def test_near_dates_and_times_support_each_other(objects):
    rows = [(f"s{n}", "x", "at", each) for n, each in enumerate(objects)]
    chance = dict(cobayes.fit(claims=claims(rows)).items["object", "p_true"].rows())
    assert min(chance[objects[0]], chance[objects[1]]) > chance[objects[2]] + 0.005


def test_check_tells_versions_apart():
    def graph(relation):
        rows = [
            (relation, "type", "FunctionalProperty"),
            ("x", relation, "3.10"),
            ("x", relation, "3.1"),
        ]
        return pl.DataFrame(rows, TRIPLE, orient="row")

    assert [len(cobayes.check(graph(name))) for name in ("version", "section", "price")] == [
        1,
        1,
        0,
    ]


def test_names_that_differ_only_in_case_are_no_rivals_unless_the_graph_has_both():
    said = zip("abcd", ["new york", "New_York", "new york", "Boston"], strict=True)
    rows = claims([(source, "x", "home", name) for source, name in said])

    def objects(*known):
        graph = pl.DataFrame([(name, "type", "City") for name in known], TRIPLE, orient="row")
        return set(cobayes.fit(claims=rows, graph=graph if known else None).items["object"])

    assert objects() == {"new york", "Boston"} and objects("New_York") == {"New_York", "Boston"}
    assert len(objects("New_York", "new york")) == 3
    gold = [{"subject": "x", "relation": "home", "object": "New York"}]
    assert cobayes.evaluate(cobayes.fit(claims=rows), gold)["top_claim"] == 1


def test_export_types_only_what_is_surely_a_value(tmp_path):
    objects = {
        "count": "1,000",
        "size": "1 000.50",
        "at": "7:35 pm",
        "verse": "3:16",
        "tel": "+4912",
    }
    claims = {"source": "a", "subject": "x", "relation": [*objects], "object": [*objects.values()]}
    graph = {
        "subject": ["count", "at"],
        "relation": "rdfs:range",
        "object": ["xsd:int", "xsd:time"],
    }
    result = cobayes.fit(claims=pl.DataFrame(claims), graph=pl.DataFrame(graph))
    found = dict(cobayes.export(result)["relation", "object"].rows())
    assert {name: text.split("^^")[0].strip('"') for name, text in found.items()} == objects | {
        "count": "1000",
        "size": "1000.5",
        "at": "19:35:00",
    }
