import json
import subprocess
import sys
import unicodedata

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes
from cobayes import InputError
from cobayes.inputs import Inputs
from cobayes.io import store
from cobayes.relevance import cross_validate, evaluate_scores
from cobayes.relevance.tables import read_pairs
from cobayes.relevance.task import MODELS


def table(path, scored=False):
    return read_pairs(path, scored=scored).drop("subject_key", "object_key")


@pytest.fixture(scope="module")
def scores(films, inputs):
    return cobayes.score(films / "genre.pairs", **inputs)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("text", ["sentences", "descriptions"])
def test_another_relation_is_learned_saved_and_loaded(films, inputs, tmp_path, model, text):
    given = {text: films / {"sentences": "sentences", "descriptions": "descriptions.csv"}[text]}
    known = {"train": inputs["train"], "kb": inputs["kb"]}
    first = cobayes.score(films / "genre.pairs", **known, **given, model=model)
    assert evaluate_scores(first.table, films / "genre.gold")["asd"] < 1
    cobayes.score(**known, **given, model=model, save=tmp_path)
    again = cobayes.score(films / "genre.pairs", **given, load=tmp_path)
    assert_frame_equal(again.table, first.table, abs_tol=1e-4)


def test_a_list_of_rows_is_one_table():
    rows = [{"subject": "Ada", "object": job} for job in ("poet", "farmer")]
    text = [{"subject": "Ada", "text": "Ada is a poet. She grew up on a farm."}]
    listed, framed = (
        cobayes.score(rows, kb=kb, descriptions=text) for kb in (rows, pl.DataFrame(rows))
    )
    assert_frame_equal(listed.table, framed.table)


@pytest.mark.parametrize("kb", [None, "genre.kb"])
def test_the_bundled_model_needs_no_training_scores(films, tmp_path, kb):
    pairs, given = films / "genre.pairs", {"descriptions": films / "descriptions.csv"}
    first = cobayes.score(pairs, kb=kb and films / kb, **given, save=tmp_path)
    assert evaluate_scores(first.table, films / "genre.gold")["tau"] < 0.1
    assert_frame_equal(
        cobayes.score(pairs, **given, load=tmp_path).table, first.table, abs_tol=1e-4
    )
    with pytest.raises(InputError, match="train="):
        cobayes.score(pairs, model="fiddlehead")


@pytest.mark.parametrize("model", MODELS[:2])
def test_without_text_a_types_usual_score_decides(model):
    rows = [(f"s{i}", job, n) for i in range(20) for job, n in (("Poet", 7), ("Clerk", 1))]
    train = pl.DataFrame(rows, schema=["subject", "object", "score"], orient="row")
    kb = pl.concat([train.drop("score"), pl.DataFrame({"subject": ["x"], "object": ["Poet"]})])
    scores = cobayes.score(train.head(2), train=train.tail(-2), kb=kb, model=model)
    assert scores.table["score"].to_list() == [7, 1]
    assert scores.not_found == {}


def test_a_score_depends_on_no_other_pair_row_order_or_thread(films, inputs, scores, monkeypatch):
    monkeypatch.setenv("COBAYES_THREADS", "1")
    shuffled = {
        "train": table(inputs["train"], True).reverse(),
        "kb": table(inputs["kb"]).reverse(),
    }
    some = cobayes.score(table(films / "genre.pairs")[[5, 2, 5]], **inputs | shuffled)
    expected = scores.table[[5, 2, 5]].drop("relation")
    assert_frame_equal(some.table.drop("relation"), expected, abs_tol=1e-4)


def test_names_match_in_any_form_and_keep_their_spelling(films, inputs, scores):
    pairs = table(films / "genre.pairs").with_columns(
        pl.col("subject").str.normalize("NFD").str.replace(" ", "_"),
        pl.col("object").str.to_uppercase(),
    )
    other = cobayes.score(pairs, **inputs)
    assert other.table["score"].equals(scores.table["score"])
    assert other.table["subject"][0] == unicodedata.normalize("NFD", "Fílm_180")
    assert other.not_found == {}


def test_names_that_are_not_found_are_reported(inputs):
    pairs = pl.DataFrame({"subject": ["Nobody", "Fílm 200"], "object": ["Horror", "Opera"]})
    aliases = pl.DataFrame({"object": ["Horor"], "alias": ["scary"]})
    assert cobayes.score(pairs, **inputs, aliases=aliases).not_found == {
        "subjects not in the kb": ["Nobody"],
        "objects not in the kb": ["Opera"],
        "subjects without text": ["Nobody"],
        "aliased objects not in the kb": ["horor"],
    }


