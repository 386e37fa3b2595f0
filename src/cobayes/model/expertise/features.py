"""A column of item or assessor features, as the model sees it."""

from dataclasses import dataclass, replace

import numpy as np

from cobayes.compute import Ints

RARE_LEVEL = "(other)"

_FEWEST_ITEMS = 10  # a level with fewer would only stand in for its items' ids


@dataclass(frozen=True)
class Feature:
    """Item or assessor i has level `levels[codes[i]]`. Missing cells have a level of their own."""

    name: str
    levels: tuple[str, ...]
    codes: Ints  # int32, contiguous and writable

    def on(self, rows: Ints | slice) -> "Feature":
        return replace(self, codes=self.codes[rows])

    def among(self, levels: tuple[str, ...]) -> Ints:
        """Each row's place in other `levels`: by name, or with the rare ones, or else -1."""
        place = {level: code for code, level in enumerate(levels)}
        rest = place.get(RARE_LEVEL, -1)
        return np.array([place.get(level, rest) for level in self.levels], np.int32)[self.codes]


def pool_rare(feature: Feature) -> Feature:
    """The same column with its rare levels as one."""
    common = np.bincount(feature.codes, minlength=len(feature.levels)) >= _FEWEST_ITEMS
    if common.all():
        return feature
    levels = [level for level, kept in zip(feature.levels, common, strict=True) if kept]
    recoded = np.where(common, np.cumsum(common) - 1, len(levels)).astype(np.int32)
    return Feature(feature.name, (*levels, RARE_LEVEL), recoded[feature.codes])


def profiles(features: list[Feature], n_items: int) -> tuple[Ints, list[Feature]]:
    """Number the mixes of levels that occur: each item's, and the features of each mix."""
    if n_items == 1:
        return np.zeros(1, np.int32), features
    profile, size = np.zeros(n_items, np.int64), 1
    for feature in features:
        profile, size = profile * len(feature.levels) + feature.codes, size * len(feature.levels)
        if size > 4 * n_items:
            profile = np.unique(profile, return_inverse=True)[1]
        else:
            profile = (np.cumsum(np.bincount(profile) > 0) - 1)[profile]
        size = int(profile.max()) + 1
    example = np.empty(size, np.int64)
    example[profile] = np.arange(n_items)
    return profile.astype(np.int32), [feature.on(example) for feature in features]
