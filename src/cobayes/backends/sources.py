"""Everything that a fit or an update is given, tables and RDF alike, as `Inputs`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from cobayes.backends.dask.pieces import is_dask_frame, is_folder, is_parquet, parquet_files
from cobayes.data.statements import has_triples
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io.read import Source, read_inputs
from cobayes.io.read.cells.lists import stack
from cobayes.io.read.formats import Sources, source_list
from cobayes.io.read.layout import Layout
from cobayes.io.read.rdf import read_statements
from cobayes.io.read.votes import Pieces
from cobayes.io.store.parts import gathered
from cobayes.rdf import rdf_suffix

if TYPE_CHECKING:
    from cobayes.backends.dask.connection import Cluster


_TABLES = ("items", "assessors", "known", "sample", "prior", "claims")
_STATEMENTS: dict[str, Any] = {
    "items": "items",
    "known": "known",
    "sample": "known",
    "claims": "claims",
}


class Given(TypedDict, total=False):
    """What `fit` and `update` take beside the votes."""

    items: Sources
    assessors: Sources
    known: Sources
    sample: Sources
    prior: Sources
    claims: Sources
    item: str | None
    assessor: str | None
    label: str | None
    split: str | None
    labels: str | Sequence[object] | None
    layout: str | Mapping[str, Any] | None


def read_sources(
    votes: Sources,
    *,
    graph: Sources = None,
    rules: Sources = None,
    abstain: Iterable[str] = (),
    earlier: Inputs | None = None,
    cluster: "Cluster | None" = None,
    **given: Unpack[Given],
) -> Inputs:
    """For an update, `earlier` is what the result already holds, whose spelling of terms stays.

    Labels that `abstain` lists are no votes, and so raise no doubt.

    The workers of a `cluster` read Parquet and Dask data frames; this process reads all else.
    """
    stated: dict[str, Any] = dict(given)
    tables = {role: source_list(stated.pop(role, None)) for role in _TABLES}
    layout = Layout.of(stated.pop("layout", None), abstain=tuple(abstain), **stated)
    declared_in = [source for role in _STATEMENTS for source in tables[role]]
    for role, kind in _STATEMENTS.items():
        tables[role] = [read_statements(source, kind, tables[role]) for source in tables[role]]
    inputs = _read(source_list(votes), tables, layout, earlier, cluster)

    # The distinct statements of votes that lie in parts stand in for those votes.
    named = inputs if inputs.statements is None else replace(inputs, votes=inputs.statements)
    if earlier and earlier.statements is not None:
        voted = [table for table in (earlier.statements, earlier.votes) if table is not None]
        earlier = replace(earlier, votes=stack(voted))
    read = named.votes, named.items, named.known, named.sample, named.claims
    if graph is None and rules is None and not any(t is not None and has_triples(t) for t in read):
        return inputs
    from cobayes.graph import with_knowledge

    named = with_knowledge(
        named, graph=graph, rules=rules, declared_in=declared_in, earlier=earlier
    )
    if cluster is None or inputs.statements is None or named.votes is None:
        return named
    from cobayes.backends.dask.reading import respell

    return respell(cluster, replace(named, votes=None), named.votes)


def _read(
    sources: list[Source],
    tables: dict[str, Any],
    layout: Layout,
    earlier: Inputs | None,
    cluster: "Cluster | None",
) -> Inputs:
    if earlier and earlier.parts and earlier.layout.get("options"):
        earlier = gathered(earlier)  # a new option is one that the earlier votes did not choose
    if not (cluster and sources and all(is_dask_frame(s) or is_parquet(s) for s in sources)):
        return read_inputs(list(map(_unpacked, sources)), **tables, layout=layout, earlier=earlier)
    from cobayes.backends.dask.reading import Indivisible, read_parts

    try:
        votes = read_parts(cluster, sources, layout, earlier)
    except Indivisible:
        whole = [s.compute(scheduler=cluster.client) if is_dask_frame(s) else s for s in sources]
        return _read(whole, tables, layout, earlier, None)
    beside = read_inputs(**tables, layout=layout, earlier=earlier)
    return replace(
        beside,
        parts=votes.parts,
        statements=votes.statements,
        names=beside.names | votes.names,
        dropped=dict(Counter(beside.dropped) + Counter(votes.dropped)),
        notes=votes.notes + beside.notes,
    )


def _unpacked(source: Source) -> Source:
    if is_dask_frame(source):
        raise InputError(
            "a Dask data frame goes to cobayes.fit or cobayes.update(folder, ...), alone or with "
            "Parquet files; elsewhere, give frame.compute()"
        )
    if rdf_suffix(source):
        raise InputError(
            f"{source}: RDF holds statements, not votes. Give it with --items to judge them, "
            "with --claims if sources assert them, or with --graph to trust them"
        )
    if not is_folder(source):
        return source
    files = (file for file in parquet_files(source) if file.cut())
    return Pieces(file.load() if file.keys else file.path for file in files)
