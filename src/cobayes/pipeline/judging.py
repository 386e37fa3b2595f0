"""Judging items with what a fit has learned, and learning nothing from them."""

from dataclasses import replace
from typing import Any

from cobayes.data.schema import Batch, Schema
from cobayes.model.content import Scores
from cobayes.model.engine import Fit, Problem, judge, rerate, value, with_levels
from cobayes.model.shard import Shard
from cobayes.model.terms.context import Context
from cobayes.model.values import Ratings
from cobayes.pipeline.analysis import State
from cobayes.pipeline.context import context_of
from cobayes.pipeline.scaling import criteria_of


def judge_batch(
    schema: Schema,
    fit: Fit | None,
    ratings: Ratings | None,
    layout: dict[str, Any],
    batch: Batch,
    shard: Shard,
    scores: Scores | None,
) -> State:
    """The models as laid out for the `batch`, with their beliefs. `scores` are of its content."""
    context, posterior, values = Context(shard.known), None, None
    if fit:
        anchors = fit.crowd.trusted[batch.rows] & (batch.rows >= 0)
        context = context_of(
            schema, batch.items, shard, shard.known, fit.class_prior, anchors,
            fit.tuning, fit.terms, scores,
        )  # fmt: skip
    problem = Problem(
        shard,
        context,
        assessor_features=schema.features(schema.assessor_columns, batch.assessors),
        item_features=schema.features(schema.item_columns, batch.items),
    )
    if ratings:
        assert batch.places is not None
        crowd = ratings.crowd.for_assessors(batch.rows, problem.assessor_features)
        ratings = replace(ratings, crowd=replace(crowd, places=batch.places))
        _, criterion = criteria_of(layout, batch.items, schema.criteria)
        guess = rerate(problem, ratings, criterion)
        if ratings.content and scores:
            from cobayes.pipeline.content import rerate_with

            guess = rerate_with(scores, ratings, guess, criterion, problem.item_features)
        problem = with_levels(problem, ratings, guess, criterion) if fit else problem
    if fit:
        fit, posterior = judge(problem, fit, batch.rows)
    if ratings:
        ratings, values = value(problem, ratings, guess, criterion, posterior)
    return State(schema, fit, ratings, posterior, values, batch.rows[:0])
