import json
import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobayes
from cobayes.result.explanation import grounds
from cobayes.result.explanation.steps import bars, fold, steps

TRIPLE = ["subject", "relation", "object"]
SCHEMA = "<http://e/in> a <http://www.w3.org/2002/07/owl#TransitiveProperty> ."


def votes_of(*rows):
    return pl.DataFrame(rows, ["item", "assessor", "label"], orient="row")


def assert_adds_up(result):
    """Every item's steps give the odds that its row of `items` states."""
    items, classes = result.items, result.summary["classes"]
    table = steps(result, list(range(len(items))))
    totals = table.group_by("code").agg(pl.col("log_odds").sum()).sort("code")["log_odds"]
    second, first = np.sort(items.select(f"p_{name}" for name in classes).to_numpy())[:, -2:].T
    # Without a label, the steps give the odds of following, which are the lower ones.
    first, second = np.where(items["label"].is_null(), [second, first], [first, second])
    assert 1 / (1 + np.exp(-totals.to_numpy())) == pytest.approx(first / (first + second), abs=1e-9)
    assert table["why"].str.len_chars().fill_null(0).min() > 0
    assert table["name"].null_count() == 0


def why(explanation, name):
    return explanation.filter(name=name)["why"].item()


@pytest.fixture(scope="module")
def crowd():
    return cobayes.simulate(1500, 20, 6, classes=3, topics=3, copiers=0.15, seed=2)


@pytest.fixture(scope="module")
def result(crowd):
    return cobayes.fit(crowd.votes, items=crowd.items, known=crowd.truth.head(150))


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """a is in b, b in c and c in d; whether a is in c is disputed."""
    schema = tmp_path_factory.mktemp("graph") / "schema.ttl"
    schema.write_text(SCHEMA)
    said = {"ab": "yyy", "bc": "yyy", "cd": "yyn", "ac": "yn", "da": "nnn"}
    rows = [
        (f"http://e/{x}", "http://e/in", f"http://e/{y}", who, {"y": "yes", "n": "no"}[label])
        for (x, y), labels in said.items()
        for who, label in enumerate(labels)
    ]
    votes = pl.DataFrame(rows, [*TRIPLE, "assessor", "label"], orient="row")
    return cobayes.fit(votes, graph=schema, derive=True)


def test_steps_add_up_with_topics_echoes_and_known_answers(result):
    assert_adds_up(result)


@given(
    st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 4)), st.sampled_from("abc")),
    st.dictionaries(st.integers(1, 7), st.sampled_from("ab"), max_size=3),
    st.sampled_from(["default", "NULL", "User"]),
)
def test_steps_add_up_on_any_votes(labels, known, model):
    labels |= {(0, 0): "a", (0, 1): "b"}
    votes = votes_of(*((*pair, label) for pair, label in labels.items()))
    known = pl.DataFrame({"item": [0, *known], "label": ["a", *known.values()]}) if known else None
    assert_adds_up(cobayes.fit(votes, known=known, items=pl.DataFrame({"item": [9]}), model=model))


def test_a_vote_weighs_its_likelihood_ratio():
    result = cobayes.fit(cobayes.simulate(400, 12, classes=3, copiers=0.3).votes)
    voices = dict(result.assessors.select("assessor", "voice").rows())
    assert min(voices.values()) < 0.9
    for item in result.items["item"][:10]:
        explanation = result.explain(item)
        cast = explanation.filter(kind="vote")
        voters = result.votes.filter(item=item).select("assessor", "label")
        assert sorted(cast.select("name", "vote").rows()) == sorted(voters.rows())
        for name, vote, weight in cast.select("name", "vote", "log_odds").rows():
            chance = dict(result.confusion(name).select("truth", f"p_{vote}").rows())
            ratio = chance[explanation.verdict["label"]] / chance[explanation.verdict["runner_up"]]
            assert weight == pytest.approx(voices[name] * math.log(ratio), abs=1e-5)


def test_independent_votes_leave_nothing_over(crowd):
    result = cobayes.fit(crowd.votes, model="NULL", sweeps=30)
    left = steps(result, list(range(200))).filter(kind="overlap")["log_odds"]
    assert left.abs().max() < 0.01


