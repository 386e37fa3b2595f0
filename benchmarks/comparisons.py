"""Rankings from comparisons: predictions, order, intervals, a human sample, and speed.

python benchmarks/comparisons.py [DATA] [--only PART...] [--peers PYTHON]

PYTHON is that of an environment with `pip install arena-rank==0.1.1 choix==0.4.1 evalica==0.4.2`.
"""

import argparse
import json
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import cobayes
from cobayes.compute import always_compile

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = "face_age", "population", "llmfao_llm", "llmfao", "convarg"
SWAP = {"left": "right", "right": "left"}


class Ours:
    name = "cobayes"

    def scores(self, votes):
        start = time.process_time()
        ranking = cobayes.fit(votes).ranking
        self.seconds = time.process_time() - start
        error = (pl.col("score_high") - pl.col("score")) / 1.96
        return ranking.select("item", "score", error=error)

    def chances(self, votes, pairs):
        """That the left wins, if one does."""
        found = cobayes.fit(votes).predict(pairs.drop("winner"))
        return (found["p_left"] / (found["p_left"] + found["p_right"])).to_numpy()


class Peer:
    def __init__(self, name, python):
        self.name, self.process = name, _peers(python)

    def scores(self, votes):
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            votes["left", "right", "winner"].write_csv(file.name)
            print(json.dumps([self.name, file.name]), file=self.process.stdin, flush=True)
            *columns, self.seconds = json.loads(self.process.stdout.readline())
        return pl.DataFrame(dict(zip(("item", "score", "error"), columns, strict=True)))

    def chances(self, votes, pairs):
        scores = dict(self.scores(votes)["item", "score"].rows())
        usual = np.mean(list(scores.values()))
        left, right = (pairs[side].replace_strict(scores, default=usual) for side in SWAP)
        return 1 / (1 + np.exp((right - left).to_numpy()))


