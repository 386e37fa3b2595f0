"""What a result has accepted, to publish or to train on."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from cobayes.data.statements import NAMING, name_items
from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.io.store import Folder
from cobayes.io.store.outputs import check_output
from cobayes.io.write import write_table
from cobayes.pipeline.given import refuse_comparisons
from cobayes.rdf import rdf_suffix
from cobayes.result.given import described
from cobayes.result.loading import load
from cobayes.result.result import Result
from cobayes.result.statements import statements

_PROBABILITY = pl.col("probability")


@dataclass(frozen=True)
class Export:
    table: pl.DataFrame
    figures: dict[str, Any]


def export(
    result: Result | Folder,
    output: str | os.PathLike[str] | None = None,
    *,
    min: float | None = None,
    base: str | None = None,
    prefixes: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """The accepted graph, or for other items their training labels, written to `output` if given.

    >>> cobayes.export("out", "accepted.ttl", min=0.9, base="https://example.org/id/")

    A graph has `subject, relation, object, probability, sources`: the statements above `min`, by
    default 0.5, that are consistent with each other and the trusted graph. In an RDF `output`,
    names that the graph lacks go under `base`, and `prefixes` adds to those that were declared.

    Labels are the columns of `items`, then `label`, `confidence` and `p_<label>`, for the items
    whose confidence is at least `min`. A tie has no `label`. Ratings add their `value`.
    """
    return exported(result, output, min, base, prefixes or {}).table


def exported(
    result: Result | Folder,
    output: str | os.PathLike[str] | None,
    least: float | None,
    base: str | None,
    prefixes: Mapping[str, str],
) -> Export:
    """`export`, with the figures that the command prints."""
    if least is not None and not 0 <= least <= 1:
        raise InputError(f"the threshold is {least:g}; give a probability from 0 to 1")
    result = result if isinstance(result, Result) else load(result)
    refuse_comparisons(result.inputs, "export writes labels")
    if least is not None and "confidence" not in result.items:
        raise InputError("--min is a label's probability, and the votes are numbers; leave it out")
    if output is not None:
        check_output(output, result.inputs.files)
    items, as_rdf = statements(result), bool(rdf_suffix(output))
    if (base or prefixes) and not as_rdf:
        raise InputError("a base and prefixes are for RDF; name an output such as accepted.ttl")
    if items is not None:
        from cobayes.graph import prefixes_of

        declared = prefixes_of(result.inputs) | dict(prefixes)
        found = _graph(items.drop("item"), result, 0.5 if least is None else least, declared)
        if output is not None and as_rdf:
            _write_graph(found.table, result, output, base, declared)
    elif as_rdf:
        raise InputError(
            f"{output}: RDF needs items with a subject, a relation and an object, and a label that "
            "means true; name a table such as labels.csv"
        )
    else:
        found = _labels(result, least or 0)
    if output is not None and not as_rdf:
        sources = [pl.col("sources").list.join("; ")] if items is not None else []
        write_table(found.table.with_columns(sources), output)
    return found


def _graph(
    items: pl.DataFrame, result: Result, least: float, prefixes: Mapping[str, str]
) -> Export:
    from cobayes.graph.publishing import publishable

    # One half is no verdict, so it never passes.
    passes = (least <= _PROBABILITY) & ((least < 0.5) | (_PROBABILITY > 0.5 + 1e-6))
    items = items.filter(passes)
    items = items.sort(-_PROBABILITY, *TRIPLE).unique(TRIPLE, keep="first", maintain_order=True)
    items, kept = publishable(items, result.inputs, prefixes)
    table = items.filter(kept).sort(TRIPLE)
    figures = {
        "statements": len(table),
        "expected_to_be_wrong": round(table.select((1 - _PROBABILITY).sum()).item()),
        "below_the_threshold": len(result.items) - len(items),
        "left_out_as_conflicts": len(items) - len(table),
    }
    return Export(table, figures)


def _write_graph(
    table: pl.DataFrame,
    result: Result,
    output: str | os.PathLike[str],
    base: str | None,
    prefixes: Mapping[str, str],
) -> None:
    from cobayes.graph import in_full
    from cobayes.io.write.rdf import NAMES, write_rdf

    write_rdf(
        in_full(table, result.inputs, prefixes), output, probability="probability", asserted=True,
        prefixes=prefixes, base=base or NAMES,
    )  # fmt: skip


def _labels(result: Result, least: float) -> Export:
    items = result.items
    sure = pl.col("confidence").fill_null(1) if "label" in items else pl.repeat(1, pl.len())
    rows = items.select((sure >= least).arg_true()).to_series()
    verdict = [pl.when(~pl.col("tie")).then("label"), pl.col("confidence")] * ("label" in items)
    labels = items[rows].select(*verdict, "^(p_.*|value(_low|_high)?|criterion)$")
    if (given := result.inputs.items) is not None:
        given = given.with_columns(item=name_items({"items": given}).items["items"])
    given = described(items["item"], given)[rows].drop(NAMING, strict=False)
    given = given.rename({name: f"given_{name}" for name in given.columns if name in labels})
    figures = {"items": len(rows)}
    if verdict:
        figures["expected_to_be_wrong"] = round(float((1 - labels["confidence"]).sum()))
        figures["below_the_threshold"] = len(items) - len(rows)
    names = items[rows].select(name for name in NAMING if name in items)
    return Export(pl.DataFrame([*names, *given, *labels]), figures)
