"""How far the assessors agree, before any model."""

from typing import Any

import numpy as np

from cobayes.model.agreement.coefficients import alpha
from cobayes.model.agreement.counts import Counts
from cobayes.model.shard import sample_items
from cobayes.pipeline.analysis import Analysis

_MOST_VOTES = 2_000_000  # more lend an evenly spread sample


def alpha_figures(analysis: Analysis) -> dict[str, Any]:
    """Krippendorff's alpha at the level of the fit, or why it is undefined."""
    shards, scale = analysis.shards, analysis.state.schema.scale
    votes = shards.take(sample_items(shards.per_item, _MOST_VOTES)).votes
    item = np.repeat(np.arange(votes.n_items), votes.per_item)
    counts = Counts.of_votes(item, votes.label, votes.n_classes)
    return {
        "krippendorff_alpha": alpha(counts, scale.metric(counts)).value,
        "alpha_level": scale.level,
        "alpha_undefined_because": counts.fault,
    }
