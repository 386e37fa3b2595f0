"""Score every set of votes in the data folder, beside the peers' recorded figures.

python benchmarks/accuracy.py [DATA]
"""

import argparse
from pathlib import Path

import polars as pl

import cobayes

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
GROUPS = {
    "crowd": "crowd/*",
    "quiz": "quiz/*",
    "judges": "judges/*",
    "places": "graphs/places-*",
}
RUNS = {
    "votes": (),
    "features": ("items", "assessors"),
    "known": ("known",),
    "known, features": ("known", "items", "assessors"),
}


def score(folder, tables):
    given = {name: folder / f"{name}.csv" for name in tables if (folder / f"{name}.csv").exists()}
    if "known" in tables and "known" not in given:
        return None
    result = cobayes.fit(folder / "votes.csv", **given)
    gold = pl.read_csv(folder / "gold.csv", infer_schema=False)
    sure = result.items.filter(pl.col("confidence") > 0.99, ~pl.col("known")).join(gold, on="item")
    wrong = sure["label"].str.to_lowercase() != sure["label_right"].str.to_lowercase()
    figures = cobayes.evaluate(result, gold)
    used = result.summary["item_columns"] + result.summary["assessor_columns"]
    return {
        **{name: figures[name] for name in ("accuracy", "log_loss", "calibration_error")},
        "above_0.99": len(sure),
        "of_them_wrong": wrong.sum(),
        "used": " ".join(used),
    }


def by_group(scores, *keys):
    """Mean accuracy and geometric-mean log loss."""
    return scores.group_by("group", *keys, maintain_order=True).agg(
        pl.len().alias("sets"),
        pl.mean("accuracy"),
        pl.col("log_loss").log().mean().exp(),
        pl.col("^(above_0.99|of_them_wrong)$").sum(),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    data = parser.parse_args().data
    scores = pl.DataFrame(
        {"group": group, "set": folder.name, "run": run, **figures}
        for group, pattern in GROUPS.items()
        for run, tables in RUNS.items()
        for folder in sorted(data.glob(pattern))
        if (figures := score(folder, tables))
    )
    peers = pl.read_csv(data / "peers.csv").rename({"log_loss_bits": "log_loss"})
    majority = peers.filter(method="crowd-kit MajorityVote").select("set", majority="accuracy")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=3):
        pl.Config.set_tbl_formatting("ASCII_MARKDOWN").set_tbl_hide_column_data_types()
        print(scores.join(majority, on="set", how="left", maintain_order="left").drop("group"))
        print(by_group(peers, "method"))
        pl.Config.set_float_precision(4)
        print(by_group(scores, "run"))


if __name__ == "__main__":
    main()
