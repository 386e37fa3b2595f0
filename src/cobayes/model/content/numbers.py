"""Rows of numbers, standardised, beside random Fourier features that bend the regression."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.content import Spread
from cobayes.model.content.duplicates import ENTRIES

_FAR = 3.0  # standard deviations, beyond which a number counts no more
_WAVES, _WAVE_SIZE = 512, 1.4  # how many frequencies, and the length of a row of their features
_WIDE = 256  # columns, from which a straight regression does as well
_SIGNS = 12  # of random projections, in an entry of a sketch
_MOST_ROWS = 50_000  # that a regression is fitted to
_AT_ONCE = 4096  # rows


@dataclass(frozen=True)
class Numbers:
    coding: Spread
    rows: Floats  # [item, column] as `standardised` gives them
    waves: Floats  # [column, frequency]
    sketches: Ints

    @classmethod
    def of(cls, numbers: Floats, spread: Spread | None = None) -> "Numbers":
        """`numbers` is [item, column], with NaN for a gap."""
        spread, width = spread or _spread(numbers), numbers.shape[1]
        rows, sketches = standardised(numbers, spread), np.empty((len(numbers), ENTRIES), np.uint16)
        # The legacy generator, whose stream NumPy never changes: saved weights rest on it.
        normal = np.random.RandomState(0).standard_normal((width, _WAVES + ENTRIES * _SIGNS))
        waves, sides = np.split(normal.astype(np.float32), [_WAVES], axis=1)
        for part in _parts(len(rows)):
            signs = (rows[part] @ sides > 0).reshape(-1, ENTRIES, _SIGNS)
            has_any = np.isfinite(numbers[part]).any(axis=1, keepdims=True)
            sketches[part] = has_any * (1 + signs @ (1 << np.arange(_SIGNS, dtype=np.uint16)))
        return cls(spread, rows, waves[:, : _WAVES * (width < _WIDE)], sketches)

    def features(self, rows: Ints | slice) -> Floats:
        """[row, feature] zeros for an item that has no number."""
        straight, has_any = self.rows[rows], self.sketches[rows, :1] > 0
        phases, size = straight @ self.waves, has_any * np.float32(_WAVE_SIZE / np.sqrt(_WAVES))
        return np.hstack([straight, size * np.cos(phases), size * np.sin(phases)])

    def ridge(
        self, rows: Ints, targets: Floats, folds: Ints, n_folds: int, penalty: float
    ) -> Floats:
        """[feature, fold, target] for the items at `rows`."""
        width = self.rows.shape[1] + 2 * self.waves.shape[1]
        squares = np.zeros((n_folds, width, width), np.float32)
        products = np.zeros((n_folds, width, targets.shape[1]))
        for fold in range(n_folds):
            own = np.flatnonzero(folds == fold)[:: 1 + len(rows) // _MOST_ROWS]
            for part in _parts(len(own)):
                features = self.features(rows[own[part]])
                squares[fold] += features.T @ features
                products[fold] += features.T @ targets[own[part]].astype(np.float32)
        whole, total = squares.sum(axis=0, dtype=float) + penalty * np.eye(width), products.sum(0)
        weights = [np.linalg.solve(whole - squares[f], total - products[f]) for f in range(n_folds)]
        return np.stack(weights, axis=1).astype(np.float32)

    def times(self, weights: Floats) -> Floats:
        """[item, column] from `weights` [feature, column]."""
        sums = np.empty((len(self.rows), weights.shape[1]))
        for part in _parts(len(sums)):
            sums[part] = self.features(part) @ weights
        return sums


def standardised(numbers: Floats, spread: Spread) -> Floats:
    """Rows of about unit length, in which a gap is the mean."""
    rows = np.asarray(numbers - spread.mean, np.float32)
    rows /= spread.sd
    rows.clip(-_FAR, _FAR, out=rows)
    rows[np.isnan(rows)] = 0
    rows /= np.float32(np.sqrt(numbers.shape[1]))
    return rows


def _spread(numbers: Floats) -> Spread:
    """Without the farthest hundredth on each side, where a mistyped number would hide the rest."""
    some = numbers[:: 1 + numbers.size // (1 << 21)].astype(np.float64)
    some[:, ~np.isfinite(some).any(axis=0)] = 0
    some[np.isinf(some)] = np.nan
    clipped = some.clip(*np.nanquantile(some, [0.01, 0.99], axis=0))
    some = np.where(np.nanstd(clipped, axis=0) > 0, clipped, some)
    mean, sd = np.nanmean(some, axis=0).astype(np.float32), np.nanstd(some, axis=0)
    return Spread(mean, np.where(sd > 1e-30, sd, 1).astype(np.float32))


def _parts(size: int) -> Iterator[slice]:
    return (slice(start, start + _AT_ONCE) for start in range(0, size, _AT_ONCE))
