"""The saved tables behind the explanations. They hold numbers, so they outlive the model.

Every weight is in natural log-odds of an item's label against its runner-up; for a derived
statement, of following against not following. Items, assessors, sources and labels are codes: rows
of their tables, and places in the summary's classes.
"""

from functools import partial

import numpy as np
import polars as pl

from cobayes.backends.backend import FEW_VOTES
from cobayes.compute import Floats, Ints, thread_map
from cobayes.model.evidence import CERTAIN
from cobayes.model.maths.logodds import blocks
from cobayes.model.maths.measures import credit
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.observe.classes.prediction import knowing, vote_chance
from cobayes.model.shortlist import rows_of, weighed
from cobayes.model.votes import UNKNOWN, Votes
from cobayes.pipeline.analysis import Analysis

GROUNDS = ("terms", "ballots", "reasons", "checks")

_BLOCK = 1 << 16  # votes weighed at once, which stay in the cache
_REASONS: dict[str, pl.DataType | type[pl.DataType]] = {
    "code": pl.UInt32,
    "term": pl.Enum(["claims", "rules", "derived", "graph"]),
    "cause": pl.Categorical,
    "source": pl.UInt32,
    "stated": pl.Float32,  # the source's own confidence, or the chance of a derived item's chain
    "rule": pl.Categorical,
    "statements": pl.String,
    "log_odds": pl.Float64,
}


