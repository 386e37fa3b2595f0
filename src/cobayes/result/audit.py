"""Drawing items at random for a person to settle, who must not see the model's label."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.sampling import UNSAMPLED
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import BATCH
from cobayes.io.store import Folder
from cobayes.io.store.outputs import check_output
from cobayes.io.write import write_table
from cobayes.model.maths.intervals import wilson
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis
from cobayes.result.ask.tasks import blind_columns
from cobayes.result.frames import Frame
from cobayes.result.labels.error_rate import span

_USUAL = 100  # items
_LUCK = 0.84  # standard errors by which four samples in five are no worse than the truth


class Audit(Frame):
    """A frame of `item`, the items' own columns and an empty `label`, in the order drawn."""

    advice: tuple[str, ...]
    needed: int | None  # random answers in all for the wanted error rate; None if none would do

    def save(self, path: Folder) -> None:
        check_output(path, ())
        if Path(path).exists():
            raise InputError(f"{path}: exists, and may hold answers. Name a new file.")
        write_table(self, path)


def draw(
    analysis: Analysis,
    summary: dict[str, Any],
    n: int | None,
    error_rate: float | None,
    seed: int | None,
    batch: int,
) -> tuple[Audit, pl.DataFrame]:
    """The audit, and the rows that it adds to `Inputs.draws`."""
    check_size(n)
    if error_rate is not None and not 0 < error_rate < 1:
        raise InputError(f"--error-rate is {error_rate:g}; give a share such as 0.05, for 5%")
    dataset, sample = analysis.dataset, analysis.sample
    is_open, have = dataset.known == UNKNOWN, summary["sample"]
    if not is_open.any():
        raise InputError("every answer is known, so there is nothing to audit")
    needed = None
    if error_rate is not None:
        if analysis.is_numeric:
            raise InputError("--error-rate is for labels, and the votes are numbers; give -n")
        needed = answers_needed(summary["expected_error_rate"], error_rate, len(is_open))
    n = int(n or (max(needed - have, 10) if needed else _USUAL))

    # Items that an earlier audit drew, and that still lack an answer, come first.
    earlier: Ints = np.empty(0, np.int32)
    if analysis.inputs.draws is not None:
        earlier = dataset.codebook.items.find(analysis.inputs.draws["item"])
        earlier = earlier[(earlier >= 0) & is_open[earlier]][:n]
    # Each stratum's queue starts from the share of it that is drawn, so new items catch up.
    taken, stratum = sample.audited | sample.answered, sample.stratum - UNSAMPLED
    share = (np.bincount(stratum, taken) / np.maximum(np.bincount(stratum), 1))[stratum]
    place = share + (1 - share) * np.random.default_rng(seed).random(len(taken))
    queue = np.flatnonzero(~taken)[np.argsort(place[~taken])]
    # Items with a known answer are drawn like any other, and need no second one.
    drawn = queue[: np.searchsorted(np.cumsum(is_open[queue]), n - len(earlier), "right")]
    rows = np.concatenate([earlier, drawn[is_open[drawn]]])

    items = dataset.items[rows]
    shown = items.select("item", *blind_columns(items, summary["classes"]))
    table = shown.with_columns(label=pl.lit(None, pl.String))
    advice = _advice(summary, len(rows), len(earlier), error_rate, needed)
    draws = as_text(dataset.items["item"].gather(drawn)).alias("item").to_frame()
    draws = draws.with_columns(pl.lit(batch, pl.Int32).alias(BATCH))
    return Audit.of(table, advice=advice, needed=needed), draws


def check_size(n: int | None, name: str = "n") -> None:
    if n is not None and not (n >= 1 and n % 1 == 0):
        raise InputError(f"{name} is {n}; give a whole number, 1 or more")


def answers_needed(expected: float, wanted: float, n_items: int) -> int | None:
    """To show, four times in five, that an error rate that is as `expected` is under `wanted`."""
    if expected >= wanted:
        return None
    n = np.unique(np.geomspace(1, n_items, 2000).round())
    trials = n / (1 - n / n_items + 1e-12)
    seen = np.minimum(expected + _LUCK * np.sqrt(expected * (1 - expected) / trials), 1)
    return int(n[np.argmax(wilson(seen, trials)[1] <= wanted)])


def _advice(
    summary: dict[str, Any], n: int, repeated: int, wanted: float | None, needed: int | None
) -> tuple[str, ...]:
    classes, choices = summary.get("levels", summary["classes"]), " with a number"
    if classes:
        choices = f" with {', '.join(classes[:-1])} or {classes[-1]}" if len(classes) <= 10 else ""
    lines = [
        f"Fill in the column label{choices}. Work from the top and skip none; you may stop early.",
        *[f"The first {repeated:,} were drawn before, and still lack an answer."] * bool(repeated),
    ]
    if not classes:
        return tuple(lines)
    expected, n_items = summary["expected_error_rate"], summary["items"]
    total = summary["sample"] + n
    low, high = wilson(expected, total / max(1 - total / n_items, 1e-9))
    lines += [
        f"If {expected:.1%} of the labels are wrong, as expected, {total:,} answers will show "
        f"about {span(low, high)}.",
    ]
    if wanted is None:
        wanted = float(np.ceil(1.5 * expected * 20 + 1e-9) / 20)
        needed = answers_needed(expected, wanted, n_items) if wanted < 1 else None
    if needed:
        lines.append(
            f"To show that under {100 * wanted:g}% are wrong takes about {needed:,} in all."
        )
    elif wanted < 1:
        lines.append(
            f"No sample is likely to show under {100 * wanted:g}%, as more errors are expected."
        )
        if not summary["sample_wrong"]:
            flawless = answers_needed(0, wanted, n_items)
            lines.append(f"If the labels are better, {flawless:,} answers without an error would.")
    return tuple(lines)
