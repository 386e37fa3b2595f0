"""The main job."""

from collections.abc import Iterable
from typing import Unpack

from cobayes import store
from cobayes.analysis import Options, analyse
from cobayes.compute import Progress, silent
from cobayes.errors import InputError
from cobayes.model.settings import settings_named
from cobayes.result import Result, load
from cobayes.result.result import Folder
from cobayes.sources import Given, Sources, read_sources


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
    """
    settings_named(model)
    if sweeps is not None and sweeps < 1:
        raise InputError(f"sweeps is {sweeps}; give 1 or more, or leave it out")
    if votes is None and given.get("items") is None and given.get("claims") is None:
        raise InputError("nothing to judge; give a table of votes, or --claims, or --items")
    abstain = tuple(map(str, [abstain] if isinstance(abstain, str) else abstain))
    options = Options(model, sweeps, abstain, None if true is None else str(true), derive)
    progress("Reading", 0, 1)
    inputs = read_sources(votes, graph=graph, rules=rules, **given)
    return Result.of(analyse(inputs, options, progress))


def update(
    folder: Folder, votes: Sources = None, *, progress: Progress = silent, **given: Unpack[Given]
) -> Result:
    """Add to the result saved in `folder`. Updates at the same time wait their turn."""
    store.load_table(folder, "assessors")  # says so if there is no result, before taking a lock
    with store.locked(folder):
        result = load(folder).update(votes, progress=progress, **given)
        progress("Writing", 0, 1)
        result.save(folder)
    return result