def test_reasons_name_topic_habit_and_echo(crowd, result):
    table = steps(result, list(range(500))).filter(kind="vote")
    table = table.join(crowd.assessors, left_on="name", right_on="assessor", suffix="_of")

    def share(words, kind):
        return table.filter(kind_of=kind)["why"].str.contains(words).mean()

    assert share("Echoes other", "copier") > 0.9 > 0.2 > share("Echoes other", "honest")
    assert share("more often", "spammer") > 0.6 > 0.1 > share("more often", "honest")
    strong = table.with_columns(topic=pl.col("why").str.extract(r"Stronger on (topic\d)"))
    skills = crowd.expertise.with_columns(pl.col("skill") - pl.col("skill").mean().over("assessor"))
    found = strong.filter(kind_of="honest").join(
        skills, left_on=["name", "topic"], right_on=["assessor", "topic"]
    )
    assert (found["skill"] > 0).mean() > 0.9


def test_a_known_answer_overrides_the_votes():
    votes = votes_of(*((item, who, "ab"[item % 2]) for item in range(20) for who in range(3)))
    explanation = cobayes.fit(votes, known=pl.DataFrame({"item": [0], "label": ["b"]})).explain(0)
    assert explanation.verdict["label"] == "b"
    assert explanation["kind"][-1] == "known answer"
    assert explanation["total"][-2] < 0 < 99 < explanation["total"][-1]
    assert "decisive" in str(explanation)


def test_a_tie_and_an_item_without_votes():
    votes = votes_of(("x", "p", "cat"), ("x", "q", "dog"))
    result = cobayes.fit(votes, items=pl.DataFrame({"item": ["y"], "text": ["Miaow"]}))
    assert result.explain("x")["total"][-1] == pytest.approx(0, abs=1e-6)
    assert "tied with dog" in str(result.explain("x"))
    assert result.explain("y")["kind"].to_list() == ["prior"]
    assert result.explain("y").verdict["features"] == {"text": "Miaow"}


def test_rule_chains_and_derived_statements(chain):
    assert_adds_up(chain)
    explanation = chain.explain(("http://e/a", "http://e/in", "http://e/c"))
    support = explanation.filter(name="rule: follows from").row(0, named=True)
    assert support["log_odds"] > 0
    assert "http://e/b" in support["why"]
    name, why = chain.explain("http://e/b http://e/in http://e/d").select("name", "why").row(0)
    assert name == "rule: follows from"
    assert "http://e/b http://e/in http://e/c [believed, " in why and "; http://e/c http" in why


def test_each_chain_adds_to_a_derived_statement():
    items = pl.DataFrame(
        [("x", "p", "y", 0.4), ("x", "q", "y", 0.5)], [*TRIPLE, "prior"], orient="row"
    )
    rules = ["?a p ?b => ?a r ?b 0.5", "?a q ?b => ?a r ?b 0.8"]
    steps = cobayes.fit(items=items, rules=rules, derive=True).explain("x r y")
    assert steps.verdict["label"] == "true"
    assert 1 / (1 + np.exp(-steps["total"].to_numpy())) == pytest.approx([0.4, 1 - 0.6 * 0.8])
    assert [why[:5] for why in steps["why"]] == ["x q y", "x p y"]
    assert "20% likely" in steps["why"][1]


@pytest.mark.parametrize("name", ["b in d", ":b e:in <http://e/d>", "B  IN d"])
def test_a_statement_is_found_by_its_short_names(chain, name):
    assert chain.explain(name).verdict["item"] == "http://e/b http://e/in http://e/d"


def test_short_names_that_fit_two_statements_are_refused():
    items = pl.DataFrame([("x", "p", "Y"), ("X", "p", "y")], TRIPLE, orient="row")
    with pytest.raises(cobayes.InputError, match="could be 'X p y' or 'x p Y'"):
        cobayes.fit(items=items).explain("x p y")


def test_claims():
    rows = [(source, f"s{n}", "born", f"y{n}", None) for source in "ABC" for n in range(20)]
    rows += [("D", "s0", "born", "never", 0.25)]
    claims = pl.DataFrame(rows, ["source", *TRIPLE, "confidence"], orient="row")
    items = pl.DataFrame([("s0", "born", "y0", "a note")], [*TRIPLE, "note"], orient="row")
    result = cobayes.fit(claims=claims, items=items)
    assert_adds_up(result)
    true, false = result.explain("s0 born y0"), result.explain("s0 born never")
    assert set(true.filter(pl.col("log_odds") > 0, kind="claim")["name"]) == set("ABC")
    assert "of 20 claims" in why(true, "A")
    assert true.verdict["features"]["note"] == "a note"
    assert false.verdict["label"] == "false"
    assert "25%" in why(false, "D")


