"""Scoring statements against the true objects of some subjects and relations."""

import numpy as np
import polars as pl

from cobayes.data.labels.classes import Classes
from cobayes.data.tables import class_codes
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.evaluation.labels import probability_columns
from cobayes.graph.terms.identity import folded, unmistakable
from cobayes.graph.terms.literals import by_value
from cobayes.inputs import TRIPLE
from cobayes.model.maths.measures import TIE, average_precision, calibration_error, log_loss

PAIR = ["subject", "relation"]
_TRUTH = Classes(("false", "true"))


def evaluate_claims(
    items: pl.DataFrame, gold: pl.DataFrame, known: pl.DataFrame | None = None
) -> dict[str, float | None]:
    """Top claim, F1, average precision and calibration of the statements that `gold` covers.

    `items` has `probability`, or the `p_<label>` columns of a fit. `gold` lists all true objects
    of each subject and relation that it covers; with a `label` column it covers only its rows.
    Pairs with a statement in `known` are left out. `not_found` counts the true statements that
    `items` lacks, which no measure includes.
    """
    scored = _terms(items).with_columns(probability=_probability(items)).drop_nulls(TRIPLE)
    truth = _truth(gold, items)
    if known is not None and set(PAIR) <= set(known.columns):
        truth = truth.join(_terms(known), on=PAIR, how="anti")
    not_found = truth.join(scored, on=TRIPLE, how="anti")["true"].sum()
    scored = _covered(scored, truth, "label" in gold)
    if scored.is_empty():
        raise InputError(
            "the gold covers no statement of the result, known answers aside; "
            "spell its subjects and relations as the claims do"
        )

    scored = scored.sort(TRIPLE)
    best = pl.col("probability") >= pl.col("probability").max().over(PAIR) - TIE
    top = scored.filter(best).group_by(PAIR, maintain_order=True).agg(pl.col("true").mean())
    probability, true = scored["probability"].to_numpy(), scored["true"].to_numpy()
    accepted, settled = probability > 0.5, abs(probability - 0.5) >= 0.45
    hits, both = int((accepted & true).sum()), np.column_stack([1 - probability, probability])
    return {
        "top_claim": float(top["true"].to_numpy().mean()),
        "f1": _share(2 * hits, int(accepted.sum() + true.sum())),
        "precision": _share(hits, int(accepted.sum())),
        "recall": _share(hits, int(true.sum())),
        "average_precision": average_precision(probability, true),
        "log_loss": log_loss(both, true.astype(np.intp)),
        "calibration_error": calibration_error(both, true.astype(np.intp)),
        "settled": float(settled.mean()),
        "wrong_among_settled": _share(int((accepted != true)[settled].sum()), int(settled.sum())),
        "pairs": len(top),
        "items": len(scored),
        "not_found": int(not_found),
    }


def labelled(items: pl.DataFrame, gold: pl.DataFrame) -> pl.DataFrame:
    """The rows of `items` that `gold` covers, and whether each is `true`."""
    covered = _covered(
        _terms(items).with_row_index("row"), _truth(gold, items), "label" in gold
    ).sort("row")
    return items[covered["row"]].with_columns(covered["true"])


def _truth(gold: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    truth = _terms(gold, items).with_columns(true=_labels(gold)).drop_nulls()
    return truth.group_by(TRIPLE).agg(pl.col("true").any())


def _covered(items: pl.DataFrame, truth: pl.DataFrame, has_labels: bool) -> pl.DataFrame:
    items = items.join(truth, on=TRIPLE if has_labels else PAIR, how="semi")
    return items.join(truth, on=TRIPLE, how="left").with_columns(pl.col("true").fill_null(False))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _terms(table: pl.DataFrame, items: pl.DataFrame | None = None) -> pl.DataFrame:
    """As text, with one spelling for each value and name. Gold is read beside the `items`."""
    terms = pl.DataFrame([as_text(table[term]) for term in TRIPLE if term in table])
    if "object" not in terms:
        return terms
    beside = terms if items is None else pl.DataFrame([as_text(items[term]) for term in TRIPLE])
    terms = unmistakable(terms, [beside])
    objects = terms["object"].unique()
    equal = pl.select(pl.coalesce(by_value(objects), folded(pl.lit(objects)), objects)).to_series()
    return terms.with_columns(pl.col("object").replace_strict(objects, equal))


def _labels(gold: pl.DataFrame) -> pl.Series | pl.Expr:
    if "label" not in gold:
        return pl.lit(True)
    codes = class_codes(gold["label"], _TRUTH)
    if (odd := as_text(gold["label"]).filter(codes < 0).drop_nulls()).len():
        raise InputError(f"the gold has the label {odd[0]!r}; label statements true or false")
    return pl.Series(codes).replace_strict({0: False, 1: True}, default=None)


def _probability(items: pl.DataFrame) -> pl.Series:
    names = probability_columns(items)
    true = Classes(tuple(name[2:] for name in names)).true_class()
    column = "probability" if true is None or "probability" in items else names[true]
    if column not in items:
        raise InputError("no class of the result means true; add a column named probability")
    probability = as_numbers(items[column])
    if not probability.is_between(0, 1).fill_null(False).all():
        raise InputError(f"{column} must hold a probability from 0 to 1 in every row")
    return probability
