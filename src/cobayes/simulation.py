"""Simulated crowds whose truth is known."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.errors import InputError


@dataclass(frozen=True)
class Crowd:
    """`votes` and `items` are what a user would have; the other tables are for checking a fit."""

    votes: pl.DataFrame  # item, assessor, label, in random order
    items: pl.DataFrame  # item[, topic]
    truth: pl.DataFrame  # item, label, difficulty
    assessors: pl.DataFrame  # assessor, kind, copies, votes, accuracy
    expertise: pl.DataFrame  # assessor, topic, skill


def simulate(
    items: int = 1000,
    assessors: int = 50,
    votes_per_item: int = 5,
    *,
    classes: int = 2,
    topics: int = 1,
    skill: float = 0.0,
    skill_spread: float = 1.0,
    topic_spread: float = 1.5,
    difficulty_spread: float = 0.5,
    spammers: float = 0.1,
    copiers: float = 0.0,
    seed: int = 0,
) -> Crowd:
    """Draw a crowd. The same arguments give the same crowd.

    >>> crowd = cobayes.simulate(2000, 40, topics=4, copiers=0.1)
    >>> cobayes.evaluate(cobayes.fit(crowd.votes, items=crowd.items), crowd.truth)

    An honest assessor knows the answer with probability σ(skill − difficulty), and otherwise
    picks any class. Skill is Gaussian around `skill`, with `skill_spread` between assessors and
    `topic_spread` between one assessor's topics; difficulty is Gaussian around 0.

    `spammers` and `copiers` are shares of the assessors. A spammer ignores the item and mostly
    gives one favourite label. All copiers repeat what one honest assessor says, or would say.
    An assessor's `accuracy` is the share of their votes that are right.
    """
    n_spammers, n_copiers = round(spammers * assessors), round(copiers * assessors)
    for holds, rule in (
        (min(items, topics) >= 1 and classes >= 2, "at least 1 item, 1 topic and 2 classes"),
        (1 <= votes_per_item <= assessors, "from 1 vote an item to as many as there are assessors"),
        (
            min(spammers, copiers, skill_spread, topic_spread, difficulty_spread) >= 0,
            "no negative share or spread",
        ),
        (n_spammers + n_copiers + bool(n_copiers) <= assessors, "fewer spammers and copiers"),
    ):
        if not holds:
            raise InputError(f"simulate needs {rule}")

    random = np.random.default_rng(seed)
    truth, topic = random.integers(classes, size=items), random.integers(topics, size=items)
    difficulty = random.normal(0, difficulty_spread, items)
    skills = random.normal(skill, skill_spread, (assessors, 1))
    skills = skills + random.normal(0, topic_spread * (topics > 1), (assessors, topics))
    rank = random.permutation(assessors)
    spams, copies = rank < n_spammers, (n_spammers <= rank) & (rank < n_spammers + n_copiers)
    original = int(rank.argmax())
    skills[spams], skills[copies] = -np.inf, skills[original]

    def answers(item: Ints, skill: Floats) -> Ints:
        knows = random.logistic(size=len(item)) < skill - difficulty[item]
        return np.where(knows, truth[item], random.integers(classes, size=len(item)))

    order = random.permutation(items * votes_per_item)
    item = order // votes_per_item
    assessor = _panels(random, items, assessors, votes_per_item).ravel()[order]
    label = answers(item, skills[assessor, topic[item]])
    lazy = spams[assessor] & (random.random(len(item)) < 0.7)
    label[lazy] = random.integers(classes, size=assessors)[assessor[lazy]]
    echoed = copies[assessor] | (assessor == original)
    label[echoed] = answers(np.arange(items), skills[original, topic])[item[echoed]]

    item_ids, assessor_ids = _names("item", items), _names("assessor", assessors)
    labels = pl.Series(["no", "yes"]) if classes == 2 else _names("class", classes)
    topic_names = _names("topic", topics)
    counts = np.bincount(assessor, minlength=assessors)
    right = np.bincount(assessor[label == truth[item]], minlength=assessors)
    return Crowd(
        votes=pl.DataFrame(
            {"item": item_ids[item], "assessor": assessor_ids[assessor], "label": labels[label]}
        ),
        items=pl.DataFrame([item_ids, topic_names[topic]] if topics > 1 else [item_ids]),
        truth=pl.DataFrame({"item": item_ids, "label": labels[truth], "difficulty": difficulty}),
        assessors=pl.DataFrame(
            {
                "assessor": assessor_ids,
                "kind": pl.Series(["honest", "spammer", "copier"])[spams + 2 * copies],
                "copies": pl.Series([None, assessor_ids[original]])[copies.astype(int)],
                "votes": counts,
                "accuracy": (pl.Series(right) / pl.Series(counts)).fill_nan(None),
            }
        ),
        expertise=assessor_ids.to_frame()
        .join(topic_names.to_frame(), how="cross", maintain_order="left_right")
        .with_columns(skill=skills.ravel()),
    )


def _panels(random: np.random.Generator, items: int, assessors: int, size: int) -> Ints:
    """For each item, `size` different assessors, every such panel being as likely."""
    if 4 * size > assessors:
        everyone = np.tile(np.arange(assessors, dtype=np.int32), (items, 1))
        return random.permuted(everyone, axis=1)[:, :size]
    panels = random.integers(assessors, size=(items, size), dtype=np.int32)
    rows = np.arange(items)
    while len(rows):  # draw again for those who sit on a panel twice
        panels[rows] = drawn = np.sort(panels[rows])
        row, seat = np.nonzero(drawn[:, 1:] == drawn[:, :-1])
        panels[rows[row], seat] = random.integers(assessors, size=len(row))
        rows = np.unique(rows[row])
    return panels


def _names(kind: str, count: int) -> pl.Series:
    """item001, item002...: padded, so that they sort in order."""
    numbers = pl.int_range(1, count + 1, eager=True).cast(pl.String)
    return (kind + numbers.str.zfill(len(str(count)))).alias(kind)
