"""A rare cell far down a long table is read as it would be at the top of a short one."""

import numpy as np
import polars as pl
import pytest

from cobayes import InputError
from cobayes.io.read import read_inputs

ROWS, FAR = 12_000, 11_003


@pytest.fixture
def long(save):
    """Three votes that agree on each item, but for some cells, given by column and row."""

    def write(classes, changes, **columns):
        table = {
            "item": [f"i{row // 3}" for row in range(ROWS)],
            "assessor": ["ida", "jon", "kim"] * (ROWS // 3),
            "label": [classes[row // 3 % len(classes)] for row in range(ROWS)],
        } | {name: [cell] * ROWS for name, cell in columns.items()}
        for (name, row), cell in changes.items():
            table[name][row] = cell
        return save(pl.DataFrame(table).write_csv())

    return write


@pytest.mark.parametrize(
    ("classes", "cell", "label"),
    [
        ("AB", "**A**", "A"),
        ("AB", '["B"]', "B"),
        ("AB", "<answer>B</answer>", "B"),
        (["yes", "no"], "Y", "yes"),
        (["positive", "negative"], "postive", "positive"),
        ("12345", "4/5", "4"),
        ("12345", "2,5", "2.5"),
        ("12345", "error", None),
        ([f"0.{n}" for n in range(4000)], "timeout", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_label_is_put_right(long, classes, cell, label):
    assert read_inputs(long(classes, {("label", FAR): cell})).votes["label"][FAR] == label


@pytest.mark.parametrize(
    ("classes", "changes", "problem"),
    [
        ("AB", {("label", FAR): "parse_error"}, "may mark a missing vote"),
        (['["A", "B"]', '["B"]'], {("label", FAR): "NA"}, "may mark a missing vote"),
        (["950", "80", "400"], {("label", FAR): "1,200"}, "decimals or thousands"),
        ("012", {("label", FAR): "-1"}, "-1 may be a class"),
        ("AB", {("label", FAR): "A;B"}, "--split ';'"),
        ("AB", {("label", FAR): '["A", "B"]'}, r"--split ',' \(12,000 votes.*'A', 'B'\)"),
        ("AB", {("item", FAR): "1.23457E+18"}, "lost their last digits"),
        (
            "AB",
            {("item", FAR): "assessor", ("assessor", FAR): "item", ("label", FAR): "label"},
            "another order",
        ),
    ],
)
def test_an_unclear_cell_is_refused(long, classes, changes, problem):
    with pytest.raises(InputError, match=problem):
        read_inputs(long(classes, changes))


@pytest.mark.parametrize("rare", ["desert", "invalid"])
def test_a_rare_class_that_the_votes_agree_on_stays(long, rare):
    changes = {("label", row): rare for row in range(11_001, 11_013)}
    labels = read_inputs(long(["dessert", "starter"], changes)).votes["label"]
    assert (labels == rare).sum() == 12


def test_a_plain_cell_does_not_turn_lists_into_classes(long):
    votes = read_inputs(long(['["A", "B"]', '["B"]'], {("label", FAR): "A"})).votes
    assert votes["label"][2 * FAR : 2 * FAR + 2].to_list() == ["yes", "no"]


def test_lists_may_follow_many_empty_cells(long):
    votes = read_inputs(long(['["A", "B"]', '["B"]'], {("label", n): None for n in range(60)}))
    assert votes.layout["options"] == ["A", "B"]


@pytest.mark.parametrize(("cell", "sure"), [("85", 0.85), ("85%", 0.85), ("0,7", 0.7)])
def test_one_confidence_does_not_set_the_unit_of_the_rest(long, cell, sure):
    changes = {("confidence", FAR): cell, ("confidence", 2): "1"}
    found = read_inputs(long("AB", changes, confidence="0.9")).votes["confidence"]
    assert found[[0, 2, FAR]].to_list() == pytest.approx([0.9, 1, sure])


def test_each_judge_has_a_unit_of_confidence(long):
    said = enumerate(["0.9", "8", "70"] * (ROWS // 3))
    path = long("AB", {("confidence", row): cell for row, cell in said}, confidence="")
    assert read_inputs(path).votes["confidence"][:3].to_list() == pytest.approx([0.9, 0.8, 0.7])


def test_a_written_time_among_counted_ones_is_no_gap(long):
    path = long("AB", {("time", FAR): "2024-05-02 00:00"}, time="45413")
    assert read_inputs(path).votes["time"][[0, FAR]].dt.day().to_list() == [1, 2]


def test_a_system_that_only_the_later_rows_have_is_a_part_of_the_item(long):
    changes = {("system", row): "other" for row in range(6000, ROWS, 2)}
    changes |= {("label", row): "B" for row in range(0, ROWS, 7)}
    with pytest.raises(InputError, match="--item 'item,system'"):
        read_inputs(long("AB", changes, system="first"))


def wide(random, truth, people, missing=0.0):
    columns = {"item": np.arange(len(truth))}
    for name in people:
        said = truth ^ (random.random(len(truth)) < 0.1 * (np.arange(len(truth)) >= 2500))
        columns[name] = np.where(random.random(len(truth)) < missing, np.nan, said)
    return pl.DataFrame(columns).fill_nan(None)


def test_a_feature_is_told_from_assessors_in_a_table_sorted_by_class():
    random = np.random.default_rng(0)
    table = wide(random, np.arange(6000) >= 3000, ["ida", "jon", "kim"])
    with pytest.raises(InputError, match="whether 'blurry'"):
        read_inputs(table.with_columns(blurry=random.integers(2, size=6000)))


def test_a_full_column_beside_sparse_votes_may_be_a_feature():
    random = np.random.default_rng(0)
    truth = random.random(300) < 0.5
    table = wide(random, truth, ["ida", "jon", "kim", "lou", "max"], missing=0.6)
    with pytest.raises(InputError, match=r"whether 'blurry'.*--label 'ida\.\.max'"):
        read_inputs(table.with_columns(blurry=(truth ^ (random.random(300) < 0.2)) * 1))


def test_the_note_names_the_columns_at_both_ends():
    random = np.random.default_rng(0)
    people = [first + last for first in "bcdfgh" for last in ("al", "en", "it", "om", "ux")]
    note, *_ = read_inputs(wide(random, random.random(50) < 0.5, [*people, "blurry"])).notes
    assert "'bal'" in note and "'blurry'" in note


def test_a_sparse_table_that_starts_with_one_class_has_no_ticks():
    random = np.random.default_rng(0)
    table = wide(random, np.arange(3000) < 2000, ["ida", "jon", "kim"], missing=0.1)
    assert set(read_inputs(table).votes["label"]) == {0, 1}
