"""Drawing comparisons at random for a person to judge, who must not see the panel's verdict."""

import numpy as np
import polars as pl

from cobayes.data.comparisons.matches import Matches
from cobayes.data.comparisons.merging import among, match_keys
from cobayes.errors import InputError
from cobayes.inputs import BATCH, Inputs
from cobayes.result.audit import Audit, check_size

_USUAL, _OF_EACH = 100, 10  # comparisons: in all, or for each item if that is more
_MOST_USUAL = 1000


def draw(
    inputs: Inputs, matches: Matches, n: int | None, seed: int | None, batch: int
) -> tuple[Audit, pl.DataFrame]:
    """The audit, and the rows that it adds to `Inputs.draws`."""
    check_size(n)
    n = int(n or min(max(_USUAL, _OF_EACH * len(matches.items)), _MOST_USUAL))
    random, played = np.random.default_rng(seed), matches.votes.played
    played = random.permutation(played)
    table = matches.names(played, random.random(len(played)) < 0.5)
    keys, nothing = match_keys(table), np.zeros(len(table), np.bool_)
    answers = None if inputs.known is None else match_keys(inputs.known.drop_nulls("label"))
    is_open = ~(nothing if answers is None else among(keys, answers))
    if not is_open.any():
        raise InputError("every answer is known, so there is nothing to audit")
    # Those that an earlier audit drew, and that still lack an answer, come first.
    earlier = nothing if inputs.draws is None else among(keys, inputs.draws.drop(BATCH))
    rows = np.append(np.flatnonzero(is_open & earlier), np.flatnonzero(is_open & ~earlier))[:n]
    repeated = int(earlier[rows].sum())
    advice = (
        "Fill in the column winner with left, right or tie. "
        "Work from the top and skip none; you may stop early.",
        *[f"The first {repeated:,} were drawn before, and still lack an answer."] * bool(repeated),
    )
    sheet = table[rows].with_columns(winner=pl.lit(None, pl.String))
    draws = keys[rows[repeated:]].with_columns(pl.lit(batch, pl.Int32).alias(BATCH))
    return Audit.of(sheet, advice=advice, needed=None), draws
