"""Each mechanism, on claims simulated to need it."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobayes
from cobayes.data import encode
from cobayes.evaluation.claims import evaluate_claims, labelled
from cobayes.graph.evidence.claims import build_claims, claim_frames, claim_shares
from cobayes.inputs import TRIPLE, Inputs
from cobayes.model.claims import Claims
from cobayes.model.evidence import CERTAIN
from cobayes.model.maths.correction import Teachers
from cobayes.model.maths.logodds import logit, sigmoid

COLUMNS = ["source", *TRIPLE]


def frame(rows):
    return pl.DataFrame(rows, [*COLUMNS, "confidence"][: len(rows[0])], orient="row")


def simulate(accuracy, n=600, relation="r", extra=0.0, seed=0):
    """Sources name the truth or one of 20 objects; with `extra`, lists of true and false ones."""
    random, claims, gold = np.random.default_rng(seed), [], []
    for subject in map(str, range(n)):
        objects = [f"o{o}" for o in random.permutation(21)]
        count = 1 + random.poisson(extra)
        true, false = objects[:count], objects[count:]
        gold += [(subject, relation, o) for o in true]
        for source, chance in accuracy.items():
            said = [o for o in true if random.random() < chance]
            said += list(random.choice(false, random.poisson(0.2) if extra else 1 - len(said)))
            claims += [(source, subject, relation, str(o)) for o in said]
    return frame(claims), pl.DataFrame(gold, TRIPLE, orient="row")


class Fit:
    def __init__(self, claims, known=None, items=None, sampled=False, **options):
        self.inputs = Inputs(claims=claims, known=known, items=items)
        self.dataset = dataset = encode(self.inputs)
        self.model = build_claims(self.inputs, dataset, **options)
        self.zero = np.zeros(len(dataset.items))
        if sampled:
            self.model = Claims(self.model.table, Teachers(dataset.known >= 0, self.zero > 0))
        sign = np.where(dataset.known == dataset.true_class, 1, -1) * (dataset.known >= 0)
        self.term = self.model.update(self.zero, CERTAIN * sign)
        self.p = sigmoid(self.term + CERTAIN * sign)
        self.items = dataset.items.with_columns(probability=self.p)
        self.frames = claim_frames(self.model, self.inputs, dataset)
        self.sources = self.frames["sources"]

    def of(self, subject):
        return dict(self.items.filter(subject=subject).select("object", "probability").rows())

    def score(self, gold):
        return evaluate_claims(self.items, gold, self.inputs.known)


def answers(claims, gold, n):
    first = claims.filter(pl.col("subject").cast(int) < n).select(TRIPLE).unique()
    known = first.join(gold.with_columns(label=True), on=TRIPLE, how="left")
    return known.with_columns(pl.col("label").fill_null(False))


def test_reliability_is_recovered_and_probabilities_are_honest():
    accuracy = {"a": 0.9, "b": 0.7, "c": 0.6, "d": 0.5, "e": 0.3}
    claims, gold = simulate(accuracy)
    fit = Fit(claims)
    rate, low, high = fit.sources.select("^reliability.*$").to_numpy().T
    true = np.array(list(accuracy.values()))
    assert fit.model.reliability.precision == pytest.approx(true, abs=0.05)
    assert rate == pytest.approx(true, abs=0.11) and ((low < true) & (true < high)).all()
    assert fit.score(gold)["top_claim"] > 0.92
    assert (
        fit.score(gold)["calibration_error"] < 0.15
    )  # too modest, as these sources are independent
    assert (
        Fit(claims, answers(claims, gold, 50), sampled=True).score(gold)["calibration_error"] < 0.05
    )


def test_one_or_several_objects_is_learned_for_each_relation():
    accuracy = dict.fromkeys("abcde", 0.75)
    one, _ = simulate(accuracy, relation="born")
    many, gold = simulate(accuracy, relation="wrote", extra=1.0)
    fit = Fit(pl.concat([one, many]))
    relations = fit.frames["relations"]
    assert relations.select("relation", "multi_valued").rows() == [("born", False), ("wrote", True)]
    assert relations["several"][1] == pytest.approx(1 - np.exp(-1), abs=0.08)
    accepted = fit.items.filter(pl.col("probability") > 0.5, relation="born")
    assert accepted["subject"].is_unique().all()
    assert fit.score(gold)["f1"] > 0.94


def test_a_source_can_be_good_at_one_relation_and_bad_at_another():
    rest = {"c": 0.6, "d": 0.6}
    first, _ = simulate({"a": 0.95, "b": 0.15} | rest, relation="r")
    second, _ = simulate({"a": 0.15, "b": 0.95} | rest, relation="s", seed=1)
    dispute = [(source, "x", r, f"{r} by {source}") for source in "ab" for r in "rs"]
    p = Fit(pl.concat([first, second, frame(dispute)])).of("x")
    assert p["r by a"] > 3 * p["r by b"] and p["s by b"] > 3 * p["s by a"]


def test_copies_count_about_once():
    claims, gold = simulate({"weak": 0.5, "x": 0.8, "y": 0.8, "z": 0.8})
    weak = claims.filter(source="weak")
    fit = Fit(
        pl.concat([claims, *(weak.with_columns(source=pl.lit(f"copy{k}")) for k in range(4))])
    )
    assert fit.sources["independence"].to_list() == pytest.approx([0.2] * 5 + [1] * 3, abs=0.05)
    assert fit.score(gold)["top_claim"] > 0.9


def test_an_object_that_is_usually_wrong_is_doubted():
    claims, _ = simulate(dict.fromkeys("abcd", 0.8))
    junk = (pl.col("source") == "a") & (pl.col("subject").cast(int) < 80)
    claims = claims.with_columns(object=pl.when(junk).then(pl.lit("unknown")).otherwise("object"))
    p = Fit(pl.concat([claims, frame([("b", "x", "r", "unknown"), ("b", "y", "r", "o1")])]))
    assert p.of("x")["unknown"] < p.of("y")["o1"] - 0.1


@pytest.mark.parametrize("spelling", ["{}", '"{}"^^xsd:integer'])
def test_near_numbers_support_each_other(spelling):
    values = [spelling.format(number) for number in (100, 101, 103, 5000)]
    p = Fit(frame([(f"s{k}", "x", "r", value) for k, value in enumerate(values)])).of("x")
    assert min(p, key=p.get) == values[-1] and max(p, key=p.get) == values[1]


def test_numbers_that_are_only_codes_act_as_words():
    claims, _ = simulate(dict.fromkeys("abc", 0.7))
    words = Fit(claims).items.with_columns(pl.col("object").str.slice(1)).sort(TRIPLE)
    codes = Fit(claims.with_columns(pl.col("object").str.slice(1))).items.sort(TRIPLE)
    assert codes["probability"].to_numpy() == pytest.approx(words["probability"].to_numpy())


def test_errors_that_lean_one_way_are_learned():
    random, rows = np.random.default_rng(0), [("a", "x", "r", "500"), ("b", "x", "r", "510")]
    for subject, true in enumerate(random.integers(100, 10_000, 300)):
        for source in "abcd":
            error = random.integers(1, 30) * (random.random() < 0.3)
            rows.append((source, str(subject), "r", str(true + error)))
    p = Fit(frame(rows)).of("x")
    assert p["500"] > 3 * p["510"]


def rated(n=3000):
    """Three calibrated classifiers and one that guesses, on classes of unlike base rates."""
    random, rows, gold = np.random.default_rng(0), [], []
    for subject in range(n // 2):
        for kind, rate in ("common", 0.4), ("rare", 0.03):
            true = random.random() < rate
            gold.append((str(subject), "type", kind, true))
            for source in "a", "b", "c", "noise":
                signal = random.normal(0 if source == "noise" else 0.8 if true else -0.8)
                confidence = float(sigmoid(logit(np.array(rate)) + 1.6 * signal))
                rows.append((source, str(subject), "type", kind, confidence))
    return frame(rows), pl.DataFrame(gold, [*TRIPLE, "label"], orient="row")


def test_confidences_count_their_base_rate_once_and_noise_is_distrusted():
    claims, gold = rated()
    fit = Fit(claims)
    mean = claims.group_by(TRIPLE).agg(probability=pl.mean("confidence"))
    assert fit.score(gold)["log_loss"] < 0.7 * evaluate_claims(mean, gold)["log_loss"]
    trust = fit.sources["confidence_trust"].to_list()
    assert min(trust[:3]) > 0.8 and trust[3] < 0.6


@pytest.mark.parametrize("scale", [0.1, 1.0])
def test_a_lone_source_keeps_its_confidences_but_settles_nothing_as_true(scale):
    stated = np.linspace(0.05, 0.99, 40) * scale
    fit = Fit(frame([("a", f"s{k:02}", "r", f"o{k}", c) for k, c in enumerate(stated)]))
    assert fit.p == pytest.approx(stated, abs=0.17 * scale**0.5)
    assert (np.diff(fit.p) > 0).all() and fit.p.max() < 0.9


def test_a_sample_tells_two_sources_apart():
    claims, gold = simulate({"a": 0.5, "b": 0.95})
    assert Fit(claims).score(gold)["top_claim"] < 0.85
    assert Fit(claims, answers(claims, gold, 40), sampled=True).score(gold)["top_claim"] > 0.92


@pytest.mark.parametrize("sources", ["a", "abc"])
@pytest.mark.parametrize("way", ["corrections", "true", "false"])
def test_picked_answers_do_no_harm(sources, way):
    claims, gold = simulate(dict.fromkeys(sources, 0.7))
    right = (pl.col("probability") > 0.5) == pl.col("true")
    before = labelled(Fit(claims).items, gold)
    chosen = {"corrections": ~right, "true": pl.col("true"), "false": ~pl.col("true")}[way]
    known = before.filter(chosen).head(50).select(*TRIPLE, label="true")
    after = labelled(Fit(claims, known).items, gold)
    old, new = (
        t.join(known, TRIPLE, how="anti").select(right.mean()).item() for t in (before, after)
    )
    assert new > old - 0.015


@pytest.mark.parametrize("accuracy", [0.2, 0.85])
def test_a_lone_source_is_unknown_until_a_sample_checks_it(accuracy):
    claims, gold = simulate({"a": accuracy})
    for known, widths in (None, (0.5, 1)), (answers(claims, gold, 100), (0.1, 0.2)):
        fit = Fit(claims, known, sampled=True)
        rate, low, high = fit.sources.select("^reliability.*$").row(0)
        assert rate == pytest.approx(fit.p.mean()) and widths[0] < high - low < widths[1]
        assert 0.5 < rate < 0.65 if known is None else low < accuracy < high


def test_without_its_lesson_the_term_does_not_betray_the_sample():
    claims, gold = simulate({"a": 0.7})
    claims = claims.with_columns(object=pl.col("object") + "-" + pl.col("subject"))
    gold = gold.with_columns(object=pl.col("object") + "-" + pl.col("subject"))
    fit = Fit(claims, answers(claims, gold, 100), sampled=True)
    lesson = fit.model.lesson(len(fit.term))
    assert np.ptp(fit.term - lesson) < 1e-9 < abs(lesson).min()


def test_two_sources_that_agree_settle_nothing_and_many_do():
    for sources, settles in ("ab", False), ("abcdefgh", True):
        assert (Fit(simulate(dict.fromkeys(sources, 0.9))[0]).p.max() >= 0.95) == settles


def test_people_outweigh_extractors_and_teach_about_them():
    claims, gold = simulate({"a": 0.15, "b": 0.15}, n=1000)
    claims = claims.with_columns(
        pl.col("object").replace({f"o{k}": f"o{k % 3}" for k in range(21)})
    )
    truth, random = answers(claims, gold, 1000).sort(TRIPLE), np.random.default_rng(0)
    asked = truth.sample(100, seed=0)
    votes = pl.concat(
        asked.with_columns(pl.col("label") ^ pl.Series(random.random(100) < 0.05), assessor=k)
        for k in range(3)
    )
    result = cobayes.fit(votes, claims=claims)
    assert cobayes.fit(claims=claims).items["p_true"].mean() > truth["label"].mean() + 0.25
    assert result.items["p_true"].mean() == pytest.approx(truth["label"].mean(), abs=0.08)
    assert result.assessors["accuracy"].min() > 0.85
    refused = votes.group_by(TRIPLE).agg(pl.col("label").any()).filter(~pl.col("label"))
    assert result.items.join(refused, TRIPLE)["p_true"].max() < 0.2


def test_a_list_of_truths_does_not_make_everything_true():
    claims, gold = simulate(dict.fromkeys("abc", 0.7), extra=1.0)
    truths = answers(claims, gold, 300).filter("label")
    assert Fit(claims, truths).score(gold)["log_loss"] < Fit(claims).score(gold)["log_loss"] + 0.05


DISPUTE = frame([("a", "x", "r", "p"), ("b", "x", "r", "p"), ("c", "x", "r", "q")])


def test_other_evidence_for_one_object_counts_against_its_rivals():
    fit = Fit(DISPUTE)
    after = fit.model.update(fit.zero, np.array([0.0, 5.0]))
    assert after[0] < 0 < fit.term[0]


def test_two_known_truths_stand_together():
    known = DISPUTE.select(TRIPLE).unique().with_columns(label=True)
    assert Fit(DISPUTE, known).p == pytest.approx([1, 1])


def test_a_functional_relation_leaves_rivalry_to_the_logical_model():
    odds = np.exp(Fit(DISPUTE, functional=["r"]).term)
    assert odds[1] > 1
    assert odds / (1 + odds.sum()) == pytest.approx(Fit(DISPUTE).p, abs=0.05)


def test_unclaimed_statements_are_doubted_only_where_sources_named_others():
    items = pl.DataFrame([("x", "r", "z"), ("y", "r", "z")], TRIPLE, orient="row")
    fit = Fit(DISPUTE, items=items)
    assert fit.of("x")["z"] < 0.1 and fit.of("y")["z"] == 0.5


def test_the_base_rate_replaces_a_learned_prior_but_not_a_given_one():
    claims, _ = simulate(dict.fromkeys("abc", 0.7), n=50)
    fit = Fit(claims)
    prior = fit.zero - 3
    learned = build_claims(fit.inputs, fit.dataset).update(prior, fit.zero)
    assert prior + learned == pytest.approx(fit.term)
    given = Fit(claims, items=fit.items.select(*TRIPLE, prior=0.05))
    assert sigmoid(prior + given.model.update(prior, fit.zero)).mean() < 0.8 * fit.p.mean()


def test_one_subject_may_have_100_000_objects():
    objects = pl.int_range(100_000, eager=True).cast(str)
    claims = pl.DataFrame({"source": objects, "subject": "x", "relation": "r", "object": objects})
    p = Fit(claims).p
    assert len(p) == 100_000 and p.min() > 0 and p.max() < 1e-4


confidences = st.sampled_from([None, None, 0.0, 0.2, 0.9, 1.0])
objects = st.sampled_from(["p", "q", "0", "-1", "2.5", "1e308", "inf"])
claim = st.tuples(*map(st.sampled_from, ["abcd", "xyz", "rs"]), objects, confidences)


@given(st.lists(claim, min_size=1, max_size=25), st.randoms())
def test_any_claims_give_finite_shares_that_add_up_in_any_order(rows, random):
    fit = Fit(frame(rows))
    shuffled = Fit(frame(random.sample(rows * 2, 2 * len(rows))))
    assert np.array_equal(fit.term, shuffled.term)

    others = np.array([random.choice([0, 0, 2, -3, CERTAIN, -CERTAIN]) for _ in fit.zero])
    term = fit.model.update(fit.zero + 0.5, others)
    frames = claim_frames(fit.model, fit.inputs, fit.dataset)
    sums = claim_shares(fit.model).group_by("code").agg(pl.sum("log_odds")).sort("code")["log_odds"]
    assert np.isfinite(term).all() and sums.to_numpy() == pytest.approx(term)
    assert frames["sources"]["reliability_low"].is_between(-1e-9, 1).all()


@pytest.mark.parametrize(
    ("name", "measure", "least"),
    [
        ("birthplaces", "top_claim", 0.94),
        ("llm_triples", "average_precision", 0.68),
        ("population", "top_claim", 0.82),
        ("weather", "top_claim", 0.64),
        ("books", "f1", 0.92),
    ],
)
def test_public_sets(shared, name, measure, least):
    claims, gold = (
        pl.read_csv(shared / "data/claims" / name / f"{file}.csv", infer_schema=False)
        for file in ("claims", "gold")
    )
    figures = evaluate_claims(cobayes.fit(claims=claims).items, gold)
    assert figures[measure] >= least and (figures["wrong_among_settled"] or 0) <= 0.1


def test_votes_and_claims_beat_either_alone():
    claims, gold = simulate({"a": 0.9, "b": 0.5, "c": 0.5})
    statements, random = answers(claims, gold, 600).sort(TRIPLE), np.random.default_rng(0)
    votes = pl.concat(
        statements.with_columns(
            pl.col("label") ^ pl.Series(random.random(len(statements)) < 0.25), assessor=k
        )
        for k in range(3)
    )
    fits = cobayes.fit(votes), cobayes.fit(claims=claims), cobayes.fit(votes, claims=claims)
    *alone, both = (evaluate_claims(fit.items, gold)["log_loss"] for fit in fits)
    assert both < 0.8 * min(alone)
    assert fits[2].sources["reliability"].to_list() == pytest.approx([0.9, 0.5, 0.5], abs=0.06)
