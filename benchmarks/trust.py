"""Fit `tuning.json` for classes and claims, and score each family with numbers fitted without it.

python benchmarks/trust.py [DATA] [--write]
"""

import argparse
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import claims
import numpy as np
import polars as pl
import simulated
import trust_scores
from trust_scores import DATA

import cobayes
from cobayes.data.tables import class_codes
from cobayes.model import tuning as home
from cobayes.model.maths.logodds import logit, softmax
from cobayes.model.maths.regression import minimise
from cobayes.model.shortlist import in_full
from cobayes.model.trust.pool import Readings
from cobayes.model.trust.recalibration import recalibrate
from cobayes.model.tuning import Tuning
from cobayes.result.estimate.shares import readings

START = replace(
    home.TUNING,  # `ratings.py` fits the rest
    model=0.7, counts=0.4, prior=0.8, slip=0.02, lean=1000, lure=5,
    scale_spread=0.15, balance_spread=0.5, offset_spread=0.5, level_spread=0.2,
    confusion_spread=0.8, assessor_spread=0.7,
    error_low=0, error_high=0, share_margin=0, classifier_decay=0.06,
    **dict.fromkeys(claims.NUMBERS, 0.0),
)  # fmt: skip
POOL = "model", "counts", "prior", "slip", "lean", "lure"
SPREADS = [name for name in asdict(START) if name.endswith("_spread")]
SIMULATED = 0.2  # the weight of all simulated crowds together, beside 1 for all real ones
PULL = 0.001  # toward `START`, in nats for each squared logarithm, where the sets say little
MOST_GOLD = 2000  # items of one set that the fits see


@dataclass
class Crowd:
    """A fit without answers, and what is needed to score other numbers on its gold items."""

    name: str
    family: str
    result: cobayes.Result
    gold: pl.DataFrame

    def __post_init__(self):
        analysis = self.result.analysis
        codebook, crowd, self.trust = (
            analysis.dataset.codebook,
            analysis.fit.crowd,
            analysis.fit.trust,
        )
        item, truth = (
            codebook.items.find(self.gold["item"]),
            class_codes(self.gold["label"], codebook.classes),
        )
        usable = np.flatnonzero((item >= 0) & (truth >= 0))[:MOST_GOLD]
        self.item, self.truth = item[usable], truth[usable]
        self.votes = analysis.dataset.votes.take(self.item)
        self.likelihood = np.log(in_full(analysis.shards.marked("likelihood"), len(crowd.prior)))
        self.counts = analysis.shards.weigh(crowd.voices.mean * crowd.heard(self.trust.usual_know))
        self.prior = np.log(crowd.prior)

    def readings(self, tuning, items=None):
        items = self.item if items is None else items
        return Readings.of(self.likelihood[items] + tuning.prior * self.prior, self.counts[items])

    def pooled(self, tuning, items=None):
        return self.trust.pool(self.readings(tuning, items), tuning)

    def loss(self, tuning):
        return -self.pooled(tuning)[np.arange(len(self.truth)), self.truth].mean()

    @cached_property
    def features(self):
        """Those of the gold items, where the set has any."""
        folder = self.result.inputs.files[0]
        if not (items := Path(folder).with_name("items.csv")).exists():
            return []
        analysis = cobayes.fit(
            folder, items=items, sample=self.gold[:100], scale="classes"
        ).analysis
        rows = analysis.dataset.items[
            analysis.dataset.codebook.items.find(self.result.items["item"])
        ]
        schema = analysis.state.schema
        return schema.features(schema.item_columns, rows[self.item])

    def loss_with_samples(self, tuning):
        """The mean over a few random samples of 25 and 100, on the other items."""
        pooled, read, losses = self.pooled(tuning), self.readings(tuning), []
        for seed, size in enumerate([25, 25, 100, 100]):
            order = np.random.default_rng(seed).permutation(len(self.truth))
            some, rest = order[:size], order[size:]
            correction, _ = recalibrate(
                pooled[some], self.truth[some], pooled[some], Readings(*(r[some] for r in read)),
                self.votes.take(some), [replace(f, codes=f.codes[some]) for f in self.features],
                tuning,
            )  # fmt: skip
            term = correction.term(pooled, read, self.votes.weigh(correction.weight), self.features)
            losses.append(-np.log(softmax(pooled + term)[rest, self.truth[rest]]).mean())
        return np.mean(losses)


def fit_pool(real, made, start):
    """The least mean log loss, by steps in the logarithms of the numbers."""

    def tuned(logs):
        return replace(start, **dict(zip(POOL, np.exp(logs).tolist(), strict=True)))

    def value(logs):
        real_loss, made_loss = (
            np.mean([c.loss(tuned(logs)) for c in kind]) for kind in (real, made)
        )
        pull = ((logs - np.log([getattr(START, name) for name in POOL])) ** 2).sum() / 2
        return real_loss + SIMULATED * made_loss + PULL * pull

    def loss(logs):
        here = value(logs)
        return here, np.array(
            [value(logs + step) - here for step in 1e-5 * np.eye(len(logs))]
        ) / 1e-5

    return tuned(minimise(loss, np.log([getattr(start, name) for name in POOL]), 0.02))