@cache
def _peers(python):
    command = [python, Path(__file__).with_name("comparison_peers.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def parts(votes, column, count, seed):
    """[vote] its part: by the value of `column`, or else at random."""
    keys = votes[column].rank("dense").to_numpy() - 1 if column else np.arange(len(votes))
    return np.random.default_rng(seed).permutation(keys.max() + 1)[keys] % count


def spearman(scores, gold):
    both = scores.join(gold, on="item")
    return both.select(pl.corr("score", "score_right", method="spearman")).item()


def log_loss(ranker, votes, gold):
    """Bits on the decisive votes of three left-out folds, which are by prompt if there is one."""
    fold, losses = parts(votes, "prompt" * ("prompt" in votes), 3, seed=0), []
    for n in range(3):
        pairs = votes.filter(fold == n, pl.col("winner") != "tie")
        left = ranker.chances(votes.filter(fold != n), pairs)
        losses.append(-np.log2(np.where(pairs["winner"] == "left", left, 1 - left).clip(1e-6)))
    return np.concatenate(losses).mean()


def order(ranker, votes, gold):
    """Spearman's correlation with the gold."""
    return None if gold is None else spearman(ranker.scores(votes), gold)


def contrary(ranker, votes, gold):
    """The correlation that is lost when 30% of the judges are reversed: the mean of five draws."""
    if gold is None or votes["assessor"].n_unique() < 10:
        return None
    found = []
    for seed in range(5):
        reverse = pl.Series(parts(votes, "assessor", 10, seed) < 3)
        winner = pl.when(reverse).then(pl.col("winner").replace(SWAP)).otherwise("winner")
        found.append(spearman(ranker.scores(votes.with_columns(winner)), gold))
    return order(ranker, votes, gold) - np.mean(found)


def halves(ranker, votes, gold):
    """How often two halves of the prompts, or else judges, agree within their 95% intervals."""
    held = []
    for seed in range(2 if len(votes) > 50_000 else 10):
        half = parts(votes, "prompt" if "prompt" in votes else "assessor", 2, seed)
        both = ranker.scores(votes.filter(half == 0)).join(
            ranker.scores(votes.filter(half == 1)), on="item"
        )
        # A peer's scores have no common zero. The arguments' ids start with their group.
        gap = pl.col("score") - pl.col("score_right")
        gap -= gap.mean().over(pl.col("item").str.extract(r"^(t\d+)-"))
        error = (pl.col("error") ** 2 + pl.col("error_right") ** 2).sqrt()
        held.append(both.select((gap.abs() <= 1.96 * error).mean()).item())
    return np.mean(held)


def corrected(data):
    """Two models are the panel. Some of a crowd's votes are the sample, and the rest the truth."""
    panel, crowd = (pl.read_csv(data / name / "votes.csv") for name in ("llmfao_llm", "llmfao"))
    print("human verdicts  Spearman (alone)  intervals hold  mean width (alone)")
    for size in (0, 100, 300, 1000):
        rows = []
        for seed in range(5):
            drawn = crowd.sample(fraction=1, shuffle=True, seed=seed)
            sample = drawn.unique(["prompt", "left", "right"], maintain_order=True).head(size)
            rest = drawn.join(sample, on=crowd.columns, how="anti")
            truth = cobayes.fit(rest.drop("assessor")).ranking["item", "score"]
            sample = sample.drop("assessor")
            both = cobayes.fit(panel, sample=sample if size else None).ranking
            alone = cobayes.fit(sample).ranking if size else both
            inside = pl.col("score_right").is_between("score_low", "score_high")
            rows.append(
                [spearman(each, truth) for each in (both, alone)]
                + [both.join(truth, on="item").select(inside.mean()).item()]
                + [(each["elo_high"] - each["elo_low"]).mean() for each in (both, alone)]
            )
        print(
            "{:14}  {:8.2f} ({:.2f})  {:15.2f}  {:10.0f} ({:.0f})".format(size, *np.mean(rows, 0))
        )


def simulated(n_votes, n_items, n_judges=1000):
    random = np.random.default_rng(0)
    scores, sharpness = random.normal(size=n_items), random.normal(1, 0.3, n_judges)
    left, judge = random.integers(n_items, size=n_votes), random.integers(n_judges, size=n_votes)
    right = (left + random.integers(1, n_items, size=n_votes)) % n_items
    x = sharpness[judge] * (scores[left] - scores[right]) + 0.2 + random.logistic(size=n_votes)
    names = "item" + pl.Series(np.arange(n_items)).cast(pl.String)
    votes = {
        "left": names.gather(left),
        "right": names.gather(right),
        "assessor": "judge" + pl.Series(judge).cast(pl.String),
        "winner": pl.Series(["left", "tie", "right"]).gather(1 - (x > 0.3) + (x < -0.3)),
    }
    return pl.DataFrame(votes), pl.DataFrame({"item": names, "score": scores})


def speed(rankers):
    """From a table of text in memory to the scores, twice: a peer's first run may compile."""
    Ours().scores(simulated(10**4, 2000)[0])  # loads the compiled kernels
    for n_votes, n_items in ((10**6, 100), (10**6, 10**4), (10**6, 10**5), (4 * 10**6, 10**6)):
        votes, gold = simulated(n_votes, n_items)
        for ranker in rankers:
            # The peers hold a table of items by items.
            if n_items <= {"cobayes": n_items, "evalica": 10**4}.get(ranker.name, 100):
                runs = [
                    (ranker.scores(votes), ranker.seconds) for _ in range(1 + (n_items < 10**5))
                ]
                print(
                    f"{n_votes:>10,} votes {n_items:>9,} items  {ranker.name:10} "
                    f"{' then '.join(f'{seconds:.2f}' for _, seconds in runs)} CPU s  "
                    f"Spearman {spearman(runs[0][0], gold):.4f}"
                )


def main():
    measures = {measure.__name__: measure for measure in (log_loss, order, contrary, halves)}
    choices = [*measures, "corrected", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    parser.add_argument("--only", nargs="+", choices=choices, default=choices)
    parser.add_argument("--peers", metavar="PYTHON")
    options = parser.parse_args()
    always_compile()
    peers = ("arena-rank", "evalica", "choix") * bool(options.peers)
    rankers, data = [Ours(), *(Peer(name, options.peers) for name in peers)], options.data / "pairs"

    print(f"{'':22}", *(f"{name:>10}" for name in (*SETS, "mean")))
    for name in filter(measures.get, options.only):
        for ranker in rankers:
            found = []
            for folder in (data / each for each in SETS):
                gold = pl.read_csv(folder / "gold.csv") if (folder / "gold.csv").exists() else None
                votes = pl.read_csv(folder / "votes.csv")
                # Of the peers only arena-rank has intervals. It is too slow for many items.
                if ranker.name == "arena-rank":
                    is_run = name == "halves" and votes["left"].n_unique() <= 100
                else:
                    is_run = name != "halves" or ranker.name == "cobayes"
                found.append(measures[name](ranker, votes, gold) if is_run else None)
            if scored := [figure for figure in found if figure is not None]:
                cells = ("" if x is None else f"{x:.3f}" for x in (*found, np.mean(scored)))
                print(f"{name:10} {ranker.name:11}", *(f"{cell:>10}" for cell in cells), flush=True)
    if "corrected" in options.only:
        corrected(data)
    if "speed" in options.only:
        speed(rankers)


if __name__ == "__main__":
    main()
