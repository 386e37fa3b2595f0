"""How many votes `next` needs for the order that random pairs give.

Each run starts from a few random votes and buys the rest in batches, refitting after each. The
error is the share of pairs of items in the wrong order. Real sets are replayed: a question must be
one of their votes, and the right order is that of all the votes.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import cobayes

SHARED = Path(__file__).parents[2] / "shared" / "data" / "pairs"
STEPS = np.array([1 / 8, 3 / 16, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1])  # of the budget
TOP = 5


@dataclass
class World:
    truth: dict[str, float]
    budget: int
    at_random: Callable[[int], pl.DataFrame]
    as_asked: Callable[..., pl.DataFrame]
    judges: list[str]


def simulated(
    seed: int, items: int, spread: float, judges: int, unequal: bool, prompts: int = 0
) -> World:
    """Unequal judges differ in sharpness and favoured side, and a fifth of them guess."""
    random = np.random.default_rng(seed)
    score = random.normal(0, spread, items)
    quirk = random.normal(0, 0.7 * bool(prompts), (items, max(prompts, 1)))
    sharp = np.where(np.arange(judges) % 5 == 4, 0, random.lognormal(0, 0.5, judges)) ** unequal
    side = random.normal(0, 0.3 * unequal, judges)

    def vote(
        left: np.ndarray, right: np.ndarray, judge: np.ndarray, on: np.ndarray
    ) -> pl.DataFrame:
        gap = score[left] + quirk[left, on] - score[right] - quirk[right, on]
        x = sharp[judge] * gap + side[judge] + random.logistic(size=len(gap))
        winner = np.select([x > 0.3, x < -0.3], ["left", "right"], "tie")
        names = {"left": left, "right": right, "assessor": judge, "prompt": on}
        named = {
            role: [f"{role[0] if role[0] in 'ap' else 'm'}{n}" for n in codes]
            for role, codes in names.items()
        }
        return pl.DataFrame(named | {"winner": winner}).drop(["prompt"] * (not prompts))

    def at_random(n: int) -> pl.DataFrame:
        left = random.integers(items, size=n)
        right = (left + random.integers(1, items, n)) % items
        return vote(
            left, right, random.integers(judges, size=n), random.integers(quirk.shape[1], size=n)
        )

    def as_asked(board: cobayes.Result, n: int, top: int | None) -> pl.DataFrame:
        asked = board.next(n, top=top)
        roles = ("left", "right", "assessor", "prompt")
        return vote(
            *(
                asked[r].str.slice(1).cast(int).to_numpy()
                if r in asked
                else np.zeros(len(asked), int)
                for r in roles
            )
        )

    truth = {f"m{n}": each for n, each in enumerate(score)}
    return World(truth, 60 * items, at_random, as_asked, [f"a{n}" for n in range(judges)])


@cache
def order_of_all(folder: Path) -> dict[str, float]:
    return dict(cobayes.fit(folder / "votes.csv").ranking.select("item", "score").rows())


def replayed(seed: int, folder: Path) -> World:
    """The budget is a fifth of the votes, so that there is something to choose from."""
    votes = pl.read_csv(folder / "votes.csv").sample(fraction=1, shuffle=True, seed=seed)
    keys = [name for name in votes.columns if name != "winner"]
    unused = votes.unique(keys, keep="first", maintain_order=True)

    def at_random(n: int) -> pl.DataFrame:
        nonlocal unused
        taken, unused = unused.head(n), unused.slice(n)
        return taken

    def as_asked(board: cobayes.Result, n: int, top: int | None) -> pl.DataFrame:
        nonlocal unused
        asked = board.next(n, pairs=unused.drop("winner"), top=top)
        taken, unused = (unused.join(asked, keys, how) for how in ("semi", "anti"))
        return taken

    truth = order_of_all(folder)
    return World(
        truth, len(votes) // 5, at_random, as_asked, votes["assessor"].unique().sort().to_list()
    )


def error(board: cobayes.Result, truth: dict[str, float], top: int | None) -> float:
    """With `top`, of the pairs with an item that is among the first so many, truly or as fitted."""
    fitted = dict(board.ranking.select("item", pl.col("score").fill_null(0)).rows())
    ours, true = np.array([(fitted[item], score) for item, score in truth.items()]).T
    agrees = np.sign(ours[:, None] - ours) * np.sign(true[:, None] - true)
    counts = true[:, None] != true
    if top:
        leads = (ours >= np.sort(ours)[-top]) | (true >= np.sort(true)[-top])
        counts &= leads[:, None] | leads
    return float(((1 - agrees) * counts).sum() / 2 / (true[:, None] != true).sum())


def curve(world: World, choose: bool, top: int | None) -> Iterator[tuple[int, float]]:
    named = {
        "items": pl.DataFrame({"item": list(world.truth)}),
        "assessors": pl.DataFrame({"assessor": world.judges}),
    }
    votes = world.at_random(int(STEPS[0] * world.budget))
    for step in STEPS:
        if (n := int(step * world.budget) - len(votes)) > 0:
            more = world.as_asked(board, n, top) if choose else world.at_random(n)  # noqa: F821
            votes = pl.concat([votes, more])
        board = cobayes.fit(votes, **named)
        yield len(votes), error(board, world.truth, top)


def needed(votes: np.ndarray, errors: np.ndarray, goal: float) -> float:
    """Where a power law through the mean errors after the start meets the `goal`."""
    slope, level = np.polyfit(np.log(votes[1:]), np.log(errors[1:]), 1)
    return float(np.exp((np.log(goal) - level) / slope)) if slope < 0 else np.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the names of the worlds to run")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--top", action="store_true", help=f"settle only the first {TOP} places")
    options = parser.parse_args()
    worlds: dict[str, Callable[[int], World]] = {
        "a crowd, 50 items": lambda seed: simulated(seed, 50, 1, 30, True),
        "a panel, 30 items on 200 prompts": lambda seed: simulated(seed, 30, 1, 5, True, 200),
        "equal judges, 50 items": lambda seed: simulated(seed, 50, 1, 30, False),
        "equal judges, 50 items far apart": lambda seed: simulated(seed, 50, 2.5, 30, False),
        "a crowd, 300 items": lambda seed: simulated(seed, 300, 1.5, 100, True),
    }
    for name in ("face_age", "population", "llmfao"):
        worlds[name] = lambda seed, name=name: replayed(seed, options.data / name)
    top = TOP if options.top else None
    print(f"{'':36}{'votes':>7}{'random':>8}{'next':>8}{'at half':>8}{'share of the votes':>20}")
    for name, make in worlds.items():
        if options.names and not any(part in name for part in options.names):
            continue
        (votes, chance), (bought, chosen) = (
            np.mean([list(curve(make(seed), choose, top)) for seed in range(options.runs)], 0).T
            for choose in (False, True)
        )
        slope, level = np.polyfit(np.log(votes[1:]), np.log(chance[1:]), 1)
        goal = float(np.exp(level + slope * np.log(votes[-1])))
        share = needed(bought, chosen, goal) / votes[-1]
        print(
            f"{name:36}{votes[-1]:7.0f}{chance[-1]:8.4f}{chosen[-1]:8.4f}{chosen[4]:8.4f}{share:20.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
