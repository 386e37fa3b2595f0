"""The rule chains and constraints behind each statement's term, in words."""

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.graph.evidence.grounding import Grounding
from cobayes.graph.reasoning.reasoner import Reasoner
from cobayes.graph.terms.coding import codes
from cobayes.model.evidence import CERTAIN
from cobayes.model.logic import LogicModel
from cobayes.model.logic.shares import CONSEQUENCE, EXCLUSION, SUPPORT, shares

MOST_REASONS, LEAST_SHARE = 8, 0.02
"""Of one statement's reasons, those past this count or below these log-odds share one row."""

MOST_CHAINS = 3
"""Named for a statement that was never listed."""

MOST_STATEMENTS = 12
"""Named in one reason."""

_SHARE, _ROLE = pl.col("log_odds"), pl.col("role")
_KINDS = {SUPPORT: "follows from", CONSEQUENCE: "implies", EXCLUSION: "conflicts with"}
_CHAINS = pl.Schema(
    {"code": pl.Int64(), "rule": pl.String(), "stated": pl.Float64(), "fact": pl.List(pl.Int64)}
)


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
    reasoner: Reasoner,
    members: pl.DataFrame,
    ranked: pl.DataFrame,
    totals: pl.DataFrame,
    probability: Floats,
) -> pl.DataFrame:
    """`code, kind, rule, statements, log_odds`, adding up to each item's `term`.

    `totals` has an item a row: its `code`, `fact`, `term`, and the part of it due to its `leak`.
    `members` are the exclusions, and `probability` is by fact.
    """
    certain = totals.filter(pl.col("fact") < reasoner.n_certain)
    totals = totals.filter(pl.col("fact") >= reasoner.n_certain)
    rows = totals.join(ranked, on="fact", maintain_order="left_right")
    # What propagation's messages miss of the true term is spread over them by their size.
    missed = (pl.col("term") - pl.col("leak") - _SHARE.sum()) / _SHARE.abs().sum()
    rows = rows.with_columns((_SHARE + missed * _SHARE.abs()).over("code").alias("log_odds"))
    strong = (_place("code") < MOST_REASONS) & (_SHARE.abs() >= LEAST_SHARE)
    weak = rows.filter(~strong).group_by("code").agg(_SHARE.sum(), kind=pl.lit("other rules"))
    rows = rows.filter(strong).with_row_index("row")

    explained = pl.col("code").is_in(rows["code"].implode())
    leak = pl.when(explained).then("leak").otherwise("term")
    leaks = totals.select("code", kind=pl.lit("base rate"), log_odds=leak).filter(_SHARE != 0)
    proofs = reasoner.grounds(certain.select(row="code", fact="fact"))
    trusted = certain.select("code", row="code", log_odds="term", kind=pl.lit("trusted"))
    parts = [
        leaks,
        trusted.join(_worded(reasoner, proofs, probability), on="row"),
        _described(reasoner, members, rows, probability),
        weak,
    ]
    table = pl.concat(parts, how="diagonal_relaxed").sort("code", maintain_order=True)
    return table.select("code", "kind", "rule", "statements", "log_odds")


