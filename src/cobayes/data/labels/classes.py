"""From labels as people type them to classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.io.read.cells.spelling import OPPOSITE, label_key
from cobayes.io.wording import listed

MAX_CLASSES = 1000
MAX_SPELLINGS = 20 * MAX_CLASSES  # more cannot be the spellings of a few classes

_TRUE = ("true", "yes", "1")


def spellings(labels: pl.Series) -> list[str]:
    """The distinct labels of a column, as text."""
    return as_text(labels.unique()).drop_nulls().unique().sort().to_list()


@dataclass(frozen=True)
class Classes:
    """Class names in code order: numbers by value, then words alphabetically."""

    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, names: Iterable[str]) -> "Classes":
        def place(name: str) -> tuple[float, str]:
            key = label_key(name)
            return float(key if re.fullmatch(r"[-+]?\d+(\.\d+)?", key) else "inf"), key

        return cls(tuple(sorted(names, key=place)))

    @cached_property
    def are_truth_values(self) -> bool:
        return all(label_key(name) in OPPOSITE for name in self.names)

    @cached_property
    def _codes(self) -> dict[str, int]:
        codes = {label_key(name): code for code, name in enumerate(self.names)}
        if not self.are_truth_values:
            return codes
        by_truth = {key in _TRUE: code for key, code in codes.items()}
        return {w: by_truth[w in _TRUE] for w in OPPOSITE if (w in _TRUE) in by_truth} | codes

    def find(self, label: object) -> int | None:
        """The class that `label` names. Where the classes are yes and no, 1 and true name yes."""
        return self._codes.get(label_key(label))

    def true_class(self) -> int | None:
        return next((self._codes[word] for word in _TRUE if word in self._codes), None)

    def including(self, labels: Iterable[str]) -> "Classes":
        """These classes and one for each of `labels` that names none."""
        added = {label_key(label): label for label in labels if self.find(label) is None}
        return Classes.of([*self.names, *added.values()])

    def __str__(self) -> str:
        return listed(self.names)


def count_labels(
    rows: Iterable[tuple[str | None, int]], abstain: frozenset[str]
) -> tuple[Counter[str], Counter[str]]:
    """From each spelling's rows: the votes by spelling, and the rows that are none by reason."""
    counts, dropped = Counter[str](), Counter[str]()
    for text, count in rows:
        if text is None or label_key(text) in abstain:
            dropped["abstained" if text else "empty label"] += count
        else:
            counts[text] += count
    return counts, dropped


def voted_classes(
    counts: Mapping[str, int], source: str, stated: Sequence[str] = ()
) -> tuple[Classes, list[str]]:
    """The classes behind spellings with these vote counts, and notes on what was merged.

    Too few are made up to yes and no, unless the classes are `stated`.
    """
    keys = {spelling: label_key(spelling) for spelling in sorted(counts)}
    if all(key in OPPOSITE for key in keys.values()):
        keys = {spelling: str(key in _TRUE) for spelling, key in keys.items()}
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, key in keys.items():
        groups[key][spelling] = counts[spelling]
    names = [group.most_common(1)[0][0] for group in groups.values()]

    sentences = sum(name.count(" ") >= 3 for name in names)
    crowded = len(names) > MAX_CLASSES and not are_scores(names, sum(counts.values()))
    if crowded or sentences >= max(20, 0.7 * sum(counts.values())):
        raise too_many_classes(names, source)
    notes = [
        f"The labels {listed(group)} are read as one class, {name!r}."
        for name, group in zip(names, groups.values(), strict=True)
        if len(group) > 1
    ]
    if len(notes) > 5:
        notes[4:] = [f"{len(notes) - 4} more classes are spelled in several ways."]

    if len(stated) > 1:
        return Classes.of(names), notes
    if not names:
        names = ["false", "true"]
    elif len(names) == 1 and (word := OPPOSITE.get(label_key(names[0]))):
        name = names[0]
        names.append(word.upper() if name.isupper() else word.title() if name.istitle() else word)
    return Classes.of(names), notes


def numbers_of(labels: Sequence[str] | pl.Series) -> Floats | None:
    """The labels as numbers, if they all are."""
    numbers = as_numbers(pl.Series(labels, dtype=None if len(labels) else pl.String)).to_numpy()
    return numbers if np.isfinite(numbers).all() else None


def are_scores(labels: Sequence[str] | pl.Series, n_votes: int) -> bool:
    """Whether these distinct labels are numbers, but not whole ones that never repeat, as ids."""
    numbers = numbers_of(labels)
    return numbers is not None and (len(numbers) < n_votes or bool((numbers % 1).any()))


def too_many_classes(labels: list[str], source: str) -> InputError:
    return InputError(
        f"{source}: the labels look like free text or ids, such as {listed(labels[:3])}. "
        f"Labels must repeat and form at most {MAX_CLASSES:,} classes; "
        "name the column that holds them with --label"
    )
