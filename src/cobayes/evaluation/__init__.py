"""Scoring results against gold answers: labels, claims or relevance scores."""

from pathlib import Path
from typing import Any

import polars as pl

from cobayes.data.labels.classes import Classes, numbers_of, spellings
from cobayes.data.statements import has_triples
from cobayes.errors import InputError
from cobayes.evaluation.labels import evaluate_labels, probability_columns
from cobayes.evaluation.matching import Match, is_known
from cobayes.evaluation.values import evaluate_values, has_values
from cobayes.inputs import TRIPLE, Inputs
from cobayes.io import journal, store
from cobayes.io.read import Source, read_labels, read_table, source_name
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.read.formats import is_path
from cobayes.io.write.spreadsheet import unguarded
from cobayes.rdf import rdf_suffix
from cobayes.result.facets import facets

__all__ = ["evaluate"]

_DENIALS = {"false", "no", "0", "-1", "f", "n", "wrong", "incorrect", "invalid"}


def evaluate(result: Any, gold: Source) -> dict[str, Any]:
    """Score a `Result`, a saved folder, a table of items or relevance scores against `gold`.

    >>> cobayes.evaluate("out", "gold.csv")["accuracy"]

    Gold with `item, label` gives accuracy, log loss in bits, calibration error and ROC AUC, on
    the items that were not given as known answers. Gold that only lists true `subject, relation,
    object` rows gives the measures of claims. Relevance scores give the WSDM Cup's measures.
    Comparisons take `item, score` or true verdicts.
    Ratings also give the RMSE, Spearman's correlation and how often the intervals hold.
    Several criteria are each scored on their own, under `criteria`.
    """
    if rdf_suffix(gold):
        raise InputError(
            f"{gold}: gold cannot be RDF; give a table of subject, relation and object, "
            "spelled as in the result's items"
        )
    name, layout = source_name(result), {}
    if is_path(result) and journal.is_behind(result):
        from cobayes.result.loading import load

        result = load(result)
    if tables := _of_comparisons(result):
        from cobayes.evaluation.comparisons import evaluate_comparisons

        return evaluate_comparisons(*tables, gold, name if is_path(result) else "the result")
    if is_path(result) and Path(result).is_dir():
        items, layout = store.load_table(result, "items"), store.remarks(result).get("layout", {})
    elif isinstance(getattr(result, "inputs", None), Inputs):
        items, layout, name = result.items, result.inputs.layout, "the result"
    elif (table := _read_items(result)) is not None:
        items = table
    else:
        from cobayes.relevance.measures import evaluate_scores

        return evaluate_scores(result, gold)

    try:
        labels = read_labels(gold, layout)
    except InputError:
        if not has_triples(items) or not has_triples(true := read_table(gold, optional=TRIPLE)):
            raise
        if verdicts := [cells.name for cells in true.drop(TRIPLE) if _may_deny(cells)]:
            raise InputError(
                f"{source_name(gold)}: the column {verdicts[0]!r} may say that some triples are "
                "false; make it the only column called label or gold, or remove it"
            ) from None
        from cobayes.evaluation.claims import evaluate_claims  # with all of `graph`

        true = _as_spelled(true.select(TRIPLE), items, result)
        return evaluate_claims(items, true, items.filter(is_known(items)))
    match = Match.of(items, _as_spelled(labels, items, result), name, source_name(gold))
    names = facets(layout, items) if "item" in items else None
    if names is None or names.n_unique() < 2:
        return _scored(match)
    names = names.fill_null("")
    parts = {facet: match.among((names == facet).to_numpy()) for facet in names.unique().sort()}
    each = {facet: _scored(part) for facet, part in parts.items() if part}
    has_one_scale = not any(cells.has_nulls() for cells in items)
    return (_scored(match) if has_one_scale or not each else {}) | {"criteria": each}


def _as_spelled(gold: pl.DataFrame, items: pl.DataFrame, result: Any) -> pl.DataFrame:
    """Statements are matched as in the fit, which may have shown them under other names."""
    if not (has_triples(gold) and has_triples(items)):
        return gold
    from cobayes.graph import spelled_as

    inputs = getattr(result, "inputs", Inputs())
    if is_path(result) and Path(result).is_dir():
        graph, prefixes = (store.load_table(result, f"inputs/{n}") for n in ("graph", "prefixes"))
        inputs = Inputs(graph=graph if graph.width else None, prefixes=prefixes)
    return spelled_as(items, gold, inputs)


def _scored(match: Match) -> dict[str, Any]:
    if not has_values(match.items):
        return evaluate_labels(match)
    levels = Classes(tuple(column[2:] for column in probability_columns(match.items)))
    answers = spellings(match.labels)
    if levels.names and numbers_of([*levels.names, *answers]) is None:
        return evaluate_labels(match)
    on_levels = levels.names and all(levels.find(answer) is not None for answer in answers)
    return (evaluate_labels(match) if on_levels else {}) | evaluate_values(match)


def _of_comparisons(result: Any) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """The ranking and the verdicts. A single table gives one of them, and the other is empty."""
    if is_path(result) and Path(result).is_dir():
        ranking = store.load_table(result, "ranking")
        return (ranking, store.load_table(result, "items")) if len(ranking) else None
    if isinstance(getattr(result, "inputs", None), Inputs):
        return (result.ranking, result.items) if result.inputs.are_comparisons else None
    try:
        table = read_table(result)
    except InputError:
        return None
    if "rank_low" in table:
        return table, pl.DataFrame()
    return (pl.DataFrame(), table) if {"left", "right", "p_tie"} <= set(table.columns) else None


def _may_deny(cells: pl.Series) -> bool:
    """Whether a column beside the triples holds a few values, of which one means false."""
    if cells.dtype.is_nested() or cells.n_unique() > 5:
        return False
    return not _DENIALS.isdisjoint(map(label_key, spellings(cells)))


def _read_items(source: Source) -> pl.DataFrame | None:
    """A table of items with their probabilities; None for what can only be relevance scores."""
    if is_path(source) and not Path(source).exists():
        raise InputError(f"{source}: no such file or folder; check the path")
    try:
        table = read_table(source, optional=["item", *TRIPLE])
    except InputError:  # a run file has no header, so its first row may be no valid one
        return None
    if "value_low" in table and "value" not in table:  # it passed for a statement's object
        table = table.rename({"object": "value"}, strict=False)
    named = "item" in table or has_triples(table)
    if named and (len(probability_columns(table)) > 1 or has_values(table)):
        if Path(source_name(source)).suffix.lower() in (".csv", ".tsv"):
            return table.with_columns(unguarded(c) for c in table if c.dtype == pl.String)
        return table
    if "item" in table or probability_columns(table):
        raise InputError(
            f"{source_name(source)}: needs the column item and a column p_<label> for each class; "
            "give a folder or an items table that `cobayes fit` wrote"
        )
    return None
