"""From inputs to a fitted model: encode, gather the terms, infer."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cobayes.backends import Backend
from cobayes.backends.room import with_room
from cobayes.compute import Floats, Ints, Progress, silent
from cobayes.data import Dataset
from cobayes.data.content import origins_of, without_wide
from cobayes.data.features import encode_features, trusted
from cobayes.data.labels.scale import Scale
from cobayes.data.sampling import sample_of, with_batch
from cobayes.data.schema import LABEL_TYPES, Schema
from cobayes.data.statements import has_triples
from cobayes.data.tables import source
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.model.content import Origin
from cobayes.model.engine import Fit, Posterior, Problem, infer, rate, value, with_levels
from cobayes.model.evidence import Evidence
from cobayes.model.settings import settings_named
from cobayes.model.shard import Shard, Shards
from cobayes.model.terms import Term
from cobayes.model.terms.statements import Statements
from cobayes.model.tuning import TUNING
from cobayes.pipeline.analysis import Analysis, State
from cobayes.pipeline.context import context_of
from cobayes.pipeline.corrections import heed_answers
from cobayes.pipeline.leaks import leaks
from cobayes.pipeline.scaling import change_of, criteria_of, on_scale, scale_of
from cobayes.pipeline.vetting import flagged, refuse_picked, vetted

if TYPE_CHECKING:
    from cobayes.graph.evidence import GraphEvidence, Logic
    from cobayes.model.claims import Claims
    from cobayes.model.content.reading import Material


def analyse(
    inputs: Inputs,
    options: Options,
    backend: Backend,
    progress: Progress = silent,
    earlier: tuple[pl.Series, int] | None = None,
    was: Scale | None = None,
) -> Analysis:
    """For an update, `earlier` has the items before it and the number of its batch.

    The scale that it `was` stays, as far as the new votes allow.
    """
    progress("Encoding", 0, 1)
    inputs, dataset, shards, at_hand = backend.encode(inputs, options)
    if earlier:
        inputs = with_batch(inputs, earlier[0], dataset.items["item"], earlier[1])
    scale = scale_of(inputs, options, dataset, shards, was)
    if dataset.samplers and scale.kind == "numeric" and not options.scale:  # average the samples
        numeric = replace(options, scale=scale.kind)
        inputs, dataset, shards, at_hand = backend.encode(inputs, numeric)
        scale = replace(scale_of(inputs, numeric, dataset, shards, was), reason=scale.reason)
    dataset, shards, scale, off, answers = on_scale(inputs, dataset, shards, scale)
    dataset = replace(dataset, notes=dataset.notes + change_of(was, scale))
    offered, batch = sample_of(inputs, dataset), earlier[1] if earlier else 0
    inputs, dataset, sample = vetted(inputs, dataset, shards, offered, scale, answers, batch)
    dataset, at_hand = with_room(inputs, dataset, at_hand, scale.kind)
    dataset = replace(dataset, sampled=sample.answered)
    claims, graph, logic = _links(inputs, dataset, shards, scale, options.derive, progress)
    terms = _statement_terms(inputs, dataset, claims, graph, logic, options.derive)

    settings, described = settings_named(options.model), dataset.items
    if settings.columns == "all":  # as in the paper, a statement's entities are no features
        described = described.drop("subject", "object", strict=False)
    origins = origins_of(dataset.items, inputs.layout)
    origins = origins if options.content and settings.extended else []
    inputs, material = _material(inputs, options, dataset.items, origins, progress)
    of_assessors, of_items = (
        [*encode_features(table).values()] if shards.per_item.any() else []
        for table in (dataset.assessors, without_wide(described, origins))
    )
    if leaked := leaks([feature for _, feature in of_items], shards, scale.places):
        of_items = [(column, feature) for column, feature in of_items if column.name not in leaked]
        note = f"Not used as features, since they follow from the votes: {', '.join(leaked)}."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    rated = dataset.items if scale.places is not None else dataset.items[:0, :1]
    criteria, criterion = criteria_of(inputs.layout, rated)
    schema = Schema(
        classes=(*as_text(dataset.labels),),
        label_type=_label_type(dataset.labels.dtype),
        true_class=dataset.true_class,
        abstain=options.abstain + off,
        assessors=(*as_text(dataset.assessors["assessor"]).fill_null(""),),
        item_columns=tuple(column for column, _ in of_items),
        assessor_columns=tuple(column for column, _ in of_assessors),
        scale=scale,
        criteria=criteria,
        samplers=dataset.samplers,
    )
    anchors = trusted(dataset.assessors, source(inputs, "assessors"))
    context = context_of(
        schema, dataset.items, shards, dataset.known, dataset.prior, anchors, TUNING
    )
    who, what = ([feature for _, feature in side] for side in (of_assessors, of_items))
    problem = Problem(shards, context, settings, who, what, sample.answered, anchors, TUNING)
    if scale.kind != "numeric" and settings.extended:
        problem, notes = heed_answers(problem)
        dataset, shards = replace(dataset, notes=dataset.notes + notes), problem.shards
    state = _learn(schema, problem, material, terms, criterion, answers, options.sweeps, progress)
    if state.posterior:
        refuse_picked(offered, state.posterior, source(inputs, "sample"))
    if state.fit and (inputs.graph is not None or inputs.rules is not None):
        # Rules that are idle so far may bear on the next batch, so the model must know of them.
        state = replace(state, fit=replace(state.fit, terms={"rules": {}} | state.fit.terms))
    if not at_hand and isinstance(shards, Shard):
        shards.marks = None  # a seventh of the memory of a very large fit
    return Analysis(inputs, dataset, shards, at_hand, options, backend, state, logic, claims, graph)


def _links(
    inputs: Inputs, dataset: Dataset, shards: Shards, scale: Scale, derive: bool, progress: Progress
) -> "tuple[Claims | None, GraphEvidence | None, Logic | None]":
    """The evidence by which statements bear on each other."""
    linked = has_triples(dataset.items) and scale.kind != "numeric"
    if not linked and inputs.graph is None and inputs.rules is None:
        return None, None, None
    from cobayes.graph.evidence import build_evidence

    dataset = replace(dataset, flagged=flagged(shards)) if linked else dataset
    return build_evidence(inputs, dataset, derive=derive, progress=progress)


def _statement_terms(
    inputs: Inputs,
    dataset: Dataset,
    claims: "Claims | None",
    graph: "GraphEvidence | None",
    logic: "Logic | None",
    derive: bool,
) -> list[Term]:
    heard = claims, graph, logic if logic and (logic.matters or derive) else None
    evidence: list[Evidence] = [each for each in heard if each]
    if dataset.true_class is None and (evidence or "prior" in dataset.items):
        raise InputError(
            f"{source(inputs, 'votes')}: claims and the column 'prior' need a label that means "
            f"true, but the labels are {', '.join(map(str, dataset.labels[:10]))}; "
            "name it with --true"
        )
    return [
        Statements(evidence, place, dataset.true_class or 0, each is not logic or logic.matters)
        for place, each in enumerate(evidence)
    ]


def _material(
    inputs: Inputs, options: Options, items: pl.DataFrame, origins: list[Origin], progress: Progress
) -> "tuple[Inputs, Material]":
    if options.embeddings and not any(origin.kind == "text" for origin in origins):
        raise InputError("--embeddings needs texts; give them in a column of --items")
    if not origins:
        return inputs, {}
    from cobayes.pipeline.content import gather

    progress("Reading the content", 0, 1)
    return gather(inputs, options, items, origins, progress)


def _learn(
    schema: Schema,
    problem: Problem,
    material: "Material",
    statements: list[Term],
    criterion: Ints,
    answers: Floats | None,
    sweeps: int | None,
    progress: Progress,
) -> State:
    """The model of ratings, that of classes, or on an ordinal scale both. See `judge_batch`."""
    places, is_numeric = schema.scale.places, schema.scale.kind == "numeric"
    fit = posterior = ratings = values = None
    used = []
    if places is not None:
        ratings, guess = rate(problem, places, criterion, sweeps=sweeps, progress=progress)
        if material and is_numeric:
            from cobayes.pipeline.content import rate_with

            ratings, guess = rate_with(material, ratings, guess, criterion, problem.item_features)
        used += [shift.name for shift in ratings.shifts]
        problem = problem if is_numeric else with_levels(problem, ratings, guess, criterion)
    if not is_numeric:
        fit, posterior = _infer(problem, material, statements, sweeps, progress)
        used += [column.name for column in fit.crowd.what.columns]
        used += [offsets.name for offsets in fit.correction.by_level] if fit.correction else []
    if ratings:
        ratings, values = value(problem, ratings, guess, criterion, posterior, answers)
    schema = replace(schema, item_columns=tuple(c for c in schema.item_columns if c.name in used))
    return State(schema, fit, ratings, posterior, values, np.zeros(len(schema.assessors), np.int64))


def _infer(
    problem: Problem,
    material: "Material",
    statements: list[Term],
    sweeps: int | None,
    progress: Progress,
) -> tuple[Fit, Posterior]:
    """With a second fit, if content turns out to be all that assessors can be checked against."""
    context, content = problem.context, None
    if material:
        from cobayes.model.terms.content import Content

        content = Content(material, problem.shards, problem.tuning)
    context.terms = [*context.terms, *([content] if content else []), *statements]
    found = infer(problem, sweeps=sweeps, progress=progress)
    if content is None or content.yardstick is None:
        return found
    context.values.clear()
    return infer(problem, sweeps=sweeps, progress=progress)


def _label_type(dtype: pl.DataType) -> str:
    wide = pl.Int64 if dtype.is_integer() else pl.Float64 if dtype.is_float() else dtype
    return next((name for name, kind in LABEL_TYPES.items() if kind == wide), "text")
