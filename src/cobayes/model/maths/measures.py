"""How good probabilities are. `probabilities` is (items, classes); `truth` is (items,) classes."""

import numpy as np

from cobayes.compute import Bools, Floats, Ints

FLOOR = 1e-6
TIE = 1e-9


def credit(probabilities: Floats, truth: Ints) -> Floats:
    """For each item, 1/k if its truth is among its k likeliest classes, else 0."""
    best = probabilities >= probabilities.max(axis=1, keepdims=True) - TIE
    shares: Floats = best[np.arange(len(truth)), truth] / best.sum(axis=1)
    return shares


def accuracy(probabilities: Floats, truth: Ints) -> float:
    return float(credit(probabilities, truth).mean())


def log_loss(probabilities: Floats, truth: Ints) -> float:
    """In bits, with probabilities floored at `FLOOR`."""
    given = probabilities[np.arange(len(truth)), truth].astype(np.float64)
    return float(np.log2(1 / np.maximum(given, FLOOR)).mean())


def calibration_bins(
    probabilities: Floats, truth: Ints, bins: int = 10
) -> tuple[Ints, Floats, Floats]:
    """Items, mean confidence and accuracy of each equally wide confidence bin that has items."""
    confidence = probabilities.max(axis=1)
    place = np.minimum((confidence * bins).astype(np.intp), bins - 1)
    counts = np.bincount(place)
    stated, earned = (
        np.bincount(place, weights)[counts > 0] / counts[counts > 0]
        for weights in (confidence, credit(probabilities, truth))
    )
    return counts[counts > 0], stated, earned


def calibration_error(probabilities: Floats, truth: Ints) -> float:
    """The gap between confidence and accuracy, averaged over the items of all bins."""
    counts, stated, earned = calibration_bins(probabilities, truth)
    return float(np.average(np.abs(stated - earned), weights=counts))


def roc_auc(probabilities: Floats, truth: Ints) -> float | None:
    """The mean area of each class in `truth` against the rest; None if it has only one."""
    present = np.unique(truth)
    if len(present) < 2:
        return None
    areas = []
    for label in present:
        hits = np.sort(probabilities[truth == label, label])
        misses = np.sort(probabilities[truth != label, label])
        beaten = np.searchsorted(misses, hits, "left") + np.searchsorted(misses, hits, "right")
        areas.append(beaten.mean() / 2 / len(misses))
    return float(np.mean(areas))


def average_precision(score: Floats, true: Bools) -> float | None:
    """The mean, over true rows, of the precision among rows that score at least as high."""
    if not true.any():
        return None
    everything, hits = np.sort(score), np.sort(score[true])
    above = len(everything) - np.searchsorted(everything, hits)
    return float(((len(hits) - np.searchsorted(hits, hits)) / above).mean())


def measure(probabilities: Floats, truth: Ints) -> dict[str, float | None]:
    """The measures that suit any classes, by name."""
    measures = accuracy, log_loss, calibration_error, roc_auc
    return {function.__name__: function(probabilities, truth) for function in measures}
