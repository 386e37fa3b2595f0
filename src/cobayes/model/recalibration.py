"""What known answers say about the model itself.

A Bayesian multinomial regression on the known items corrects the votes' scale, each class's
offset (overall and by the levels of item features) and each assessor's weight. Every correction
is shrunk toward none, by as much as the evidence asks. The weights have heavy tails, so that one
judge who is far better than the rest can take over.
"""

from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.features import Feature
from cobayes.model.logodds import softmax
from cobayes.model.shard import Shards
from cobayes.model.votes import UNKNOWN

_MOST_ITEMS = 3000  # known answers used; more would hardly move a few hundred weights
_MOST_WEIGHTS = 400
_RIVALS = 6  # an item's likeliest classes that enter the regression beside its answer
_SCALE_SD = 0.4
_OFFSET_SD, _LEVEL_SD, _ASSESSOR_SD = 0.5, 0.2, 0.2  # until the evidence says otherwise
_GUESS_WEIGHTS = 1.0  # the weight of those guesses
_TAIL = 2.0  # degrees of freedom of the assessors' weights
_ROUNDS = 15


@dataclass(frozen=True)
class Correction:
    scale: float  # added to 1, the factor of the votes' term
    weight: Floats  # [assessor] log-odds added to the label they gave
    offsets: Floats  # [item, class], or one row for all

    def term(self, votes_term: Floats, shards: Shards) -> Floats:
        return np.asarray(self.scale * votes_term + shards.weigh(self.weight) + self.offsets)


def recalibrate(
    scores: Floats, votes_term: Floats, known: Ints, shards: Shards, features: list[Feature]
) -> Correction | None:
    """Fit the correction to `scores` [item, class], in which no item's own answer is."""
    items = np.flatnonzero((known != UNKNOWN) & (shards.per_item > 0))
    if not len(items):
        return None
    items = items[:: 1 + (len(items) - 1) // _MOST_ITEMS]
    votes, n_classes = shards.take(items).votes, scores.shape[1]
    ranking = -scores[items]
    ranking[np.arange(len(items)), known[items]] = -np.inf
    classes = np.argsort(ranking, axis=1, kind="stable")[:, : 1 + _RIVALS]  # the answer comes first
    rows = np.arange(classes.size).reshape(classes.shape)

    # A group of weights lists, for each row that it touches, which of its weights does.
    item = np.repeat(np.arange(len(items)), votes.per_item)
    vote, place = np.nonzero(classes[item] == votes.label[:, None])
    groups: list[tuple[Ints, Ints, float]] = [
        (rows[item[vote], place], votes.assessor[vote], _ASSESSOR_SD)
    ]
    levels = [np.zeros(1, np.int32), *(feature.codes for feature in features)]
    if len(np.unique(known[items])) == 1:  # picked for their class, so silent on how common it is
        levels = []
    for index, codes in enumerate(levels):
        cells = (codes[items, None].astype(np.int64) if index else 0) * n_classes + classes
        groups.append((rows.ravel(), cells.ravel(), _LEVEL_SD if index else _OFFSET_SD))

    design, group, code = _design(groups, classes.size)
    chosen = items[:, None], classes
    design = np.column_stack([votes_term[chosen].ravel(), design])
    guesses = np.array([_SCALE_SD, *(sd for _, _, sd in groups)])
    weights = _regress(scores[chosen], design, np.append(0, 1 + group), guesses)

    def spread(index: int, size: int) -> Floats:
        return np.bincount(code[group == index], weights[1:][group == index], size).astype(float)

    offsets = np.zeros((1, n_classes))
    for index, codes in enumerate(levels):
        table = spread(1 + index, (codes.max() + 1) * n_classes).reshape(-1, n_classes)
        offsets = offsets + table[codes]
    return Correction(max(float(weights[0]), -1.0), spread(0, votes.n_assessors), offsets)


def _design(groups: list[tuple[Ints, Ints, float]], n_rows: int) -> tuple[Floats, Ints, Ints]:
    """Indicator columns for the weights that touch most rows, with each one's group and code."""
    rows = np.concatenate([rows for rows, _, _ in groups])
    keys = np.concatenate(
        [codes.astype(np.int64) * len(groups) + g for g, (_, codes, _) in enumerate(groups)]
    )
    keys, column, support = np.unique(keys, return_inverse=True, return_counts=True)
    # Ties in support stay or go together, so that equal assessors and classes stay equal.
    floor = max(2, 1 + np.sort(support)[-_MOST_WEIGHTS - 1]) if len(keys) > _MOST_WEIGHTS else 2
    kept = support >= floor
    design = np.zeros((n_rows, np.count_nonzero(kept)))
    design[rows[kept[column]], (np.cumsum(kept) - 1)[column[kept[column]]]] = 1
    return design, keys[kept] % len(groups), keys[kept] // len(groups)


def _regress(scores: Floats, design: Floats, group: Ints, guesses: Floats) -> Floats:
    """The posterior mode, with class 0 the answer; prior variances follow MacKay's updates."""
    columns = design.reshape(*scores.shape, -1)
    weights, group_var = np.zeros(len(group)), guesses**2
    prior_var = group_var[group]
    for _ in range(_ROUNDS):
        p = softmax(scores + columns @ weights)
        centred = columns - np.einsum("jt,jtf->jf", p, columns)[:, None]
        spread = (centred * np.sqrt(p)[:, :, None]).reshape(design.shape)
        covariance = np.linalg.inv(spread.T @ spread + np.diag(1 / prior_var))
        step = covariance @ (centred[:, 0].sum(axis=0) - weights / prior_var)
        weights += step / max(1.0, np.abs(design @ step).max() / 2)
        var = np.diag(covariance)
        tail = prior_var / group_var[group]
        squares = np.bincount(group, weights**2 / tail, len(guesses)) + _GUESS_WEIGHTS * guesses**2
        learned = np.bincount(group, 1 - var / prior_var, len(guesses)) + _GUESS_WEIGHTS
        group_var[1:] = (squares / learned)[1:]
        prior_var = group_var[group]
        heavy = (_TAIL * prior_var + weights**2 + var) / (_TAIL + 1)
        prior_var = np.where(group == 1, heavy, prior_var)
    return weights
