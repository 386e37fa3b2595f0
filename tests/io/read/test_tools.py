"""Each tool's own way of writing the same three votes."""

import csv
import io
import json
import zipfile

import pytest

from cobayes import InputError
from cobayes.io.read import read_inputs

SAID = [("t1", "ida", "cat"), ("t1", "jon", "dog"), ("t2", "ida", "dog")]


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def delimited(rows, separator=","):
    writer = csv.DictWriter(
        text := io.StringIO(), list({k: 0 for r in rows for k in r}), delimiter=separator
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def prodigy(item, who, **fields):
    hashes = {"_input_hash": item, "_task_hash": item, "_annotator_id": who}
    return {"text": f"On {item}", "answer": "accept"} | hashes | fields


def zooniverse(number, item, who, value):
    marks = {"task": "T1", "value": [{"x": 1, "y": 2}]}
    return {
        "classification_id": number,
        "user_name": who,
        "user_id": "",
        "annotations": json.dumps([{"task": "T0", "value": value}, marks]),
        "subject_data": json.dumps({item: {"retired": None, "text": f"On {item}", "#key": "cat"}}),
        "subject_ids": item,
    }


def turk(item, who, answers):
    return {"HITId": item, "WorkerId": who, "Input.text": f"On {item}"} | answers


def numpy(values):
    return "[" + "\n ".join(map(repr, values)) + "]"


EXPORTS = {
    "Prodigy": lines(
        [
            *(prodigy(i, w, accept=[x]) for i, w, x in SAID),
            prodigy("t2", "jon", accept=["cat"], answer="ignore"),
        ]
    ),
    "Zooniverse": delimited([zooniverse(n, *vote) for n, vote in enumerate(SAID)]),
    "Zooniverse's survey": delimited(
        [zooniverse(n, i, w, [{"choice": x}]) for n, (i, w, x) in enumerate(SAID)]
    ),
    "Potato": delimited([{"instance_id": i, "user_id": w, f"pet.{x}": x} for i, w, x in SAID]),
    "Potato's JSON": lines(
        {"instance_id": i, "user_id": w, "labels": {"pet": {x: x}}, "spans": {}} for i, w, x in SAID
    ),
    "buttons with their own names": delimited(
        [
            turk(i, w, {f"Answer.{p}.{p}": str(p == x).lower() for p in ("cat", "dog")})
            for i, w, x in SAID
        ]
    ),
    "Argilla through CSV": delimited(
        [
            {
                "id": item,
                "text": f"On {item}",
                "pet.responses": numpy(said),
                "pet.responses.users": numpy(who),
            }
            for item, said, who in (
                ("t1", ["cat", "dog"], ["ida", "jon"]),
                ("t2", ["dog"], ["ida"]),
            )
        ]
    ),
    "legacy Qualtrics": "V1,V7,V8,V9,t1,t2\n"
    "ResponseID,Status,StartDate,EndDate,What pet is t1,What pet is t2\n"
    "ida,0,2017-01-02,2017-01-02,cat,dog\njon,0,2017-01-02,2017-01-02,dog,\n",
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_gives_its_votes_and_its_items_text(tool, save, votes_of):
    path = save(EXPORTS[tool])
    assert votes_of(path) == SAID
    if "Potato" not in tool:  # whose export has no text
        items = read_inputs(path).items
        assert items.columns == ["item", "text"]
        assert all(text.endswith(item) for item, text in items.rows())


def test_prodigys_verdict_on_a_suggested_label(save, votes_of):
    rows = [prodigy("t", "ida", label="CAT"), prodigy("t", "jon", label="CAT", answer="reject")]
    assert votes_of(save(lines(rows))) == [("t", "ida", "accept"), ("t", "jon", "reject")]
    with pytest.raises(InputError, match="spans"):
        read_inputs(save(lines([prodigy("t", "ida", _view_id="ner_manual")])))


def test_doccanos_archive_has_a_file_for_each_member(save, votes_of):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for member in ("admin", "ida", "jon"):
            labels = {t: [x for i, w, x in SAID if (i, w) == (t, member)] for t in ("t1", "t2")}
            rows = ({"id": t, "text": t, "label": x, "Comments": []} for t, x in labels.items())
            archive.writestr(f"{member}.jsonl", lines(rows))
    assert votes_of(save(packed.getvalue())) == SAID


def inspect_log(model):
    scores = {t: {w: {"value": x} for i, w, x in SAID if i == t} for t in ("t1", "t2")}
    samples = [
        {"id": t, "epoch": 1, "input": [{"content": t}], "scores": s} for t, s in scores.items()
    ]
    return json.dumps({"eval": {"model": model}, "samples": samples})


def test_inspects_scorers_are_assessors_and_each_models_outputs_are_items(save, votes_of):
    logs = [save(inspect_log(model), f"{model}.json") for model in "mn"]
    assert votes_of(logs[0]) == SAID
    assert {item for item, _, _ in votes_of(logs)} == {"t1", "t2", "t1#2", "t2#2"}


def test_promptfoos_graders_of_one_rubric(save, votes_of):
    grades = [
        {"pass": p, "assertion": {"type": "llm-rubric", "provider": w}}
        for w, p in (("a", True), ("b", False))
    ]
    parts = [
        {"pass": False, "componentResults": grades},
        {"pass": True, "assertion": {"type": "is-json"}},
    ]
    result = {"testIdx": 0, "promptIdx": 1, "gradingResult": {"componentResults": parts}}
    path = save(json.dumps({"results": {"results": [result]}}))
    assert votes_of(path) == [("0#1", "a", "pass"), ("0#1", "b", "fail")]


def test_the_harness_gives_each_models_likeliest_choice(save, votes_of):
    def samples(*scores):
        return lines(
            [{"doc_id": 0, "doc": {"q": "Why?"}, "filtered_resps": [[s, "False"] for s in scores]}]
        )

    name = "samples_quiz_2025-01-02T03-04-05.678.jsonl"
    files = [save(samples("-10", "-2"), f"small/{name}"), save(samples("-1", "-2"), f"big/{name}")]
    assert votes_of(files) == [("quiz#0", "big", "0"), ("quiz#0", "small", "1")]


def test_toloka_rejects_an_assignment_and_splits_lists(save, votes_of):
    header = "INPUT:t\tOUTPUT:r\tASSIGNMENT:assignment_id\tASSIGNMENT:worker_id\tACCEPT:verdict\n"
    path = save(header + "x\tp,q\t1\ta\t+\ny\tp\t1\ta\t\nx\tp\t2\tb\t-\ny\tp\t2\tb\t\n")
    assert votes_of(path) == [
        ("x#p", "a", "yes"),
        ("x#q", "a", "yes"),
        ("y#p", "a", "yes"),
        ("y#q", "a", "no"),
    ]


def test_an_option_of_mechanical_turk_may_hold_a_period(save, votes_of):
    answers = {"Answer.q.0": "false", "Answer.q.0.5": "true", "Answer.q.1": "false"}
    assert votes_of(save(delimited([turk("h", "w", answers)]))) == [("h", "w", "0.5")]


def test_a_question_about_the_worker_is_not_offered(save):
    rows = [turk(i, w, {"Answer.age": w, "Answer.pet": i % 2}) for i in range(6) for w in "ab"]
    with pytest.raises(InputError, match=r"Add --label 'Answer.pet' \([^)]*\)\.$"):
        read_inputs(save(delimited(rows)))


def test_argillas_rankings_and_texts_are_no_choices(save, votes_of):
    def export(**questions):
        responses = {
            q: [{"value": f(n), "user_id": n} for n in range(12)] for q, f in questions.items()
        }
        return save(json.dumps([{"id": "r", "responses": responses}]))

    ranked = read_inputs(export(order=lambda n: ["a", "b"][:: n % 2 or -1])).votes
    assert ranked.select("left", "right").rows() == [("b", "a"), ("a", "b")] * 6
    assert {x for *_, x in votes_of(export(why="as {}".format, pet=lambda n: "ab"[n % 2]))} == {
        "a",
        "b",
    }


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ('["pet","cat"]', {"pet > cat"}),
        ('[{"rating":3}]', {"3"}),
        ('[{"taxonomy":[["a","b"]]}]', {"a > b"}),
    ],
)
def test_label_studios_flat_answers(cell, labels, save, votes_of):
    own = {"annotator": 2, "lead_time": 1, "kind": cell}
    rows = [own | {"id": i, "annotation_id": i, "text": f"On {i}"} for i in range(3)]
    assert {x for *_, x in votes_of(save(delimited(rows)))} == labels


