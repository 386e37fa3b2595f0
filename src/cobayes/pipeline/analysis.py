"""From inputs to a fitted model: encode, gather the terms, infer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import polars as pl

from cobayes.backends import Backend
from cobayes.compute import Bools, Floats, Ints, Progress, silent
from cobayes.data import Dataset
from cobayes.data.content import origins_of, without_wide
from cobayes.data.features import encode_features, trusted
from cobayes.data.sampling import Sample, refuse_picked, sample_of, with_batch
from cobayes.data.scale import Scale
from cobayes.data.schema import LABEL_TYPES, Schema
from cobayes.data.statements import has_triples
from cobayes.data.tables import source
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.model.content import CONTENT, Reader, Scores
from cobayes.model.engine import Fit, Posterior, Problem, infer, rate, value, with_levels
from cobayes.model.evidence import Evidence
from cobayes.model.settings import settings_named
from cobayes.model.shard import Shard, Shards
from cobayes.model.terms import Learned, Term
from cobayes.model.terms.classifier import Classifier
from cobayes.model.terms.context import Context
from cobayes.model.terms.statements import Statements
from cobayes.model.terms.trusted import Trusted
from cobayes.model.tuning import TUNING, Tuning
from cobayes.model.values import Ratings, Values
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.room import with_room
from cobayes.pipeline.scaling import change_of, criteria_of, on_levels, on_scale, scale_of

if TYPE_CHECKING:
    from cobayes.graph import Logic
    from cobayes.graph.plausibility import GraphEvidence
    from cobayes.model.claims import Claims

Part = TypeVar("Part")


@dataclass(frozen=True)
class State:
    """All that a fit works out. With the inputs it makes an `Analysis` again, with no fitting."""

    schema: Schema
    fit: Fit | None  # of classes or levels; numbers have none
    ratings: Ratings | None  # of levels or numbers; classes have none
    posterior: Posterior | None
    values: Values | None
    unseen: Ints  # [assessor] votes that came after the fit


@dataclass(frozen=True)
class Analysis:
    """A fitted model, with the data that give its codes their names.

    `logic`, `claims` and `graph` are there only after a fit; a saved result keeps their tables.
    """

    inputs: Inputs
    dataset: Dataset
    shards: Shards
    at_hand: bool  # see `Encoded`
    options: Options
    backend: Backend
    state: State
    logic: "Logic | None" = None
    claims: "Claims | None" = None
    graph: "GraphEvidence | None" = None

    @property
    def fit(self) -> Fit:
        return _of_classes(self.state.fit)

    @property
    def posterior(self) -> Posterior:
        return _of_classes(self.state.posterior)

    @property
    def rated(self) -> tuple[Ratings, Values]:
        """Only for levels or numbers."""
        assert self.state.ratings and self.state.values
        return self.state.ratings, self.state.values

    @property
    def is_numeric(self) -> bool:
        return self.state.fit is None

    @cached_property
    def sample(self) -> Sample:
        return sample_of(self.inputs, self.dataset)

    @cached_property
    def copies(self) -> Ints | None:
        """[item] a number that near-duplicates share, if the items have content."""
        origins = origins_of(self.dataset.items, self.inputs.layout) if self.options.content else []
        if not origins:
            return None
        from cobayes.pipeline.content import copies_of

        return copies_of(self.dataset.items, origins)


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
    sample = sample_of(inputs, dataset)
    is_numeric = scale.kind == "numeric"
    dataset, at_hand = with_room(inputs, dataset, at_hand, scale.kind)
    claims = graph = logic = None
    linked = has_triples(dataset.items) and not is_numeric
    if linked or inputs.graph is not None or inputs.rules is not None:
        from cobayes.graph import build_evidence

        dataset = replace(dataset, sampled=sample.answered)
        claims, graph, logic = build_evidence(
            inputs, dataset, derive=options.derive, progress=progress
        )
    heard = claims, graph, logic if logic and (logic.matters or options.derive) else None
    evidence: list[Evidence] = [each for each in heard if each]
    if dataset.true_class is None and (evidence or "prior" in dataset.items):
        raise InputError(
            f"{source(inputs, 'votes')}: claims and the column 'prior' need a label that means "
            f"true, but the labels are {', '.join(map(str, dataset.labels[:10]))}; "
            "name it with --true"
        )

    settings, described = settings_named(options.model), dataset.items
    if settings.columns == "all":  # as in the paper, a statement's entities are no features
        described = described.drop("subject", "object", strict=False)
    reads = options.content and settings.extended
    origins = origins_of(dataset.items, inputs.layout) if reads else []
    if options.embeddings and not any(origin.kind == "text" for origin in origins):
        raise InputError("--embeddings needs texts; give them in a column of --items")
    if origins:
        from cobayes.model.terms.content import Content
        from cobayes.pipeline.content import gather, rate_with

        progress("Reading the content", 0, 1)
        inputs, material = gather(inputs, options, dataset.items, origins, progress)
        described = without_wide(described, origins)
    of_assessors, of_items = (
        encode_features(table) if shards.per_item.any() else {}
        for table in (dataset.assessors, described)
    )
    rated = dataset.items if scale.places is not None else dataset.items[:0, :1]
    criteria, criterion = criteria_of(inputs.layout, rated)
    schema = Schema(
        classes=(*as_text(dataset.labels),),
        label_type=_label_type(dataset.labels.dtype),
        true_class=dataset.true_class,
        abstain=options.abstain + off,
        assessors=(*as_text(dataset.assessors["assessor"]).fill_null(""),),
        item_columns=tuple(column for column, _ in of_items.values()),
        assessor_columns=tuple(column for column, _ in of_assessors.values()),
        scale=scale,
        criteria=criteria,
        samplers=dataset.samplers,
    )
    anchors = trusted(dataset.assessors, source(inputs, "assessors"))
    context = context_of(schema, dataset.items, shards, dataset.known, dataset.prior, anchors)
    content = Content(material, shards.cast, TUNING) if origins and not is_numeric else None
    context.terms = [
        *context.terms,
        *([content] if content else []),
        *(
            Statements(evidence, place, dataset.true_class or 0, each is not logic or logic.matters)
            for place, each in enumerate(evidence)
        ),
    ]
    who, what = ([feature for _, feature in side.values()] for side in (of_assessors, of_items))
    problem = Problem(shards, context, settings, who, what, sample.answered, anchors, TUNING)
    fit = posterior = ratings = values = None
    names = []
    if scale.places is not None:
        ratings, guess = rate(
            problem, scale.places, criterion, sweeps=options.sweeps, progress=progress
        )
        if origins and is_numeric:
            ratings, guess = rate_with(material, ratings, guess, criterion, what)
        names += [shift.name for shift in ratings.shifts]
        problem = problem if is_numeric else with_levels(problem, ratings, guess, criterion)
    if not is_numeric:
        fit, posterior = infer(problem, sweeps=options.sweeps, progress=progress)
        if content and content.yardstick is not None:
            context.values.clear()
            fit, posterior = infer(problem, sweeps=options.sweeps, progress=progress)
        refuse_picked(sample, posterior, source(inputs, "sample"))
        names += [column.name for column in fit.crowd.what.columns]
        names += [offsets.name for offsets in fit.correction.by_level] if fit.correction else []
    if ratings:
        ratings, values = value(problem, ratings, guess, criterion, posterior, answers)

    used = tuple(column for column in schema.item_columns if column.name in names)
    unseen = np.zeros(len(anchors), np.int64)
    state = State(replace(schema, item_columns=used), fit, ratings, posterior, values, unseen)
    if not at_hand and isinstance(shards, Shard):
        shards.marks = None  # a seventh of the memory of a very large fit
    return Analysis(inputs, dataset, shards, at_hand, options, backend, state, logic, claims, graph)


def restore(inputs: Inputs, options: Options, backend: Backend, state: State) -> Analysis:
    """The analysis that `state` was saved from."""
    decided = replace(options, scale=state.schema.scale.kind)
    inputs, dataset, shards, at_hand = backend.encode(inputs, decided)
    dataset, shards = on_levels(dataset, shards, state.schema.labels, state.schema.abstain)
    return Analysis(inputs, dataset, shards, at_hand, options, backend, state)


def reader_of(fit: Fit | None, ratings: Ratings | None) -> Reader | None:
    """What was learned of the items' content, if it proved to say anything."""
    if fit:
        return fit.terms.get(CONTENT, {}).get("reader")
    return ratings.content.reader if ratings and ratings.content else None


