"""Texts as tf-idf vectors of hashed words, pairs of words and runs of letters within words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.model.content import Lexicon
from cobayes.model.content.duplicates import ENTRIES, most_copies

_WORDS = 1 << 20  # buckets for words and their pairs; as many for runs come after them
_WORD_WEIGHT = 4.0  # of its square, as a word has about so many runs
_SHORTEST, _LONGEST = 3, 5  # runs, in characters
_MOST_LETTERS = 1000  # of a text, that are read as runs
_MOST_WEIGHTS = 1 << 24
_RARITY = 1.25  # the power of the inverse document frequency
_COMMON = 0.02  # the share of texts from which a feature is no sign of copying
_PASSES = 4
_SPACE, _SHIFT, _ODD = 32, np.uint64(64 - 20), np.uint64(0x9E3779B97F4A7C15)
_ORDERS = np.random.default_rng(0).integers(1 << 32, size=ENTRIES, dtype=np.uint32) | np.uint32(1)


class Texts(NamedTuple):
    """Text j is the code points `starts[j]:starts[j + 1]`, with a space around each word."""

    starts: Ints
    points: Ints  # uint32
    questions: Ints  # [text] a hash; texts under different ones share no feature


@dataclass(frozen=True)
class Words:
    """Text j is the unit vector `rarity * scale[j]` on the features `starts[j]:starts[j + 1]`.

    Features outside the lexicon count in its length, and are then left out.
    """

    coding: Lexicon
    starts: Ints
    features: Ints
    scale: Floats
    sketches: Ints

    @classmethod
    def of(cls, texts: Texts, lexicon: Lexicon | int) -> "Words":
        """In place of a `lexicon`, give the number of weights that a new one's features get."""
        sizes = np.diff(texts.starts)
        room = (sizes + (_LONGEST - _SHORTEST + 1) * np.minimum(sizes, _MOST_LETTERS)).sum()
        starts, buckets = np.zeros(len(texts.starts), np.int64), np.empty(room, np.uint32)
        table = np.zeros(2 * _WORDS, np.int32)
        _hash(*texts, np.zeros(2 * _WORDS, np.bool_), table, starts, buckets)
        if isinstance(lexicon, int):
            shared = np.flatnonzero(table > 1)
            kept = shared[np.argsort(-table[shared], kind="stable")[: _MOST_WEIGHTS // lexicon]]
            lexicon = Lexicon(kept.astype(np.int32), table[kept], int(np.count_nonzero(sizes > 1)))
        table = np.zeros(2 * _WORDS, np.int32)
        table[lexicon.buckets] = np.arange(1, 1 + len(lexicon.buckets), dtype=np.int32)
        most = max(most_copies(lexicon.n_texts), _COMMON * lexicon.n_texts)
        common = np.count_nonzero(lexicon.texts > most)
        scale, sketches = np.empty(len(sizes)), np.zeros((len(sizes), ENTRIES), np.uint16)
        squares = _squares(lexicon)
        unknown = _squares(Lexicon(np.array([0, _WORDS]), np.ones(2, np.int32), lexicon.n_texts))
        _code(starts, buckets, table, squares, unknown, int(common), _ORDERS, scale, sketches)
        return cls(lexicon, starts, buckets, scale, sketches)

    def ridge(
        self, rows: Ints, targets: Floats, folds: Ints, n_folds: int, penalty: float
    ) -> Floats:
        """[feature, fold, target] for the texts at `rows`, by dual coordinate descent."""
        lexicon, shape = self.coding, (n_folds, targets.shape[1])
        weights = np.zeros((len(lexicon.texts), *shape), np.float32)
        duals = np.zeros((len(rows), *shape), np.float32)
        squares, shuffle = _squares(lexicon), np.random.default_rng(0)
        for _ in range(_PASSES):
            _descend(
                self.starts, self.features, self.scale, squares, shuffle.permutation(len(rows)),
                rows, np.ascontiguousarray(targets), folds, penalty,
                duals.reshape(len(rows), -1), weights.reshape(len(weights), np.prod(shape)),
            )  # fmt: skip
        return weights

    def times(self, weights: Floats) -> Floats:
        """[text, column] from `weights` [feature, column]."""
        sums = np.zeros((len(self.scale), weights.shape[1]), np.float32)
        _add_up(self.starts, self.features, weights, sums)
        return np.asarray(sums * self.scale[:, None])


def _squares(lexicon: Lexicon) -> Floats:
    """Of each feature's rarity."""
    squares = (1 + np.log((lexicon.n_texts + 1) / (lexicon.texts + 1))) ** (2 * _RARITY)
    return np.asarray(squares * np.where(lexicon.buckets < _WORDS, _WORD_WEIGHT, 1), np.float32)


@kernel
def _hash(
    ends: Ints, points: Ints, questions: Ints, held: Bools, texts: Ints, starts: Ints, buckets: Ints
) -> None:
    """Fill `starts` and `buckets`, each once a text, and count the `texts` that hold each."""
    for j in range(len(ends) - 1):
        seed = np.uint64(questions[j]) << np.uint64(24)
        n, space, word, before = starts[j], ends[j], seed, np.uint64(2)
        for at in range(ends[j] + 1, ends[j + 1]):
            run = seed + np.uint64(3)
            for back in range(min(_LONGEST, at - space + 1) * (at - ends[j] < _MOST_LETTERS)):
                run = (run ^ np.uint64(points[at - back])) * _ODD
                if back + 1 >= _SHORTEST:
                    buckets[n] = np.int64(run >> _SHIFT) + _WORDS
                    n += 1
            if points[at] == _SPACE:
                buckets[n], buckets[n + 1] = word >> _SHIFT, (before * _ODD + word) * _ODD >> _SHIFT
                n, space, word, before = n + 2, at, seed, word
            else:
                word = (word ^ np.uint64(points[at])) * _ODD
        kept = starts[j]
        for at in range(starts[j], n):
            buckets[kept] = bucket = buckets[at]
            kept += not held[bucket]
            held[bucket] = True
        for at in range(starts[j], kept):
            held[buckets[at]] = False
            texts[buckets[at]] += 1
        starts[j + 1] = kept


@kernel
def _code(
    starts: Ints, buckets: Ints, table: Ints, squares: Floats, unknown: Floats, common: int,
    orders: Ints, scale: Floats, sketches: Ints,
) -> None:  # fmt: skip
    """Turn `buckets` into features in place; `table` counts those from 1, the commonest first.

    A sketch is the MinHash of a text's rare features, so that a shared template makes no copy.
    """
    least, start, kept = np.empty(len(orders), np.uint32), 0, 0
    for j in range(len(scale)):
        end, length, rare = starts[j + 1], 0.0, 0
        for at in range(start, end):
            place = table[buckets[at]]
            length += squares[place - 1] if place else unknown[buckets[at] // _WORDS]
            rare += place == 0 or place > common
        for k in range(len(orders)):
            least[k] = 0xFFFFFFFF
        for at in range(start, end):
            bucket = buckets[at]
            place = table[bucket]
            if place == 0 or place > common or rare == 0:
                mixed = np.uint32((np.uint64(bucket) + np.uint64(1)) * _ODD >> np.uint64(32))
                for k in range(len(orders)):
                    least[k] = min(least[k], np.uint32(mixed * orders[k]))
            buckets[kept] = place - 1
            kept += place > 0
        for k in range(len(orders) * (end > start)):
            sketches[j, k] = least[k] >> 4
        scale[j], starts[j + 1], start = 1 / np.sqrt(max(length, 1.0)), kept, end


@kernel
def _descend(
    starts: Ints, features: Ints, scale: Floats, squares: Floats, order: Ints,
    rows: Ints, targets: Floats, folds: Ints, penalty: float, duals: Floats, weights: Floats,
) -> None:  # fmt: skip
    """One pass, for all folds at once. `weights` hold the features' rarity."""
    step, width = np.empty(weights.shape[1], np.float32), targets.shape[1]
    for n in order:
        own, shared = features[starts[rows[n]] : starts[rows[n] + 1]], 0.0
        for c in range(len(step)):
            step[c] = 0
        for feature in own:
            shared += squares[feature]
            for c in range(len(step)):
                step[c] += weights[feature, c]
        size = scale[rows[n]]
        for c in range(len(step)):
            alone = 1 - shared * size * size  # of its length, in features that no other text has
            gap = targets[n, c % width] - size * step[c] - (penalty + alone) * duals[n, c]
            move = gap / (1 + penalty) * (c // width != folds[n])
            duals[n, c] += move
            step[c] = move * size
        for feature in own:
            square = squares[feature]
            for c in range(len(step)):
                weights[feature, c] += square * step[c]


@kernel
def _add_up(starts: Ints, features: Ints, weights: Floats, sums: Floats) -> None:
    for j in range(len(sums)):
        for feature in features[starts[j] : starts[j + 1]]:
            for c in range(weights.shape[1]):
                sums[j, c] += weights[feature, c]
