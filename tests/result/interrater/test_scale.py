import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.data.labels.likert import likert_places
from cobayes.data.labels.scale import decide_scale
from cobayes.model.votes import Votes

METALS = ["tin", "bronze", "silver", "gold"]
ORDINAL = {"adult", "llm_relevance4", "llm_summeval", "summeval_llm", "truth6", "web"}
NUMERIC = {"emotion", "truth100", "valence", "vqeg", "wordsim"}


def scale_of(labels, near, **options):
    """Of votes that miss by a step if `near`, and else by any amount."""
    rng, size = np.random.default_rng(0), len(labels)
    item = np.arange(300).repeat(3)
    truth = rng.integers(size, size=300)[item]
    missed = truth + rng.choice([-1, 1], 900) if near else rng.integers(size, size=900)
    label = np.where(rng.random(900) < 0.6, truth, missed).clip(0, size - 1)
    votes = Votes(np.arange(0, 901, 3), np.arange(900) % 3, label, 3, size)
    return decide_scale(pl.Series(list(labels)), votes, **options)


@pytest.mark.parametrize(
    ("labels", "near", "options", "kind"),
    [
        (range(10), False, {}, "classes"),
        (range(100), False, {}, "classes"),
        (range(2), True, {}, "classes"),
        (range(1, 6), True, {}, "ordinal"),
        (range(0, 101, 25), True, {}, "ordinal"),
        (range(-2, 3), False, {}, "ordinal"),
        (range(101), True, {}, "numeric"),
        (["0.1", "0.25", "0.7"], False, {}, "numeric"),
        (METALS, True, {}, "classes"),
        (METALS, True, {"order": METALS}, "ordinal"),
        (METALS, False, {"order": METALS}, "classes"),
        (METALS, False, {"order": METALS, "stated": "ordinal"}, "ordinal"),
        (["high", "low", "medium"], False, {}, "ordinal"),
        (range(10), False, {"stated": "numeric"}, "numeric"),
        (range(5), True, {"stated": "classes"}, "classes"),
    ],
)
def test_the_decision(labels, near, options, kind):
    scale = scale_of(labels, near, **options)
    assert (scale.kind, scale.places is None) == (kind, kind == "classes")


def test_a_scale_that_cannot_be():
    with pytest.raises(cobayes.InputError, match="lowest to highest with labels="):
        scale_of(METALS, True, stated="ordinal")
    with pytest.raises(cobayes.InputError, match="choose classes"):
        scale_of(METALS, True, stated="ratio")


@pytest.mark.parametrize(
    "wording",
    [
        "Strongly disagree,Disagree,Somewhat disagree,Neither agree nor disagree,Agree",
        "very_dissatisfied,neutral,satisfied,very_satisfied",
        "Never,Rarely,Sometimes,Often,Always",
        "1 - Poor,2 - Fair,3 - Good,Excellent (4)",
        "Not at all important,Slightly important,Important,Extremely important",
        "much worse,worse,about the same,slightly better",
    ],
)
def test_likert_wordings(wording):
    labels = wording.split(",")[::-1]
    assert likert_places(labels).tolist() == list(range(len(labels)))[::-1]


@pytest.mark.parametrize(
    "wording", ["agree,disagree,don't know", "1 - cat,2 - dog", "ok,fair,good"]
)
def test_what_is_no_likert_wording(wording):
    assert likert_places(wording.split(",")) is None


def test_real_votes(shared):
    names = "ratings/*", "crowd/MS", "crowd/CF", "crowd/face", "crowd/relevance", "quiz/*"
    for folder in (each for name in names for each in (shared / "data").glob(name)):
        if folder.is_dir():
            name = folder.name
            kind = "ordinal" if name in ORDINAL else "numeric" if name in NUMERIC else "classes"
            assert cobayes.agreement(folder / "votes.csv").by_criterion["scale"][0] == kind, name
