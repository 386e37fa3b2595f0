"""Other rankers, for `comparisons.py`. They pin their own NumPy, so they get their own Python.

Answers each line of JSON, a ranker and a CSV file, with its scores, errors and CPU seconds.
"""

import json
import sys
import time

import choix
import evalica
import numpy as np
import pandas as pd
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.utils.data_utils import PairDataset


def by_evalica(votes):
    winners = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    left, right, said = (votes[name].tolist() for name in ("left", "right", "winner"))
    scores = evalica.bradley_terry(left, right, [winners[each] for each in said]).scores
    return scores.index, np.log(scores.to_numpy().clip(1e-12)), None


def by_choix(votes):
    codes, items = pd.factorize(pd.concat([votes["left"], votes["right"]]))
    pairs, winner = codes.reshape(2, -1).T, votes["winner"].to_numpy()
    wins = np.vstack([pairs[winner == "left"], pairs[winner == "right", ::-1]])
    return items, choix.ilsr_pairwise(len(items), wins.tolist(), alpha=1 / len(items)), None


def by_arena(votes):
    table = votes.rename(columns={"left": "model_a", "right": "model_b"})
    table["winner"] = table["winner"].replace({"left": "model_a", "right": "model_b"})
    dataset = PairDataset.from_pandas(table)
    found = BradleyTerry(n_competitors=len(dataset.competitors)).compute_ratings_and_cis(dataset)
    elo, unit = np.asarray(found["ratings"]), np.log(10) / 400
    return found["competitors"], unit * elo, unit * np.sqrt(np.asarray(found["variances"]))


if __name__ == "__main__":
    rankers = {"evalica": by_evalica, "choix": by_choix, "arena-rank": by_arena}
    for line in sys.stdin:
        name, path = json.loads(line)
        votes = pd.read_csv(path)
        start = time.process_time()
        items, scores, errors = rankers[name](votes)
        seconds = time.process_time() - start
        errors = np.full(len(scores), np.nan) if errors is None else errors
        print(json.dumps([list(items), scores.tolist(), errors.tolist(), seconds]), flush=True)
