import json

import pytest

from cobayes import InputError
from cobayes.backends.sources import read_sources
from cobayes.data import encode
from cobayes.io.read import read_inputs


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("c.csv", "source,subject,relation,object\nx,s,r,o\ny,s,r,p\n", "with --claims"),
        ("c.csv", "source,subject,relation,object,score\nx,s,r,o,0.9\n", "with --claims"),
        ("c.csv", "extractor,head,rel,tail,score\nx,s,r,o,90%\n", "with --claims"),
        ("t.csv", "subject,relation,object\ns,r,o\n", "--items .* --graph"),
        ("g.ttl", "<a:s> <a:r> <a:o> .\n", "--items .* --graph"),
    ],
)
def test_statements_given_as_votes_are_sent_to_their_option(save, name, text, remedy):
    with pytest.raises(InputError, match=remedy):
        read_sources(save(text, name))


def test_scores_of_triples_can_still_be_votes(save):
    header = "source,subject,relation,object,score\n"
    assert read_sources(save(header + "x,s,r,o,1\ny,s,r,o,0\n")).votes.height == 2
    assert read_sources(save(header + "x,s,r,o,0.5\n"), label="score").votes.height == 1


def test_a_list_of_records_is_one_table():
    rows = [{"item": i, "label": "cat"} for i in "ab"]
    votes = [row | {"worker": "ann"} for row in rows]
    inputs = read_sources(votes, known=rows)
    assert inputs.votes.rows() == [("a", "ann", "cat"), ("b", "ann", "cat")]
    assert inputs.known.rows() == [("a", "cat"), ("b", "cat")]
    with pytest.raises(InputError, match="no 'assessor' column"):
        read_sources(rows)


def test_multi_select_answers_without_their_option_are_refused(save):
    path = save("item,assessor,label\n1,x,a;b\n1,y,a\n2,x,b\n2,y,a;c\n")
    with pytest.raises(InputError, match="Add --split ';'"):
        read_inputs(path)
    assert not encode(read_inputs(save("item,assessor,label\n1,x,a;c\n1,y,a\n"))).notes


ACCOUNT = {"id": 1, "annotation_id": 1, "lead_time": 1, "text": "a", "mood": "pos"}
FUZZED = {  # what once crashed the reader, with its options
    "a name like a pattern": ("^x$,label,note\n1,red,\n2,blue,\n1,red,\n", {}),
    "a star": ("ida,jon,*\n" + "elm,ash,ash\noak,oak,oak\nash,ash,elm\n" * 4, {}),
    "nothing but nulls": ("[[null], [null]]", {}),
    "ranks alone": ("model,rank\nash,2\nash,1\n", {}),
    "no assessor fits": ("raters,ratings,right\n" + "ida|jon,0,1\nida|jon,0,nan\n" * 6, {}),
    "a list for an account": (json.dumps([ACCOUNT | {"annotator": [None]}]), {}),
    "an export without items": (json.dumps([ACCOUNT | {"annotator": 2}]), {"layout": "item="}),
    "an export without names": (json.dumps([ACCOUNT | {"annotator": 2}]), {"layout": "assessor="}),
    "a blank for lists": ('[{"id": 0, "who": 1, "label": ["a"]}]', {"layout": "blank=no"}),
}


@pytest.mark.parametrize("case", FUZZED)
def test_odd_tables_are_read_or_refused(case, save):
    text, options = FUZZED[case]
    try:
        assert read_inputs(save(text), **options).votes.height
    except InputError as error:
        assert "table.csv" in str(error)
