"""Rows of numbers, standardised, beside random Fourier features that bend the regression."""

from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.content import Spread
from cobayes.model.content.duplicates import ENTRIES

_FAR = 3.0  # standard deviations, beyond which a number counts no more
_WAVES, _WAVE_SIZE = 512, 1.4  # how many frequencies, and the length of a row of their features
_WIDE = 256  # columns, from which a straight regression does as well
_SIGNS = 12  # of random projections, in an entry of a sketch


@dataclass(frozen=True)
class Numbers:
    coding: Spread
    features: Floats  # [item, feature] float32
    sketches: Ints

    @classmethod
    def of(cls, numbers: Floats, spread: Spread | None = None) -> "Numbers":
        """`numbers` is [item, column], with NaN for a gap."""
        given = np.isfinite(numbers)
        if spread is None:
            count = given.sum(axis=0).clip(1)
            mean = numbers.sum(axis=0, where=given, dtype=np.float64) / count
            squares = np.square(numbers - mean.astype(np.float32), dtype=np.float64)
            sd = np.sqrt(squares.sum(axis=0, where=given) / count)
            spread = Spread(mean.astype(np.float32), np.where(sd > 0, sd, 1).astype(np.float32))
        rows, width = standardised(numbers, spread), numbers.shape[1]
        # The legacy generator, whose stream NumPy never changes: saved weights rest on it.
        normal = np.random.RandomState(0).standard_normal((width, _WAVES + ENTRIES * _SIGNS))
        angles, sides = np.split(normal.astype(np.float32), [_WAVES], axis=1)
        signs = (rows @ sides > 0).reshape(len(rows), ENTRIES, _SIGNS)
        sketches = np.packbits(signs, axis=2).view(np.uint16)[:, :, 0] | np.uint16(1 << 8)
        has_any = given.any(axis=1, keepdims=True)
        if width < _WIDE:
            phases, size = rows @ angles, has_any * np.float32(_WAVE_SIZE / np.sqrt(_WAVES))
            rows = np.hstack([rows, size * np.cos(phases), size * np.sin(phases)])
        return cls(spread, rows, sketches * has_any)

    def ridge(
        self, rows: Ints, targets: Floats, folds: Ints, n_folds: int, penalty: float
    ) -> Floats:
        """[feature, fold, target] for the items at `rows`."""
        width = self.features.shape[1]
        squares, products = np.empty((n_folds, width, width)), []
        for fold in range(n_folds):
            own = self.features[rows[folds == fold]]
            squares[fold] = own.T @ own
            products.append(own.T @ targets[folds == fold].astype(np.float32))
        whole, total = squares.sum(axis=0) + penalty * np.eye(width), np.sum(products, axis=0)
        weights = [np.linalg.solve(whole - squares[f], total - products[f]) for f in range(n_folds)]
        return np.stack(weights, axis=1).astype(np.float32)

    def times(self, weights: Floats) -> Floats:
        """[item, column] from `weights` [feature, column]."""
        return np.asarray(self.features @ weights, np.float64)


def standardised(numbers: Floats, spread: Spread) -> Floats:
    """Rows of about unit length, in which a gap is the mean."""
    rows = np.nan_to_num((numbers - spread.mean) / spread.sd, copy=False).clip(-_FAR, _FAR)
    rows /= np.sqrt(numbers.shape[1])
    return np.asarray(rows, np.float32)
