import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes
from cobayes.model.maths.intervals import student
from cobayes.model.observe.ratings import Evidence

WORDS = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]


def levels(table):
    return table.with_columns(((pl.col("label") - 50) / 14 + 3).round().clip(1, 5).cast(pl.Int64))


def rmse(result, gold):
    return cobayes.evaluate(result, gold)["rmse"]


@pytest.fixture(scope="module")
def scores(panel):
    made = panel()
    return made, cobayes.fit(made.votes)


def test_scores_get_values_that_beat_the_mean(scores):
    made, result = scores
    assert result.summary["scale"] == "numeric" and result.summary["alpha_level"] == "interval"
    assert result.items.columns == ["item", "value", "value_low", "value_high", "votes", "known"]
    mean = made.votes["label"].to_numpy().reshape(300, -1).mean(axis=1)
    figures = cobayes.evaluate(result, made.gold)
    assert figures["rmse"] < 0.9 * np.std(mean - made.gold["label"].to_numpy())
    assert figures["coverage"] > 0.95


def test_habits_are_recovered(scores):
    made, result = scores
    for name, tolerance in (("leniency", 2), ("range", 0.12), ("noise", 2.5)):
        assert result.assessors[name].to_numpy() == pytest.approx(
            getattr(made, name), abs=tolerance
        )
    assert set(result.assessors["status"]) == {"informative"}


def test_a_sweep_finds_the_mode_of_the_exact_posterior(scores):
    analysis = scores[1].analysis
    crowd, votes = analysis.rated[0].crowd, analysis.dataset.votes
    evidence, (a, b, noise) = Evidence(*analysis.shards.marked("evidence").T), crowd.raters
    y = (crowd.places[votes.label].reshape(300, -1) - crowd.units.centre) / crowd.units.spread
    t = np.linspace(-4, 4, 1601)[:, None, None]
    tail = crowd.tuning.tail
    density = -(tail + 1) / 2 * np.log1p((y - a - b * t) ** 2 / noise / tail).sum(axis=2)
    mode = t.ravel()[(density - (t[:, 0] - crowd.mean) ** 2 / crowd.var / 2).argmax(axis=0)]
    found = (evidence.shift + crowd.mean / crowd.var) / (evidence.precision + 1 / crowd.var)
    assert found == pytest.approx(mode, abs=0.02)


def test_students_quantile():
    assert [student(n) for n in (4, 10, 100)] == pytest.approx([2.776, 2.228, 1.984], abs=0.01)


def test_units_change_nothing(scores):
    made, result = scores
    other = cobayes.fit(made.votes.with_columns(pl.col("label") / 100 - 7)).items["value"]
    assert ((other + 7) * 100).to_numpy() == pytest.approx(result.items["value"].to_numpy())


def test_typos_and_spammers_cost_little(scores):
    made, result = scores
    random = np.random.default_rng(1)
    typos = made.votes.with_columns(pl.col("label") * np.where(random.random(2400) < 0.01, 10, 1))
    assert rmse(cobayes.fit(typos), made.gold) < 1.1 * rmse(result, made.gold)
    spam = [
        made.gold.with_columns(assessor=pl.lit(f"s{n}"), label=random.integers(0, 101, 300) * 1.0)
        for n in range(3)
    ]
    spammed = cobayes.fit(pl.concat([made.votes, *spam], how="diagonal"))
    assert rmse(spammed, made.gold) < 1.15 * rmse(result, made.gold)
    assert spammed.assessors.filter(status="guessing")["assessor"].to_list() == ["s0", "s1", "s2"]


def test_copies_share_a_voice(scores):
    made, result = scores
    worst = made.votes.filter(assessor=f"r{made.noise.argmax()}")
    copies = [worst.with_columns(assessor=pl.lit(f"copy{n}")) for n in range(4)]
    echoed = cobayes.fit(pl.concat([made.votes, *copies]))
    assert [len(group) for group in echoed.summary["echo_groups"]] == [5]
    assert rmse(echoed, made.gold) < 1.15 * rmse(result, made.gold)


