"""Finding a name among those of a fit, however it was typed."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.ids.distinct import distinct_texts
from cobayes.io.read.cells.spelling import label_key


class NameIndex:
    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: row for row, name in enumerate(names)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        """By all that is left of a name without its accidents of typing."""
        keys = {row: label_key(name) for name, row in self._exact.items()}
        times = Counter(keys.values())
        return {key: row for row, key in keys.items() if times[key] == 1}

    def row(self, name: str) -> int:
        """-1 for a new name."""
        return self._exact[name] if name in self._exact else self._loose.get(label_key(name), -1)

    def rows(self, names: pl.Series) -> Ints:
        codes, texts = distinct_texts(names)
        return np.array([self.row(text) if text else -1 for text in texts], np.int64)[codes]
