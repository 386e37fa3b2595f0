import pandas as pd
import polars as pl
import pytest

from cobayes import InputError
from cobayes.io.read import read_inputs, read_labels, read_numbers


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["0.25", "1e3", None, "NaN"], [0.25, 1000, None, None]),
        (["0,25", "1.234,5", "1 234,5", "n/a"], [0.25, 1234.5, 1234.5, None]),
        (["1,234.5", "1,234", " −2 ", "#DIV/0!"], [1234.5, 1234, -2, None]),
        (["25%", "12,5 %", "１２"], [0.25, 0.125, 12]),
        (["0,250", "1,000"], [0.25, 1]),
    ],
)
def test_spellings_of_numbers(cells, numbers):
    assert read_numbers(pl.Series("n", cells), "f").to_list() == numbers


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1,234", "decimals or thousands"),
        ("about 1", "'about 1' in data row 2"),
        ("8", "0 to 7"),
        ("inf", "'inf'"),
    ],
)
def test_what_is_no_number_is_named(cell, cause):
    with pytest.raises(InputError, match=f"f.csv: .*{cause}"):
        read_numbers(pl.Series("n", ["1", cell]), "f.csv", between=(0, 7))


def test_features_are_numbers_only_if_every_cell_is(save):
    text = "ID;subject;length;zip;size;Prior;p_cat\n"
    text += "007;maths;1,5;01234;3;25%;0,5\n8;art;NA;99999;big;;1\n"
    assert read_inputs(items=save(text)).items.to_dict(as_series=False) == {
        "item": ["007", "8"],
        "subject": ["maths", "art"],
        "length": [1.5, None],
        "zip": ["01234", "99999"],
        "size": ["3", "big"],
        "prior": [0.25, None],
        "p_cat": [0.5, 1.0],
    }


def test_the_parts_of_a_triple_stay_text(save):
    items = read_inputs(items=save("subject,predicate,object\nada,born,1815\n")).items
    assert items.to_dicts() == [{"subject": "ada", "relation": "born", "object": "1815"}]


def test_assessors_by_id_keep_their_model_as_a_feature(save):
    assessors = read_inputs(assessors=save("id,model,size\nj1,gemma,9\n")).assessors
    assert assessors.to_dicts() == [{"assessor": "j1", "model": "gemma", "size": 9.0}]


@pytest.mark.parametrize(
    "text",
    ["task,true_label\n1,x\n", "id,text,gold\n1.0,Hi,x\n", "item,species\n1,x\n", '{"1": "x"}'],
)
def test_forms_of_known_answers(text, save):
    assert read_labels(save(text)).to_dicts() == [{"item": "1", "label": "x"}]


def test_known_answers_and_priors_from_python():
    inputs = read_inputs(known=pd.Series({3: "x"}), prior={"cat": 0.25, "dog": 0.75})
    assert inputs.known.rows() == [(3, "x")]
    assert inputs.prior.rows() == [("cat", 0.25), ("dog", 0.75)]


def test_bare_triples_are_known_to_be_true_but_are_not_labels(save):
    path = save("subject,relation,object\ns,p,o\n")
    assert read_inputs(known=path).known.rows() == [("s", "p", "o", True)]
    with pytest.raises(InputError, match="no 'label' column"):
        read_labels(path)


def test_claims(save):
    claims = read_inputs(
        claims=save("Extractor,Subject,Predicate,Object,Score,x\na,s,p,007,80%,1\n")
    ).claims
    assert claims.to_dicts() == [
        {"source": "a", "subject": "s", "relation": "p", "object": "007", "confidence": 0.8}
    ]


@pytest.mark.parametrize(
    ("role", "text", "cause"),
    [
        ("items", "item,prior\n1,1.5\n", "from 0 to 1"),
        ("items", "topic,size\nx,1\n", "no 'item' column"),
        ("known", "item,label,gold\n1,x,y\n", "could be the true answer"),
        ("known", "item,label\n1,\n", "empty in every row"),
        ("prior", "label,probability\nx,-1\n", "'-1'"),
        ("claims", "subject,relation,object\ns,p,o\n", "no 'source' column"),
        ("claims", "source,subject,relation,object,confidence\na,s,p,o,high\n", "'high'"),
    ],
)
def test_bad_tables_name_the_file_and_the_cause(role, text, cause, save):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        read_inputs(**{role: save(text)})


def test_whole_features_stay_whole(save):
    items = read_inputs(items=save(f"item,grade,post\na,3,{10**17 + 1}\nb,NA,2.0\n")).items
    assert items.dtypes == [pl.String, pl.Int64, pl.Int64]
    assert items.rows() == [("a", 3, 10**17 + 1), ("b", None, 2)]
    assert read_inputs(items=items).items.schema == items.schema


def test_true_scores_may_have_decimal_commas(save):
    votes = save("item;assessor;label\na;u;0,5\na;v;1,7\nb;u;2\nb;v;3\n")
    known = save("item;label\na;0,75\nb;2\n", "known.csv")
    inputs = read_inputs(votes, known=known)
    assert inputs.known["label"].to_list() == ["0.75", "2"]
    assert read_labels(known, inputs.layout)["label"].to_list() == ["0.75", "2"]


def test_multi_select_gold_is_read_as_the_votes_were(save):
    votes = save("item,assessor,label\na,u,cat;dog\na,v,fox\n")
    gold = read_labels(
        save("item,label\na,cat;dog\n", "gold.csv"), read_inputs(votes, split=";").layout
    )
    assert gold.rows() == [("a#cat", "yes"), ("a#dog", "yes"), ("a#fox", "no")]
