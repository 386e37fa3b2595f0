"""Scoring a leaderboard against true scores, and its verdicts against true verdicts."""

from typing import Any

import numpy as np
import polars as pl

from cobayes.data.comparisons.matches import CODES, LABELS
from cobayes.data.comparisons.merging import match_keys
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.io.read import Source, names, read_numbers, read_verdicts, source_name
from cobayes.io.read.comparisons.answers import are_verdicts, opened
from cobayes.io.wording import listed
from cobayes.model.maths.measures import measure

_SCORES = "score", "elo", "rating", "value", "gold", "truth", "label", "rank"
_SCORED = {"score", "elo", "rating", "rank"}
_MOST_PAIRS = 4_000_000  # of items; past that, a random sample of so many


def evaluate_comparisons(
    ranking: pl.DataFrame, verdicts: pl.DataFrame, gold: Source, name: str
) -> dict[str, Any]:
    sheet, gold_name = opened(gold), source_name(gold)
    # One list of scores would also read as a ranking.
    if _SCORED.isdisjoint(map(names.key, sheet.frame.columns)) and are_verdicts(sheet):
        if not len(verdicts):
            raise InputError(f"{name}: has no verdicts; give the folder, or its items table")
        return _of_verdicts(verdicts, read_verdicts(gold).drop_nulls("label"), name, gold_name)
    if not len(ranking):
        raise InputError(f"{name}: has no scores; give the folder, or its ranking table")
    return _of_scores(ranking, _true_scores(sheet.frame, gold_name), name, gold_name)


def _true_scores(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """`item, gold`, from a column of scores, or one of ranks."""
    keys = {names.key(column): column for column in table.columns}
    column = next((keys[key] for key in _SCORES if key in keys), table.columns[-1])
    rest = [each for each in table.columns if each != column]
    ids = names.best(rest, "item") or [keys[key] for key in ("model", "name") if key in keys]
    if not (ids or len(rest) == 1) or (table.width > 2 and names.key(column) not in _SCORES):
        raise InputError(f"{name}: needs the columns item and score, or left, right and winner")
    gold = read_numbers(table[column], name) * (-1 if names.key(column) == "rank" else 1)
    truth = pl.DataFrame({"item": as_text(table[(ids or rest)[0]]), "gold": gold})
    truth = truth.drop_nulls().unique()
    if len(twice := truth.filter(pl.col("item").is_duplicated())):
        raise InputError(f"{name}: item {twice['item'].min()!r} has two scores; keep one")
    return truth


def _of_scores(
    ranking: pl.DataFrame, truth: pl.DataFrame, name: str, gold_name: str
) -> dict[str, Any]:
    """Within each group. The gold may be on any scale, since only its order counts."""
    figures = (
        as_numbers(ranking[column]) for column in ("score", "rank_low", "rank_high", "group")
    )
    ours = pl.DataFrame([as_text(ranking["item"]), *figures]).drop_nulls()
    found = ours.join(truth, on="item", maintain_order="left").sort("group", maintain_order=True)
    if not len(found):
        raise InputError(
            f"{gold_name}: none of its items ({listed(truth['item'].sort().head(3))}) has a score "
            f"in {name}; use the names that the votes use"
        )
    size = pl.len().over("group")
    ranks = found.select((pl.col("score", "gold").rank().over("group") - (size + 1) / 2) / size)
    spearman = ranks.select(pl.corr("score", "gold").fill_nan(None)).item()
    score, gold, group = found["score", "gold", "group"].to_numpy().T
    starts, ends = np.searchsorted(group, np.array([group, group + 1]))
    if (ends - starts).sum() <= _MOST_PAIRS:
        first = np.repeat(np.arange(len(group)), ends - starts)
        second = starts[first] + np.arange(len(first)) - np.searchsorted(first, first)
    else:
        random = np.random.default_rng(0)
        first = random.integers(len(group), size=_MOST_PAIRS)
        second = random.integers(starts[first], ends[first])
    ahead = gold[first] > gold[second]
    right = (np.sign(score[first] - score[second])[ahead] + 1) / 2
    best, worst = (
        pl.col("gold").rank(ties, descending=True).over("group") for ties in ("min", "max")
    )
    held = found.select((pl.col("rank_low") <= worst) & (best <= pl.col("rank_high"))).mean().item()
    return {
        "spearman": spearman,
        "pairs_in_order": float(right.mean()) if len(right) else None,
        "rank_coverage": held if len(found) == len(ours) else None,
        "items": len(found),
        "not_found": len(truth) - len(found),
    }


def _of_verdicts(
    verdicts: pl.DataFrame, gold: pl.DataFrame, name: str, gold_name: str
) -> dict[str, Any]:
    """On the comparisons that had no known answer."""
    chances = [as_numbers(verdicts[f"p_{label}"]) for label in LABELS]
    known = as_text(verdicts["known"]).str.to_lowercase() == "true"
    ours = match_keys(verdicts).with_columns(*chances, known=known, shown=as_text(verdicts["left"]))
    gold = gold if "prompt" in verdicts else gold.drop("prompt", strict=False)
    theirs = match_keys(gold).with_columns(
        label=gold["label"].cast(pl.String).replace_strict(CODES), said=as_text(gold["left"])
    )
    keys = ["prompt", "left", "right"]
    found = theirs.join(ours.unique(keys, keep="first"), on=keys, nulls_equal=True)
    if not len(scored := found.filter(~pl.col("known"))):
        raise InputError(
            f"{gold_name}: none of its comparisons is in {name} without a known answer; "
            "use the prompts and names that the votes use, and score on other comparisons"
        )
    label = pl.when(pl.col("said") == pl.col("shown")).then("label").otherwise(2 - pl.col("label"))
    truth = scored.select(label).to_series().to_numpy()
    return measure(scored.select(c.name for c in chances).to_numpy(), truth) | {
        "comparisons": len(scored),
        "not_found": len(gold) - len(found),
        "known": len(found) - len(scored),
    }
