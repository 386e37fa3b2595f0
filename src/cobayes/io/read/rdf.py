"""RDF files and plain triple tables as frames of terms.

A term is text: an IRI without its angle brackets, a literal or blank node as N-Triples spells
it, or, in a table, whatever the user typed. Nothing is ever fetched from the network.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import accumulate
from pathlib import Path
from typing import Literal
from xml.parsers import expat

import polars as pl
import pyoxigraph
from pyoxigraph import RdfFormat

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.io.read import Source, read_table, source_name
from cobayes.io.read.formats import files, is_path, source_list
from cobayes.io.read.sheet import Sheet
from cobayes.memory import BY_SUBJECT, require_memory
from cobayes.rdf import FORMATS, OWL, PREFIXES, PROV, SCHEMES, rdf_suffix, with_type_for_a

_XML_START = (b"<?xml", b"<!", b"<rdf:RDF")


MAX_EXPANSION = 100
"""XML entities may make a file this many times longer."""

_GROWTH = 4  # of the memory, while statements as text become columns

MAX_DEPTH = 1000
"""Of the nesting in RDF/XML and JSON-LD, whose parsers take its square in time or memory."""


@dataclass(frozen=True)
class Graph:
    statements: pl.DataFrame  # subject, relation, object, and whether it is `from_table`
    prefixes: dict[str, str]
    skipped: int  # statements about statements (RDF 1.2 triple terms), which no rule can use


def read_graph(sources: Source | Sequence[Source]) -> Graph:
    """The union of RDF files and triple tables. The first file to declare a prefix defines it."""
    frames, prefixes, skipped = [], dict[str, str](), 0
    for number, source in enumerate(source_list(sources)):
        if rdf_suffix(source):
            quads, declared, left_out = _read_rdf(Path(source), f"g{number + 1}")
            frames.append(quads.select(*TRIPLE, from_table=False))
            prefixes, skipped = declared | prefixes, skipped + left_out
        else:
            frames.append(_read_triples(source).with_columns(from_table=True))
    empty = pl.DataFrame(schema={**dict.fromkeys(TRIPLE, pl.String), "from_table": pl.Boolean})
    return Graph(pl.concat([empty, *frames]), prefixes, skipped)


def read_statements(
    source: Source | None,
    role: Literal["items", "known", "claims"] = "items",
    among: Sequence[Source] = (),
) -> Source | None:
    """An RDF file as the table for `role`; any other source as it is.

    Known statements are true. A claim's source is its named graph, or else the file's name, or its
    path if another of the files that it is `among` has that name.
    """
    if not rdf_suffix(source):
        return source
    path = Path(source)  # type: ignore[arg-type]
    quads = _read_rdf(path)[0]
    if role == "claims":
        claims = _without_provenance(quads)
        namesakes = {Path(p).resolve() for p in among if is_path(p) and Path(p).name == path.name}
        name = path.name if len(namesakes) < 2 else path.as_posix()
        claims = claims.select(pl.col("graph").fill_null(name).alias("source"), *TRIPLE)
        return claims.unique(maintain_order=True)
    triples = quads.select(TRIPLE).unique(maintain_order=True)
    return triples.with_columns(label=pl.lit("true")) if role == "known" else triples


def _without_provenance(quads: pl.DataFrame) -> pl.DataFrame:
    """Leave out what the default graph says of the named ones, and of who or what made them."""
    named = quads.drop_nulls("graph")
    if named.is_empty():
        return quads
    subject, is_default = pl.col("subject"), pl.col("graph").is_null()
    about = subject.is_in(named["graph"].implode()) | pl.col("relation").str.starts_with(PROV)
    makers = quads.filter(is_default, about)["object"]
    makers = makers.filter(~makers.is_in(pl.concat([named["subject"], named["object"]]).implode()))
    return quads.filter(~(is_default & (about | subject.is_in(makers.implode()))))


def read_prefixes(source: Source | None) -> dict[str, str]:
    """The prefixes that an RDF file declares before its first statement."""
    if not rdf_suffix(source):
        return {}
    with _parsing(Path(source)) as parser:  # type: ignore[arg-type]
        next(parser, None)
        return dict(parser.prefixes)


def read_aliases(sources: Source | Sequence[Source]) -> pl.DataFrame:
    """Tables of `name, alias` as `owl:sameAs` statements, whose subject is the name to keep."""
    tables = []
    for source in source_list(sources):
        table = _read_terms(source, ["name", "alias"])
        if len(orphans := table.filter(pl.col("name").is_null()).drop_nulls("alias")):
            raise InputError(
                f"{source_name(source)}: the alias {orphans['alias'][0]!r} lacks a name; "
                "give rows of name, alias"
            )
        tables.append(table.drop_nulls())
    same = pl.lit(OWL + "sameAs")
    return pl.concat(tables).select(subject="name", relation=same, object="alias")


def _read_terms(source: Source, columns: Sequence[str]) -> pl.DataFrame:
    table = read_table(source, columns, headerless=True)
    return table.select(pl.col(columns).cast(pl.String).str.strip_chars().replace("", None))


def _read_triples(source: Source) -> pl.DataFrame:
    table = _read_terms(source, TRIPLE)
    if len(gaps := table.filter(pl.any_horizontal(pl.all().is_null()))):
        shown = " ".join(term or "?" for term in gaps.row(0))
        raise InputError(
            f"{source_name(source)}: the statement '{shown}' lacks a subject, relation or object; "
            "fill it in or remove the row"
        )
    return with_type_for_a(table)


@contextmanager
def _parsing(path: Path) -> Iterator[pyoxigraph.QuadParser]:
    format, data = FORMATS[rdf_suffix(path)], read_text(path)
    if rdf_suffix(path) == ".owl" and not data[:200].lstrip().startswith(_XML_START):
        format = RdfFormat.TURTLE  # editors save either syntax under this name
    if format == RdfFormat.RDF_XML:  # whatever encoding it declares, it is UTF-8 by now
        data = re.sub(rb"\A<\?xml\s[^>]*>", b"", data)
        _check_entities(data, path)
    if _depth(data, format) > MAX_DEPTH:
        raise InputError(f"{path}: is nested over {MAX_DEPTH:,} levels deep. Save it as Turtle.")
    try:
        yield pyoxigraph.parse(data, format, base_iri=path.resolve().as_uri())
    except SyntaxError as error:
        if "remote contexts" in error.msg:
            raise InputError(
                f"{path}: its @context is another document, and cobayes fetches nothing. "
                "Paste the context into the file."
            ) from None
        raise InputError(
            f"{path}: not valid {format.name}: {error.msg}. "
            "Correct it, or give the file the extension of its format."
        ) from None


def _depth(data: bytes, format: RdfFormat) -> int:
    """How deep JSON-LD or XML is nested, as far as it is well formed."""
    steps = [0]
    if format == RdfFormat.JSON_LD:
        brackets = re.sub(rb'(?:"(?:[^"\\]++|\\.)*+"?|[^][{}"]++)++', b"", data)
        steps += (1 if bracket in b"[{" else -1 for bracket in brackets)
    elif format == RdfFormat.RDF_XML:
        parser = expat.ParserCreate()
        parser.StartElementHandler = lambda *_: steps.append(1)
        parser.EndElementHandler = lambda _: steps.append(-1)
        with suppress(expat.ExpatError):
            parser.Parse(data)
    return max(accumulate(steps))


def _check_entities(xml: bytes, path: Path) -> None:
    """The parser expands entities without bound, even those that are never used."""
    if b"<!ENTITY" not in xml:
        return
    sizes: dict[bytes, int] = {}

    def expanded(text: bytes) -> int:
        return len(text) + sum(sizes.get(name, 0) for name in re.findall(rb"&([^\s&;]+);", text))

    limit = MAX_EXPANSION * len(xml) + 10**6
    for name, value in re.findall(rb"<!ENTITY\s*%?\s*(\S+)([^<]*)", xml):
        sizes[name] = min(max(expanded(value), sizes.get(name, 0)), limit)
    if expanded(xml) > limit:
        raise InputError(
            f"{path}: XML entities make it over {MAX_EXPANSION} times longer. Save it as Turtle."
        )


def read_text(path: Source) -> bytes:
    """A text file, unpacked and as UTF-8."""
    name = source_name(path)
    return files.to_utf8(files.read_bytes(os.fspath(path), name), Sheet(name, pl.DataFrame()))


def _read_rdf(path: Path, scope: str = "") -> tuple[pl.DataFrame, dict[str, str], int]:
    """The quads, the prefixes and the number of statements left out.

    Blank nodes are named after the `scope`, or else after the file's content, so that those of
    different files stay apart, in later updates too.
    """
    with _parsing(path) as parser:
        # One regular syntax that Polars can split is quicker than a Python object for each term.
        text = pyoxigraph.serialize(parser, format=RdfFormat.N_QUADS)
        prefixes = dict(parser.prefixes)
    require_memory(_GROWTH * len(text or b""), f"{path}: reading it", BY_SUBJECT)
    lines = pl.read_lines(text).to_series() if text else pl.Series(dtype=pl.String)
    parts = lines.str.strip_suffix(" .").str.splitn(" ", 3).struct.rename_fields(TRIPLE)
    quads = parts.struct.unnest().filter(~pl.col("object").str.starts_with("<<"))
    rest, graph = pl.col("object"), pl.lit(None, pl.String)
    if FORMATS[rdf_suffix(path)].supports_datasets:
        graph = rest.str.extract(r' ([<_][^ "]*)$')
        rest = rest.str.strip_suffix((" " + graph).fill_null(""))
    quads = quads.with_columns(object=rest, graph=graph)
    term = pl.all()
    # Without its brackets, an IRI such as <geo:1.5,2.5> would pass for a prefixed name.
    schemes = "".join(f"|{name}:" for name in SCHEMES if name not in PREFIXES | prefixes)
    is_plain = term.str.contains(f"^<([^:]+:/{schemes})")
    plain = pl.when(is_plain).then(term.str.strip_chars("<>")).otherwise(term)
    return _number_blank_nodes(quads.select(plain), scope), prefixes, len(lines) - len(quads)


def _number_blank_nodes(quads: pl.DataFrame, scope: str) -> pl.DataFrame:
    """The parser's labels are random, and mean nothing outside their file."""
    terms = pl.concat(quads.select("subject", "object", "graph").get_columns())
    blank = terms.filter(terms.str.starts_with("_:")).unique(maintain_order=True)
    if not len(blank):
        return quads
    labels = "_:b" + pl.int_range(1, len(blank) + 1, eager=True).cast(pl.String)
    if not scope:
        content = quads.select(pl.all().replace(blank, labels)).write_csv()
        scope = sha256(content.encode()).hexdigest()[:10]
    return quads.select(pl.all().replace(blank, labels.str.replace("_:", f"_:{scope}")))
