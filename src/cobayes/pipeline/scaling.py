"""Which scale a fit takes its votes to be on, and each item's criterion."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data import Dataset
from cobayes.data.criteria import criterion_among, item_columns, sign_of_scores
from cobayes.data.ids.distinct import distinct_texts
from cobayes.data.labels.classes import MAX_CLASSES, too_many_classes
from cobayes.data.labels.scale import DECIDING_VOTES, Scale, decide_scale
from cobayes.data.labels.strays import level_codes
from cobayes.data.tables import UNVOTED, source, stated_classes
from cobayes.data.text import as_numbers, as_text, retype
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.io.wording import listed
from cobayes.model.shard import Shard, Shards, sample_items
from cobayes.model.votes import UNKNOWN

MOST_CRITERIA = 100


def needs_classes(inputs: Inputs, options: Options) -> str | None:
    """The first option that works on classes alone."""
    given = {
        "--model": options.model.lower() != "default",
        "--true": options.true is not None,
        "--claims": inputs.claims is not None,
        "--graph": inputs.graph is not None,
        "--rules": inputs.rules is not None,
    }
    return next((name for name in given if given[name]), None)


def scale_of(
    inputs: Inputs, options: Options, dataset: Dataset, shards: Shards, earlier: Scale | None
) -> Scale:
    """Words count from 1, so that their values read as a scale of numbers would."""
    labels, stated = dataset.labels, options.scale
    if cause := needs_classes(inputs, options):
        if stated not in (None, "classes"):
            raise InputError(f"--scale {stated}: {cause} is for classes; leave one of them out")
        scale = Scale("classes", f"{cause} is for classes")
    elif not shards.per_item.any():  # a stated scale holds from the first vote on
        scale = Scale("classes", "there are no votes yet")
    else:
        order = stated_classes(inputs)
        items = sample_items(shards.per_item, DECIDING_VOTES * (len(labels) > 2) + 1, fewest=1)
        votes = shards.take(items).votes
        scale = decide_scale(
            labels, votes, stated=stated, order=order, sign=sign_of_scores(inputs), earlier=earlier
        )
    if scale.kind != "numeric" and len(labels) > MAX_CLASSES:
        raise too_many_classes(as_text(labels).to_list(), source(inputs, "votes"))
    if scale.kind == "numeric" and inputs.prior is not None:
        raise InputError(
            f"{source(inputs, 'prior')}: a prior is for classes, and the votes are numbers; "
            "leave it out, or give --scale ordinal"
        )
    if scale.places is not None and as_numbers(labels).filter(~np.isnan(scale.places)).has_nulls():
        return Scale(scale.kind, scale.reason, scale.places + 1)
    return scale


class Scaled(NamedTuple):
    """The votes on the levels of their scale."""

    dataset: Dataset
    shards: Shards
    scale: Scale
    off: tuple[str, ...]  # the labels that are off the scale, and so no votes
    answers: Floats | None  # [item] the known one as a number, be it between levels; else NaN


def on_scale(inputs: Inputs, dataset: Dataset, shards: Shards, scale: Scale) -> Scaled:
    """Without the stray labels, which `scale` places at a level or nowhere."""
    if (places := scale.places) is None:
        return Scaled(dataset, shards, scale, (), None)
    names, numbers = as_text(dataset.labels), as_numbers(dataset.labels).to_numpy()
    exact = np.where(np.isnan(numbers + places), places, numbers)
    answers = np.append(exact, np.nan)[dataset.known]
    if len(faulty := dataset.known[np.isnan(answers) & (dataset.known != UNKNOWN)]):
        raise InputError(
            f"{source(inputs, 'known')}: the answer {names[int(faulty[0])]!r} is off the votes' "
            "scale; correct it, or list every level with --labels"
        )
    off, is_level = (*names.filter(np.isnan(places)),), exact == places
    typed = dataset.labels if inputs.votes is None else inputs.votes["label"]
    levels = retype(names.filter(is_level), typed.dtype).alias("label")
    dataset, shards = on_levels(dataset, shards, levels, off)
    return Scaled(dataset, shards, replace(scale, places=places[is_level]), off, answers)


def on_levels(
    dataset: Dataset, shards: Shards, levels: pl.Series, off: Collection[str]
) -> tuple[Dataset, Shards]:
    """With only these `levels` among the labels."""
    if len(levels) == len(dataset.labels):
        return dataset, shards
    names, totals = as_text(dataset.labels), shards.cast.sum(axis=0)
    theirs, prior = as_text(levels).to_list(), dataset.prior
    codes, kept = level_codes(names.to_list(), theirs, off), names.is_in(theirs).to_numpy()
    notes = [note for note in dataset.notes if not note.startswith(UNVOTED)]
    for strays, note in (
        (codes < 0, "Left out as off the scale: {}. Correct them, or list all with --labels."),
        (~kept & (codes >= 0), "Counted at the nearest level: {}. --scale numeric keeps them."),
    ):
        voted = strays & (totals > 0)
        notes += [note.format(listed(names.filter(voted)))] if voted.any() else []
    shards, local = shards.relabelled(codes), Shard(dataset.votes, dataset.known).relabelled(codes)
    return replace(
        dataset,
        labels=levels,
        votes=local.votes,
        known=local.known,
        voted=shards.per_item > 0,
        prior=None if prior is None else prior[kept] / prior[kept].sum(),
        true_class=None,
        dropped=dataset.dropped | {"off the scale": int(totals[codes < 0].sum())},
        notes=tuple(notes),
    ), shards


def change_of(earlier: Scale | None, scale: Scale) -> tuple[str, ...]:
    """A note, if the new votes called for another kind of scale."""
    if earlier is None or earlier.kind == scale.kind:
        return ()
    return (f"The scale was {earlier.kind} before this update, and is now {scale.kind}.",)


def criteria_of(
    layout: dict[str, Any], items: pl.DataFrame, fitted: Sequence[str] | None = None
) -> tuple[tuple[str, ...], Ints]:
    """The criteria, or none if there is only one, and each item's. Those `fitted` stay."""
    columns = {} if fitted == () else item_columns(layout, items)
    name = criterion_among(columns)
    if name is None and fitted:
        raise InputError(
            f"the model has the criteria {listed(fitted)}; name each item's as the fit's votes did"
        )
    if name is None:
        return (), np.zeros(len(items), np.int32)
    codes, texts = distinct_texts(columns[name])
    found = [text or "" for text in texts]
    names = tuple(fitted or sorted(set(found)))
    if strange := sorted(set(found) - set(names)):
        raise InputError(
            f"the model has no criterion {strange[0]!r}, only {listed(names)}; fit again with it"
        )
    if len(names) > MOST_CRITERIA:
        raise InputError(
            f"the column {name} names {len(names):,} criteria, and at most {MOST_CRITERIA} can "
            "each have a scale; rename it to fit them on one"
        )
    codes = np.array([names.index(text) for text in found], np.int32)[codes]
    return names * (len(names) > 1), codes
