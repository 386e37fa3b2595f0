"""Copies of one source in a crowd so large that pairs hardly meet."""

import numpy as np
import polars as pl
import pytest

import cobayes

ITEMS, CLASSES, WORKERS, GROUP = 3000, 3, 500, 200


def crowd(group_says, accuracy):
    """Five votes an item. The first `GROUP` workers follow `group_says(truth, item, err)`."""
    rng = np.random.default_rng(1)

    def err(labels, right):
        wrong = (labels + rng.integers(1, CLASSES, len(labels))) % CLASSES
        return np.where(rng.random(len(labels)) < right, labels, wrong)

    truth, item = rng.integers(CLASSES, size=ITEMS), np.repeat(np.arange(ITEMS), 5)
    worker = rng.random((ITEMS, WORKERS)).argsort()[:, :5].ravel()
    label = np.where(worker < GROUP, group_says(truth, item, err), err(truth[item], accuracy))
    votes = pl.DataFrame({"item": item, "assessor": worker, "label": label})
    result = cobayes.fit(votes, scale="classes")
    return result, (result.items.sort("item")["label"].to_numpy() == truth).mean()


@pytest.mark.parametrize("accuracy", [0.8, 0.9])
def test_workers_who_paste_one_poor_bot_count_once(accuracy):
    result, right = crowd(lambda truth, item, err: err(truth, 0.5)[item], accuracy)
    (swarm,) = result.summary["echo_groups"]
    assert len(set(map(int, swarm)) ^ set(range(GROUP))) <= 5
    assert right > accuracy + 0.03


def test_experts_in_a_weak_crowd_are_no_swarm():
    result, right = crowd(lambda truth, item, err: err(truth[item], 0.99), 0.5)
    assert not result.summary["echo_groups"] and right > 0.95
