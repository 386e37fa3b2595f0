import polars as pl
import pytest

import cobayes


@pytest.mark.parametrize("size", [1, 5, 20])
def test_each_item_gets_different_assessors(size):
    votes = cobayes.simulate(300, 20, size).votes
    assert set(votes.group_by("item").agg(n=pl.col("assessor").n_unique())["n"]) == {size}
    assert (votes.height, votes["assessor"].n_unique()) == (300 * size, 20)


def test_the_seed_decides():
    assert cobayes.simulate(seed=1).votes.equals(cobayes.simulate(seed=1).votes)
    assert not cobayes.simulate(seed=1).votes.equals(cobayes.simulate(seed=2).votes)


def test_votes_follow_the_stated_model():
    crowd = cobayes.simulate(6000, 10, 10, classes=4, topics=2, spammers=0.2, copiers=0.3)
    votes = crowd.votes.join(crowd.truth, on="item").join(crowd.items, on="item")
    votes = votes.join(crowd.expertise, on=["assessor", "topic"])
    right = (pl.col("label") == pl.col("label_right")).mean()
    knows = 1 / (1 + (pl.col("difficulty") - pl.col("skill")).exp())
    gaps = votes.group_by("assessor", "topic").agg(gap=right - (0.25 + 0.75 * knows).mean())
    assert gaps["gap"].abs().max() < 0.03
    measured = votes.group_by("assessor").agg(right).sort("assessor")["label"]
    assert crowd.assessors["accuracy"].to_list() == pytest.approx(measured.to_list())

    assert crowd.assessors["kind"].to_list().count("spammer") == 2
    copiers = crowd.assessors.filter(kind="copier")
    group = votes.filter(pl.col("assessor").is_in([*copiers["assessor"], copiers["copies"][0]]))
    assert (group.height, group.n_unique(["item", "label"])) == (4 * 6000, 6000)


def test_impossible_crowds_are_refused():
    with pytest.raises(cobayes.InputError, match="as many as there are assessors"):
        cobayes.simulate(10, 3, 5)
