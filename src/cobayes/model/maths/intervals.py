"""95% intervals."""

import numpy as np

from cobayes.compute import Floats

Z = 1.96


def student(freedom: float) -> float:
    """Student's 97.5% quantile, by its expansion in 1 / `freedom`."""
    return Z + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3 + 3 / freedom**4


def wilson(rate: Floats | float, trials: Floats | float) -> Floats:
    """[2, ...] the ends of Wilson's 95% interval for a `rate` seen in so many `trials`."""
    slack = Z**2 / trials
    margin = np.sqrt(slack * rate * (1 - rate) + slack**2 / 4)
    return np.asarray(np.clip((rate + slack / 2 + np.array([-margin, margin])) / (1 + slack), 0, 1))
