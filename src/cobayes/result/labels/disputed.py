"""Labels that the items' own content speaks strongly against."""

import numpy as np
import polars as pl

from cobayes.model.content import CONTENT
from cobayes.model.terms.content import by_content, weights_of
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis
from cobayes.pipeline.content import scores_for

ODDS = 5.0
"""From which content speaks strongly: for another class, against the label."""


def disputed_table(analysis: Analysis) -> pl.DataFrame:
    """The strongest case first."""
    dataset, posterior, learned = analysis.dataset, analysis.posterior, analysis.fit.terms[CONTENT]
    per_item, known = analysis.shards.per_item, posterior.known != UNKNOWN
    label, term = posterior.probabilities.argmax(axis=1), np.asarray(posterior.terms[CONTENT])
    leans_away = (term.argmax(axis=1) != label) | ~term.any(axis=1)
    rows = np.flatnonzero(leans_away & (known | (per_item > 0)))
    reader, items, label = learned["reader"], dataset.items[rows], label[rows]
    scores = scores_for(reader, items, np.ones(len(rows), np.bool_), analysis.inputs.embeddings)
    chances = by_content(weights_of(learned), scores)
    ours, theirs = chances[np.arange(len(rows)), label], chances.max(axis=1)
    table = items.select("item").with_columns(
        label=dataset.labels.gather(label),
        confidence=posterior.probabilities[rows, label],
        votes=per_item[rows],
        known=known[rows],
        content_label=dataset.labels.gather(chances.argmax(axis=1)),
        content_confidence=theirs,
        odds=theirs / ours,
    )
    is_strong = scores.read & (theirs >= ODDS * ours) & (theirs > 0.5)
    return table.filter(is_strong).sort("odds", descending=True, maintain_order=True)
