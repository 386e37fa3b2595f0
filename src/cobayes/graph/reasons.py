"""The rule chains and constraints behind each statement's term, in words."""

import numpy as np
import polars as pl

from cobayes.graph.grounding import Grounding
from cobayes.graph.reasoner import Reasoner
from cobayes.model.logic import LogicModel
from cobayes.model.logic.shares import CONSEQUENCE, EXCLUSION, SUPPORT, shares

MOST_REASONS = 8
"""For each statement; the weaker ones are added up in one row."""

MOST_STATEMENTS = 12
"""Named in one reason."""

_SHARE, _ROLE = pl.col("log_odds"), pl.col("role")
_KINDS = {SUPPORT: "follows from", CONSEQUENCE: "implies", EXCLUSION: "conflicts with"}


def ranked_shares(model: LogicModel, grounding: Grounding) -> pl.DataFrame:
    """`fact, role, cause, log_odds`, strongest first. A cause is a derivation or a group."""
    found = shares(model)
    cause = found.cause.copy()
    cause[found.role != EXCLUSION] = model.program.origin[cause[found.role != EXCLUSION]]
    table = pl.DataFrame(
        {
            "fact": grounding.fact[found.node],
            "role": found.role,
            "cause": cause,
            "log_odds": found.log_odds,
        }
    )
    table = table.filter(_SHARE.abs() > 1e-9)
    return table.sort(
        ["fact", _SHARE.abs(), "role", "cause"], descending=[False, True, False, False]
    )


def reasons(
    reasoner: Reasoner, grounding: Grounding, ranked: pl.DataFrame, totals: pl.DataFrame
) -> pl.DataFrame:
    """`code, kind, rule, statements, log_odds`, adding up to each item's `term`.

    `totals` has an item a row: its `code`, `fact`, `term`, and the part of it due to its `leak`.
    """
    certain = totals.filter(pl.col("fact") < reasoner.n_certain)
    totals = totals.filter(pl.col("fact") >= reasoner.n_certain)
    rows = totals.join(ranked, on="fact", maintain_order="left_right")
    # What propagation's messages miss of the true term is spread over them by their size.
    missed = (pl.col("term") - pl.col("leak") - _SHARE.sum()) / _SHARE.abs().sum()
    rows = rows.with_columns((_SHARE + missed * _SHARE.abs()).over("code").alias("log_odds"))
    strong = pl.int_range(pl.len()).over("code") < MOST_REASONS
    weak = rows.filter(~strong).group_by("code").agg(_SHARE.sum(), kind=pl.lit("other rules"))
    rows = rows.filter(strong).with_row_index("row")

    explained = pl.col("code").is_in(rows["code"].implode())
    leak = pl.when(explained).then("leak").otherwise("term")
    leaks = totals.select("code", kind=pl.lit("base rate"), log_odds=leak).filter(_SHARE != 0)
    proofs = reasoner.grounds(certain.select(row="code", fact="fact"))
    trusted = certain.select("code", row="code", log_odds="term", kind=pl.lit("trusted"))
    parts = [
        leaks,
        trusted.join(_worded(reasoner, proofs), on="row"),
        _described(reasoner, grounding, rows),
        weak,
    ]
    table = pl.concat(parts, how="diagonal_relaxed").sort("code", maintain_order=True)
    return table.select("code", "kind", "rule", "statements", "log_odds")


def _described(reasoner: Reasoner, grounding: Grounding, rows: pl.DataFrame) -> pl.DataFrame:
    used = _uses(reasoner, rows.filter(_ROLE != EXCLUSION))
    premises = reasoner.grounds(used.select("row", fact="premise"))
    heads = used.filter(_ROLE == CONSEQUENCE).select("row", fact="head").unique()
    rivals = rows.filter(_ROLE == EXCLUSION).select("row", group="cause")
    rivals = rivals.join(_few(grounding.members, "group", 1), on="group")
    names = [used.select("row", "rule"), rivals.select("row", rule="kind")]
    named = pl.concat([premises, rivals.select("row", "fact")]).sort("row", "fact")
    named = named.join(
        rows.select("row", "fact"), on=["row", "fact"], how="anti", maintain_order="left"
    )
    others, implied = pl.col("statements"), pl.col("statements_right")
    return (
        rows.join(pl.concat(names).unique("row"), on="row", how="left", maintain_order="left")
        .join(_worded(reasoner, named), on="row", how="left", maintain_order="left")
        .join(_worded(reasoner, heads), on="row", how="left", maintain_order="left")
        .with_columns(
            kind=_ROLE.replace_strict(_KINDS, return_dtype=pl.String),
            statements=pl.coalesce(implied + ", given " + others, implied, others),
        )
    )


def _uses(reasoner: Reasoner, rows: pl.DataFrame) -> pl.DataFrame:
    """`row, role, rule, head, premise` for each premise of the derivations that `rows` name."""
    rows = rows.sort("cause")
    causes, start = rows["cause"].to_numpy(), 0
    schema = {"rule": pl.String, "head": pl.Int64, "premise": pl.Int64}
    parts = [rows.select("row", "role").clear().hstack(pl.DataFrame(schema=schema))]
    for batch in reasoner.derivations:
        first, last = np.searchsorted(causes, [start, start + len(batch.head)]).tolist()
        at, rule = causes[first:last] - start, pl.lit(reasoner.rules[batch.rule].name)
        parts += [
            rows[first:last].select("row", "role", rule=rule, head=batch.head[at], premise=premise)
            for premise in (batch.premises[at].T if len(at) else ())
        ]
        start += len(batch.head)
    return pl.concat(parts)


def _few(table: pl.DataFrame, key: str, spare: int) -> pl.DataFrame:
    return table.filter(pl.int_range(pl.len()).over(key) < MOST_STATEMENTS + 1 + spare)


def _worded(reasoner: Reasoner, facts: pl.DataFrame) -> pl.DataFrame:
    """`row, statements`: each row's facts as one line."""
    facts = _few(facts, "row", 0)
    text = pl.lit(reasoner.terms.sentences(reasoner.facts.triples()[facts["fact"]]))
    shown = pl.when(pl.int_range(pl.len()).over("row") < MOST_STATEMENTS).then(text)
    facts = facts.with_columns(statements=shown.otherwise(pl.lit("…")))
    return facts.group_by("row").agg(pl.col("statements").str.join("; "))
