"""A result's statements: who asserts each, and all that it holds about one entity."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from cobayes.data.statements import has_triples
from cobayes.data.text import as_text
from cobayes.inputs import TRIPLE
from cobayes.result.frames import Frame

if TYPE_CHECKING:
    from cobayes.result.result import Result

_MOST_SHOWN, _MOST_SOURCES = 60, 6


def statements(result: "Result") -> pl.DataFrame | None:
    """`item, subject, relation, object, probability, sources`; None if no item is a statement.

    The sources are those that claim it with a confidence above a half, and those who vote for it.
    """
    items, true = result.items, result.summary["true_class"]
    if not has_triples(items) or true is None or items["subject"].is_null().all():
        return None
    label = result.summary["classes"][true]
    ids = as_text(items["item"])
    said = [pl.DataFrame(schema=dict.fromkeys(("id", "sources"), pl.String))]
    if len(result.sources):
        claims = result.table("reasons").drop_nulls("source")
        claims = claims.filter(pl.col("stated").fill_null(1) > 0.5)
        names = as_text(result.sources["source"]).gather(claims["source"])
        said.append(pl.DataFrame({"id": ids.gather(claims["code"]), "sources": names}))
    if len(votes := result.votes):
        votes = votes.filter(as_text(votes["label"]) == label)
        said.append(votes.select(id=as_text(votes["item"]), sources=as_text(votes["assessor"])))
    sources = pl.concat(said).group_by("id").agg(pl.col("sources").unique().sort())
    table = items.select("item", *TRIPLE, probability=f"p_{label}", id=ids).drop_nulls()
    table = table.join(sources, on="id", how="left", maintain_order="left")
    return table.drop("id").with_columns(pl.col("sources").fill_null([]))


class About(Frame):
    """The `statements` about one entity."""

    def __str__(self) -> str:
        return "\n".join(lines(self)) if len(self) else super().__str__()


def about(result: "Result", entity: object) -> About | None:
    """The `statements` from `entity` and then those to it, each relation's likeliest first.

    Its name may lack its namespace or differ in case, or be an alias. None if there are none.
    """
    if (table := statements(result)) is None:
        return None
    from cobayes.graph.knowledge import names_of

    terms = pl.concat([table["subject"], table["object"]]).unique()
    names = names_of(str(entity).strip(), terms, result.inputs).implode()
    is_subject = pl.col("subject").is_in(names)
    table = table.filter(is_subject | pl.col("object").is_in(names))
    table = table.sort(~is_subject, "relation", -pl.col("probability"), "subject", "object")
    return About.of(table) if len(table) else None


def lines(table: pl.DataFrame) -> Iterator[str]:
    """A table of `about`, for the terminal."""
    from cobayes.result.explanation.wording import short_name
    from cobayes.result.words import percent, printable

    shown = table.head(_MOST_SHOWN)
    texts = [" ".join(map(short_name, triple)) for triple in shown.select(TRIPLE).rows()]
    width = min(max(map(len, texts)), 70)
    for text, (chance, sources) in zip(texts, shown["probability", "sources"].rows(), strict=True):
        who = ", ".join(
            [*map(short_name, sources[:_MOST_SOURCES])] + ["…"] * (len(sources) > _MOST_SOURCES)
        )
        yield printable(f"{percent(chance):>6}  {text:{width}}  {who}").rstrip()
    if len(table) > len(shown):
        yield f"and {len(table) - len(shown):,} more; --json lists all"
    yield "\nName a whole statement to see why it has its probability."
