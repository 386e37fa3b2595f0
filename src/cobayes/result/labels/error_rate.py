"""How many labels are wrong: a 95% range, and what it rests on.

Where a random sample speaks for the items it is Wilson's interval, on labels that were given
without their own answers. Elsewhere it is what real crowds have shown around the model's
expectation.
"""

from typing import Any

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.sampling import UNSAMPLED, Sample
from cobayes.io.wording import counted
from cobayes.model.maths.intervals import Z, wilson
from cobayes.model.maths.measures import credit
from cobayes.model.tuning import Tuning
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis

SETTLED = 0.95
"""The confidence from which an item counts as settled."""


def error_rates(analysis: Analysis, confidence: Floats) -> dict[str, Any]:
    """The summary's figures on errors, given each item's `confidence`."""
    posterior, sample = analysis.posterior, analysis.sample
    known = posterior.known != UNKNOWN
    blind, wrong = confidence.copy(), np.zeros(len(known))
    blind[known] = posterior.blind.max(axis=1)
    wrong[known] = 1 - credit(posterior.blind, posterior.known[known])

    vouched, settled = sample.stratum != UNSAMPLED, blind >= SETTLED
    errors = _sampled_errors(sample, wrong, known, vouched)
    if (rest := ~vouched & ~known).any():
        expected = 1 - confidence[rest].mean()
        errors += rest.sum() * usual_range(expected, int(rest.sum()), analysis.fit.tuning)
    low, high = (errors / len(known)).tolist()
    of_settled: list[float | None] = [None, None]
    if (settled & sample.answered).any() and not (settled & rest).any():
        errors = _sampled_errors(sample, wrong, known, settled & vouched)
        of_settled = (errors / np.count_nonzero(confidence >= SETTLED)).tolist()
    basis = "sample" if not rest.any() else "sample and crowds" if vouched.any() else "crowds"
    return {
        "expected_error_rate": float(np.clip(1 - confidence.mean(), low, high)),
        "error_rate_low": low,
        "error_rate_high": high,
        "error_rate_basis": "known answers" if known.all() else basis,
        "settled_error_rate_low": of_settled[0],
        "settled_error_rate_high": of_settled[1],
        "sample": int(sample.answered.sum()),
        "sample_wrong": round(float(wrong[sample.answered].sum()), 1),
        "unsampled_items": int(rest.sum()),
    }


def usual_range(expected: float, n_items: int, tuning: Tuning) -> Floats:
    """[2] the error rates that real crowds have shown where the model expects this one."""
    chance = Z * np.sqrt((1 - expected) / (4 * n_items))
    ends = np.sqrt(expected) + np.array(
        [min(tuning.error_low, -chance), max(tuning.error_high, chance)]
    )
    return np.asarray(ends.clip(0, 1) ** 2)


def _sampled_errors(sample: Sample, wrong: Floats, known: Bools, among: Bools) -> Floats:
    """[2] the fewest and the most wrong labels `among` some items that the sample speaks for."""
    stratum: Ints = sample.stratum[among]
    size, drawn, seen, skipped = (
        np.bincount(stratum, marks[among])
        for marks in (
            among,
            sample.answered | sample.skipped,
            wrong * sample.answered,
            sample.skipped,
        )
    )
    n_open, found = np.count_nonzero(among & ~known), wrong[among].sum()
    if not n_open:
        return np.zeros(2)
    weight = size / size.sum() / np.maximum(drawn, 1)
    # The size of a simple sample that is as precise, with the correction for a finite population.
    trials = 1 / (weight**2 @ (drawn * (1 - drawn / np.maximum(size, 1))) + 1e-12)
    # A skipped item may be right or wrong, and so may a stratum that has none of these drawn.
    unseen = weight @ skipped + size[drawn == 0].sum() / size.sum()
    rates = np.array([wilson(weight @ seen, trials)[0], wilson(weight @ seen + unseen, trials)[1]])
    # Picked answers remove errors, and may have been picked before the draw or after it.
    counts = np.array([rates * n_open, rates * size.sum() - found])
    return np.asarray(np.clip([counts[:, 0].min(), counts[:, 1].max()], 0, n_open))


def describe_errors(summary: dict[str, Any]) -> tuple[str, str]:
    """The range in words, and what it rests on."""
    low, high, basis = (summary[f"error_rate_{name}"] for name in ("low", "high", "basis"))
    if low is None:
        return "no range is known", "an earlier release saved this result; update it to get one"
    answers = counted(summary["sample"], "random answer")
    rests_on = {
        "known answers": "every answer is known",
        "crowds": "going by what real crowds have shown",
        "sample": f"going by {answers}, with 95% confidence",
        "sample and crowds": f"going by {answers}, and by real crowds for the "
        f"{summary['unsampled_items']:,} items that they were not drawn from",
    }
    return f"{span(low, high)} of the labels are wrong", rests_on[basis]


def span(low: float, high: float) -> str:
    digits = 0 if high >= 0.1 else 1
    ends = dict.fromkeys(f"{end:.{digits}%}" for end in (low, high))
    return " to ".join(ends)
