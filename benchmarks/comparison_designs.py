"""Simulated tournaments of many designs, and rigged ones: how often the intervals hold the truth.

python benchmarks/comparison_designs.py [--runs N]
"""

import argparse
from functools import partial

import numpy as np
import polars as pl

import cobayes
from cobayes.compute import always_compile


def wins(random, scores, first, second):
    return scores[first] - scores[second] > random.logistic(size=len(first))


def played(random, scores, first, second, won=None):
    """The votes, on sides drawn at random, and the true scores of the items 0, 1..."""
    won = wins(random, scores, first, second) if won is None else won
    swap = random.random(len(won)) < 0.5
    votes = {
        "left": np.where(swap, second, first),
        "right": np.where(swap, first, second),
        "winner": np.where(won ^ swap, "left", "right"),
    }
    return pl.DataFrame(votes), scores - scores.mean()


def rivals(random, first, size):
    return (first + random.integers(1, size, size=len(first))) % size


def at_random(random, size=30, n=1500):
    first = random.integers(size, size=n)
    return played(random, random.normal(size=size), first, rivals(random, first, size))


def chain(random):
    first = random.integers(19, size=800)
    return played(random, 0.4 * np.arange(20), first, first + 1)


def leagues(random):
    first, promoted = random.integers(24, size=600), np.repeat([7, 15], 40)
    second = first // 8 * 8 + rivals(random, first, 8)
    scores = np.linspace(0, 1, 24) + np.arange(24) // 8
    return played(random, scores, np.r_[first, promoted], np.r_[second, promoted + 1])


def by_year(random, size=80, n=4000):
    """Items improve over the years, and meet the ten before and after them."""
    first = random.integers(size, size=n)
    second = first + random.integers(1, 11, size=n)
    scores = np.linspace(0, 5, size) + random.normal(0, 0.5, size)
    return played(random, scores, first[second < size], second[second < size])


def by_rating(random, size=60, rounds=20, *, is_seeded=True):
    """Neighbours in a rating meet. It follows the results, from near the truth or from nothing."""
    scores, games = random.normal(0, 1.5, size), []
    rating = (scores + random.normal(0, 0.3, size)) * is_seeded
    for _ in range(rounds):
        blurred = rating + random.normal(0, 0.15 if is_seeded else 0.01, size)
        first, second = np.argsort(blurred).reshape(-1, 2).T
        won = wins(random, scores, first, second)
        rating[first] += 0.3 * (won - 0.5)
        rating[second] -= 0.3 * (won - 0.5)
        games.append((first, second, won))
    return played(random, scores, *map(np.concatenate, zip(*games, strict=True)))


def shuffled(random):
    votes, truth = by_rating(random)
    return votes[random.permutation(len(votes))], truth


def baseline(random):
    second = np.repeat(np.arange(1, 31), 40)
    return played(random, np.r_[1.5, random.normal(0, 0.8, 30)], 0 * second, second)


def far_ahead(random, lead, n):
    """Item 0 leads nineteen that lie close together. Each has about `n` votes."""
    first = random.integers(20, size=10 * n)
    scores = np.r_[lead, random.normal(0, 0.4, 19)]
    return played(random, scores, first, rivals(random, first, 20))


DESIGNS = {
    "Random pairs": at_random,
    "Random pairs, eight votes an item": partial(at_random, size=150, n=600),
    "One baseline": baseline,
    "A chain": chain,
    "Three leagues": leagues,
    "Models of the same year": by_year,
    "Swiss, nine rounds": partial(by_rating, size=120, rounds=9, is_seeded=False),
    "Matched by a running rating": by_rating,
    "The same, with the order of play lost": shuffled,
}


def coverage(votes, truth):
    """The share of the scores, gaps and ranks that are held, and the mean width of a score's."""
    model = cobayes.fit(votes).model
    scores, truth = model.scores, truth[list(map(int, model.items))]
    error, (first, second) = scores.mean - truth, np.triu_indices(len(truth), 1)
    rank, (_, best, worst) = 1 + np.argsort(np.argsort(-truth)), scores.ranks()
    return (
        np.mean(error**2 < 1.96**2 * scores.variance),
        np.mean((error[first] - error[second]) ** 2 < 1.96**2 * scores.gap_variance(first, second)),
        np.mean((best <= rank) & (rank <= worst)),
        2 * 1.96 * np.sqrt(scores.variance).mean(),
    )


def holds_the_first(votes, truth):
    row = cobayes.fit(votes).ranking.row(by_predicate=pl.col("item") == 0, named=True)
    return row["score_low"] < truth[0] < row["score_high"]


def rigging(random, n_fans):
    """How far fans with a third of an item's votes lift it, in log-odds, and whether it is said."""
    fair, truth = at_random(random, 20, 6000)
    fair = fair.with_columns(assessor=random.integers(100, size=len(fair)))
    first = np.full(300, np.argsort(truth)[10])
    more = played(random, truth, first, rivals(random, first, 20), first >= 0)[0]
    more = more.with_columns(assessor=100 + random.integers(n_fans, size=len(more)))
    before, after = cobayes.fit(fair), cobayes.fit(pl.concat([fair, more]))
    low, high = (each.ranking.filter(item=first[0])["score"].item() for each in (before, after))
    return high - low, bool(after.summary.get("pushed"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    seeds = range(parser.parse_args().runs)
    always_compile()
    print(f"{'':38} scores   gaps  ranks  width")
    for name, design in DESIGNS.items():
        found = [coverage(*design(np.random.default_rng(seed))) for seed in seeds]
        print(f"{name:38}", *(f"{figure:6.2f}" for figure in np.mean(found, axis=0)), flush=True)
    print("lead  votes  held")
    for lead, n in (1.5, 30), (2, 15), (3, 30), (3, 100), (5, 30):
        randoms = map(np.random.default_rng, range(1000, 1000 + 3 * len(seeds)))
        held = [holds_the_first(*far_ahead(random, lead, n)) for random in randoms]
        print(f"{lead:4} {n:6} {np.mean(held):5.2f}")
    print("fans  lift  said")
    for n_fans in 1, 5, 30, 60, 300:
        found = [rigging(np.random.default_rng(seed), n_fans) for seed in seeds[:10]]
        print("{:4} {:5.2f} {:5.2f}".format(n_fans, *np.mean(found, axis=0)))


if __name__ == "__main__":
    main()
