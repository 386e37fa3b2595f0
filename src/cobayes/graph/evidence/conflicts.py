"""The asserted statements that the rules forbid together, and who asserts them."""

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.dataset import Dataset
from cobayes.data.text import as_numbers, as_text
from cobayes.graph.evidence.coded import is_claimed
from cobayes.graph.evidence.grounding import Grounding
from cobayes.graph.reasoning.reasoner import Reasoner
from cobayes.graph.terms.coding import codes
from cobayes.model.logic.program import NONE, Program
from cobayes.model.logic.topology import depths
from cobayes.model.maths.grouped import runs_of
from cobayes.model.votes import UNKNOWN

MOST_NAMED = 12
"""Sources, or statements, in one cell."""


def asserters(claims: pl.DataFrame | None, dataset: Dataset, favoured: Bools) -> pl.DataFrame:
    """Each `item` with the list of the `sources` that assert it, or null.

    A claim asserts unless its confidence is a half or less. Other evidence asserts what is
    `favoured` by it.
    """
    favoured = favoured & ~is_claimed(dataset) & (dataset.known == UNKNOWN)
    said = {
        "known answer": dataset.known == dataset.true_class,
        "votes": favoured & dataset.voted,
        "other evidence": favoured & ~dataset.voted,
    }
    parts = [
        pl.DataFrame({"code": np.flatnonzero(by)}).with_columns(sources=pl.lit(name))
        for name, by in said.items()
    ]
    if claims is not None:
        rows = pl.DataFrame({"code": dataset.claimed, "sources": as_text(claims["source"])})
        if "confidence" in claims:
            rows = rows.filter(as_numbers(claims["confidence"]).fill_null(1) > 0.5)
        parts.append(rows)
    sources = pl.concat(parts, how="vertical_relaxed").group_by("code").all()
    items = dataset.items.select("item", code=pl.int_range(pl.len()))
    items = items.join(sources, on="code", how="left", maintain_order="left")
    return items.select("item", "sources")


def conflicts(
    reasoner: Reasoner, grounding: Grounding, listed: pl.DataFrame, probability: Floats
) -> pl.DataFrame:
    """A row for each member of a group that the asserted statements break.

    `listed` has each item's `fact`, its `item` id and the list of its `sources`, which is null
    unless it is asserted. `probability` is by fact.
    """
    asserted = listed.select("fact", "sources").drop_nulls().explode("sources")
    n_listed, program = grounding.n_listed, grounding.program
    stated = np.isin(grounding.fact[:n_listed], asserted["fact"].to_numpy())
    program = program.take(np.flatnonzero(program.chance > 0.5))
    program = program.extended(np.flatnonzero(stated), None, 1.0, NONE)
    depth = depths(program)
    node = np.full(len(reasoner.facts), NONE)
    node[grounding.fact[: grounding.n_facts]] = np.arange(grounding.n_facts)

    members = grounding.members
    members = members.filter(program.groups.broken(depth != NONE)[codes(members["group"])])
    members = members.with_columns(node=node[codes(members["fact"])])
    certain = pl.col("fact") < reasoner.n_certain
    members = members.filter(certain | pl.lit(np.append(depth, NONE)[members["node"]] != NONE))

    facts = members.select("fact", "node").unique()
    behind = _assertions(program, depth, stated, facts.filter(~certain))
    behind = behind.select("fact", ground=grounding.fact[codes(behind["node"])])
    who = behind.join(asserted, left_on="ground", right_on="fact").select("fact", "sources")
    who = pl.concat([who, facts.filter(certain).select("fact", sources=pl.lit("trusted graph"))])
    proofs = reasoner.grounds(facts.filter(certain).select("fact", member="fact"))
    behind = pl.concat([behind, proofs.select(fact="member", ground="fact")])
    behind = behind.filter(pl.col("fact") != pl.col("ground"))
    because = reasoner.terms.sentences(reasoner.facts.triples()[behind["ground"]])

    ids = listed.select("fact", "item").unique("fact", keep="first")
    for table in ids, _joined(who), _joined(behind.select("fact", because=because)):
        members = members.join(table, on="fact", how="left", maintain_order="left")
    return members.select(
        (pl.col("group").rle_id() + 1).alias("conflict"),
        "kind",
        "item",
        *reasoner.terms.spelled(reasoner.facts.triples()[members["fact"]]),
        pl.Series("probability", probability[codes(members["fact"])]),
        "sources",
        "because",
    )


def _assertions(program: Program, depth: Ints, stated: Bools, open: pl.DataFrame) -> pl.DataFrame:
    """`fact, node`: the `stated` nodes in a shortest proof of each row of `open`."""
    derivation = runs_of(program.starts)
    below, head = depth[program.premises], program.head[derivation]
    later = np.bincount(
        derivation[(below == NONE) | (below >= depth[head])], minlength=len(program.head)
    )
    edges = pl.DataFrame({"node": head, "premise": program.premises, "derivation": derivation})
    edges = edges.filter(later[derivation] == 0)
    edges = edges.filter(pl.col("derivation") == pl.col("derivation").min().over("node"))
    found, is_stated = [open.clear()], pl.col("node").is_in(np.flatnonzero(stated))
    while len(open):
        found.append(open.filter(is_stated))
        open = (
            open.filter(~is_stated).join(edges, on="node").select("fact", node="premise").unique()
        )
    return pl.concat(found).unique()


def _joined(table: pl.DataFrame) -> pl.DataFrame:
    """The texts of each fact in one cell."""
    text = pl.col(table.columns[1])
    lists = table.group_by("fact").agg(text.unique().sort())
    more = pl.when(text.list.len() > MOST_NAMED).then(pl.lit("; …")).otherwise(pl.lit(""))
    return lists.with_columns(text.list.head(MOST_NAMED).list.join("; ") + more)