def test_relations_that_share_objects_are_told_apart(tmp_path):
    for relation, (france, peru) in {"born": (7, 0), "died": (0, 7)}.items():
        rows = [
            f"{relation}{i}\tFrance\t{france}\n{relation}{i}\tPeru\t{peru}\n" for i in range(20)
        ]
        (tmp_path / f"{relation}.kb").write_text("".join(rows))
        (tmp_path / f"{relation}.train").write_text("".join(rows[1:]))
    scores = cobayes.score(
        pl.DataFrame({"subject": ["born0", "died0"], "object": ["France"] * 2}),
        train=[tmp_path / "died.train", tmp_path / "born.train"],
        kb=[tmp_path / "born.kb", tmp_path / "died.kb"],
    )
    assert scores.table.select("relation", "score").rows() == [("born", 7), ("died", 0)]


def test_cross_validation_cannot_learn_a_subjects_own_scores(inputs):
    train = table(inputs["train"], True)
    assert cross_validate(**inputs, folds=4, shuffles=1)["asd"] < 1
    luck = np.repeat(np.random.default_rng(0).choice([0, 7], len(train) // 2), 2)
    repeated = pl.concat([train.with_columns(score=luck)] * 2)
    assert cross_validate(**inputs | {"train": repeated}, folds=4, shuffles=1)["asd"] > 3


def test_the_cups_training_scores_are_predicted(shared):
    data, relations = shared / "data/relevance", ("profession", "nationality")
    figures = cross_validate(
        train=[data / f"{relation}.train" for relation in relations],
        kb=[data / f"{relation}.kb" for relation in relations],
        sentences=data / "wiki-sentences.gz",
        descriptions=data / "descriptions.parquet",
        aliases=data / "nationality.aliases",
    )
    assert figures["acc"] >= 0.85
    assert figures["asd"] <= 1.35
    assert figures["tau"] <= 0.28
    assert 0.8 <= figures["coverage"] <= 0.9


def test_saving_spares_other_folders(scores, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        scores.save(tmp_path)
    store.save(tmp_path / "fit", store.SavedState(Inputs()), lambda views: None)
    with pytest.raises(InputError, match="result of `fit`"):
        scores.save(tmp_path / "fit")
    with pytest.raises(InputError, match="holds no scorer"):
        cobayes.score(scores.table, load=tmp_path / "fit")


@pytest.mark.parametrize(
    ("role", "content", "message"),
    [
        ("train", "A\tPoet\t8\n", "8"),
        ("train", "A\tPoet\t7\nB\tPoet\t\n", "row 2 has no score"),
        ("train", "A\tPoet\n", "no scores"),
        ("kb", "A\tjob\tPoet\n", "add the header"),
        ("kb", "subject,object\n", "no rows"),
    ],
)
def test_bad_tables_are_refused(inputs, tmp_path, role, content, message):
    (tmp_path / "bad").write_text(content)
    with pytest.raises(InputError, match=f"bad.*{message}"):
        cobayes.score(**inputs | {role: tmp_path / "bad"})


def test_the_command_writes_the_run_format(cli, films, inputs, scores, tmp_path):
    (tmp_path / "pairs").write_text(
        '"Weird" Al, Jr.\t=Horror\n' + (films / "genre.pairs").read_text("utf-8"), "utf-8"
    )
    options = [part for name, path in inputs.items() for part in (f"--{name}", path)]
    done = cli(
        "score", "pairs", *options, "-o", "run", "--details", "all.csv", "--json", cwd=tmp_path
    )
    assert json.loads(done.stdout)["not_found"]["objects not in the kb"] == ["=Horror"]
    first, *lines = (tmp_path / "run").read_text("utf-8").splitlines()
    assert first[:-1] == '"Weird" Al, Jr.\t=Horror\t'
    assert lines == [
        f"{s}\t{o}\t{n}" for s, o, n in scores.table["subject", "object", "score"].rows()
    ]
    assert pl.read_csv(tmp_path / "all.csv").columns == scores.table.columns

    refused = cli("score", "pairs", *options, "-o", "pairs", cwd=tmp_path)
    assert (refused.returncode, "an input" in refused.stderr) == (2, True)


def test_only_fiddlehead_needs_the_extra(films):
    program = (
        "import sys; sys.modules.update(sklearn=None, scipy=None); import cobayes\n"
        "given = dict(train='genre.train', sentences='sentences')\n"
        "print(len(cobayes.score('genre.pairs', **given).table))\n"
        "cobayes.score(**given, model='fiddlehead')"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=films, capture_output=True, text=True
    )
    assert done.stdout == "80\n"
    assert "pip install 'cobayes[relevance]'" in done.stderr


def test_a_named_relation_without_a_kb_stays_apart(inputs):
    genres = table(inputs["train"], True).with_columns(predicate=pl.lit("hasGenre"))
    countries = genres.with_columns(object="Land " + pl.col("object"), predicate=pl.lit("madeIn"))
    given = inputs | {"train": pl.concat([genres, countries])}
    assert list(cross_validate(**given, folds=2, shuffles=1)["relations"]) == ["genre", "madeIn"]


def test_a_loaded_scorer_misses_the_text_it_was_trained_with(scores, tmp_path):
    scores.save(tmp_path)
    without = cobayes.score(scores.table.head(2), load=tmp_path)
    assert without.not_found == {"subjects without text": ["Fílm 180"]}