def test_only_a_sample_corrects_a_shared_bias(panel):
    made = panel(shift=12)
    answers = made.gold.head(40)
    known, sampled = (cobayes.fit(made.votes, **{role: answers}) for role in ("known", "sample"))
    assert cobayes.evaluate(known, made.gold)["bias"] > 9
    figures = cobayes.evaluate(sampled, made.gold)
    assert abs(figures["bias"]) < 1.5 and figures["coverage"] > 0.9
    assert (known.summary["value_basis"], sampled.summary["value_basis"]) == ("panels", "sample")
    pinned = known.items.join(answers, on="item")
    assert pinned["value_low"].equals(pinned["label"]) and pinned["value"].equals(pinned["label"])


def test_a_trusted_assessor_overrules_a_biased_panel(panel):
    made = panel(shift=20)
    theirs = made.gold.head(50).with_columns(pl.col("label").round(), assessor=pl.lit("dr"))
    result = cobayes.fit(
        pl.concat([made.votes, theirs], how="diagonal"),
        assessors=pl.DataFrame({"assessor": ["dr"], "trusted": ["yes"]}),
    )
    assert rmse(result, made.gold.head(50)) < 3
    assert "trusted" in result.explain("i0")["kind"]


def test_an_item_column_helps_where_votes_are_few(panel):
    system = np.arange(300) % 3
    made = panel(truth=35 + 15.0 * system + 3 * np.random.default_rng(5).normal(size=300))
    votes = made.votes.sample(700, seed=0)
    described = cobayes.fit(votes, items=made.gold.select("item", system=system))
    assert described.summary["item_columns"] == ["system"]
    assert rmse(described, made.gold) < 0.8 * rmse(cobayes.fit(votes), made.gold)


def test_ordinal_votes_keep_their_probabilities(scores):
    votes = levels(scores[0].votes)
    result = cobayes.fit(votes)
    assert result.summary["scale"] == "ordinal"
    chances = result.items.select(f"p_{level}" for level in range(1, 6)).to_numpy()
    assert result.items["value"].to_numpy() == pytest.approx(chances @ np.arange(1, 6))
    assert {"accuracy", "rmse"} <= cobayes.evaluate(result, levels(scores[0].gold)).keys()
    assert {"accuracy", "leniency"} <= set(result.assessors.columns)
    assert "value" not in cobayes.fit(votes, scale="classes").items


@pytest.mark.parametrize("words", [WORDS, ["tiny", "small", "middling", "big", "huge"]])
def test_words_count_from_one(scores, words):
    votes = levels(scores[0].votes)
    worded = votes.with_columns(pl.col("label").replace_strict(range(1, 6), words))
    result = cobayes.fit(worded, labels=None if words is WORDS else words)
    assert result.summary["levels"] == words
    plain = cobayes.fit(votes).items["value"].to_numpy()
    assert result.items["value"].to_numpy() == pytest.approx(plain, abs=0.05)


def test_coded_genres_stay_classes(scores):
    random = np.random.default_rng(0)
    truth = np.repeat(random.integers(0, 10, 300), 8)
    label = np.where(random.random(2400) < 0.6, truth, random.integers(0, 10, 2400))
    assert cobayes.fit(scores[0].votes.with_columns(label=label)).summary["scale"] == "classes"


def test_very_many_distinct_numbers_keep_their_detail(panel):
    made = panel(items=2700)
    fine = made.votes.with_columns(pl.col("label") + np.random.default_rng(0).random(21600) / 1e3)
    values = [cobayes.fit(votes).items["value"].to_numpy() for votes in (made.votes, fine)]
    assert values[1] == pytest.approx(values[0], abs=0.02)