def test_label_studios_table_may_hide_the_task_or_a_region(save):
    rows = [
        {
            "id": "doc",
            "annotator": w,
            "annotation_id": f"{i}{w}",
            "lead_time": 1,
            "text": f"On {i}",
            "pet": w,
        }
        for i in range(3)
        for w in "23"
    ]
    assert read_inputs(save(delimited(rows))).votes["item"].n_unique() == 3
    spans = [
        row | {"span": json.dumps([{"start": n, "labels": ["X"]}])} for n, row in enumerate(rows)
    ]
    with pytest.raises(InputError, match="Export the project as JSON"):
        read_inputs(save(delimited(spans)))


@pytest.mark.parametrize(
    ("own", "baseline"),
    [({"question_id": "q"}, "baseline"), ({"uid": "q", "baseline": "elm"}, "elm")],
)
def test_arena_hards_second_game_swaps_the_sides(own, baseline, save):
    games = {
        "oak": [{"score": "B>>A", "judgment": "So"}, {"score": "A>B"}],
        "ash": [{"score": "A=B"}, {"score": None}],
        "box": [None, {"score": "A<B"}],
    }
    paths = [
        save(json.dumps(own | {"model": model, "judge": "ida", "games": each}), f"{model}.jsonl")
        for model, each in games.items()
    ]
    inputs = read_inputs(paths)
    assert inputs.votes["left", "right", "assessor", "label", "prompt"].rows() == [
        (baseline, "oak", "ida", "right", "q"),
        ("oak", baseline, "ida", "left", "q"),
        (baseline, "ash", "ida", "tie", "q"),
        ("box", baseline, "ida", "right", "q"),
    ]
    assert inputs.dropped == {"skipped": 2}