def chains(reasoner: Reasoner, facts: Ints, probability: Floats) -> pl.DataFrame:
    """`code, kind, rule, statements, stated, log_odds`: the likeliest derivations of `facts`.

    `code` is a place in `facts`, and `stated` the chance that the derivation holds. The first
    weighs its own log-odds and each further one what it adds, up to the fact's `probability`.
    """
    place = np.full(len(probability), -1)
    place[facts] = np.arange(len(facts))
    certain = np.arange(len(probability)) < reasoner.n_certain
    parts = [pl.DataFrame(schema=_CHAINS)]
    for batches, wanted in (reasoner.proofs or [], certain), (reasoner.derivations, ~certain):
        for batch in batches:
            # Premises that were found before their head cannot rest on it.
            kept = wanted[batch.head] & (place[batch.head] >= 0)
            kept &= batch.premises.max(axis=1) < batch.head
            if kept.any():
                rule, premises = reasoner.rules[batch.rule], batch.premises[kept]
                chance = rule.confidence * probability[premises].prod(axis=1)
                columns = place[batch.head[kept]], rule.name, chance, premises
                parts.append(pl.DataFrame(dict(zip(_CHAINS, columns, strict=True))).cast(_CHAINS))
    rows = pl.concat(parts).sort("code", -pl.col("stated"), maintain_order=True)
    rows = rows.filter(_place("code") < MOST_CHAINS)

    def log_odds(chance: pl.Expr) -> pl.Expr:
        return chance.clip(np.exp(-CERTAIN)).log() - (1 - chance).clip(np.exp(-CERTAIN)).log()

    whole = log_odds(pl.lit(probability[facts[codes(rows["code"])]]))
    so_far = log_odds(1 - (1 - pl.col("stated")).cum_prod().over("code"))
    rows = rows.with_columns(
        log_odds=pl.when(so_far < whole - LEAST_SHARE).then(so_far).otherwise(whole)
    )
    first = _place("code") == 0
    rows = rows.with_columns(log_odds=pl.when(first).then(_SHARE).otherwise(_SHARE.diff()))
    rows = rows.filter(first | (_SHARE != 0)).with_row_index("row")
    worded = _worded(reasoner, rows.select("row", "fact").explode("fact"), probability)
    rows = rows.join(worded, on="row", maintain_order="left").drop("row", "fact")
    return rows.with_columns(kind=pl.lit(_KINDS[SUPPORT]))


def _described(
    reasoner: Reasoner, members: pl.DataFrame, rows: pl.DataFrame, probability: Floats
) -> pl.DataFrame:
    used = _uses(reasoner, rows.filter(_ROLE != EXCLUSION))
    premises = reasoner.grounds(used.select("row", fact="premise"))
    heads = used.filter(_ROLE == CONSEQUENCE).select("row", fact="head").unique().sort("row")
    # Of a large group, the members that matter are the likely ones.
    rivals = members.sort("group", pl.lit(-probability[codes(members["fact"])]), "fact")
    rivals = rivals.filter(_place("group") < MOST_STATEMENTS + 2)
    excluded = rows.filter(_ROLE == EXCLUSION).select("row", group="cause")
    rivals = excluded.join(rivals, on="group", maintain_order="left_right")
    names = [used.select("row", "rule"), rivals.select("row", rule="kind")]
    named = pl.concat([premises, rivals.select("row", "fact")]).sort("row", maintain_order=True)
    named = named.join(rows, on=["row", "fact"], how="anti", maintain_order="left")
    others, implied = pl.col("statements"), pl.col("statements_right")
    return (
        rows.join(pl.concat(names).unique("row"), on="row", how="left", maintain_order="left")
        .join(_worded(reasoner, named, probability), on="row", how="left", maintain_order="left")
        .join(_worded(reasoner, heads, probability), on="row", how="left", maintain_order="left")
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


def _place(key: str) -> pl.Expr:
    """Each row's place in its run of equal keys; far quicker than a window over the key."""
    row, starts = pl.int_range(pl.len()), pl.col(key).ne_missing(pl.col(key).shift())
    return row - pl.when(starts).then(row).forward_fill()


def _worded(reasoner: Reasoner, facts: pl.DataFrame, probability: Floats) -> pl.DataFrame:
    """`row, statements`: each row's facts and their standing, as one line. `facts` is sorted."""
    facts = facts.filter(_place("row") <= MOST_STATEMENTS)
    distinct = np.unique_inverse(facts["fact"].to_numpy())
    text = reasoner.terms.sentences(reasoner.facts.triples()[distinct.values])
    chance = pl.lit(probability[distinct.values]).fill_nan(None)
    verdict = pl.when(chance > 0.5).then(pl.lit("believed")).otherwise(pl.lit("doubted"))
    standing = pl.format(" [{}, {}%]", verdict, (100 * chance).round().clip(1, 99).cast(pl.Int64))
    standing = pl.when(pl.lit(distinct.values) >= reasoner.n_certain).then(standing)
    text += pl.select(standing.fill_null("")).to_series()
    shown = pl.when(_place("row") < MOST_STATEMENTS).then(text.gather(distinct.inverse_indices))
    lines = facts.select("row", statements=shown.otherwise(pl.lit("…"))).group_by("row").all()
    return lines.with_columns(pl.col("statements").list.join("; "))
