"""The main job."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

from cobayes import store
from cobayes.analysis import Options, analyse, connect
from cobayes.cluster.pieces import is_dask_frame
from cobayes.compute import Progress, silent
from cobayes.encode import merge
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.model.settings import settings_named
from cobayes.result import Result, load
from cobayes.result.result import Folder
from cobayes.sources import Given, Sources, listed, read_sources

if TYPE_CHECKING:
    from cobayes.cluster.connection import Cluster


def fit(
    votes: Sources = None,
    *,
    graph: Sources = None,
    rules: Sources = None,
    model: str = "default",
    sweeps: int | None = None,
    abstain: Iterable[object] = (),
    true: object = None,
    derive: bool = False,
    cluster: object = None,
    progress: Progress = silent,
    **given: Unpack[Given],
) -> Result:
    """Work out what is true from `votes`: rows of item, assessor and label.

    >>> result = cobayes.fit("votes.csv", items="items.csv", known="known.csv")
    >>> result.items.filter(pl.col("confidence") < 0.9)

    Each table is a path, or a pandas, Polars or Arrow table. `items` and `assessors` hold
    features, `known` certain answers, `prior` the classes' probabilities, `claims` what sources
    assert, `graph` trusted statements and `rules` Horn rules. `item`, `assessor` and `label` name
    the votes' columns where their usual names do not, and `split` parts a multi-select answer.

    `model` is "default" or one of the paper's configurations. `abstain` lists labels that are no
    vote, `true` names the label that rules read as true, and `derive` adds the statements that
    follow from the others. Bad input raises `InputError`.

    `cluster` is a Dask client, a scheduler's address or "local"; its workers then hold the votes.
    Votes in a Dask data frame use the current client, or else a local cluster.
    """
    settings_named(model)
    if sweeps is not None and sweeps < 1:
        raise InputError(f"sweeps is {sweeps}; give 1 or more, or leave it out")
    if votes is None and given.get("items") is None and given.get("claims") is None:
        raise InputError("nothing to judge; give a table of votes, or --claims, or --items")
    no_votes = tuple(map(str, [abstain] if isinstance(abstain, str) else abstain))
    options = Options(model, sweeps, no_votes, None if true is None else str(true), derive)
    workers = _cluster_for(votes, cluster, progress)
    progress("Reading", 0, 1)
    read = partial(read_sources, votes, graph=graph, rules=rules, cluster=workers, **given)
    # The inputs get no name here, so that very many raw votes can be freed once encoded.
    return Result.of(analyse(read(), options, progress, workers))


def update(
    folder: Folder,
    votes: Sources = None,
    *,
    cluster: object = None,
    progress: Progress = silent,
    **given: Unpack[Given],
) -> Result:
    """Add to the result saved in `folder`. Updates at the same time wait their turn.

    Unless columns are named here, those named for the fit hold where the new votes have them.
    """
    store.load_table(folder, "assessors")  # says so if there is no result, before taking a lock
    if votes is None and all(table is None for table in given.values()):
        raise InputError("nothing to add; give votes, items, assessors, known answers or claims")
    workers = _cluster_for(votes, cluster, progress)
    with store.locked(folder):
        result = load(folder)
        if workers:
            new = read_sources(votes, earlier=result.inputs, cluster=workers, **given)
            inputs = _merged(workers, result.inputs, new)
            result = Result.of(analyse(inputs, result.options, progress, workers))
        else:
            result = result.update(votes, progress=progress, **given)
        progress("Writing", 0, 1)
        result.save(folder)
    return result


def _cluster_for(votes: Sources, where: object, progress: Progress) -> "Cluster | None":
    if where is None and not any(map(is_dask_frame, listed(votes))):
        return None
    progress("Reaching the cluster", 0, 1)
    return connect(where)


def _merged(cluster: "Cluster", old: Inputs, new: Inputs) -> Inputs:
    """`merge`, which puts any parts of `new` after all the votes of `old`."""
    from cobayes.cluster.reading import all_in_parts

    if new.parts:
        old = all_in_parts(cluster, old)
        number = old.parts[-1].update + 1 if old.parts else 0
        old = replace(old, parts=(*old.parts, *(replace(p, update=number) for p in new.parts)))
    return merge(old, new)