def test_a_classifier_is_a_step():
    votes = votes_of(*((item, who, "ab"[item % 2]) for item in range(9) for who in range(2)))
    result = cobayes.fit(votes, items=pl.DataFrame({"item": [0, 1], "p_a": [0.9, 0.2]}))
    assert_adds_up(result)
    assert result.explain(0).filter(kind="classifier")["log_odds"].item() > 0


def test_hundreds_of_classes():
    assert_adds_up(cobayes.fit(cobayes.simulate(600, 8, 3, classes=300).votes))


def test_an_item_with_many_votes_prints_briefly():
    labels = np.where(np.arange(150_000) % 3, "yes", "no")
    result = cobayes.fit(pl.DataFrame({"item": 1, "assessor": range(150_000), "label": labels}))
    assert_adds_up(result)
    explanation = result.explain(1)
    assert len(explanation.filter(kind="vote")) == 150_000
    assert len(str(explanation).splitlines()) < 100
    assert ",980 more votes" in str(explanation)


@pytest.mark.parametrize("labels", [(True, False), (0.5, 2.0), (3, 1), ("^a.*$", "*")])
def test_labels_of_any_type(labels):
    votes = votes_of(*((item, who, labels[item % 2]) for item in range(4) for who in range(2)))
    result = cobayes.fit(votes)
    assert result.explain(" 2").verdict["label"] == result.explain(2.0)["vote"].drop_nulls()[0]


def test_votes_kept_elsewhere_are_fetched_for_doubtful_items(result, monkeypatch):
    monkeypatch.setattr(grounds, "FEW_VOTES", 60)
    far = result.of(replace(result.analysis, at_hand=False))
    assert_adds_up(far)
    doubtful, *_, sure = result.items.filter(known=False).sort("confidence")["item"]
    assert far.explain(doubtful).equals(result.explain(doubtful))
    assert "6 votes" in far.explain(sure)["name"]


def test_folding_keeps_the_sum_and_the_strongest(result):
    table = steps(result, list(range(50)))
    folded = fold(table, 2)
    assert len(folded) < len(table)
    for measure in (
        pl.col("log_odds").sum(),
        pl.col("log_odds").filter(pl.col("vote").is_not_null()).abs().max(),
    ):
        whole, short = (t.group_by("code").agg(measure).sort("code") for t in (table, folded))
        assert short["log_odds"].to_numpy() == pytest.approx(whole["log_odds"].to_numpy())


def test_a_decisive_step_leaves_the_others_visible():
    votes = bars(["vote", "overlap"], [100, -200])
    assert votes == [(0.5, 1, "+100.00"), (1, 0, "-200.00"), (0.5, 0, "-100.00")]
    known = bars(["vote", "vote", "known answer"], [1, -2, 101])
    assert [bar.end for bar in known] == pytest.approx([2 / 3, 0, 1, 1])
    assert [bar.weight for bar in known] == ["+1.00", "-2.00", "decisive", "decisive"]


def test_a_saved_folder_explains_without_a_refit(result, tmp_path, cli):
    result.save(tmp_path)
    loaded, item = cobayes.load(tmp_path), "item0200"
    assert loaded.explain(item).equals(result.explain(item))
    assert "analysis" not in vars(loaded)
    assert not {path.stem for path in tmp_path.iterdir()} & set(grounds.GROUNDS)

    printed = json.loads(cli("explain", tmp_path, item, "--json").stdout)
    odds = printed["confidence"] / printed["runner_up_probability"]
    assert sum(step["log_odds"] for step in printed["steps"]) == pytest.approx(math.log(odds))
    missing = cli("explain", tmp_path, "item9")
    assert missing.returncode == 2
    assert "no item 'item9'" in missing.stderr


def test_print_keeps_users_text_harmless():
    result = cobayes.fit(votes_of(("x", "\x1b[2J<b>", "a"), ("x", "q", "b")))
    explanation = result.explain("x")
    assert "?[2J<b> says a" in str(explanation)
    assert "<b>" not in explanation._repr_html_()
    assert "shape: (1, 6)" in str(explanation.head(1))
