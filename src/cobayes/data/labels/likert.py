"""The usual English wordings of rating scales."""

import re
from collections.abc import Sequence

import numpy as np

from cobayes.compute import Floats
from cobayes.io.read.cells.spelling import label_key

# From lowest to highest; a bar parts the wordings of one step.
_SCALES = (
    "never, very rarely|almost never, rarely|seldom, occasionally, sometimes, "
    "often|frequently, very often|very frequently, usually|most of the time, almost always, always",
    "terrible|awful, very poor|very bad, poor|bad, below average, "
    "fair|average|ok|okay|acceptable|neutral, above average, good, very good, great, "
    "excellent, outstanding|perfect",
    "none, very low, low, medium|moderate, high, very high",
    "none, minimal, mild|minor, moderate, severe|major, very severe|critical",
    "not at all, slightly|a little, somewhat, moderately, quite a bit|a lot, very|very much, "
    "extremely",
    "definitely not, probably not, maybe|possibly|might or might not, probably|probably yes, "
    "definitely|definitely yes",
    "no, partially|partly|somewhat, mostly, yes",
)
_POLES = (
    "disagree agree, dissatisfied satisfied, unsatisfied satisfied, unlikely likely, "
    "negative positive, worse better, difficult easy, hard easy, oppose support, false true, "
    "unimportant important, irrelevant relevant, unhelpful helpful, incorrect correct"
)
_DEGREES = (
    "slightly|a little, somewhat|partially|partly, moderately|fairly, mostly, , "
    "very|strongly|highly|much, extremely|completely|totally|perfectly"
)
_NUMBER_FIRST = re.compile(
    r"(?P<number>[-+]?\d+)(?: *[-.:=)(,/|—] *| |$)(?P<words>\D*?)\)?"
)  # "4 - good"
_NUMBER_LAST = re.compile(r"(?P<words>\D+?)(?: \((?P<number>[-+]?\d+)\)|\W+\d+\)?)")  # "good (4)"


def numbered_places(labels: Sequence[str]) -> Floats | None:
    """[label] its step, with 0 for the number 1, if each has its own number beside any words."""
    numbers = np.array([number for number, _ in map(_parts, labels) if number], float)
    return numbers - 1 if len(np.unique(numbers)) == len(labels) else None


def likert_places(labels: Sequence[str]) -> Floats | None:
    """[label] its step, counting only those in use, if one scale has all the labels."""
    keys = [re.sub("[-_]", " ", words) for _, words in map(_parts, labels)]
    for steps in (*map(_steps, _SCALES), *(_bipolar(*p.split()) for p in _POLES.split(", "))):
        if steps.keys() >= set(keys) and len({steps[key] for key in keys}) == len(keys):
            return np.argsort(np.argsort([steps[key] for key in keys])).astype(float)
    return None


def _parts(label: str) -> tuple[str | None, str]:
    """A label's number, if that numbers a step as in "good (4)" but not "type 4", and its words."""
    key = label_key(label)
    found = _NUMBER_FIRST.fullmatch(key) or _NUMBER_LAST.fullmatch(key)
    return (found["number"], found["words"]) if found else (None, key)


def _steps(scale: str) -> dict[str, int]:
    return {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("|")}


def _bipolar(low: str, high: str) -> dict[str, int]:
    middle = "neutral", "undecided", "about the same", "same", "neither"
    steps = dict.fromkeys((*middle, f"neither {low} nor {high}", f"neither {high} nor {low}"), 0)
    steps |= {f"not {high}": -5, f"not at all {high}": -8, f"not {high} at all": -8}
    for degree, step in _steps(_DEGREES).items():
        for pole, sign in ((low, -1), (high, 1)):
            for wording in (f"{degree} {pole}", f"{pole} {degree}"):
                steps[wording.strip()] = sign * (step + 1)
    return steps
