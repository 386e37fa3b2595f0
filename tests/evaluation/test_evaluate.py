import json
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.inputs import Inputs
from cobayes.io import store
from cobayes.io.write import write_table

ITEMS = pl.DataFrame(
    {"item": ["1", "2", "-x", "4"], "p_no": [0.5, 0.25, 1, 0], "p_yes": [0.5, 0.75, 0, 1]}
)
GOLD = pl.DataFrame({"item": ["2", "1", "-x", "4", "9"], "label": [1, 0, 0, 0, 1]})
FITTED = ITEMS.with_columns(known=pl.col("item") == "4")
INPUTS = Inputs(known=pl.DataFrame({"item": [4], "label": [True]}))


def test_results_and_folders_leave_known_answers_out(tmp_path, cli):
    store.save(tmp_path / "out", store.SavedState(INPUTS, tables={"items": FITTED}), lambda path: 0)
    GOLD.write_csv(tmp_path / "gold.csv")
    expected = {
        "accuracy": 2.5 / 3,
        "log_loss": -np.log2([0.5, 0.75, 1]).mean(),
        "calibration_error": 0.25 / 3,
        "roc_auc": 1,
        "average_precision": 1,
        "items": 3,
        "not_found": 1,
        "known": 1,
    }
    result = SimpleNamespace(items=FITTED, inputs=INPUTS)
    assert cobayes.evaluate(result, GOLD) == pytest.approx(expected)
    run = cli("evaluate", tmp_path / "out", tmp_path / "gold.csv", "--json")
    assert json.loads(run.stdout) == pytest.approx(expected)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "jsonl"])
def test_written_tables_score_like_the_frame(tmp_path, suffix):
    write_table(ITEMS, tmp_path / f"items.{suffix}")
    figures = cobayes.evaluate(tmp_path / f"items.{suffix}", GOLD)
    assert figures == cobayes.evaluate(ITEMS, GOLD)
    assert (figures["items"], figures["accuracy"]) == (4, 2.5 / 4)


def test_a_gold_label_that_is_no_class_counts_as_an_error():
    figures = cobayes.evaluate(ITEMS, pl.DataFrame({"item": [2, 4], "label": ["maybe", "YES"]}))
    assert (figures["accuracy"], figures["log_loss"]) == pytest.approx((0.5, np.log2(1e6) / 2))


def test_gold_triples_with_and_without_labels():
    items = ITEMS.with_columns(subject=pl.lit("s"), relation=pl.lit("r"), object=pl.col("item"))
    gold = items.select("subject", "relation", "object")[3]
    assert cobayes.evaluate(items, gold.with_columns(label=1))["accuracy"] == 1
    assert cobayes.evaluate(items, gold)["top_claim"] == 1


def test_run_files_get_the_measures_of_relevance(tmp_path):
    (tmp_path / "run").write_text("A\tx\t5\nA\ty\t5\nA\tz\t3\n")
    (tmp_path / "gold").write_text("A\tx\t7\nA\ty\t4\nA\tz\t0\n")
    assert cobayes.evaluate(tmp_path / "run", tmp_path / "gold")["tau"] == pytest.approx(1 / 6)


@pytest.mark.parametrize(
    ("items", "gold", "message"),
    [
        (ITEMS, GOLD.with_columns(item="z" + pl.col("item")), "none of its items"),
        (ITEMS, GOLD.with_columns(label=pl.lit("cat")), "none of its labels"),
        (ITEMS, GOLD.with_columns(item=1), "has the answers"),
        (ITEMS.with_columns(p_no=2), GOLD, "add up to 1"),
        (pl.concat([ITEMS, ITEMS]), GOLD, "repeated"),
        (GOLD, GOLD, "p_<label>"),
        (ITEMS, "gold.ttl", "cannot be RDF"),
        ("no-such-folder", GOLD, "no such file or folder"),
    ],
)
def test_unusable_input_is_refused(items, gold, message):
    with pytest.raises(cobayes.InputError, match=message):
        cobayes.evaluate(items, gold)


TRIPLES = ITEMS.with_columns(
    subject=pl.Series(list("sstt")), relation=pl.lit("r"), object=pl.col("item")
)


def test_average_precision_needs_a_class_that_means_true():
    gold = pl.DataFrame({"item": ["1", "2", "4"], "label": ["yes", "no", "yes"]})
    assert cobayes.evaluate(ITEMS, gold)["average_precision"] == pytest.approx((1 + 2 / 3) / 2)
    ratings = ITEMS.rename({"p_no": "p_1", "p_yes": "p_2"})
    assert "average_precision" not in cobayes.evaluate(ratings, gold.with_columns(label=1))


def test_pairs_with_a_known_answer_earn_no_credit():
    gold = TRIPLES.select("subject", "relation", "object")[[0, 3]]
    figures = cobayes.evaluate(TRIPLES.with_columns(known=pl.int_range(pl.len()) == 3), gold)
    assert (figures["pairs"], figures["top_claim"]) == (1, 0)


def test_gold_triples_are_not_all_true_beside_a_verdict_of_another_name():
    gold = TRIPLES.select("subject", "relation", "object", is_correct=pl.col("p_yes") > 0.6)
    with pytest.raises(cobayes.InputError, match="'is_correct' may say"):
        cobayes.evaluate(TRIPLES, gold)
    cited = gold.filter("is_correct").with_columns(page=pl.lit("p. 3"))
    assert cobayes.evaluate(TRIPLES, cited)["top_claim"] == 1


def test_a_table_of_items_leaves_its_known_answers_out():
    said = {"item": [1, 2], "label": ["a", "a"]}
    items = pl.DataFrame(said | {"p_a": [1.0, 0.9], "p_b": [0.0, 0.1], "known": [True, False]})
    figures = cobayes.evaluate(items, pl.DataFrame(said | {"label": ["a", "b"]}))
    assert (figures["accuracy"], figures["items"], figures["known"]) == (0, 1, 1)
