"""Fiddlehead's analysis of what makes a crowd disagree (section 2.2 of the paper)."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Progress, silent
from cobayes.io.write import atomic
from cobayes.relevance.scorer import require
from cobayes.relevance.tables import TOP
from cobayes.relevance.task import Sources, Task

_OPTIONS = 3  # popular subjects have more candidates, so popularity is compared at one number


def discrepancy(
    *,
    train: Sources,
    kb: Sources | None = None,
    sentences: str | os.PathLike[str] | None = None,
    true: str | None = None,
    plots: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """How the number of workers outside the majority correlates with the task's difficulty.

    Gives Pearson's `r`, its `p` and the sample size `n` for `options` (over subjects), log
    `popularity` (over subjects with three candidates and a sentence) and log `familiarity` (over
    pairs). Relations are pooled; the paper used professions alone. `plots` names a folder.
    """
    extras = ["relevance"] if plots is None else ["relevance", "plots"]
    require("the discrepancy analysis", *extras)
    task = Task(train=train, kb=kb, sentences=sentences, true=true, progress=progress)
    linked = np.zeros(len(task.candidates.subjects), np.int64)
    for subjects in task.corpus.sentences(lambda passages: passages.subject):
        np.add.at(linked, subjects, 1)

    rows, scores = task.train["row"], task.train["score"].to_numpy()
    pairs = task.candidates.difficulty(linked)[rows].with_columns(
        task.candidates.rows["group"][rows], discrepancy=np.minimum(scores, TOP - scores)
    )
    means = pairs.group_by("group").mean().sort("group")
    samples = {
        "options": means,
        "popularity": means.filter(pl.col("options") == _OPTIONS, pl.col("popularity") > 0),
        "familiarity": pairs,
    }
    if plots is not None:
        for feature, sample in samples.items():
            _plot(feature, sample, Path(plots, f"relevance-{feature}.png"))
    return {feature: _correlation(feature, sample) for feature, sample in samples.items()}


def _scaled(feature: str, sample: pl.DataFrame) -> pl.Series:
    return sample[feature] if feature == "options" else sample[feature].log10()


def _correlation(feature: str, sample: pl.DataFrame) -> dict[str, float | None]:
    from scipy.stats import pearsonr

    x, y = _scaled(feature, sample), sample["discrepancy"]
    if min(x.n_unique(), y.n_unique()) < 2:
        return {"r": None, "p": None, "n": len(sample)}
    r, p = pearsonr(x.to_numpy(), y.to_numpy())
    return {"r": float(r), "p": float(p), "n": len(sample)}


def _plot(feature: str, sample: pl.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5, 3.4), layout="constrained")
    axes = figure.subplots()
    x, y = _scaled(feature, sample).to_numpy(), sample["discrepancy"].to_numpy()
    if feature == "familiarity":
        grid = np.linspace(x.min() - 0.5, x.max() + 0.5, 200)
        for level in np.unique(y.round()):
            bumps = np.exp(-(((grid[:, None] - x[y.round() == level]) / 0.25) ** 2) / 2)
            axes.plot(grid, bumps.mean(1) / (0.25 * np.sqrt(2 * np.pi)), label=f"{level:.0f}")
        axes.legend(title="discrepancy", frameon=False)
        axes.set(xlabel="log₁₀ of the subjects with the type", ylabel="density of pairs")
    else:
        axes.scatter(x, y, color="black", alpha=0.3, linewidths=0)
        if len(ends := np.unique(x)) > 1:
            axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends))
        labels = {"options": "candidates", "popularity": "log₁₀ of sentences (three candidates)"}
        axes.set(xlabel=labels[feature], ylabel="a subject's mean discrepancy")
    axes.spines[["top", "right"]].set_visible(False)
    with atomic(path) as draft:
        figure.savefig(draft, format="png", dpi=110)