def fit_ranges(crowds, tuning):
    """The ranges that hold nine error rates in ten, and nine shares in ten."""
    expected, found, gaps = [], [], []
    for crowd in crowds:
        pooled = crowd.pooled(tuning)
        expected.append(1 - np.exp(crowd.pooled(tuning, slice(None)).max(axis=1)).mean())
        found.append((pooled.argmax(axis=1) != crowd.truth).mean())
        if len(crowd.truth) >= 250:
            means = np.array([r[crowd.item].mean(axis=0) for r in readings(crowd.result.analysis)])
            share = np.bincount(crowd.truth, minlength=pooled.shape[1]) / len(crowd.truth)
            least, true, most = logit(
                np.clip([means.min(axis=0), share, means.max(axis=0)], 0.01, 0.99)
            )
            gaps.append(np.maximum(least - true, true - most))
    gap = np.sqrt(found) - np.sqrt(expected)
    offset, spread = gap.mean(), 1.645 * gap.std(ddof=1)
    weights = np.concatenate([np.full(len(gap), 1 / len(gap)) for gap in gaps])
    margin = np.quantile(np.concatenate(gaps), 0.9, weights=weights, method="inverted_cdf")
    return replace(
        tuning, error_low=offset - spread, error_high=offset + spread,
        share_margin=margin,
    )  # fmt: skip


def choices(names, losses_of, tuning):
    """For each of the numbers in turn: some values around its start, and each one's losses."""
    trials = {name: getattr(START, name) * 2.0 ** np.arange(-2, 3) for name in names}
    return {
        name: (values, [losses_of(replace(tuning, **{name: float(v)})) for v in values])
        for name, values in trials.items()
    }


def chosen(trials, without):
    """The top of a parabola through each number's mean losses, on the other families."""
    best = {}
    for name, (values, losses) in trials.items():
        means = [np.mean([x for family, x in each if family != without]) for each in losses]
        fine = np.linspace(*np.log(values[[0, -1]]), 50)
        best[name] = np.exp(fine[np.polyval(np.polyfit(np.log(values), means, 2), fine).argmin()])
    return best


def classifier_losses(data):
    """With the cross-validated probabilities of a text classifier, by votes an item."""
    cases = list(trust_scores.classified(data))

    def losses(tuning):
        with patch("cobayes.pipeline.fitting.TUNING", tuning):
            return [
                (family, cobayes.evaluate(cobayes.fit(votes, items=items), gold)["log_loss"])
                for family, votes, items, gold in cases
            ]

    return losses


def fit_all(data):
    """The numbers without each family, and with all under the name None."""
    real = [
        Crowd(
            folder.name,
            trust_scores.family(folder.name),
            cobayes.fit(folder / "votes.csv", scale="classes"),
            trust_scores.gold(folder),
        )
        for folder in trust_scores.sets(data)
    ]
    made = []
    for name, make in simulated.CROWDS.items():
        truth, labels = make(np.random.default_rng(100))  # no seed that `simulated` scores
        gold = pl.DataFrame({"item": range(len(truth)), "label": truth})[:500]
        made.append(Crowd(name, "", cobayes.fit(simulated.as_votes(labels), scale="classes"), gold))
    overall = fit_pool(real, made, START)
    large = [crowd for crowd in real if len(crowd.truth) >= 250]
    trials = choices(
        SPREADS, lambda t: [(c.family, c.loss_with_samples(t)) for c in large], overall
    )
    trials |= choices(["classifier_decay"], classifier_losses(data), overall)
    tunings = {}
    for family in [None, *dict.fromkeys(crowd.family for crowd in real)]:
        others = [crowd for crowd in real if crowd.family != family]
        tuning = fit_ranges(others, fit_pool(others, made, overall))
        tuning = asdict(replace(tuning, **chosen(trials, family)))
        tunings[family] = Tuning(**{name: float(f"{x:.3g}") for name, x in tuning.items()})
    return tunings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    parser.add_argument("--write", action="store_true", help="save the numbers in the package")
    arguments = parser.parse_args()
    tunings = fit_all(arguments.data)
    of_claims = claims.fitted_prior(list(claims.lessons(arguments.data / "claims").values()))
    tunings = {family: replace(tuning, **of_claims) for family, tuning in tunings.items()}
    print(text := json.dumps(asdict(tunings[None]), indent=2))
    if arguments.write:
        Path(home.__file__).with_suffix(".json").write_text(text + "\n", encoding="utf-8")
    trust_scores.report(arguments.data, tunings)


if __name__ == "__main__":
    main()
