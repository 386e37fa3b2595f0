"""`estimate`: from a fit to a table of shares."""

import numpy as np
import polars as pl

from cobayes.analysis import Analysis
from cobayes.compute import Floats, Ints
from cobayes.encode.text import retype
from cobayes.encode.vocabulary import MISSING, Vocabulary
from cobayes.errors import InputError
from cobayes.estimate.intervals import LEAN, looks_random, modelled, powered
from cobayes.model.engine import Posterior
from cobayes.model.logodds import softmax
from cobayes.model.votes import UNKNOWN
from cobayes.read import names
from cobayes.read.sheet import listed

_SAMPLE = (
    "The known answers are taken to be a random sample of {}. If they are, the intervals hold "
    "however biased the assessors may be."
)
_NOT_RANDOM = (
    "The known answers are no random sample: their items differ from the rest, as they do when "
    "the doubtful ones go to an expert. They count only for their own items."
)
_MODEL = (
    "{} on the model, and on its odds for a class being off by no more than a factor of "
    f"{LEAN:g} overall. A bias that the assessors share can go beyond that unseen; to rule it "
    "out, give the answers to a random sample of items with --known."
)


class Estimate(pl.DataFrame):
    """A frame of `[group,] label, share, low, high, items, known, basis`."""

    assumptions: tuple[str, ...]


def estimate(analysis: Analysis, *, by: str | None = None, sample: bool = True) -> Estimate:
    """The share of each class, overall or `by` a column of the items, with a 95% interval.

    >>> shares = result.estimate(by="relation")
    >>> shares.assumptions

    Known answers are taken to be a random `sample`, unless they plainly are none; the `basis` is
    then "sample". Elsewhere it is "model", and the interval rests on what `assumptions` says.
    """
    dataset, posterior = analysis.dataset, analysis.posterior
    levels, group = _groups(dataset.items, by)
    n_known = np.bincount(group[dataset.known != UNKNOWN], minlength=len(levels))
    shares = modelled(posterior.probabilities, dataset.known, group)
    sampled = np.bincount(group) == n_known
    assumptions = []
    if sample and n_known[~sampled].any():
        predicted = blind_probabilities(posterior)
        if looks_random(predicted, dataset.known, group):
            sampled = n_known > 0
            for ours, theirs in zip(shares, powered(predicted, dataset.known, group), strict=True):
                ours[sampled] = theirs[sampled]
            assumptions.append(_SAMPLE.format(f"each {levels.name}" if by else "the items"))
        else:
            assumptions.append(_NOT_RANDOM)
    if not sampled.all():
        some = "Where no answer is known, the shares rest" if sampled.any() else "The shares rest"
        assumptions.append(_MODEL.format(some))

    rows, classes = np.divmod(np.arange(shares.share.size), len(dataset.labels))
    table = pl.DataFrame(
        {
            "label": dataset.labels.gather(classes),
            **{name: values.ravel() for name, values in shares._asdict().items()},
            "items": np.bincount(group)[rows],
            "known": n_known[rows],
            "basis": pl.Series(["model", "sample"]).gather(sampled[rows].astype(int)),
        }
    )
    name = f"by_{levels.name}" if levels.name in table else levels.name
    result = Estimate([levels.gather(rows).alias(name), *table] if by else list(table))
    result.assumptions = tuple(assumptions)
    return result


def blind_probabilities(posterior: Posterior) -> Floats:
    """[item, class] with no item's own answer, nor the correction that was fitted to them all."""
    terms = (term for name, term in posterior.terms.items() if name != "known answers")
    return softmax(sum(terms, np.zeros(1)))


def _groups(items: pl.DataFrame, by: str | None) -> tuple[pl.Series, Ints]:
    """A column's distinct values in order, with null last for the gaps, and each item's place."""
    if by is None:
        return pl.Series([None]), np.zeros(len(items), np.int32)
    found = names.matching(items.columns, by)
    if len(found) != 1:
        others = items.columns[1:]
        remedy = f"choose from {listed(others, 20)}" if others else "add one with --items"
        raise InputError(f"the items have no column {by!r}; {remedy}")
    column = items[found[0]]
    vocabulary, (group,), _ = Vocabulary().add([column])
    levels = retype(vocabulary.ids, column.dtype).alias(column.name)
    if (group == MISSING).any():
        group[group == MISSING] = len(levels)
        levels = levels.extend_constant(None, 1)
    return levels, group
