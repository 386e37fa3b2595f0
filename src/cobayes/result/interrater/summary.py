"""How far the assessors agree, before any model."""

from typing import Any

from cobayes.model.agreement.coefficients import alpha_within
from cobayes.model.agreement.counts import Counts
from cobayes.model.shard import sample_items
from cobayes.pipeline.analysis import Analysis
from cobayes.result.facets import as_fitted, facets

_MOST_VOTES = 2_000_000  # more lend an evenly spread sample


def alpha_figures(analysis: Analysis) -> dict[str, Any]:
    """Krippendorff's alpha at the level of the fit, or why it is undefined."""
    shards, scale = analysis.shards, analysis.state.schema.scale
    items = sample_items(shards.per_item, _MOST_VOTES)
    votes = shards.take(items).votes
    parts = [counts := Counts.of(votes)]
    if (names := facets(analysis.inputs.layout, as_fitted(analysis))) is not None:
        own = names[items].to_frame("name").with_row_index().group_by("name", maintain_order=True)
        parts = [Counts.of(votes.take(rows.to_numpy().astype(int))) for rows in own.all()["index"]]
    alpha = alpha_within(parts, scale.metric(counts))
    return {
        "krippendorff_alpha": alpha,
        "alpha_level": scale.level,
        "alpha_undefined_because": counts.fault or (parts[0].fault if alpha is None else None),
    }
