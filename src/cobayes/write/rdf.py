"""Statements as RDF: plainly, or each with its probability."""

import gzip
import io
import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import polars as pl
import pyoxigraph
from pyoxigraph import RdfFormat

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.rdf import FORMATS, LITERAL, PREFIXES, abbreviated, rdf_suffix
from cobayes.write.files import atomic

VOCABULARY = "urn:cobayes:"
NAMES = "urn:cobayes:name:"
"""Where bare names go when no default prefix is declared."""

_TERM = pl.col("term")


def write_rdf(
    statements: pl.DataFrame,
    path: str | os.PathLike[str],
    *,
    probability: str | None = None,
    prefixes: Mapping[str, str] | None = None,
) -> None:
    """Write `subject, relation, object` in the format that the name of `path` stands for.

    Terms are as `cobayes.graph.in_full` gives them. With `probability`, the name of a column,
    no statement is asserted: each is described as an `rdf:Statement` with that probability.
    """
    format = FORMATS.get(rdf_suffix(path))
    if format is None:
        raise InputError(f"{path}: not the name of an RDF file; end it in {', '.join(FORMATS)}")
    prefixes = {**PREFIXES, **(prefixes or {}), "cobayes": VOCABULARY}
    statements = statements.drop_nulls(TRIPLE)
    # A plain list in N-Triples is also N-Quads, and nothing needs to parse it again.
    lines_only = probability is None and format in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
    terms = _in_turtle(statements, prefixes.get("", NAMES), {} if lines_only else prefixes)
    if probability is None:
        lines = terms.with_columns(end=pl.lit("."))
    else:
        lines = _reified(terms, statements, probability)
    buffer = io.BytesIO()
    if not lines_only:
        buffer.writelines(f"@prefix {name}: <{iri}> .\n".encode() for name, iri in prefixes.items())
    lines.write_csv(buffer, include_header=False, separator=" ", quote_style="never")
    text = buffer.getvalue()
    if not lines_only and format not in (RdfFormat.TURTLE, RdfFormat.TRIG):
        parsed = pyoxigraph.parse(text, RdfFormat.TURTLE)
        text = pyoxigraph.serialize(parsed, format=format, prefixes=prefixes) or b""
    with atomic(path) as partial:
        partial.write_bytes(gzip.compress(text, 6, mtime=0) if Path(path).suffix == ".gz" else text)


def _reified(terms: pl.DataFrame, statements: pl.DataFrame, probability: str) -> pl.DataFrame:
    parts = [
        pl.format(
            "[] a rdf:Statement ; rdf:subject {} ; rdf:predicate {} ; rdf:object {}", *TRIPLE
        ),
        pl.format('cobayes:probability "{}"^^xsd:double', pl.lit(statements[probability])),
    ]
    if "item" in statements:
        parts.append("cobayes:item " + _quoted(pl.lit(statements["item"].cast(pl.String))))
    return terms.select(pl.concat_str(parts, separator=" ;\n    ", ignore_nulls=True) + " .")


def _quoted(text: pl.Expr) -> pl.Expr:
    return '"' + text.str.replace_many(["\\", '"', "\n", "\r"], ["\\\\", '\\"', "\\n", "\\r"]) + '"'


def _in_turtle(statements: pl.DataFrame, names: str, prefixes: dict[str, str]) -> pl.DataFrame:
    """Valid syntax for every term. Whatever is no valid term is a name, and gets an IRI."""
    subjects, relations, objects = (statements[c].unique().alias("term") for c in TRIPLE)
    terms = pl.concat([subjects, relations, objects]).unique().to_frame()
    terms = terms.with_columns(
        entity=_TERM.is_in(pl.concat([subjects, relations]).implode()),
        blank=_TERM.str.contains(r"^_:[A-Za-z0-9]+$") & ~_TERM.is_in(relations.implode()),
        text=_TERM.str.extract(LITERAL),
    )
    kept = [_valid(names, *row) for row in terms.rows()]
    terms = terms.with_columns(valid=pl.Series(kept, dtype=pl.String))
    valid = pl.col("valid")
    in_full = pl.when(valid.str.contains('^("|_:)')).then(valid).otherwise("<" + valid + ">")
    written = terms.select(
        pl.coalesce(abbreviated(valid, prefixes), in_full) if prefixes else in_full
    )
    return statements.select(pl.col(TRIPLE).replace_strict(terms["term"], written.to_series()))


def _valid(names: str, term: str, entity: bool, blank: bool, text: str | None) -> str:
    try:
        if text is None:
            return term if blank else pyoxigraph.NamedNode(term).value
        if not entity:
            next(pyoxigraph.parse(f"<a:> <a:> {term} .", RdfFormat.N_TRIPLES))
            return term
    except (ValueError, SyntaxError):
        pass
    return names + quote(term if text is None else text, safe="")
