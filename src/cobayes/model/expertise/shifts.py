"""How a number, such as an item's value or an assessor's leniency, differs by their columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats
from cobayes.model.expertise.features import Feature, pool_rare
from cobayes.model.expertise.selection import LEAST_GAIN, best_variance
from cobayes.model.saving import saved


@saved
@dataclass(frozen=True)
class Shift:
    """How far the rows on each level of a column lie from the mean."""

    name: str
    levels: tuple[str, ...]
    size: Floats  # [level]

    def on(self, feature: Feature) -> Floats:
        return np.append(self.size, 0.0)[feature.among(self.levels)]


def learn_shifts(
    features: Sequence[Feature], pull: Floats, precision: Floats, var: Floats | float
) -> tuple[Shift, ...]:
    """For the columns whose levels differ, each given those before.

    `pull` and `precision` [row] are the slope and the information of each row's likelihood at the
    mean, and `var` is how much rows differ on their own.
    """
    shifts, total, damping = [], np.zeros(len(pull)), 1 + var * precision
    for feature in map(pool_rare, features):
        slope, information = (
            np.bincount(feature.codes, x / damping, len(feature.levels))
            for x in (pull - precision * total, precision)
        )
        gain, spread = best_variance(slope, information)
        if gain > LEAST_GAIN:
            shifts.append(Shift(feature.name, feature.levels, slope / (information + 1 / spread)))
            total += shifts[-1].on(feature)
    return tuple(shifts)


def shifted(mean: Floats, shifts: Sequence[Shift], features: Sequence[Feature]) -> Floats:
    """[row] `mean`, moved by those of the `shifts` whose columns are there."""
    given = {feature.name: feature for feature in features}
    return sum((shift.on(given[shift.name]) for shift in shifts if shift.name in given), mean)
