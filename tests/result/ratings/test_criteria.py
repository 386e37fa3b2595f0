"""Criteria on different scales are each fitted as they would be alone."""

import pickle

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import cobayes
from cobayes.cli import app

NAMES = "quality", "safe", "stars", "topic"


def rubric(items=60, first=0):
    random, item = np.random.default_rng(first), np.arange(items).repeat(4)
    truth = random.normal(size=(items, 4))
    said = truth[item] + 0.5 * random.normal(size=(len(item), 4))

    def table(x):
        return {
            "quality": np.rint(50 + 15 * x[:, 0]).astype(int),
            "safe": np.where(x[:, 1] > 0, "yes", "no"),
            "stars": np.rint(3 + x[:, 2]).clip(1, 5).astype(int),
            "topic": np.array(["art", "law", "sport"])[np.digitize(x[:, 3], [-0.5, 0.5])],
        }

    ids = {"prompt": (first + item) // 2, "system": np.where(item % 2, "b", "a")}
    votes = pl.DataFrame(ids | {"judge": list("wxyz") * items} | table(said))
    gold = pl.DataFrame({k: v[::4] for k, v in ids.items()} | table(truth))
    gold = gold.cast(pl.String).unpivot(index=list(ids), value_name="label")
    return votes, gold.select(
        pl.concat_str(pl.exclude("label"), separator="#").alias("item"), "label"
    )


def fit(votes, label=",".join(NAMES), **options):  # noqa: B008
    return cobayes.fit(votes, item="prompt,system", assessor="judge", label=label, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    fit(rubric()[0]).save(path := tmp_path_factory.mktemp("rubric"))
    return path


@pytest.mark.parametrize(
    ("name", "scale", "column"),
    [("quality", "numeric", "value"), ("safe", "classes", "p_yes"), ("stars", "ordinal", "p_4")],
)
def test_each_is_as_it_would_be_alone(folder, name, scale, column):
    result, alone = (
        cobayes.load(folder),
        fit(rubric()[0].select("prompt", "system", "judge", name), name),
    )
    (own,) = (part for part in result.summary["scales"] if part["criteria"] == [name])
    assert own["scale"] == alone.summary["scale"] == scale
    ours = result.items.filter(criterion=name)[column]
    assert np.sort(ours) == pytest.approx(np.sort(alone.items[column]))
    assert result.items[column].count() < len(result.items)


@pytest.mark.parametrize(
    ("other", "apart"),
    [
        (6 - pl.col("stars"), False),
        (pl.col("stars").clip(4), False),
        (pl.lit(5), False),
        ((pl.col("quality") // 10).clip(1, 10), True),
        ((pl.col("stars") > 3).cast(int), True),
    ],
)
def test_criteria_on_one_scale_stay_one_fit(other, apart):
    votes = rubric()[0].select("prompt", "system", "judge", "stars", other=other)
    assert fit(votes, "stars,other").summary["scale"] == ("mixed" if apart else "ordinal")


def test_decimal_commas_beside_words_are_numbers():
    votes = rubric(20)[0].with_columns((pl.col("quality") / 4).cast(pl.String))
    commas = votes.with_columns(pl.col("quality").str.replace(".", ",", literal=True))
    assert fit(commas, "quality,safe").items.equals(fit(votes, "quality,safe").items)


def test_a_lone_judges_criteria_have_their_scales():
    votes = rubric()[0].filter(judge="w").drop("topic")
    scales = fit(votes, "quality,safe,stars").summary["scales"]
    assert [part["scale"] for part in scales] == ["numeric", "classes", "ordinal"]


def test_coded_classes_with_many_attributes_stay_one_fit():
    random, item = np.random.default_rng(0), np.arange(600).repeat(3)
    truth = random.geometric(0.4, 600).clip(max=6)[item]
    label = np.where(random.random(1800) < 0.7, truth, random.geometric(0.4, 1800).clip(max=6))
    votes = pl.DataFrame({"item": item, "assessor": list("abc") * 600, "label": label})
    items = pl.DataFrame({"item": np.arange(600), "attribute": np.arange(600) % 30})
    assert cobayes.fit(votes, items=items).summary["scale"] == "classes"


def test_the_model_applies_to_each(folder):
    items, applied = cobayes.load(folder).items, cobayes.apply(folder, rubric()[0])
    assert applied.columns == items.columns
    both = items.join(applied, on="item")
    assert len(both) == 240 and both["label"].equals(both["label_right"])
    assert (both["value"] - both["value_right"]).abs().max() < 0.05


def test_means_differences_and_scores_are_by_criterion(folder):
    result, (votes, gold) = pickle.loads(pickle.dumps(cobayes.load(folder))), rubric()
    means = result.estimate(by="system", mean=True).filter(system="a")
    assert means["criterion"].to_list() == ["quality", "safe", "stars"]
    plain = votes.filter(system="a").select("quality", "stars").mean()
    assert means["mean"][::2].to_list() == pytest.approx(plain.row(0), rel=0.03)
    safe = next(part for part in result.parts if part.summary["classes"] == ["no", "yes"])
    share = safe.estimate(by="system").filter(system="a", label="yes")["share"].item()
    assert means["mean"][1] == pytest.approx(share)
    differences = result.estimate(by="system", compare="a,b", on="prompt")
    assert len(differences) == 3 and differences.assumptions[-1].endswith("no mean: topic.")
    figures = cobayes.evaluate(folder / "items.csv", gold)["criteria"]
    assert figures["quality"]["nrmse"] < 0.4 and figures["topic"]["accuracy"] > 0.75


def test_an_audit_and_new_votes_reach_each_scale(folder):
    result, gold = cobayes.load(folder), rubric()[1]
    answers = result.audit(40, seed=0).select("item").join(gold, on="item")
    result = result.update(known=answers).update(rubric(10, first=60)[0])
    assert [part["sample"] for part in result.summary["scales"]] == [10] * 4
    assert result.summary["items"] == 280 and result.summary["scales"][1]["unsampled_items"] == 10


def test_questions_span_the_scales_within_each_capacity():
    result = fit(rubric()[0].sample(130, seed=0))
    questions = result.next(100, capacity=10, assessor=["w", "x"])
    assert questions["assessor"].value_counts()["count"].to_list() == [10, 10]
    assert result.next(200)["item"].str.split("#").list.last().n_unique() == 4
    pairs = questions.select("item", "assessor")
    assert result.predict(pairs).select("item", "assessor").equals(pairs)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("explain {} 3#a#topic", "says"),
        ("explain {} 3#a#quality", "95% between"),
        ("estimate {}", "sport"),
        ("panel {}", "stars: The cheapest"),
        ("agreement {}", "Criterion: safe"),
        ("export {} -o {}/../labels.csv --min 0.5", "items"),
        ("next {} -n 5 --expert -o {}/../sheet.csv", "Wrote 5"),
    ],
)
def test_the_commands(folder, command, shown):
    ran = CliRunner().invoke(app, [word.format(folder) for word in command.split()])
    assert shown in ran.output, ran.exception


def test_an_update_may_bring_a_criterion_on_another_scale(tmp_path):
    votes = rubric()[0].cast(pl.String).unpivot(NAMES, index=["prompt", "system", "judge"])
    votes = votes.rename({"variable": "criterion", "value": "score"})
    first = votes.filter(criterion="stars")
    cobayes.fit(first, item="prompt,system,criterion", assessor="judge").save(tmp_path)
    result = cobayes.update(tmp_path, votes.filter(criterion="safe"))
    assert [part["scale"] for part in result.summary["scales"]] == ["classes", "ordinal"]


def test_other_tables_may_name_items_as_the_votes_do():
    votes = rubric()[0]
    prompts = pl.DataFrame({"prompt": range(30), "is_long": [True, False] * 15})
    wide = votes.filter(judge="w").drop("judge")
    result = fit(votes, items=prompts, sample=wide.gather_every(5))
    assert (result.summary["items"], result.summary["sample"]) == (240, 48)
    assert result.estimate(by="is_long", mean=True)["items"].to_list() == [30] * 6
    assert cobayes.evaluate(result, wide)["criteria"]["stars"]["items"] == 48
