"""A sample that the votes show to be picked counts as known answers, and a random one stays."""

import numpy as np
import polars as pl
import pytest

import cobayes

CROWD = cobayes.simulate(1500, 12, 5, seed=1)
TRUTH = CROWD.truth.select("item", "label")


def only_known(result):
    noted = any("no random sample" in note for note in result.summary["notes"])
    assert noted == (result.summary["sample"] == 0)
    return noted


def rated(n=600, seed=0):
    random = np.random.default_rng(seed)
    truth, item = random.normal(3, 1, n), np.arange(n).repeat(4)
    label = (truth[item] + random.normal(0, 0.6, 4 * n)).round(1)
    votes = pl.DataFrame({"item": item, "assessor": list("abcd") * n, "label": label})
    return votes, pl.DataFrame({"item": range(n), "label": truth.round(2)})


def by_criterion(**tables):
    return pl.concat(t.cast(pl.String).with_columns(criterion=pl.lit(n)) for n, t in tables.items())


@pytest.fixture(scope="module")
def plain():
    return cobayes.fit(CROWD.votes)


@pytest.mark.parametrize("n", [15, 100])
def test_answers_of_one_class_do_not_turn_the_other_labels(plain, n, tmp_path):
    listed = TRUTH.filter(label="yes")[:n]
    rest = TRUTH.join(listed, on="item", how="anti")
    before = cobayes.evaluate(plain, rest)["accuracy"]
    for result in (cobayes.fit(CROWD.votes, sample=listed), plain.update(sample=listed)):
        assert only_known(result) and result.summary["known"] == n
        assert cobayes.evaluate(result, rest)["accuracy"] > before - 0.01
        assert result.summary["error_rate_high"] > 1 - before
    result.save(tmp_path / "out")
    assert "sample" not in cobayes.load(tmp_path / "out").estimate()["basis"]
    drawn = rest.sample(100, seed=0)
    assert cobayes.update(tmp_path / "out", sample=drawn).summary["sample"] == 100


def test_a_skewed_mix_and_easy_items_back_no_error_rate(plain):
    skewed = pl.concat([TRUTH.filter(label="yes")[:135], TRUTH.filter(label="no")[:15]])
    surest = plain.items.sort("confidence", descending=True)[:100]
    for picked in (skewed, TRUTH.join(surest, on="item", how="semi")):
        assert only_known(cobayes.fit(CROWD.votes, sample=picked))


def test_the_best_rated_items_are_no_sample():
    votes, truth = rated()
    assert only_known(cobayes.fit(votes, sample=truth.top_k(60, by="label")))
    assert not only_known(cobayes.fit(votes, sample=truth[:60]))


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_random_samples_stay(classes):
    crowd = cobayes.simulate(400, 10, 3, classes=classes, seed=classes)
    for seed, n in enumerate((8, 25, 100, 300, 398)):
        sample = crowd.truth.select("item", "label").sample(n, seed=seed)
        assert cobayes.fit(crowd.votes, sample=sample).summary["sample"] == n


@pytest.mark.parametrize(("rows", "where"), [(1, "below"), (-1, "above")])
def test_answers_that_slipped_by_a_row_are_refused(plain, rows, where):
    def slipped(truth):
        drawn = truth.sample(200, seed=0, shuffle=True)
        return drawn.with_columns(pl.col("label").shift(rows, fill_value=drawn["label"][0]))

    for votes, truth in ((CROWD.votes, TRUTH), rated()):
        with pytest.raises(cobayes.InputError, match=f"one row {where}"):
            cobayes.fit(votes, sample=slipped(truth))
    with pytest.raises(cobayes.InputError, match=f"one row {where}"):
        plain.update(sample=slipped(TRUTH))


def test_answers_unrelated_to_the_votes_are_named_as_the_cause_of_doubt():
    drawn = TRUTH.sample(200, seed=0)
    own, mixed = (
        cobayes.fit(CROWD.votes, sample=sample).summary
        for sample in (drawn, drawn.with_columns(pl.col("label").shuffle(1)))
    )
    assert "chance" in " ".join(mixed["notes"]) and mixed["error_rate_high"] > 0.4
    assert "chance" not in " ".join(own["notes"])


def test_a_sample_that_misses_a_rare_class_stays():
    random, item = np.random.default_rng(0), np.arange(2000).repeat(3)
    label = (item >= 1980) ^ (random.random(6000) < 0.1)
    votes = pl.DataFrame({"item": item, "assessor": list("abc") * 2000, "label": label})
    sample = pl.DataFrame({"item": range(100), "label": False})
    assert not only_known(cobayes.fit(votes, sample=sample))


def test_each_criterion_is_vetted_on_its_own(tmp_path):
    scores, values = rated(1500)
    ids = pl.lit(TRUTH["item"]).gather(pl.col("item"))
    votes = by_criterion(safe=CROWD.votes, quality=scores.with_columns(item=ids))
    listed, drawn = TRUTH.filter(label="yes")[:60], values[:60].with_columns(item=ids)
    sample = by_criterion(safe=listed, quality=drawn)
    result = cobayes.fit(votes, sample=sample, item="item,criterion")
    assert result.summary["sample"] == 60
    result.save(tmp_path / "out")
    assert cobayes.load(tmp_path / "out").estimate().equals(result.estimate())
    assert cobayes.fit(votes, item="item,criterion").update(sample=sample).summary["sample"] == 60


def test_answers_on_items_that_nobody_judged_are_not_errors():
    votes = CROWD.votes.join(TRUTH[:750], on="item", how="semi")
    sample = TRUTH.sample(200, seed=0)
    whole, own = (
        cobayes.fit(votes, sample=answers).summary
        for answers in (sample, sample.join(votes, on="item", how="semi"))
    )
    assert whole["sample"] == own["sample"] < 150
    assert whole["sample_wrong"] == pytest.approx(own["sample_wrong"], abs=1)
    for end in ("error_rate_low", "error_rate_high"):
        assert whole[end] * whole["items"] == pytest.approx(own[end] * own["items"], abs=3)


def claimed():
    random = np.random.default_rng(0)
    said = [
        (source, f"s{n}", "bornIn", "right" if random.random() < 0.6 else f"wrong {source}")
        for n in range(400)
        for source in "abc"
    ]
    claims = pl.DataFrame(said, ["source", "subject", "relation", "object"], orient="row")
    answers = claims.drop("source").unique(maintain_order=True)
    return claims, answers.with_columns(label=pl.col("object") == "right")


def test_a_list_of_true_statements_is_no_sample():
    claims, answers = claimed()
    true = answers.filter("label")[:40]
    unclaimed = true.with_columns(object=pl.lit("another"))
    for listed in (true, answers.filter(label=False)[:40], unclaimed):
        assert only_known(cobayes.fit(claims=claims, sample=listed))
    assert not only_known(cobayes.fit(claims=claims, sample=answers.sample(40, seed=0)))


@pytest.mark.parametrize("people", [1, 100])
def test_reports_of_errors_do_not_sink_the_other_claims(people):
    claims, answers = claimed()
    reports = answers.filter(label=False)[:100].with_columns(assessor=pl.row_index() % people)
    rest = answers.join(reports, on="subject", how="anti").drop("label")
    before, after = (
        cobayes.fit(votes, claims=claims).items.join(rest, on=rest.columns)["p_true"].mean()
        for votes in (None, reports)
    )
    assert after == pytest.approx(before, abs=0.03)
