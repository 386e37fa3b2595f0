"""The main jobs, as the library offers them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cobayes.backends import choose
from cobayes.compute import Progress, silent
from cobayes.data.labels.scale import check_scale
from cobayes.errors import InputError
from cobayes.inputs import Options
from cobayes.io import store
from cobayes.io.read.formats import Sources, source_list
from cobayes.io.store import Folder
from cobayes.model.settings import settings_named
from cobayes.pipeline.given import read_given
from cobayes.result.applied import Applied
from cobayes.result.audit import Audit
from cobayes.result.kinds import kind_of
from cobayes.result.labels.model import Model
from cobayes.result.loading import load, restored
from cobayes.result.result import Result


def fit(
    votes: Sources = None,
    *,
    items: Sources = None,
    assessors: Sources = None,
    known: Sources = None,
    sample: Sources = None,
    prior: Sources = None,
    claims: Sources = None,
    graph: Sources = None,
    rules: Sources = None,
    aliases: Sources = None,
    item: str | None = None,
    assessor: str | None = None,
    label: str | None = None,
    split: str | None = None,
    labels: str | Sequence[object] | None = None,
    layout: str | Mapping[str, Any] | None = None,
    scale: str | None = None,
    control: str | Iterable[str] = (),
    by: str | None = None,
    model: str = "default",
    sweeps: int | None = None,
    abstain: Iterable[object] = (),
    true: object = None,
    derive: bool = False,
    content: bool = True,
    embeddings: Folder | None = None,
    cluster: object = None,
    progress: Progress = silent,
) -> Result:
    """Work out what is true from `votes`: rows of item, assessor and label.

    >>> result = cobayes.fit("votes.csv", items="items.csv", known="corrections.csv")
    >>> result.items.filter(pl.col("confidence") < 0.9)

    Each table is a path, a pandas, Polars or Arrow table, or a list of those. `items` and
    `assessors` hold features, `known` certain answers picked in any way, `sample` certain answers
    drawn at random, `prior` the classes' probabilities, `claims` what sources assert, `graph`
    trusted statements, `rules` Horn rules and `aliases` other names of entities.

    `item`, `assessor` and `label` name the votes' columns where their usual names do not, `split`
    parts a multi-select answer, `labels` lists the classes, and `layout` states the whole shape.

    The data decide whether labels are "classes", "ordinal" or "numeric", unless `scale` does.
    `model` is "default" or one of the paper's configurations. `abstain` lists labels that are no
    vote, `true` names the label that rules read as true, and `derive` adds the statements that
    follow from the others. Bad input raises `InputError`.

    Text, vectors and many columns of numbers in `items` are evidence too, unless `content` is
    false. `embeddings` adds a sentence model: a folder, or a name to download from Hugging Face.

    Rows of `left, right, winner` are comparisons, and give `result.ranking`. `control` names
    columns such as "length" that are to be kept out of the scores, and `by` one of topics.

    `cluster` is a Dask client, a scheduler's address or "local"; its workers then hold the votes.
    Votes in a Dask data frame use the current client, or else a local cluster.
    """
    settings_named(model)
    check_scale(scale)
    if sweeps is not None and sweeps < 1:
        raise InputError(f"--sweeps is {sweeps}; give 1 or more, or leave it out")
    if not any(map(source_list, (votes, items, claims))):
        raise InputError("nothing to judge; give a table of votes, or --claims, or --items")
    no_votes = tuple(map(str, [abstain] if isinstance(abstain, str) else abstain))
    true = None if true is None else str(true)
    controls = tuple(filter(None, control.split(",") if isinstance(control, str) else control))
    options = Options(model, sweeps, no_votes, true, derive, scale=scale, content=content)
    options = replace(options, control=controls, by=by)
    if embeddings is not None:
        from cobayes.io.sentences import fetch

        if not content:
            raise InputError(
                "--embeddings reads the content, which is turned off; drop one of the two"
            )
        options = replace(options, embeddings=fetch(os.fspath(embeddings)))
    backend = choose(cluster, votes, progress=progress)
    given: dict[str, Any] = dict(  # noqa: C408
        items=items, assessors=assessors, known=known, sample=sample, prior=prior, claims=claims,
        graph=graph, rules=rules, aliases=aliases, abstain=no_votes,
        item=item, assessor=assessor, label=label, split=split, labels=labels, layout=layout,
    )  # fmt: skip
    progress("Reading", 0, 1)
    read = [read_given(backend, votes, given)]
    if (controls or by) and not read[0].are_comparisons:
        raise InputError(
            f"--{'by' if by else 'control'} is for comparisons, and these votes are not"
        )
    # The inputs keep no name here, so that very many raw votes can be freed once encoded.
    return kind_of(read[0], options).fitted(read.pop(), options, backend, progress)


def update(
    folder: Folder,
    votes: Sources = None,
    *,
    items: Sources = None,
    assessors: Sources = None,
    known: Sources = None,
    sample: Sources = None,
    prior: Sources = None,
    claims: Sources = None,
    withdraw: object = (),
    item: str | None = None,
    assessor: str | None = None,
    label: str | None = None,
    split: str | None = None,
    labels: str | Sequence[object] | None = None,
    layout: str | Mapping[str, Any] | None = None,
    cluster: object = None,
    progress: Progress = silent,
) -> Result:
    """Add votes or answers to the result saved in `folder`, save it, and return it.

    The arguments are those of `Result.update`. Several updates at once wait their turn.
    """
    with store.opened(folder):
        result = load(folder).update(
            votes, items=items, assessors=assessors, known=known, sample=sample, prior=prior,
            claims=claims, withdraw=withdraw,
            item=item, assessor=assessor, label=label, split=split, labels=labels, layout=layout,
            cluster=cluster, progress=progress,
        )  # fmt: skip
        progress("Writing", 0, 1)
        result.save(folder)
    return result


def audit(
    folder: Folder,
    n: int | None = None,
    output: Folder | None = None,
    *,
    error_rate: float | None = None,
    seed: int | None = None,
) -> Audit:
    """Draw items at random from the result in `folder`, and write them to `output` to be answered.

    The folder remembers the draw. The other arguments are those of `Result.audit`.
    """
    with store.opened(folder):
        result = load(folder)
        drawn = result.audit(n, error_rate=error_rate, seed=seed)
        if output is not None:
            drawn.save(output)
        result.save(folder)
    return drawn


def apply(
    folder: Folder, votes: Sources = None, *, items: Sources = None, assessors: Sources = None
) -> Applied:
    """Judge new items with the model or result saved in `folder`, which stays as it is.

    The other arguments are those of `Model.apply`.
    """
    return Model.load(folder).apply(votes, items=items, assessors=assessors)


def undo(folder: Folder) -> Result:
    """Take back the last fit or update of `folder`, and return the result that it holds again."""
    with store.opened(folder):
        result = restored(store.load_previous(folder), folder).with_arrivals(folder)
        result.write(folder, undoable=False)
    return result
