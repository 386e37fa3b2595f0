import numpy as np
import polars as pl
import pytest


def simulate(
    n=3000, *, items=8, sharpness=(1, 1, 1), side=0.0, band=0.4, prompts=0, luck=0.0, seed=0,
    scores=None, each=1, length=0.0,
):  # fmt: skip
    """Votes with `each` judges on a match, and the true scores of the items m0, m1..."""
    random = np.random.default_rng(seed)
    scores = np.linspace(-1.5, 1.5, items) if scores is None else np.asarray(scores)
    items, sharpness = len(scores), np.asarray(sharpness, float)
    left = random.integers(items, size=n // each)
    right = (left + random.integers(1, items, size=len(left))) % items
    prompt = random.integers(max(prompts, 1), size=len(left))
    judge = (random.integers(len(sharpness), size=(len(left), 1)) + np.arange(each)).ravel()
    left, right, prompt = (np.repeat(codes, each) for codes in (left, right, prompt))
    judge %= len(sharpness)
    merit = scores + luck * random.normal(size=(max(prompts, 1), items))
    words = np.exp(random.normal(5, 0.4, merit.shape) + (np.arange(items) == 0)).round()
    long, short = words[prompt, left], words[prompt, right]
    x = sharpness[judge] * (merit[prompt, left] - merit[prompt, right])
    x += np.broadcast_to(side, len(sharpness))[judge] + length * (long - short) / (long + short)
    x += random.logistic(size=len(x))
    names = pl.Series([f"m{code}" for code in range(items)])
    votes = pl.DataFrame(
        {
            "left": names.gather(left),
            "right": names.gather(right),
            "assessor": [f"j{code}" for code in judge],
            "winner": np.select([x > band, x < -band], ["left", "right"], "tie"),
        }
        | ({"prompt": prompt} if prompts else {})
        | ({"length_left": long, "length_right": short} if length else {})
    )
    return votes, pl.DataFrame({"item": names, "truth": scores - scores.mean()})


@pytest.fixture(scope="session")
def arena():
    return simulate
