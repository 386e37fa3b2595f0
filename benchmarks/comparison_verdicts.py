"""How often the verdict on a single comparison is right, beside its confidence.

python benchmarks/comparison_verdicts.py [DATA]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from comparisons import DATA, SWAP, parts

import cobayes
from cobayes.compute import always_compile

LABELS = {"left": 0, "tie": 1, "right": 2}
MATCH = "prompt", "left", "right"


def both_ways(verdicts):
    mirrored = verdicts.with_columns(pl.col("winner").replace(SWAP), left="right", right="left")
    return pl.concat([verdicts, mirrored])


def majority(votes):
    """On the matches that have one."""
    counts = both_ways(votes).filter(pl.col("left") < pl.col("right"))
    counts = counts.group_by(*MATCH, "winner").len().sort(pl.all())
    return counts.filter(pl.col("len") == pl.col("len").max().over(MATCH)).filter(
        pl.len().over(MATCH) == 1
    )


def from_ratings(votes, gold):
    """Fours of rated texts, as if by four systems on one prompt. The higher rating wins."""
    gold = gold.sample(min(len(gold), 1600), shuffle=True, seed=0)
    noise = np.random.default_rng(0).normal(0, 2 * gold["label"].std(), len(gold))
    gold = gold.with_columns(prompt=pl.row_index() // 4, system=pl.col("label") + noise)
    gold = gold.with_columns(pl.format("s{}", pl.col("system").rank("ordinal").over("prompt")))

    def compared(table, *on):
        left, right, lead = pl.col("system"), pl.col("system_right"), pl.col("label")
        lead -= pl.col("label_right")
        winner = pl.when(lead > 0.4).then(pl.lit("left")).when(lead < -0.4).then(pl.lit("right"))
        pairs = table.join(table, on=on).filter(left != right)
        pairs = pairs.filter((left < right) ^ (pl.col("prompt") % 2 == 0))
        return pairs.select(*on, left=left, right=right, winner=winner.otherwise(pl.lit("tie")))

    votes = votes.join(gold.drop("label"), on="item")
    return compared(votes, "prompt", "assessor"), compared(gold, "prompt")


def from_choices(table):
    winner = pl.col("label").replace({"A": "left", "B": "right"})
    table = table.with_columns(left=pl.lit("A"), right=pl.lit("B"), winner=winner)
    return table.rename({"item": "prompt"}).drop("label")


def cases(data):
    """A name, the votes, and the true verdicts."""

    def read(folder):
        return (pl.read_csv(data / folder / f"{name}.csv") for name in ("votes", "gold"))

    panel, crowd = (next(read(f"pairs/{name}")) for name in ("llmfao_llm", "llmfao"))
    yield "llmfao, two models", panel, majority(crowd)
    half = parts(crowd, "assessor", 2, seed=0)
    yield "llmfao, half the crowd", crowd.filter(half == 0), majority(crowd.filter(half == 1))
    yield "judgebench", *map(from_choices, read("judges/llm_judgebench"))
    for name in "summeval_llm", "llm_relevance4":
        yield name, *from_ratings(*read(f"ratings/{name}"))
    for name in "face_age", "population":
        votes, gold = read(f"pairs/{name}")
        ahead = gold.join(gold, how="cross").filter(pl.col("score") > pl.col("score_right"))
        yield name, votes, ahead.select(left="item", right="item_right", winner=pl.lit("left"))


def measure(board, truth):
    on = [name for name in MATCH if name in truth]
    both = board.items.filter(~pl.col("known")).drop("winner").join(both_ways(truth), on=on)
    chances, true = both["p_left", "p_tie", "p_right"].to_numpy(), both["winner"]
    bits = -np.log2(chances[np.arange(len(both)), true.replace_strict(LABELS).to_numpy()]).mean()
    return f"{both['confidence'].mean():10.2f} {(both['label'] == true).mean():6.2f} {bits:5.2f}"


def main():
    always_compile()
    print(f"{'':24}", "confidence  right  bits", "  and with a sample of 100")
    for name, votes, truth in cases(Path(sys.argv[1]) if sys.argv[1:] else DATA):
        found = [measure(cobayes.fit(votes), truth)]
        if "prompt" in truth:
            sample = truth.select(*MATCH, "winner").sort(MATCH).sample(100, seed=0)
            found.append(measure(cobayes.fit(votes, sample=sample), truth))
        print(f"{name:24}", *found)


if __name__ == "__main__":
    main()
