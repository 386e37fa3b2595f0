"""The scores of `trust.py`, through the library as users call it."""

import hashlib
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import cobayes

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
GROUPS = "crowd", "quiz", "judges", "harder"
# Sets that share items or workers are left out together.
RELATIVES = {
    "CF_amt": "CF",
    "SP_amt": "SP",
    "polarity": "SP",
    "trec": "relevance",
    "dbpedia_mixed": "dbpedia_crowd",
    "llm_dbpedia": "dbpedia_crowd",
    "llm_relevance4": "llm_relevance",
    "medical_cause": "medical_relations",
    "medical_treat": "medical_relations",
}
DRAWS = 12


def family(name):
    return "quiz" if name.startswith("quiz") else RELATIVES.get(name, name)


def sets(data):
    return [path.parent for group in GROUPS for path in sorted(data.glob(f"{group}/*/votes.csv"))]


def text_table(path):
    return pl.read_csv(path, infer_schema=False)


def gold(folder):
    """In the order of the SHA-1 of the ids, whose first rows are "a sample".

    Answers that nobody ever voted for are left out, as they are from the peers' figures.
    """
    voted = text_table(folder / "votes.csv")["label"].unique()
    table = text_table(folder / "gold.csv").filter(pl.col("label").is_in(voted.implode()))
    return table.sort(pl.Series(hashlib.sha1(item.encode()).hexdigest() for item in table["item"]))


def classified(data):
    """The family, votes, a classifier's columns and gold of each set with text, at each budget."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    for name in ("polarity", "medical_cause", "medical_treat"):
        folder = data / "content" / name
        everything = text_table(folder / "votes.csv").sample(fraction=1, shuffle=True, seed=0)
        for budget in (1, 3, 100):
            votes = everything.group_by("item", maintain_order=True).head(budget)
            items = cobayes.fit(votes).items.join(text_table(folder / "items.csv"), on="item")
            words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)).fit_transform(
                items["text"]
            )
            labels = items["label"].to_numpy()
            chances = cross_val_predict(
                LogisticRegression(C=10), words, labels, method="predict_proba"
            )
            columns = {
                f"p_{label}": p for label, p in zip(np.unique(labels), chances.T, strict=True)
            }
            yield family(name), votes, items.select("item").with_columns(**columns), gold(folder)


def scored(result, answers):
    """`evaluate`, and the shares of the scored items that are settled, and settled and wrong."""
    figures = cobayes.evaluate(result, answers)
    items = result.items.filter(~pl.col("known")).join(answers, on="item")
    settled = items["confidence"] >= 0.95
    wrong = items["label"].str.to_lowercase() != items["label_right"].str.to_lowercase()
    return {
        "accuracy": figures["accuracy"],
        "log_loss": figures["log_loss"],
        "settled": settled.mean(),
        "settled_wrong": (settled & wrong).mean(),
    }


def without_answers(answers, result):
    figures, (low, high) = (
        scored(result, answers),
        (result.summary[f"error_rate_{end}"] for end in ("low", "high")),
    )
    return figures | {
        "covered": float(low <= 1 - figures["accuracy"] <= high),
        "width": high - low,
    }


def picked(folder, answers, result):
    """The most accuracy that 10 or 50 picked answers cost the other items."""
    items = result.items.join(answers, on="item", suffix="_gold", maintain_order="right")
    rarest = (
        items["label_gold"]
        .value_counts()
        .filter(pl.col("count") >= 50)
        .sort("count", "label_gold")[0, 0]
    )
    ways = (
        items.filter(pl.col("label") != pl.col("label_gold")),
        items.sort("confidence", maintain_order=True),
        items.filter(label_gold=rarest),
    )
    losses = []
    for known in (way[:n].select("item", label="label_gold") for way in ways for n in (10, 50)):
        rest = answers.join(known, on="item", how="anti")
        after = cobayes.fit(folder / "votes.csv", known=known)
        losses.append(scored(result, rest)["accuracy"] - scored(after, rest)["accuracy"])
    return max(losses)


def interval_covers(folder, answers):
    """How often the range from 100 random answers holds, on the items that have gold."""
    votes = text_table(folder / "votes.csv").join(answers[:3000], on="item", how="semi")
    answers = answers.join(votes, on="item", how="semi")
    votes, held = votes.join(answers, on="item", how="semi"), []
    for seed in range(DRAWS):
        result = cobayes.fit(votes, sample=answers.sample(100, seed=seed))
        items, summary = result.items.join(answers, on="item"), result.summary
        rate = (items["label"] != items["label_right"]).mean()
        held.append(summary["error_rate_low"] <= rate <= summary["error_rate_high"])
    return np.mean(held)


def runs(folder):
    answers, result = gold(folder), cobayes.fit(folder / "votes.csv")
    row = without_answers(answers, result)
    yield (
        "votes",
        row | ({"lost_to_picks": picked(folder, answers, result)} if len(answers) >= 500 else {}),
    )
    if (folder / "items.csv").exists():
        given = {
            role: path
            for role in ("items", "assessors")
            if (path := folder / f"{role}.csv").exists()
        }
        yield "the same, without features", scored(result, answers)
        yield "with features", scored(cobayes.fit(folder / "votes.csv", **given), answers)
    if len(answers) >= 250:
        for size in (25, 100):
            result = cobayes.fit(folder / "votes.csv", sample=answers[:size])
            row = scored(result, answers[100:])
            yield (
                f"sample of {size}",
                row | ({"covered": interval_covers(folder, answers)} if size == 100 else {}),
            )


def report(data, tunings):
    rows = []
    for folder in sets(data):
        with patch("cobayes.pipeline.fitting.TUNING", tunings[family(folder.name)]):
            names = {"group": folder.parent.name, "set": folder.name}
            rows += [names | {"run": run} | row for run, row in runs(folder)]
    peers = pl.read_csv(data / "harder" / "peers.csv").filter(method="smoothed vote share")
    scores = pl.DataFrame(rows, infer_schema_length=None).join(
        peers.select("set", majority="accuracy"), on="set", maintain_order="left"
    )
    means = [
        pl.len().alias("sets"),
        pl.mean("accuracy", "log_loss", "settled"),
        (pl.sum("settled_wrong") / pl.sum("settled")).alias("wrong_among_settled"),
        pl.mean("covered", "width"),
        pl.max("lost_to_picks"),
    ]
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=4):
        pl.Config.set_tbl_formatting("ASCII_MARKDOWN").set_tbl_hide_column_data_types()
        print(scores.filter(run="votes").drop("run"))
        print(scores.filter(run="votes").group_by("group", maintain_order=True).agg(means))
        print(scores.group_by("run", maintain_order=True).agg(means))
