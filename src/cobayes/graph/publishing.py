"""Accepted statements as a graph that is fit to load: named, typed and free of conflicts."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cobayes.compute import Bools
from cobayes.graph.knowledge import graph_of, readings
from cobayes.graph.reasoning.faults import Faults, datatype_ranges
from cobayes.graph.reasoning.reasoner import Reasoner
from cobayes.graph.terms.coding import Terms, codes
from cobayes.graph.terms.literals import ANY_LITERAL, is_valid, is_within, text_of
from cobayes.graph.terms.notations import standard
from cobayes.graph.terms.spelling import background
from cobayes.inputs import TRIPLE, Inputs
from cobayes.rdf import RDF, RDFS, SKOS, XSD, escaped, table_literal

# Their objects are text by their own vocabularies, which few graphs include.
_TEXTUAL = [RDFS + "label", RDFS + "comment", SKOS + "prefLabel", SKOS + "altLabel"]
_STRING = XSD + "string"
_TEXTS = [ANY_LITERAL, _STRING, RDF + "PlainLiteral"]


def publishable(
    statements: pl.DataFrame, inputs: Inputs, prefixes: Mapping[str, str]
) -> tuple[pl.DataFrame, Bools]:
    """`statements`, whose likeliest come first, with typed objects; and which of them can stay.

    Of each conflict that `check` would find with the trusted graph, the least likely goes.
    """
    graph, rules = graph_of(inputs), inputs.rules
    rules = None if rules is None else rules.filter(confidence=1)

    def reason(added: pl.DataFrame) -> tuple[Reasoner, pl.DataFrame]:
        terms = Terms([added, *background(graph, rules)], prefixes, equal="value", graph=graph)
        whole = pl.concat([graph.select(TRIPLE), added.select(TRIPLE)])
        return Reasoner(terms, whole, rules), whole

    statements = _typed(statements, reason(statements)[0], readings(statements, inputs, prefixes))
    kept = np.ones(len(statements), np.bool_)
    while True:
        reasoner, whole = reason(statements.filter(kept))
        grounds = Faults.all(reasoner, whole).grounds
        trusted, added = np.split(reasoner.given, [len(graph)])
        rows = pl.DataFrame({"fact": added, "row": np.flatnonzero(kept)})
        rows = grounds.join(rows.filter(~np.isin(added, trusted)), on="fact")
        if rows.is_empty():
            return statements, kept
        # The conflicts among likelier statements go first, and may settle the others.
        for conflict in (
            rows.group_by("group").agg(pl.col("row").sort(descending=True)).sort("row")["row"]
        ):
            if kept[codes(conflict)].all():
                kept[conflict[0]] = False


def _typed(statements: pl.DataFrame, reasoner: Reasoner, terms: pl.DataFrame) -> pl.DataFrame:
    """An object takes the datatype of its relation's range, if its text is valid there."""
    wanted, meaning, spelling = pl.col("range"), pl.col("meaning"), pl.col("spelling")
    ranges = datatype_ranges(reasoner).sort(wanted == ANY_LITERAL, "range")
    ranges = ranges.unique("relation", keep="first").cast({"relation": pl.Int64})
    relation = reasoner.terms.code(statements["relation"])
    table = statements.select(spelling="object", relation=relation)
    table = table.join(ranges, on="relation", how="left", maintain_order="left")
    table = table.join(terms, on="spelling", how="left", maintain_order="left")
    is_textual = reasoner.terms.meaning.gather(relation).is_in(_TEXTUAL) & table["bare"]
    table = table.with_columns(wanted.fill_null(pl.when(is_textual).then(pl.lit(_STRING))))

    # A date or number as people write it would otherwise be a name, or invalid. But 3:16 is a time
    # only where the range says so.
    value, typed = pl.col("value"), table_literal(pl.col("value"))
    table = table.with_columns(value=standard(table["meaning"]))
    suits = pl.lit(is_valid(table["value"], table["range"])) & ~wanted.is_in(_TEXTS)
    is_value = pl.when(wanted.is_null()).then(typed.is_not_null()).otherwise(suits)
    is_value &= value.is_not_null() & pl.col("bare")
    is_value &= ~spelling.is_in(statements["subject"].implode())
    table = table.with_columns(
        spelling=pl.when(is_value).then(value).otherwise(spelling),
        meaning=pl.when(is_value).then(typed.fill_null(value)).otherwise(meaning),
    )

    # A link, or a text in some language, would lose its meaning; it stays, to be a conflict.
    text = (
        pl.when("bare")
        .then(pl.coalesce(text_of(meaning), escaped(spelling)))
        .when(wanted == XSD + "anyURI")
        .then(pl.coalesce(text_of(meaning), meaning))
        .when(~meaning.str.contains('"@[^"]*$'))
        .then(text_of(meaning))
    )
    table = table.with_columns(text=text)
    fits = is_within(table["meaning"], table["range"]) & ~(
        table["bare"] & (table["range"] != ANY_LITERAL)
    )
    casts = ~fits & is_valid(table["text"], table["range"])
    ending = pl.when(wanted.is_in(_TEXTS)).then(pl.lit("")).otherwise("^^<" + wanted + ">")
    literal = pl.when(casts, wanted != RDF + "langString").then('"' + pl.col("text") + '"' + ending)
    return statements.with_columns(table.select(object=pl.coalesce(literal, spelling)))
