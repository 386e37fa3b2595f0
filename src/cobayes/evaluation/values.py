"""Scoring the values of ratings against gold numbers."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.data.criteria import CRITERION
from cobayes.data.statements import name_items
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.io.read import read_numbers
from cobayes.io.read.sheet import listed

VALUES = "value", "value_low", "value_high"


def has_values(items: pl.DataFrame) -> bool:
    return set(VALUES) <= set(items.columns)


def by_criterion(
    items: pl.DataFrame, gold: pl.DataFrame, known: pl.DataFrame | None
) -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame]]:
    """Each criterion that has gold to score: its items, with the columns they use, and its gold."""
    answers = gold.clear() if known is None else known.drop_nulls("label")
    ids = name_items({"items": items, "gold": gold, "known": answers}).items
    ours, theirs, given = (as_text(ids[role]) for role in ("items", "gold", "known"))
    criteria = as_text(items[CRITERION]).fill_null("")
    for name in criteria.unique().sort():
        own = items.filter(criteria == name)
        has_gold = theirs.is_in(ours.filter(criteria == name).implode()).fill_null(False)
        if (has_gold & ~theirs.is_in(given.implode())).any():
            used = [cells for cells in own if as_text(cells).count()]
            yield name, pl.DataFrame(used), gold.filter(has_gold)


def evaluate_values(
    items: pl.DataFrame, gold: pl.DataFrame, known: pl.DataFrame | None, name: str, gold_name: str
) -> dict[str, float | None]:
    """The measures on the gold items that `items` has and `known` does not answer."""
    answers = gold.clear() if known is None else known.drop_nulls("label")
    tables = {"items": items, "gold": gold, "known": answers}
    ids = {role: as_text(own).alias("item") for role, own in name_items(tables).items.items()}
    truth = (
        pl.DataFrame([ids["gold"], read_numbers(gold["label"], gold_name)]).drop_nulls().unique()
    )
    if len(twice := truth.filter(pl.col("item").is_duplicated())):
        raise InputError(f"{gold_name}: item {twice['item'].min()!r} has two answers; keep one")
    ours = pl.DataFrame([ids["items"], *(as_numbers(items[column]) for column in VALUES)])
    found = ours.join(truth, on="item", maintain_order="left")
    scored = found.filter(~pl.col("item").is_in(ids["known"].implode()))
    if not len(scored):
        raise InputError(
            f"{gold_name}: none of its items ({listed(truth['item'].sort().head(3))}) is in {name} "
            "without a known answer; use the ids that the votes use, and score on other items"
        )
    return measure_values(*scored.select(*VALUES, "label").to_numpy().T) | {
        "items": len(scored),
        "not_found": len(truth) - len(found),
        "known": len(found) - len(scored),
    }


def measure_values(
    value: Floats, low: Floats, high: Floats, gold: Floats
) -> dict[str, float | None]:
    """`nrmse` is the RMSE over the gold's standard deviation."""
    rmse = float(np.sqrt(np.mean((value - gold) ** 2)))
    varies = bool(np.ptp(gold))
    ranks = [pl.Series(each).rank().to_numpy() for each in (value, gold)]
    return {
        "rmse": rmse,
        "nrmse": rmse / float(gold.std()) if varies else None,
        "bias": float(np.mean(value - gold)),
        "spearman": float(np.corrcoef(ranks)[0, 1]) if varies and np.ptp(value) else None,
        "coverage": float(np.mean((low <= gold) & (gold <= high))),
    }
