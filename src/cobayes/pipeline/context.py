"""The evidence beside the votes that bears on each item alone."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.schema import Schema
from cobayes.data.text import as_numbers
from cobayes.model.content import CONTENT, Scores
from cobayes.model.shard import Shards
from cobayes.model.terms import Learned, Term
from cobayes.model.terms.classifier import Classifier
from cobayes.model.terms.context import Context
from cobayes.model.terms.trusted import Trusted
from cobayes.model.tuning import Tuning


def context_of(
    schema: Schema,
    items: pl.DataFrame,
    shards: Shards,
    known: Ints,
    class_prior: Floats | None,
    anchors: Bools,
    tuning: Tuning,
    learned: Mapping[str, Learned] | None = None,
    scores: Scores | None = None,
) -> Context:
    """With the terms that judge each item on its own; frozen, if given what they `learned`."""
    if schema.scale.kind == "numeric":
        return Context(known)
    terms: list[Term] = []
    if learned is None or Classifier.name in learned:
        stated = _stated(items, [f"p_{name}" for name in schema.classes])
        if stated is not None:
            frozen = learned[Classifier.name] if learned else None
            terms.append(Classifier(stated, shards, tuning, frozen))
    if anchors.any():
        frozen = learned[Trusted.name] if learned else None
        terms.append(Trusted(shards.weigh(anchors.astype(np.float64)), frozen))
    if learned and scores:
        from cobayes.model.terms.content import Content

        terms.append(Content((learned[CONTENT], scores), shards, tuning))
    item_prior = as_numbers(items["prior"]).to_numpy() if "prior" in items else None
    return Context(known, class_prior, item_prior, schema.true_class, terms)


def _stated(items: pl.DataFrame, columns: list[str]) -> Floats | None:
    """[item, class] from the `p_<label>` columns. Classes without one share what the rest leave."""
    given = [name in items for name in columns]
    if not any(given):
        return None
    stated = np.column_stack([as_numbers(items[n]).to_numpy() for n in columns if n in items])
    probabilities = np.empty((len(stated), len(given)))
    probabilities[:] = (1 - stated.sum(axis=1, keepdims=True)) / max(given.count(False), 1)
    probabilities[:, given] = stated
    return None if np.isnan(stated).any(axis=1).all() else probabilities