def scores_of(
    reader: Reader | None, items: pl.DataFrame, shard: Shard, embeddings: pl.DataFrame | None = None
) -> Scores | None:
    """What a frozen model makes of the content of the `items` that `shard` has the votes on."""
    if reader is None:
        return None
    from cobayes.pipeline.content import scores_for

    return scores_for(reader, items, (shard.per_item > 0) | (shard.known != UNKNOWN), embeddings)


def context_of(
    schema: Schema,
    items: pl.DataFrame,
    shards: Shards,
    known: Ints,
    class_prior: Floats | None,
    anchors: Bools,
    learned: Mapping[str, Learned] | None = None,
    tuning: Tuning | None = None,
    scores: Scores | None = None,
) -> Context:
    """With the terms that judge each item on its own; frozen, if given what they `learned`."""
    if schema.scale.kind == "numeric":
        return Context(known)
    terms: list[Term] = []
    if learned is None or Classifier.name in learned:
        stated = _stated(items, [f"p_{name}" for name in schema.classes])
        if stated is not None:
            terms.append(
                Classifier(stated, tuning or TUNING, learned[Classifier.name] if learned else None)
            )
    if anchors.any():
        frozen = learned[Trusted.name] if learned else None
        terms.append(Trusted(shards.weigh(anchors.astype(np.float64)), frozen))
    if learned and scores:
        from cobayes.model.terms.content import Content

        terms.append(Content((learned[CONTENT], scores), shards.cast, tuning or TUNING))
    item_prior = as_numbers(items["prior"]).to_numpy() if "prior" in items else None
    return Context(known, class_prior, item_prior, schema.true_class, terms)


def _of_classes(part: Part | None) -> Part:
    if part is None:
        raise InputError(
            "this needs classes or levels, and the votes were fitted as numbers; "
            "fit again with --scale ordinal if they have only a few levels"
        )
    return part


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


def _label_type(dtype: pl.DataType) -> str:
    wide = pl.Int64 if dtype.is_integer() else pl.Float64 if dtype.is_float() else dtype
    return next((name for name, kind in LABEL_TYPES.items() if kind == wide), "text")
