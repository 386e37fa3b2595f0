"""Reviews whose words say something of their class, and crowds that vote on them."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

CLASSES = np.array(["bad", "fine", "good"])
LATIN = list("abcdefghijklmnopqrstuvwxyz")


class Corpus(NamedTuple):
    items: pl.DataFrame  # item, text
    truth: np.ndarray

    def votes(self, per_item=1, know=0.5, seed=1):
        rng, n = np.random.default_rng(seed), len(self.truth)
        item = np.tile(np.arange(n), per_item)
        label = np.where(
            rng.random(len(item)) < know, self.truth[item], rng.integers(3, size=len(item))
        )
        assessor = (item + np.repeat(np.arange(per_item), n)) % 12
        return pl.DataFrame(
            {"item": self.items["item"].gather(item), "assessor": assessor, "label": CLASSES[label]}
        )

    def accuracy(self, table):
        gold = self.items.select("item", gold=CLASSES[self.truth])
        return table.join(gold, on="item").select((pl.col("label") == pl.col("gold")).mean()).item()


def make_corpus(n, *, telling=0.3, letters=LATIN, space=" ", seed=0):
    """A share `telling` of the words belong to the item's class."""
    words = np.array(["".join(w) for w in np.random.default_rng(0).choice(letters, (2000, 4))])
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=n)
    own = 8 * truth[:, None] + rng.integers(8, size=(n, 14))
    chosen = np.where(rng.random((n, 14)) < telling, own, rng.integers(24, 2000, size=(n, 14)))
    ids = [f"{seed}-{j:05}" for j in range(n)]
    return Corpus(pl.DataFrame({"item": ids, "text": map(space.join, words[chosen])}), truth)


@pytest.fixture(scope="session")
def corpus():
    return make_corpus


@pytest.fixture(scope="session")
def reviews():
    return make_corpus(600)


@pytest.fixture(scope="session")
def fitted(reviews):
    """With two votes on each of the first 500 reviews."""
    import cobayes

    votes = reviews.votes(2).filter(pl.col("item") < "0-00500")
    return cobayes.fit(votes, items=reviews.items)
