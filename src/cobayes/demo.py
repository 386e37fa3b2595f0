"""A generated example: a crowd judges which places lie in which, and knows some regions better."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import polars as pl

from cobayes.inputs import TRIPLE
from cobayes.simulation import simulate

SCHEMA = pl.DataFrame([("partOf", "type", "TransitiveRel")], TRIPLE, orient="row")
_REGIONS = ("north", "east", "south", "west")


@dataclass(frozen=True)
class Example:
    votes: pl.DataFrame
    items: pl.DataFrame
    truth: pl.DataFrame

    def majority_accuracy(self) -> float:
        """A tie counts half."""
        votes = self.votes.join(self.truth, on="item")
        lead = votes.group_by("item").agg(lead=(pl.col("label") == pl.col("label_right")).mean())
        return float(np.mean((1 + np.sign(lead["lead"].to_numpy() - 0.5)) / 2))


def example() -> Example:
    """The simulator's crowd, each item given a statement that is as true as the item."""
    crowd = simulate(1200, 30, 5, topics=len(_REGIONS), topic_spread=2, spammers=0.15, copiers=0.1)
    random = np.random.default_rng(0)
    regions = dict(zip(crowd.items["topic"].unique().sort(), _REGIONS, strict=True))
    items = crowd.items.select("item", region=pl.col("topic").replace(regions))
    supply = {
        (region, label): _statements(region, label == "yes", random)
        for region in _REGIONS
        for label in ("yes", "no")
    }
    triples = [
        next(supply[kind]) for kind in zip(items["region"], crowd.truth["label"], strict=True)
    ]
    statements = pl.DataFrame(triples, TRIPLE, orient="row")
    return Example(crowd.votes, items.hstack(statements), crowd.truth.select("item", "label"))


def _statements(
    region: str, true: bool, random: np.random.Generator
) -> Iterator[tuple[str, str, str]]:
    """Places are numbered as a heap: place n lies in place n // 2, and so in n // 4."""
    for place in count(2):
        wholes = [place >> steps for steps in range(1, place.bit_length())]
        if not true:
            others = [other for other in range(1, place) if other not in wholes]
            wholes = random.permutation(others)[: len(wholes)].tolist()
        yield from ((f"{region}_{place}", "partOf", f"{region}_{whole}") for whole in wholes)