def test_each_criterion_has_its_own_scale(scores):
    made, alone = scores
    wide = made.votes.select("item", "assessor", style="label", truth=1 - pl.col("label") / 100)
    result = cobayes.fit(wide, label="style,truth")
    style, truth = (result.items.filter(criterion=name)["value"] for name in ("style", "truth"))
    assert np.sort(style) == pytest.approx(np.sort(alone.items["value"]), abs=0.05)
    assert (100 - 100 * truth).to_numpy() == pytest.approx(style.to_numpy(), abs=0.3)
    assert {"leniency_style", "noise_truth"} <= set(result.assessors.columns)
    assert result.estimate()["criterion"].to_list() == ["style", "truth"]
    applied = result.model.apply(wide)
    assert_frame_equal(applied.sort("item")[:, :], result.items.sort("item"), check_exact=False)


@pytest.mark.parametrize("coarsen", [levels, lambda table: table])
def test_a_saved_model_applies_as_it_was_fitted(scores, coarsen, tmp_path):
    votes, gold = coarsen(scores[0].votes), coarsen(scores[0].gold)
    cobayes.fit(votes, sample=gold.head(30)).save(tmp_path)
    items = cobayes.load(tmp_path).items.filter(~pl.col("known"))
    both = items.join(applied := cobayes.apply(tmp_path, votes), on="item")
    assert both["value"].to_numpy() == pytest.approx(both["value_right"].to_numpy(), abs=0.05)
    assert not applied.drift
    assert cobayes.evaluate(tmp_path / "items.csv", gold)["rmse"] > 0
    assert "How each assessor rates" in (tmp_path / "report.html").read_text("utf-8")


def test_apply_takes_new_numbers_and_notices_drift(scores, panel):
    later = panel(seed=3).votes
    later = later.with_columns(pl.col("label") + 0.5 + 25 * (pl.col("assessor") == "r2"))
    with pytest.warns(cobayes.DriftWarning, match="r2 rates higher"):
        assert len(scores[1].model.apply(later)) == 300
    with pytest.raises(cobayes.InputError, match="only numbers"):
        scores[1].model.apply(later.head(1).with_columns(label=pl.lit("good")))


def test_an_explanation_adds_up_to_the_value(scores):
    result = scores[1]
    steps = result.explain("i7")
    assert steps["kind"].to_list() == ["prior"] + ["vote"] * 8
    assert steps["total"][-1] == pytest.approx(result.items.filter(item="i7")["value"].item())
    assert "95% between" in str(steps)


def test_next_asks_where_votes_are_few(scores, tmp_path):
    votes = scores[0].votes.filter((pl.col("item") != "i5") | (pl.col("assessor") == "r0"))
    result = cobayes.fit(votes)
    questions = result.next(20)
    assert set(questions["item"]) == {"i5"} and len(questions) == 7
    assert "r0" not in questions["assessor"] and "narrow" in str(questions.advice)
    result.next(1, expert=True).save(tmp_path / "sheet.csv")
    sheet = pl.read_csv(tmp_path / "sheet.csv")
    assert sheet.select("item", "votes").row(0) == votes.filter(item="i5")["item", "label"].row(0)


def test_an_audit_becomes_a_sample(scores):
    made, result = scores[0], cobayes.fit(scores[0].votes)
    answers = result.audit(25, seed=0).select("item").join(made.gold, on="item")
    assert result.update(known=answers).summary["sample"] == 25


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda votes: cobayes.fit(votes).confusion(), "needs classes"),
        (lambda votes: cobayes.fit(votes, scale="numeric", model="User"), "is for classes"),
        (lambda votes: cobayes.export(cobayes.fit(votes), min=0.9), "votes are numbers"),
        (lambda votes: cobayes.fit(votes, scale="stars"), "choose classes"),
        (lambda votes: cobayes.fit(votes).audit(error_rate=0.1), "is for labels"),
    ],
)
def test_what_needs_classes_is_refused(scores, call, message):
    with pytest.raises(cobayes.InputError, match=message):
        call(scores[0].votes)
