"""How RDF files are named and their terms written, for reading, matching and writing alike."""

import os
from pathlib import Path

import polars as pl
from pyoxigraph import RdfFormat

FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.TURTLE,  # such files are nearly always Turtle; N3's formulas are not RDF
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".rdf": RdfFormat.RDF_XML,
    ".rdfs": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
}

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"

PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD}
"""Prefixes that need no declaration."""

IRI = r"^[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>\"{}|\\^`]*$"
LITERAL = (
    r"""^"(?P<text>(?:[^"\\\n\r]|\\[tbnrf"'\\]|\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8})*)\""""
    r"(?:@(?P<language>[A-Za-z]+(?:--?[A-Za-z0-9]+)*)|\^\^(?P<datatype>\S+))?$"
)

# No leading zeros, since 007 in a table is an id.
_SHORTHANDS = {
    "integer": r"^-?(0|[1-9][0-9]*)$",
    "decimal": r"^-?(0|[1-9][0-9]*)\.[0-9]+$",
    "boolean": r"^(true|false)$",
}


def rdf_suffix(source: object) -> str:
    """The key of `FORMATS` that a path ends in, before any `.gz`; empty if it names no RDF file."""
    name = Path(source).name.lower() if isinstance(source, str | os.PathLike) else ""
    suffix = Path(name.removesuffix(".gz")).suffix
    return suffix if suffix in FORMATS else ""


def turtle_literal(text: pl.Expr) -> pl.Expr:
    """The literal that a bare number or boolean is in Turtle; null for other text."""
    return pl.coalesce(
        pl.when(text.str.contains(pattern)).then('"' + text + f'"^^<{XSD}{datatype}>')
        for datatype, pattern in _SHORTHANDS.items()
    )


def abbreviated(term: pl.Expr, prefixes: dict[str, str]) -> pl.Expr:
    """The Turtle short form of an IRI or a number, or null where there is none."""
    lexical = term.str.extract(r'^"([^"]*)"\^\^')
    local = term.str.extract(r"[/#:]([A-Za-z0-9_][A-Za-z0-9_-]*)$")
    names = {iri: prefix for prefix, iri in sorted(prefixes.items(), reverse=True)}
    prefix = term.str.strip_suffix(local).replace_strict(
        names, default=None, return_dtype=pl.String
    )
    return pl.coalesce(prefix + ":" + local, pl.when(turtle_literal(lexical) == term).then(lexical))


def with_type_for_a(table: pl.DataFrame) -> pl.DataFrame:
    """Turtle's `a` is a keyword only as a relation; elsewhere it is a name like any other."""
    if table.schema["relation"] != pl.String or not (table["relation"] == "a").any():
        return table
    return table.with_columns(pl.col("relation").replace("a", RDF + "type"))
