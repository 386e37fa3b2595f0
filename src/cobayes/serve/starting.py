"""Making a folder ready to be served."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from cobayes.api import update
from cobayes.backends.local import Local
from cobayes.data.labels.classes import Classes, numbers_of
from cobayes.data.labels.scale import check_scale
from cobayes.data.statements import has_triples
from cobayes.errors import InputError
from cobayes.inputs import MIXED, Inputs, Options
from cobayes.io import store
from cobayes.io.read import Source
from cobayes.io.read.extract import choices
from cobayes.io.read.formats import Sources, source_list
from cobayes.io.read.layout import Layout
from cobayes.io.store import Folder
from cobayes.io.write import write_table
from cobayes.pipeline.given import read_given
from cobayes.result.labels.labelling import Labelling
from cobayes.result.loading import load, restored
from cobayes.result.result import Result
from cobayes.serve.questions.forms import Form
from cobayes.serve.snapshots.comparisons import Comparisons, read_rivals, rivals_file


def prepare(
    folder: Folder,
    items: Sources,
    compare: Source | None,
    labels: str | Sequence[object] | None,
    tags: bool,
    scale: str | None,
    instructions: str | None,
    images: Folder | None,
) -> dict[str, Any]:
    """Start a result if there is none, and give the settings that the folder is to remember."""
    check_scale(scale)
    settings: dict[str, Any] = {} if instructions is None else {"instructions": instructions}
    if images is not None:
        if not Path(images).is_dir():
            raise InputError(f"--images {images}: no such folder")
        settings["images"] = str(Path(images).resolve())
    names, ends = list(Layout.of(None, labels=labels).labels or ()), []
    if scale == "numeric" and (names or store.holds(folder) is None):
        numbers = numbers_of(names)
        if numbers is None or len(numbers) != 2 or numbers[0] >= numbers[1]:
            raise InputError("on a numeric scale --labels gives the two ends, such as 0,100")
        settings["range"], names, ends = numbers.tolist(), [], names
    if compare is not None:
        if source_list(items) or labels or tags or scale:
            raise InputError("--compare takes the place of --items, --labels, --tags and --scale")
        _compare(folder, compare)
    if store.holds(folder) is None and source_list(items):
        _new(items, names, ends, tags, scale).save(folder)
        return settings
    if store.holds(folder) is None:
        raise InputError(
            f"{folder}: holds no saved result. Give a folder that `cobayes fit` wrote, or start "
            "a campaign there with --items and --labels"
        )
    if names or tags or scale:  # the command that started the campaign also takes it up again
        _check_same(restored(store.load(folder), folder), names, tags, scale, folder)
    if source_list(items):
        update(folder, items=items)
    return settings


def _compare(folder: Folder, source: Source) -> None:
    """Until the first comparison, the folder holds just the items."""
    rivals = read_rivals(source)
    if store.holds(folder) is None:
        inputs = Inputs(items=rivals.select(pl.col("item").unique(maintain_order=True)))
        Labelling.fitted(inputs, Options(), Local()).save(folder)
    inputs = load(folder).inputs
    if not inputs.are_comparisons and (inputs.votes is not None or inputs.parts or inputs.layout):
        raise InputError(f"{folder}: holds labels, and no comparisons; name a new folder")
    write_table(rivals, rivals_file(folder))


def _new(
    items: Sources, labels: list[str], ends: list[str], tags: bool, scale: str | None
) -> Result:
    if tags and scale not in (None, "classes"):
        raise InputError(f"tags have no order; leave out --scale {scale}")
    inputs = read_given(Local(), None, {"items": items, "labels": labels or None})
    assert inputs.items is not None
    needs_labels = scale != "numeric" and (tags or labels or not has_triples(inputs.items))
    if needs_labels and len(Classes().including(labels).names) < 2:
        raise InputError("voters need something to choose from; list two or more with --labels")
    if tags:
        if has_triples(inputs.items):
            raise InputError("statements are true or false, and take no tags; leave out --tags")
        table, layout = choices.per_option(inputs.items, labels), {"options": sorted(labels)}
        inputs = replace(inputs, items=table, layout=inputs.layout | layout)
    inputs = replace(inputs, layout=inputs.layout | ({"ends": ends} if ends else {}))
    return Labelling.fitted(inputs, Options(scale=scale), Local())


def _check_same(
    result: Result, labels: list[str], tags: bool, scale: str | None, folder: Folder
) -> None:
    if result.summary["scale"] == MIXED:
        raise InputError(f"{folder}: has several scales; leave out --labels, --tags and --scale")
    form = Comparisons.form if result.inputs.are_comparisons else Form.of(result, None)
    has, wanted = Classes(tuple(form.options)), Classes().including(labels)
    same_labels = len(has.names) == len(wanted.names) and None not in map(has.find, labels)
    same_scale = scale in (None, result.options.scale or result.summary["scale"])
    if not (same_scale and (same_labels or not labels) and (form.kind == "tags" or not tags)):
        raise InputError(
            f"{folder}: already holds a campaign that asks for {form}. To go on with it, leave "
            "out --labels, --tags and --scale; to start another, name a new folder"
        )
