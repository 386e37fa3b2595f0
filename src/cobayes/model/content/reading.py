"""Cross-fitting: an item is scored by regressions that saw neither it nor a near-duplicate."""

from collections.abc import Mapping, Sequence

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.content import Block, Lexicon, Origin, Reader, Scores, Spread
from cobayes.model.content.duplicates import fingerprints, groups_of, originals
from cobayes.model.content.numbers import Numbers
from cobayes.model.content.words import Texts, Words

Material = Mapping[Origin, Texts | Floats]
"""The content of some items."""

_FOLDS = 5
_PENALTY = 3.0  # on features of unit length
_MOST_DIRECTIONS = 100
_FEWEST_GROUPS = 15  # of items that differ
_FAINT = 0.14  # a correlation
_EVIDENT = 4.0  # a z-score; folds teach each other, so chance gives it about once in 400


def learn(material: Material, rows: Ints, targets: Floats) -> tuple[Reader, Scores] | None:
    """From the `targets` [row, target] of the items at `rows`. None if no block foretells them."""
    targets = targets - targets.mean(axis=0)
    variances, directions = np.linalg.eigh(targets.T @ targets)
    directions = directions.T[variances > 1e-9 * len(rows)][-_MOST_DIRECTIONS:]
    if not len(directions):
        return None
    targets, width = targets @ directions.T, _FOLDS * len(directions)
    coded = [_coded(content, width) for content in material.values()]
    groups = groups_of([each.sketches[rows] for each in coded])
    # By content, so that an item keeps its fold when others come.
    folds = sum(fingerprints(each.sketches[rows]).astype(np.int64) >> 8 for each in coded)
    folds = (np.asarray(folds)[groups] % _FOLDS).astype(np.int8)

    blocks, kept, fold = [], [], np.full(len(coded[0].sketches), -1)
    fold[rows] = folds
    for origin, each in zip(material, coded, strict=True):
        own = np.flatnonzero(each.sketches[rows].any(axis=1))
        if len(own) < _FEWEST_GROUPS:
            continue
        centred = targets[own] - targets[own].mean(axis=0)
        weights = each.ridge(rows[own], centred, folds[own], _FOLDS, _PENALTY)
        block = Block(origin, each.coding, weights, each.sketches[rows])
        scores = scored(each, block, fold)
        if _foretells(scores[rows[own]], centred, groups[own]):
            blocks.append(block)
            kept.append((each, scores))
    if not blocks:
        return None
    reader = Reader(tuple(blocks), directions, folds)
    return reader, _gathered(reader, *zip(*kept, strict=True))


def read(reader: Reader, material: Material, voted: Bools) -> Scores:
    """An item that is not `voted` has nothing to confirm, and may learn from its duplicates."""
    coded = [_coded(material[block.origin], block.coding) for block in reader.blocks]
    folds = _folds(reader, coded, voted)
    scores = [scored(each, block, folds) for each, block in zip(coded, reader.blocks, strict=True)]
    return _gathered(reader, coded, scores)


def copies(content: Texts | Floats) -> Ints:
    """[item] the first of those that it nearly repeats, which may be itself."""
    return groups_of([_coded(content, 1).sketches])


def folds_of(reader: Reader, material: Material, voted: Bools) -> Ints:
    """[item] the fold whose regressions score it, or -1 for the mean of all."""
    return _folds(reader, [_coded(material[b.origin], b.coding) for b in reader.blocks], voted)


def scored(coded: Words | Numbers, block: Block, folds: Ints) -> Floats:
    """[item, direction] each by the regression of its fold."""
    size, n_folds, width = block.weights.shape
    sums = coded.times(block.weights.reshape(size, n_folds * width)).reshape(-1, n_folds, width)
    return np.where(folds[:, None] < 0, sums.mean(axis=1), sums[np.arange(len(folds)), folds])


def _foretells(scores: Floats, targets: Floats, groups: Ints) -> bool:
    """Beyond chance, with near-duplicates as one; and by more than the voters' quirks would."""
    scores = scores - scores.mean(axis=0)
    hits = np.einsum("jd,jd->j", scores, targets)
    hits = np.bincount(np.unique(groups, return_inverse=True)[1], hits)
    by_chance = _EVIDENT * hits.std() * np.sqrt(len(hits))
    faint = _FAINT * np.linalg.norm(scores) * np.linalg.norm(targets)
    return bool(len(hits) >= _FEWEST_GROUPS and hits.sum() > max(by_chance, faint))


def _coded(content: Texts | Floats, coding: Lexicon | Spread | int) -> Words | Numbers:
    if isinstance(content, Texts):
        assert not isinstance(coding, Spread)
        return Words.of(content, coding)
    return Numbers.of(content, coding if isinstance(coding, Spread) else None)


def _folds(reader: Reader, coded: list[Words | Numbers], voted: Bools) -> Ints:
    fold = np.full(len(voted), -1)
    for block, each in zip(reader.blocks, coded, strict=True):
        if len(rows := np.flatnonzero(voted & (fold < 0))):
            original = originals(each.sketches[rows], block.sketches)
            fold[rows] = np.where(original >= 0, reader.folds[original], -1)
    return fold


def _gathered(reader: Reader, coded: Sequence[Words | Numbers], scores: Sequence[Floats]) -> Scores:
    has_any = np.any([each.sketches.any(axis=1) for each in coded], axis=0)
    return Scores(np.array(scores) @ reader.directions, has_any)
