"""Inputs for the timings: each kind of vote, at any size.

They are unlike the simulator's, on which the code was tuned: a few assessors do most of the work,
items have from one to nine votes, and ids are long and in no order.
"""

import json
from dataclasses import dataclass, field

import numpy as np
import polars as pl

CLASSES = pl.Series(["animal", "vehicle", "building", "plant"])
SCHEMA = pl.DataFrame(
    [("partOf", "type", "TransitiveRel")], ["subject", "relation", "object"], orient="row"
)


@dataclass
class Workload:
    votes: pl.DataFrame
    gold: pl.DataFrame
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)  # by the keyword of `fit`


def named(prefix, codes):
    return prefix + pl.Series(codes).cast(pl.String)


class Crowd:
    """Who voted on what, and whether they knew."""

    def __init__(self, count):
        self.random = random = np.random.default_rng(7)
        item = np.repeat(np.arange(count // 5), random.integers(1, 10, count // 5))
        who = (random.random(len(item)) ** 2 * 2 * count**0.5).astype(int)
        pairs = random.permutation(np.unique(item * 2**20 + who))
        self.item, self.who, self.size = pairs >> 20, pairs % 2**20, count // 5
        self.topic = random.integers(12, size=self.size)
        skill = random.normal(0.5, 1, (who.max() + 1, 1)) + random.normal(0, 1, (who.max() + 1, 12))
        self.knew = random.logistic(size=len(pairs)) < skill[self.who, self.topic[self.item]]
        self.ids = named("task-", pl.Series(np.arange(self.size)).hash(1))

    def says(self, truth, guesses):
        return np.where(self.knew, truth[self.item], guesses)

    def workload(self, labels, truth, **items):
        votes = {"item": self.ids.gather(self.item), "assessor": named("w", self.who)}
        return Workload(
            pl.DataFrame(votes | {"label": labels}),
            pl.DataFrame({"item": self.ids, "label": truth}),
            {"items": pl.DataFrame({"item": self.ids} | items)} if items else {},
        )

    def classes(self, names=CLASSES, **items):
        self.truth = np.random.default_rng(1).integers(len(names), size=self.size)
        said = self.says(self.truth, self.random.integers(len(names), size=len(self.item)))
        return self.workload(names.gather(said), names.gather(self.truth), **items)

    def scores(self, levels):
        value = self.random.normal(size=self.size)
        noise = self.random.normal(size=(2, len(self.item)))
        said = self.says(value, noise[0]) + 0.3 * noise[1]
        on_scale = (np.rint((x / 5 + 0.5).clip(0, 1) * (levels - 1)) + 1 for x in (said, value))
        return self.workload(*(x.astype(int) for x in on_scale))


def classes(count):
    return Crowd(count).classes()


def features(count):
    crowd = Crowd(count)
    return crowd.classes(topic=named("topic ", crowd.topic), length=crowd.random.random(crowd.size))


def text(count):
    """Thirty words an item, a few of which go with its class."""
    crowd = Crowd(count)
    crowd.classes()
    words = crowd.random.zipf(1.3, (crowd.size, 30)) % 20_000
    words[:, :3] = 4 * crowd.random.integers(50, size=(crowd.size, 3)) + crowd.truth[:, None]
    texts = named("word", words.ravel()).reshape(words.shape).arr.join(" ")
    return crowd.classes(text=texts)


def confidences(count):
    crowd = Crowd(count)
    work, sure = crowd.classes(), crowd.random.beta(2 + 4 * crowd.knew, 2).round(2)
    return Workload(work.votes.with_columns(confidence=sure), work.gold)


def multi_select(count):
    """Each answer is four votes, so there are a quarter as many."""
    work = Crowd(count // 4).classes(CLASSES + "|" + CLASSES.gather([1, 2, 3, 0]))
    gold = work.gold.select(
        pl.col("item") + "#animal",
        label=pl.when(pl.col("label").str.contains("animal"))
        .then(pl.lit("yes"))
        .otherwise(pl.lit("no")),
    )
    return Workload(work.votes.with_columns(pl.col("label").str.split("|")), gold)


def ordinal(count):
    return Crowd(count).scores(5)


def numeric(count):
    return Crowd(count).scores(100)


def comparisons(count):
    random, size = np.random.default_rng(7), int(count**0.5 / 2)
    score, left = random.normal(size=size), random.integers(size, size=count)
    right = (left + random.integers(1, size, count)) % size
    lead = score[left] - score[right] + random.logistic(size=count)
    votes = {
        "left": named("model ", left),
        "right": named("model ", right),
        "assessor": named("w", (random.random(count) ** 2 * size).astype(int)),
        "winner": pl.Series(["left", "tie", "right"]).gather(1 - (lead > 0.3) + (lead < -0.3)),
    }
    gold = {"item": named("model ", np.arange(size)), "score": score}
    return Workload(pl.DataFrame(votes), pl.DataFrame(gold))


def places(count):
    """Statements of which place lies in which, in trees of 40 places."""
    place = np.arange(count)
    parent = place - place % 40 + place % 40 // 3
    columns = {"subject": named("place", place + 1), "object": named("place", parent)}
    graph = pl.DataFrame(columns).filter(pl.Series(place % 40 < 39))
    return graph.select("subject", pl.lit("partOf").alias("relation"), "object")


def statements(count):
    crowd = Crowd(count)
    graph = places(2 * crowd.size)[: crowd.size]
    work = crowd.classes(pl.Series(["no", "yes"]), **graph.to_dict())
    return Workload(work.votes, work.gold, work.tables | {"graph": SCHEMA})


def claims(count):
    """Sources name each subject's one true object, or another."""
    work = classes(count)
    claimed = work.votes.select(
        source="assessor", subject="item", relation=pl.lit("kind"), object="label"
    )
    gold = work.gold.select(subject="item", relation=pl.lit("kind"), object="label")
    return Workload(work.votes[:0], gold, {"claims": claimed})


KINDS = (
    classes, features, text, confidences, multi_select, ordinal, numeric, comparisons, statements,
    claims,
)  # fmt: skip


def write_label_studio(votes, path):
    """A JSON export with all the keys that Label Studio 1.23 writes."""
    moment = "2026-03-04T05:06:07.123456Z"
    nulls = "draft_created_at import_id last_action parent_prediction parent_annotation"
    rest = dict.fromkeys([*nulls.split(), "last_created_by"]) | {
        "was_cancelled": False,
        "ground_truth": False,
        "created_at": moment,
        "updated_at": moment,
        "lead_time": 1.5,
        "prediction": {},
        "result_count": 1,
        "unique_id": "0" * 36,
        "bulk_created": False,
        "project": 1,
    }

    def annotation(number, task, worker, label):
        result = {
            "from_name": "q",
            "to_name": "t",
            "type": "choices",
            "value": {"choices": [label]},
        }
        ids = {"id": number, "task": task, "completed_by": int(worker[1:]), "updated_by": 1}
        return ids | {"result": [result]} | rest

    rows = votes.with_row_index().group_by("item").agg("index", "assessor", "label").rows()
    tasks = [
        {
            "id": task,
            "data": {"text": f"The text of {name}"},
            "annotations": [annotation(n, task, w, x) for n, w, x in zip(*lists, strict=True)],
        }
        for task, (name, *lists) in enumerate(rows)
    ]
    path.write_text(json.dumps(tasks, separators=(",", ":")))
