"""How far the assessors agree, before any model."""

import numpy as np

from cobayes.compute import Floats


def krippendorff_alpha(counts: Floats) -> tuple[float | None, str | None]:
    """Alpha for unordered labels, from the votes `counts` [item, label]; or why it is undefined.

    It is 1 − observed / expected disagreement, among the votes that share their item with another.
    """
    per_item = counts @ np.ones(counts.shape[1])
    paired = per_item > 1
    per_label = paired @ counts
    if not paired.any():
        return None, "no item has two votes"
    if np.count_nonzero(per_label) < 2:
        return None, "the items that have two or more votes got only one label between them"
    differing = per_item**2 - np.einsum("jt,jt->j", counts, counts)
    total = per_label.sum()
    observed = (differing[paired] / (per_item[paired] - 1)).sum()
    return float(1 - observed * (total - 1) / (total**2 - per_label @ per_label)), None
