import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeRegressor

import cobayes
from cobayes.compute import silent
from cobayes.relevance import discrepancy
from cobayes.relevance.fiddlehead import Fiddlehead
from cobayes.relevance.task import Task
from cobayes.relevance.text.words import scan_lines


def fiddlehead(task, crowdsourcing=True):
    return Fiddlehead(task.candidates, task.corpus, None, crowdsourcing=crowdsourcing)


def test_features_of_a_small_corpus(tmp_path):
    (tmp_path / "s").write_text(
        "[Ann|Ann] the verse verse verse rhyme rhyme 1999 1999 x x once\n"
        "[Bob|Bob] court court\n"
        "[Cy|Poet] a Poet of verse and rhyme\n"
        "[Cy|He] met [Dee|verse] in court\n"
    )
    pairs = {"subject": ["Ann", "Bob", "Cy", "Cy"], "object": ["Poet", "Judge", "Judge", "Poet"]}
    kb = pl.DataFrame(pairs)
    train = kb.tail(2).with_columns(score=3)
    task = Task(train=train, kb=kb, sentences=tmp_path / "s", progress=silent)
    model = fiddlehead(task)

    keywords = model.learned["keywords"].sort("type", "rank")["term"].to_list()
    assert keywords == scan_lines(pl.Series(["court verse rhyme"])).term.tolist()
    assert model.features.drop("estimate", "estimate of best").to_dict(as_series=False) == {
        "popularity": [2, 2],
        "familiarity": [2, 2],
        "options": [2, 2],
        "exact": [0, 1],
        "weighted": [1, 1.5],
        "weighted of best": [pytest.approx(2 / 3), 1],
    }
    assert (model.features.width, fiddlehead(task, False).features.width) == (8, 5)


def test_the_saved_tree_predicts_as_scikit_learn_does(inputs):
    task = Task(**inputs, progress=silent)
    model, rows = fiddlehead(task), task.train["row"].to_numpy()
    values = model.features.to_numpy()[rows]
    scores = np.minimum(values[:, 1] % 5 + 3 * values[:, 6], 7)
    tree = DecisionTreeRegressor(
        min_samples_split=20, min_samples_leaf=7, ccp_alpha=0.01 * scores.var(), random_state=0
    ).fit(values, scores)
    assert tree.get_depth() > 1
    expected = model.predict(model.fit(rows, scores), rows)["expected"]
    assert expected.to_numpy() == pytest.approx(tree.predict(values))


def test_pairs_that_the_paper_did_not_predict_get_four(inputs):
    pairs = pl.DataFrame({"subject": ["Nobody", "Fílm 1", "Fílm 200"], "object": ["Opera"] * 3})
    assert cobayes.score(pairs, **inputs, model="fiddlehead").table["score"].to_list() == [4] * 3


def test_discrepancy_grows_with_the_options(tmp_path):
    rows = [(f"s{n}", f"t{i}", 9 - n) for n in range(2, 6) for i in range(n)]
    train = pl.DataFrame(rows, schema=["subject", "object", "score"], orient="row")
    figures = discrepancy(train=train, plots=tmp_path)
    assert (figures["options"]["r"], figures["options"]["n"]) == (pytest.approx(1), 4)
    assert figures["popularity"] == {"r": None, "p": None, "n": 0}
    assert [path.read_bytes()[1:4] for path in tmp_path.iterdir()] == [b"PNG"] * 3


def test_the_papers_correlation_is_reproduced(shared):
    options = discrepancy(train=shared / "data/relevance/profession.train")["options"]
    assert (round(options["r"], 2), round(options["p"], 3)) == (0.21, 0.016)
