"""A Gaussian process on the log-odds that one worker calls a candidate primary.

The seven workers vote independently given those log-odds, so the score is binomial; what the
process cannot explain is Gaussian noise on the log-odds.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.maths.regression import minimise
from cobayes.relevance.scorer import Arrays
from cobayes.relevance.tables import TOP

_LANDMARKS = 1500  # with more training rows the process is approximated, at linear cost
_VOTES = 3.0  # the independent votes that a score is worth, since its seven share the noise
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(31)


class Points(NamedTuple):
    features: Floats  # (rows, features)
    relation: Ints
    type: Ints
    kind: Floats  # (rows, dimensions) the type's vector
    company: Floats  # (rows, dimensions) the direction of the subject's other candidates


def fit(points: Points, scores: Floats) -> Arrays:
    centre, deviation = points.features.mean(0, np.float64), points.features.std(0, np.float64)
    varies = deviation > 1e-6
    scale = np.divide(1, deviation * varies.sum() ** 0.5, where=varies, out=np.zeros_like(centre))
    chosen = np.sort(np.random.default_rng(0).permutation(len(scores))[:_LANDMARKS])
    model: Arrays = {name: values[chosen] for name, values in points._asdict().items()}
    model |= {"centre": centre, "scale": scale}

    cross = _covariance(model, points)
    prior = cross[chosen] + 1e-4 * np.eye(len(chosen))
    basis = np.linalg.inv(np.linalg.cholesky(prior)).T  # under which the prior is standard normal
    design = cross @ basis
    weights, left_out = binomial_regression(design, scores)
    return model | {"weights": basis @ weights, "calibration": calibrate(left_out, scores)}


def binomial_regression(design: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The likeliest weights under a standard normal prior, and leave-one-out log-odds."""

    def hessian(precision: Floats | float) -> Floats:
        return np.asarray((design.T * precision) @ design + np.eye(design.shape[1]))

    def loss(point: Floats) -> tuple[float, Floats]:
        weights = whiten @ point
        odds = design @ weights
        value = _VOTES * (np.logaddexp(0, odds) - scores / TOP * odds).sum() + weights @ weights / 2
        return float(value), (_VOTES * (sigmoid(odds) - scores / TOP) @ design + weights) @ whiten

    whiten = np.linalg.inv(np.linalg.cholesky(hessian(_VOTES / 5))).T
    weights = whiten @ minimise(loss, np.zeros(design.shape[1]))
    share = sigmoid(odds := design @ weights)
    precision = _VOTES * share * (1 - share)
    variance = (design * np.linalg.solve(hessian(precision), design.T).T).sum(1)
    return weights, odds - _VOTES * (scores / TOP - share) * variance / (1 - precision * variance)


def log_odds(model: Arrays, points: Points) -> Floats:
    return np.asarray(_covariance(model, points) @ model["weights"])


def chances(log_odds: Floats, calibration: Floats) -> Floats:
    """(rows, 8) the probability of each score."""
    slope, noise = calibration
    each = [comb(TOP, yes) * _likelihood(slope * log_odds, noise, yes) for yes in range(TOP + 1)]
    return np.column_stack(each)


def _likelihood(log_odds: Floats, noise: float, yes: Floats | int) -> Floats:
    """The probability of one sequence of seven votes, of which `yes` say primary."""
    noisy = log_odds + noise * _NODES[:, None]
    chance: Floats = _WEIGHTS @ np.exp(yes * noisy - TOP * np.logaddexp(0, noisy)) / _WEIGHTS.sum()
    return chance


def _covariance(model: Arrays, points: Points) -> Floats:
    """(rows, landmarks). Candidates are alike by features, by type, and by a type's company."""
    a, b = ((x - model["centre"]) * model["scale"] for x in (points.features, model["features"]))
    product = a @ b.T
    near = np.exp(product / 2 - ((a * a).sum(1)[:, None] + (b * b).sum(1)) / 4)
    relation = points.relation[:, None] == model["relation"]
    same = points.type[:, None] == model["type"]
    alike = 0.6 * same + relation * (points.kind @ model["kind"].T)
    covariance: Floats = (
        0.5 * product
        + 1.2 * near
        + (alike + relation) * (0.3 + 0.6 * near**2)
        + 0.4 * alike * (points.company @ model["company"].T)
    )
    return covariance


def calibrate(left_out: Floats, scores: Floats) -> Floats:
    """The slope and noise that best predict the scores from their leave-one-out log-odds."""

    def merit(slope: float, noise: float) -> float:
        chances = _likelihood(slope * left_out[::step], noise, scores[::step])
        belief = -2 * (np.log(slope / 1.25) ** 2 + np.log(noise / 1.25) ** 2)  # for tiny sets
        return float(np.log(chances).sum() + belief)

    step, grid = len(scores) // 2000 + 1, np.geomspace(0.2, 3, 30)
    slope = noise = 1.25
    for _ in range(2):
        slope = grid[np.argmax([merit(value, noise) for value in grid])]
        noise = grid[np.argmax([merit(slope, value) for value in grid])]
    return np.array([slope, noise])
