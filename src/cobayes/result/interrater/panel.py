"""The votes on one criterion, and the rows that each table of agreement gets from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.data.labels.scale import DECIDING_VOTES, Scale, decide_scale
from cobayes.data.text import as_numbers, as_text
from cobayes.io.read.cells.spelling import label_key
from cobayes.model.agreement import coefficients
from cobayes.model.agreement.coefficients import Coefficient
from cobayes.model.agreement.counts import Counts
from cobayes.model.maths.grouped import runs_of
from cobayes.model.shard import sample_items
from cobayes.model.votes import Votes

_BUSIEST = 1000  # assessors, among whom pairs are sought

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Panel:
    votes: Votes  # on the items that have two or more
    item: Ints  # [vote]
    labels: pl.Series  # those that were given
    n_classes: int  # with any that --labels lists and nobody gave
    assessors: pl.Series | None  # None if they are not named
    counts: Counts
    scale: Scale

    @classmethod
    def of(
        cls,
        votes: Votes,
        labels: pl.Series,
        assessors: pl.Series | None,
        stated: str | None,
        order: Sequence[str],
        sign: str | None,
    ) -> "Panel":
        """Votes between levels count as they are, and those off the scale not at all."""
        votes, labels = _among(
            votes, as_text(labels), np.bincount(votes.label, minlength=len(labels)) > 0
        )
        sample = votes.take(sample_items(votes.per_item, DECIDING_VOTES, fewest=1))
        scale = decide_scale(labels, sample, stated=stated, order=order, sign=sign)
        if scale.places is not None:
            kept, numbers = ~np.isnan(scale.places), as_numbers(labels).to_numpy()
            places = np.where(np.isnan(numbers), scale.places, numbers)[kept]
            off = np.count_nonzero(~kept[votes.label])
            reason = scale.reason + f"; {off:,} votes off the scale are left out" * bool(off)
            (votes, labels), scale = _among(votes, labels, kept), Scale(scale.kind, reason, places)
        if votes.per_item.min() < 2:
            votes = votes.take(np.flatnonzero(votes.per_item > 1))
        item = runs_of(votes.starts)
        counts = Counts.of(votes)
        n_classes = max(len(labels), len(set(map(label_key, order))))
        return cls(votes, item, labels, n_classes, assessors, counts, scale)

    @property
    def present(self) -> Ints:
        return np.flatnonzero(np.bincount(self.votes.assessor))

    def alpha(self) -> Coefficient:
        return coefficients.alpha(self.counts, self.scale.metric(self.counts))

    def coefficient_rows(self) -> Iterator[Row]:
        counts, places, votes = self.counts, self.scale.places, self.votes
        yield f"Krippendorff's alpha, {self.scale.level}", *self.alpha()
        if counts.fault:
            return
        found, k = {}, len(self.present) if self.assessors is not None else 0
        if k == 2:
            name = "Cohen's kappa" + ", quadratic" * (places is not None)
            found[name] = coefficients.cohen_kappa(votes.label[::2], votes.label[1::2], places)
        if self.scale.kind != "numeric":
            exact = ", exact matches" * (places is not None)
            found[f"Fleiss's kappa{exact}"] = coefficients.fleiss_kappa(counts)
            found[f"Gwet's AC1{exact}"] = coefficients.gwet_ac1(counts, self.n_classes)
        if places is not None and votes.n_items > 1:
            found |= coefficients.one_way_icc(counts, places)
            if k * votes.n_items == len(votes.label):
                found |= coefficients.two_way_icc(places[votes.label].reshape(-1, k))
        yield from ((name, *coefficient) for name, coefficient in found.items())

    def class_rows(self) -> Iterator[Row]:
        """Each label against all the others."""
        if self.scale.kind == "numeric" or self.counts.fault:
            return
        places = self.scale.places
        for code in range(len(self.labels)) if places is None else np.argsort(places).tolist():
            coefficient = coefficients.alpha(self.counts.against_rest(code))
            yield self.labels[code], int(self.counts.totals[code]), *coefficient

    def pair_rows(self, most: int) -> Iterator[Row]:
        """The `most` pairs that share most items, and at least two."""
        if self.assessors is None or not len(self.item):
            return
        votes, cast = self.votes, np.bincount(self.votes.assessor)
        own = np.split(np.argsort(votes.assessor, kind="stable"), np.cumsum(cast)[:-1])
        busiest = np.sort(np.argsort(-cast, kind="stable")[:_BUSIEST])
        met = (votes.assessor[votes.rows(self.item[own[one]])] for one in busiest)
        shared = np.triu([np.bincount(them, minlength=len(cast))[busiest] for them in met], 1)
        pairs = np.argwhere(shared > 1)
        pairs = pairs[np.argsort(-shared[shared > 1], kind="stable")[:most]]
        weights = "none" if self.scale.places is None else "quadratic"
        for a, b in busiest[pairs].tolist():
            _, left, right = np.intersect1d(self.item[own[a]], self.item[own[b]], True, True)
            first, second = votes.label[own[a][left]], votes.label[own[b][right]]
            kappa = coefficients.cohen_kappa(first, second, self.scale.places)
            same = float(np.mean(first == second))
            yield self.assessors[a], self.assessors[b], len(first), same, weights, *kappa


def _among(votes: Votes, labels: pl.Series, kept: Bools) -> tuple[Votes, pl.Series]:
    """With only the labels that are `kept`."""
    if kept.all():
        return votes, labels
    return votes.relabelled(np.where(kept, np.cumsum(kept) - 1, -1)), labels.filter(kept)
