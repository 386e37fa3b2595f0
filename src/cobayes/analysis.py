"""From inputs to a fitted model: encode, ground the rules, infer."""

import os
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from cobayes.compute import Floats, Progress, silent
from cobayes.encode import Dataset, encode, encode_features, extend
from cobayes.encode.statements import has_triples
from cobayes.encode.text import as_numbers
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.model.classifier import Classifier
from cobayes.model.context import Context
from cobayes.model.engine import Posterior, Problem, infer
from cobayes.model.evidence import Evidence
from cobayes.model.settings import settings_named
from cobayes.model.shard import Shard, Shards
from cobayes.model.topping_up import top_up
from cobayes.store.parts import gathered, set_aside

if TYPE_CHECKING:
    from cobayes.cluster.connection import Cluster
    from cobayes.graph import Logic
    from cobayes.model.claims import Claims

_MOST_CELLS = 1_000_000_000  # items times classes, each of which takes 50 bytes
_MOST_TO_GATHER = 100_000_000  # votes that a cluster saved; one machine takes 8 GB for as many


@dataclass(frozen=True)
class Options:
    """The choices of a fit that are saved with it, and hold for its updates."""

    model: str = "default"
    sweeps: int | None = None
    abstain: tuple[str, ...] = ()
    true: str | None = None
    derive: bool = False
    format: str = "csv"


@dataclass(frozen=True)
class Analysis:
    """A fitted model, with the data that give its codes their names.

    On a cluster `dataset.votes` is empty: reach the votes through `posterior.problem.shards`.
    """

    inputs: Inputs
    options: Options
    dataset: Dataset
    posterior: Posterior
    logic: "Logic | None"
    claims: "Claims | None"
    cluster: "Cluster | None" = None


def connect(where: object) -> "Cluster":
    from cobayes.cluster.connection import Cluster

    return Cluster(where)


def analyse(
    inputs: Inputs, options: Options, progress: Progress = silent, cluster: "Cluster | None" = None
) -> Analysis:
    progress("Encoding", 0, 1)
    if inputs.parts and not cluster:
        if address := os.environ.get("COBAYES_CLUSTER"):
            cluster = connect(address)
        elif (rows := sum(part.rows for part in inputs.parts)) <= _MOST_TO_GATHER:
            inputs = gathered(inputs)
        else:
            raise InputError(
                f"the result holds {rows:,} votes, too many to fit again in one process; "
                "use --cluster, or set COBAYES_CLUSTER to a scheduler's address or to local"
            )
    if cluster and (inputs.parts or inputs.votes is not None):
        from cobayes.cluster.encoding import encode_parts
        from cobayes.cluster.reading import all_in_parts

        spread = all_in_parts(cluster, inputs)
        dataset, shards = encode_parts(cluster, spread, abstain=options.abstain, true=options.true)
        # Votes that this process holds stay so, which lets `merge` know them when they come again.
        for part in spread.parts[len(inputs.parts) :]:
            part.path.unlink()
        inputs = replace(inputs, parts=spread.parts[: len(inputs.parts)])
        return replace(_analyse(inputs, options, dataset, progress, shards), cluster=cluster)
    dataset = encode(inputs, abstain=options.abstain, true=options.true)
    inputs = set_aside(inputs)
    return _analyse(inputs, options, dataset, progress)


def reanalyse(old: Analysis, merged: Inputs, progress: Progress = silent) -> Analysis:
    """`analyse(merged)`, carrying on from `old` where a large plain crowd gains a few votes."""
    if old.cluster or merged.parts:
        return analyse(merged, old.options, progress, old.cluster)
    dataset, recoding = extend(old.dataset, merged)
    others = ("items", "assessors", "known", "prior", "claims")
    if (
        all(getattr(merged, name) is getattr(old.inputs, name) for name in others)
        and np.array_equal(recoding.labels, np.arange(len(dataset.labels)))
        and recoding.items.min() >= 0
    ):
        problem = _problem(
            merged, old.options, dataset, Shard.start(dataset.votes, dataset.known), []
        )
        if posterior := top_up(old.posterior, problem, recoding.items):
            return replace(old, inputs=merged, dataset=dataset, posterior=posterior)
    return _analyse(merged, old.options, dataset, progress)


def _analyse(
    inputs: Inputs,
    options: Options,
    dataset: Dataset,
    progress: Progress,
    shards: Shards | None = None,
) -> Analysis:
    rows, classes = max(len(dataset.items), len(dataset.assessors)), len(dataset.labels)
    if rows * classes > _MOST_CELLS and classes > 2:
        raise InputError(
            f"{inputs.names.get('votes', 'votes')}: {rows:,} items or assessors times {classes:,} "
            f"classes is past the limit of {_MOST_CELLS:,} probabilities; fit the items in batches"
        )
    logic = claims = None
    if has_triples(dataset.items) or inputs.graph is not None or inputs.rules is not None:
        from cobayes.graph import build_logic

        logic = build_logic(inputs, dataset, derive=options.derive, progress=progress)
    if inputs.claims is not None:
        from cobayes.encode.claims import build_claims

        claims = build_claims(inputs, dataset, functional=logic.functional if logic else ())
    shards = shards or Shard.start(dataset.votes, dataset.known)
    problem = _problem(inputs, options, dataset, shards, [e for e in (claims, logic) if e])
    posterior = infer(problem, sweeps=options.sweeps, progress=progress)
    return Analysis(inputs, options, dataset, posterior, logic, claims)


def _problem(
    inputs: Inputs, options: Options, dataset: Dataset, shards: Shards, evidence: list[Evidence]
) -> Problem:
    items = dataset.items
    item_prior = _numbers(dataset, ["prior"])[:, 0] if "prior" in items else None
    if dataset.true_class is None and (evidence or item_prior is not None):
        raise InputError(
            f"{inputs.names.get('votes', 'votes')}: claims and the column 'prior' need a label "
            f"that means true, but the labels are {', '.join(map(str, dataset.labels[:10]))}; "
            "name it with --true"
        )
    context = Context(
        dataset.known, dataset.prior, item_prior, dataset.true_class, _classifier(dataset), evidence
    )
    has_votes = shards.cast.any()
    return Problem(
        shards,
        context,
        settings_named(options.model),
        encode_features(dataset.assessors) if has_votes else [],
        encode_features(items) if has_votes else [],
    )


def _classifier(dataset: Dataset) -> Classifier | None:
    """From the `p_<label>` columns. Classes without a column share what the others leave."""
    given = np.array([name in dataset.items for name in dataset.probability_columns])
    if not given.any():
        return None
    stated = _numbers(dataset, list(compress(dataset.probability_columns, given)))
    probabilities = np.empty((len(stated), len(given)))
    probabilities[:, given] = stated
    probabilities[:, ~given] = (1 - stated.sum(axis=1, keepdims=True)) / max((~given).sum(), 1)
    return None if np.isnan(stated).any(axis=1).all() else Classifier(probabilities)


def _numbers(dataset: Dataset, columns: list[str]) -> Floats:
    return np.column_stack([as_numbers(dataset.items[name]).to_numpy() for name in columns])
