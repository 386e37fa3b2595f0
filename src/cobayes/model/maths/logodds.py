"""Arithmetic on [item, class] arrays of natural logarithms."""

from collections.abc import Callable

import numpy as np

from cobayes.compute import Floats, kernel, thread_map

_BLOCK = 1 << 16  # numbers
_KNEE = 3.0  # nats


def blocks(n_items: int, n_classes: int) -> list[slice]:
    """Rows of an [item, class] array, few enough at a time for temporaries to stay in the cache."""
    step = max(2, _BLOCK // n_classes)
    return [slice(start, start + step) for start in range(0, max(n_items, 1), step)]


def fill_rows(array: Floats, values: Callable[[slice], Floats], n_classes: int = 0) -> Floats:
    """Fill `array` on all cores, by `blocks` of its own width, or else of `n_classes`."""
    parts = blocks(len(array), n_classes or array.shape[1])
    thread_map(lambda rows: np.copyto(array[rows], values(rows)), parts)
    return array


def below_best(scores: Floats) -> Floats:
    """Each score less the highest of its row."""
    gaps = np.empty(scores.shape)
    _below_best(np.ascontiguousarray(scores, np.float64), gaps)
    return gaps


@kernel
def _below_best(scores: Floats, gaps: Floats) -> None:
    # NumPy is slow to reduce along a short last axis.
    for j in range(len(scores)):
        best = scores[j, 0]
        for t in range(scores.shape[1]):
            best = max(best, scores[j, t])
        for t in range(scores.shape[1]):
            gaps[j, t] = scores[j, t] - best


def softmax(scores: Floats) -> Floats:
    odds = below_best(scores)
    np.exp(odds, out=odds)
    odds /= np.einsum("jt->j", odds)[:, None]
    return odds


def log_odds(scores: Floats, of: int) -> Floats:
    """[item] the log-odds of one class against all the others."""
    others = np.delete(scores, of, axis=1)
    return np.asarray(scores[:, of] - np.logaddexp.reduce(others.T))


def softened(gap: Floats) -> Floats:
    """Log-odds far below the knee stay, and those far above it grow only logarithmically."""
    return np.asarray(np.copysign(_KNEE * np.log1p(abs(gap) / _KNEE), gap))


def sigmoid(u: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(u / 2))


def logit(probability: Floats) -> Floats:
    return np.asarray(np.log(probability / (1 - probability)))
