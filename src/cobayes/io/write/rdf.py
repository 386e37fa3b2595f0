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
from cobayes.io.write.files import atomic
from cobayes.rdf import FORMATS, LITERAL, PREFIXES, abbreviated, escaped, rdf_suffix

NAMES = "urn:cobayes:name:"
"""Where bare names go when no default prefix is declared."""

_TERM = pl.col("term")
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f]|(^|[^\\])(\\\\)*\\([bf]|u000[0-8BCEF]|u001)"


def write_rdf(
    statements: pl.DataFrame,
    path: str | os.PathLike[str],
    *,
    probability: str | None = None,
    asserted: bool = False,
    prefixes: Mapping[str, str] | None = None,
    base: str | None = None,
) -> None:
    """Write `subject, relation, object` in the format that the name of `path` stands for.

    Terms are as `cobayes.graph.in_full` gives them. With `probability`, the name of a column,
    each is described as an `rdf:Statement` with that probability and any `item` or `sources`, and
    is itself left out unless `asserted`. Bare names go under `base`, or else the default prefix.
    """
    format = FORMATS.get(rdf_suffix(path))
    if format is None:
        raise InputError(f"{path}: not the name of an RDF file; end it in {', '.join(FORMATS)}")
    prefixes = _prefixes({**(prefixes or {}), **PREFIXES}, base)
    names = _namespace(base) if base else prefixes.get("", NAMES)
    statements = statements.drop_nulls(TRIPLE)
    # A plain list in N-Triples is also N-Quads, and nothing needs to parse it again.
    lines_only = probability is None and format in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
    terms = _in_turtle(statements, names, {} if lines_only else prefixes)
    if format == RdfFormat.RDF_XML:
        _check_for_xml(_in_turtle(statements, names, {}), path, probability is None or asserted)
    parts = [terms.select(line=pl.concat_str(*TRIPLE, pl.lit("."), separator=" "))]
    if probability is not None:
        parts = [*parts[:asserted], _reified(terms, statements, probability)]
    lines = pl.concat(parts)
    buffer = io.BytesIO()
    if not lines_only:
        buffer.writelines(f"@prefix {name}: <{iri}> .\n".encode() for name, iri in prefixes.items())
    lines.write_csv(buffer, include_header=False, separator=" ", quote_style="never")
    text = buffer.getvalue()
    if not lines_only and format not in (RdfFormat.TURTLE, RdfFormat.TRIG):
        parsed = pyoxigraph.parse(text, RdfFormat.TURTLE)
        text = pyoxigraph.serialize(parsed, format=format, prefixes=prefixes) or b""
    if format == RdfFormat.RDF_XML:  # XML reads a raw one as a line feed
        text = text.replace(b"\r", b"&#13;")
    if Path(path).suffix.lower() == ".gz":
        text = gzip.compress(text, 6, mtime=0)
    with atomic(path) as partial:
        partial.write_bytes(text)


def _reified(terms: pl.DataFrame, statements: pl.DataFrame, probability: str) -> pl.DataFrame:
    parts = [
        pl.format(
            "[] a rdf:Statement ; rdf:subject {} ; rdf:predicate {} ; rdf:object {}", *TRIPLE
        ),
        pl.format('cobayes:probability "{}"^^xsd:double', pl.lit(statements[probability])),
    ]
    if "item" in statements:
        parts.append("cobayes:item " + _quoted(pl.lit(statements["item"].cast(pl.String))))
    if "sources" in statements:
        name = pl.element()
        is_iri = name.str.contains(r"^(https?://|urn:)[\w./:#~-]+$")
        written = pl.when(is_iri).then("<" + name + ">").otherwise(_quoted(name))
        listed = pl.lit(statements["sources"]).list.eval(written).list.join(", ")
        parts.append("cobayes:source " + listed.replace("", None))
    return terms.select(line=pl.concat_str(parts, separator=" ;\n    ", ignore_nulls=True) + " .")


def _quoted(text: pl.Expr) -> pl.Expr:
    return '"' + escaped(text) + '"'


def _namespace(iri: str) -> str:
    return iri if iri.endswith(("/", "#", ":", "_", "=")) else iri + "/"


def _prefixes(declared: dict[str, str], base: str | None) -> dict[str, str]:
    """With one for the `base`, and refusing any that Turtle could not declare."""
    if base and _namespace(base) not in declared.values():
        name = "" if "" not in declared else "id"
        declared = {name: _namespace(base)} | declared
    for name, iri in [*declared.items(), *[("", base)] * bool(base)]:
        try:
            list(
                pyoxigraph.parse(
                    f"@prefix {name}: {pyoxigraph.NamedNode(iri or '')} .", RdfFormat.TURTLE
                )
            )
        except (ValueError, SyntaxError):
            raise InputError(
                f"cannot write names under {iri!r}{f' as {name!r}' * bool(name)}; give an IRI "
                "such as https://example.org/id/, and one word for a prefix"
            ) from None
    return declared


def _check_for_xml(terms: pl.DataFrame, path: str | os.PathLike[str], asserted: bool) -> None:
    """RDF/XML makes an element of each relation, and holds no control characters."""
    relations, objects = terms["relation"].unique().sort(), terms["object"].unique().sort()
    nameless = relations.filter(~relations.str.contains(r"[\p{L}_][\w.-]*>$") & asserted)
    if len(odd := pl.concat([nameless, objects.filter(objects.str.contains(_NOT_IN_XML))])):
        raise InputError(f"{path}: RDF/XML cannot hold {odd[0]!r}; name a Turtle file (.ttl)")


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