def grounds(analysis: Analysis, items: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The tables named in `GROUNDS`.

    `terms`, a row an item: `label`, `runner_up`, how many `ballots` are its own, then its terms.
    `ballots`, a row a vote, by item: `assessor`, `label`, `log_odds`, the percent chance that the
    assessor `knows` the item, and the weight that they `earned` on the sample, if any.
    `reasons`: the claims and rule chains that make up the terms of that name.
    `checks`, a row a sampled item: the model's `confidence` without its answer, and its `credit`.
    """
    if analysis.is_numeric:
        return {name: pl.DataFrame() for name in GROUNDS}
    dataset, posterior = analysis.dataset, analysis.posterior
    shape, shards = posterior.probabilities.shape, analysis.shards
    codes = np.arange(len(dataset.labels))
    label = items["label"].head(shape[0]).replace_strict(dataset.labels, codes).to_numpy()
    runs = blocks(*shape)

    def runners_up(rows: slice) -> Ints:
        scores = posterior.scores(rows).copy()
        np.put_along_axis(scores, label[rows, None], -np.inf, axis=1)
        return np.asarray(scores.argmax(axis=1))

    runner_up = np.concatenate(thread_map(runners_up, runs))
    pair = np.column_stack([label, runner_up])

    def margin(term: Floats) -> Floats:
        parts = (np.take_along_axis(rows_of(term, rows), pair[rows], axis=1) for rows in runs)
        return np.concatenate([part[:, 0] - part[:, 1] for part in parts], dtype=np.float64)

    terms = {name: margin(term) for name, term in posterior.terms.items()}
    if (
        correction := analysis.fit.correction
    ):  # an assessor's earned weight is shown with their vote
        earned = margin(weighed(shards, correction.weight))
        terms["votes"] += earned
        terms["sample"] -= earned
    if "trusted" in terms:  # and so is a trusted one's
        terms["votes"] += terms.pop("trusted")
    if len(posterior.blind):
        doubt = np.maximum(-sum(terms.values(), np.zeros(1)), 0)
        terms["answer"] = (dataset.known != UNKNOWN) * (CERTAIN + doubt)
    counts, ballots = _ballots(analysis, label, runner_up)
    table = pl.DataFrame({"label": label, "runner_up": runner_up, "ballots": counts} | terms)
    if len(derived := items[shape[0] :]):
        true = dataset.true_class
        assert true is not None
        chance = derived[dataset.probability_columns[true]].to_numpy()
        follows, fails = np.log(np.maximum([chance, 1 - chance], np.exp(-CERTAIN)))
        more = pl.DataFrame({"derived": follows - fails})
        more = more.with_columns(label=true, runner_up=1 - true)
        table = pl.concat([table, more], how="diagonal_relaxed").fill_null(0)
    side = 1.0 * (table["label"].to_numpy() == dataset.true_class)
    side -= table["runner_up"].to_numpy() == dataset.true_class
    return {
        "terms": table.cast({"label": pl.UInt16, "runner_up": pl.UInt16, "ballots": pl.UInt32}),
        "ballots": ballots,
        "reasons": _reasons(analysis, side),
        "checks": _checks(analysis),
    }


def _checks(analysis: Analysis) -> pl.DataFrame:
    known, sampled = analysis.dataset.known, analysis.sample.answered
    items, belief = np.flatnonzero(sampled), analysis.posterior.blind[sampled[known != UNKNOWN]]
    return pl.DataFrame(
        {"code": items, "confidence": belief.max(axis=1), "credit": credit(belief, known[items])}
    )


def _ballots(analysis: Analysis, label: Ints, runner_up: Ints) -> tuple[Ints, pl.DataFrame]:
    posterior, shards, fit = analysis.posterior, analysis.shards, analysis.fit
    counts = shards.per_item
    if analysis.at_hand:
        votes = analysis.dataset.votes
    else:  # those on the most doubtful items
        doubtful = np.argsort(posterior.probabilities.max(axis=1), kind="stable")
        doubtful = doubtful[counts[doubtful] <= FEW_VOTES]
        fetched = np.sort(doubtful[np.cumsum(counts[doubtful]) <= FEW_VOTES])
        votes = shards.take(fetched).votes
        counts = counts * np.isin(np.arange(len(counts)), fetched)
    item = np.repeat(np.arange(len(counts)), counts)
    earned = fit.correction.weight if fit.correction else None
    slip = fit.terms.get("trusted", {}).get("slip", 0.5)
    anchor = fit.crowd.trusted * np.log((1 - slip) / slip * (votes.n_classes - 1))
    weigh = partial(_weigh, fit.crowd, anchor, earned)

    def block(start: int) -> pl.DataFrame:
        rows = slice(start, start + _BLOCK)
        on = item[rows]
        return weigh(posterior.profile[on], votes.part(on[:0], rows), label[on], runner_up[on])

    return counts, pl.concat(thread_map(block, range(0, max(len(item), 1), _BLOCK)))


def _weigh(
    crowd: ClassVotes,
    anchor: Floats,
    earned: Floats | None,
    profile: Ints,
    votes: Votes,
    label: Ints,
    runner_up: Ints,
) -> pl.DataFrame:
    """What each vote would weigh alone: its log-likelihood ratio, as far as it has a voice."""
    assessor, vote = votes.assessor, votes.label
    know = crowd.sureness.knowing(knowing(crowd, assessor, profile), votes)
    ours, theirs = (
        np.maximum(vote_chance(crowd, know, assessor, vote, truth), np.exp(-CERTAIN))
        * crowd.assignment[assessor, truth]
        for truth in (label, runner_up)
    )
    side = 1.0 * (vote == label) - (vote == runner_up)
    weight = crowd.voices.mean[assessor] * np.log(ours / theirs) + anchor[assessor] * side
    columns = {"log_odds": weight}
    if earned is not None:
        columns["earned"] = earned[assessor]
        columns["log_odds"] += columns["earned"] * side
    return pl.DataFrame(
        {
            "assessor": assessor,
            "label": vote.astype(np.uint16),
            "knows": np.rint(100 * know).astype(np.uint8),
            **{name: column.astype(np.float32) for name, column in columns.items()},
        }
    )


def _reasons(analysis: Analysis, side: Floats) -> pl.DataFrame:
    """Claims and rules speak of the true class; `side` [item] turns that toward the label."""
    parts = {}
    if analysis.claims:
        from cobayes.graph.evidence import claim_shares

        parts["claims"] = claim_shares(analysis.claims)
    if analysis.graph:
        parts["graph"] = analysis.graph.reasons()
    if analysis.logic:
        parts["rules"] = analysis.logic.reasons()
        if analysis.options.derive:
            parts["derived"] = analysis.logic.chains()
    tables = [pl.DataFrame(schema=_REASONS)]
    for term, part in parts.items():
        part = part.rename({"kind": "cause"}).with_columns(
            pl.col("log_odds") * side[part["code"].to_numpy()], term=pl.lit(term, _REASONS["term"])
        )
        tables.append(part.select(pl.col(name).cast(_REASONS[name]) for name in part.columns))
    return pl.concat(tables, how="diagonal")
