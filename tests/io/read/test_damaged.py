"""Whatever is changed in a tool's export or its layout, it is read or refused, with no crash."""

import csv
import io
import json
import random
from contextlib import suppress

import polars as pl
import pytest

from cobayes import InputError
from cobayes.io.read import read_inputs
from cobayes.io.read.layout import COLUMNS, FORMS, TOOLS

VOTES = [(f"t{n}", who, "ab"[(n + (who == "kim")) % 2]) for n in range(3) for who in ("ida", "kim")]
RECORDS = {  # a vote as each tool writes it
    "plain": lambda i, w, x: {"item": i, "assessor": w, "label": x, "time": "2024-01-02"},
    "wide": lambda i, w, x: {"id": i + w, "rater1": x, "rater2": x, "rater3": "a"},
    "lists": lambda i, w, x: {"id": i + w, "votes": [{"judge": j, "label": x} for j in "uv"]},
    "pairs": lambda i, w, x: {"model_a": i, "model_b": "elm", "judge": w, "winner": x},
    "rankings": lambda i, w, x: {"judge": w, "ranking": [i, x, "elm"]},
    "Mechanical Turk": lambda i, w, x: {"HITId": i, "WorkerId": w, "Input.text": i, "Answer.q": x},
    "Toloka": lambda i, w, x: {
        "INPUT:t": i,
        "OUTPUT:q": x,
        "GOLDEN:q": "a",
        "ASSIGNMENT:worker_id": w,
    },
    "Potato": lambda i, w, x: {"instance_id": i, "user_id": w, "labels": {"q": {x: x}}},
    "Prodigy": lambda i, w, x: {"_input_hash": i, "_task_hash": i, "_annotator_id": w, "answer": x},
    "Argilla": lambda i, w, x: {"id": i, "q.responses": [x], "q.responses.users": [w]},
    "jsPsych": lambda i, w, x: {
        "subject": w,
        "trial_type": "t",
        "trial_index": 1,
        "stimulus": i,
        "response": x,
    },
    "Google Forms": lambda i, w, x: {"Timestamp": i + w} | {f"Is it {n}?": x for n in range(3)},
    "Arena-Hard": lambda i, w, x: {"uid": "q", "model": i, "judge": w, "games": [{"score": x}]},
    "Label Studio": lambda i, w, x: {
        "id": i,
        "data": {"text": i},
        "annotations": [
            {"completed_by": w, "result": [{"from_name": "q", "value": {"choices": [x]}}]}
        ],
    },
}
VALUES = [None, "", 0, -1.5, True, "NA", "a;b", "2024-13-45", "[", [], {}, [None], [{}], ["a", "a"]]
KEYS = ["", "*", "{0}", "item", "label", "count", "time", "left", "confidence", "file", "gain"]


def places(document):
    for key in range(len(document)) if isinstance(document, list) else list(document):
        yield document, key
        if isinstance(document[key], list | dict):
            yield from places(document[key])


def damage(records, chance):
    """Change, rename or remove one value, in one record or in all."""
    _, key = chosen = chance.choice(list(places(records))[1:])
    alike = [each for each in places(records) if each[1] == key and isinstance(key, str)]
    value, name, way = chance.choice(VALUES), chance.choice(KEYS), chance.random()
    for holder, key in alike if alike and chance.random() < 0.5 else [chosen]:
        if way < 0.6:
            holder[key] = value
        elif (old := holder.pop(key)) and way < 0.8 and isinstance(holder, dict):
            holder[name] = old


def delimited(records):
    rows = [row for row in records if isinstance(row, dict)]
    writer = csv.DictWriter(text := io.StringIO(), list({key: 0 for row in rows for key in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("tool", RECORDS)
def test_a_damaged_export_is_read_or_refused(tool, save):
    whole = json.dumps([RECORDS[tool](*vote) for vote in VOTES])
    assert len(read_inputs(save(whole)).votes) >= len(VOTES)
    chance, columns = random.Random(tool), list(json.loads(whole)[0])
    layouts = [*FORMS, *TOOLS, *(f"{p}='{c}'" for p in COLUMNS for c in ("", "*", *columns))]
    for _ in range(12):
        damage(records := json.loads(whole), chance)
        path = save(chance.choice([json.dumps, delimited])(records))
        with suppress(InputError):
            assert read_inputs(path, layout=chance.choice([None, chance.choice(layouts)])).tables


def records(tool, change=lambda record: record):
    return [change(RECORDS[tool](*vote)) for vote in VOTES]


def test_a_column_without_a_name_in_a_data_frame():
    table = pl.DataFrame({"item": range(12)} | {n: ["a", "b"] * 6 for n in ("ida", "jon", "")})
    assert len(read_inputs(table).votes) == 36


def test_braces_in_the_name_of_a_list_of_votes():
    table = records("lists", lambda row: {"id": row["id"], "{votes}": row["votes"]})
    assert len(read_inputs(table).votes) == 12


def test_a_question_that_is_called_by_a_star():
    table = records("Potato", lambda row: row | {"labels": {"*": row["labels"]["q"]}})
    assert len(read_inputs(table).votes) == 6


def test_an_export_without_items_and_names_numbers_its_rows():
    table = records("Prodigy", lambda row: row | {"_annotator_id": None, "text": "So"})
    assert read_inputs(table, layout="item=").votes["item"].to_list() == [1, 2, 3, 4, 5, 6]


def test_a_rank_that_is_no_number_is_refused():
    ranking = [{"value": value, "rank": {"a": 1}} for value in "ab"]
    with pytest.raises(InputError, match="Give a number"):
        read_inputs([{"id": 1, "responses": {"q": [{"user_id": "ida", "value": ranking}]}}])


def test_another_tools_document_is_refused():
    with pytest.raises(InputError, match="lacks the columns that Label Studio writes"):
        read_inputs(records("Arena-Hard"), layout="label-studio")


def test_known_answers_with_a_list_for_each_question():
    known = pl.DataFrame({"item": [1.0], "Answer.pet": [["a"]], "Answer.hue": ["b"]})
    found = read_inputs(known=known, label="Answer.*").known
    assert found.rows() == [("1#pet", "a"), ("1#hue", "b")]


def test_a_date_that_does_not_exist_decides_nothing():
    table = records("plain", lambda row: row | {"time": "2024-13-45"})
    assert "time" not in read_inputs(table).votes


def test_verdicts_alone_are_not_split_into_options():
    verdicts = pl.DataFrame(records("pairs"))
    assert len(read_inputs(known=verdicts, split=";").known) == 6


def test_an_assessor_may_be_named_by_nested_lists():
    table = pl.DataFrame(records("plain", lambda row: row | {"assessor": [[row["assessor"]]]}))
    assert read_inputs(table, layout="long").votes["assessor"].n_unique() == 2


def test_zooniverse_with_a_subject_that_is_no_record():
    own = {
        "classification_id": 1,
        "subject_data": "1,2",
        "annotations": '[{"task": "T", "value": "a"}]',
    }
    table = [own | {"user_name": who, "subject_ids": item} for item, who, _ in VOTES]
    assert len(read_inputs(pl.DataFrame(table)).votes) == 6


def test_rankings_whose_columns_all_have_other_roles_are_refused():
    table = pl.DataFrame({"model": ["oak", "elm"], "rank": [1, 2]})
    with pytest.raises(InputError, match="no column names the winner"):
        read_inputs(table, layout="rankings label=* prompt=rank,model")
