"""Which spellings mean the same term: bare, prefixed or in full.

A spelling's meaning is written as the RDF reader writes terms. A bare name that stands for
nothing else means itself.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.io.read.rules import rule_terms
from cobayes.memory import BY_SUBJECT, require_memory
from cobayes.rdf import COBAYES, IRI, LITERAL, OWL, PREFIXES, RDF, RDFS, SCHEMES, XSD, table_literal

CARDINALITIES = "maxCardinality", "cardinality", "maxQualifiedCardinality", "qualifiedCardinality"
_OWL_NAMES = (
    *("TransitiveProperty", "SymmetricProperty", "AsymmetricProperty", "inverseOf"),
    *("FunctionalProperty", "InverseFunctionalProperty", "disjointWith", "AllDisjointClasses"),
    *("ReflexiveProperty", "IrreflexiveProperty", "ObjectProperty", "DatatypeProperty"),
    *("sameAs", "equivalentClass", "equivalentProperty", "propertyDisjointWith"),
)
_IN_FULL_ONLY = (
    *("members", "distinctMembers", "AllDifferent", "AllDisjointProperties", "differentFrom"),
    *("Class", "Thing", "Nothing", "AnnotationProperty", "propertyChainAxiom"),
    *("complementOf", "unionOf", "disjointUnionOf", "intersectionOf", "oneOf"),
    *("onProperty", "onClass", "hasValue", "someValuesFrom", "allValuesFrom"),
    *CARDINALITIES,
    *("sourceIndividual", "assertionProperty", "targetIndividual", "targetValue"),
)
STANDARD = (
    {name: RDF + name for name in ("type", "first", "rest", "nil")}
    | {name: RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")}
    | {name: OWL + name for name in _OWL_NAMES + _IN_FULL_ONLY}
    | {"MultiValuedProperty": COBAYES + "MultiValuedProperty"}
)
"""The terms that the rules know, by their local names."""

PAPER = {
    "hasDomain": STANDARD["domain"],
    "hasRange": STANDARD["range"],
    "TransitiveRel": STANDARD["TransitiveProperty"],
    "subClassOf": STANDARD["subClassOf"],
    "subPropertyOf": STANDARD["subPropertyOf"],
}
"""The names in Kasneci et al. 2011, which count in any namespace."""

# A table's `domain` or `members` is more likely a website or a band than schema.
_EVERYDAY = {"domain", "range", "first", "rest", "nil", *_IN_FULL_ONLY} - {"differentFrom"}
BARE = {name: iri for name, iri in STANDARD.items() if name not in _EVERYDAY} | PAPER

_ROW_BYTES = 100
_SPELLING, _MEANING = pl.col("spelling"), pl.col("meaning")


def local_name(term: pl.Expr) -> pl.Expr:
    return term.str.extract(r"[/#]([^/#]*)$").fill_null(term.str.extract(r":([^:]*)$"))


def _spellings(table: pl.DataFrame) -> pl.DataFrame:
    """The table's distinct terms as `spelling`, and whether each is ever a `subject`."""
    subject, *rest = (table[column].unique().alias("spelling") for column in TRIPLE)
    terms = pl.concat([subject, *rest]).drop_nulls().unique().to_frame()
    return terms.with_columns(subject=_SPELLING.is_in(subject.implode()))


def background(graph: pl.DataFrame, rules: pl.DataFrame | None) -> list[pl.DataFrame]:
    """The terms of RDF files, of triple tables and of rules, each of which has its own spelling."""
    return [graph.filter(from_table=False), graph.filter(from_table=True), rule_terms(rules)]


def meanings(tables: Sequence[pl.DataFrame], prefixes: Mapping[str, str]) -> pl.DataFrame:
    """`spelling`, `meaning`, `bare`, `subject`, and `tables`: a bit for each one that uses it."""
    rows = sum(map(len, tables))
    require_memory(rows * _ROW_BYTES, f"matching the terms of {rows:,} statements", BY_SUBJECT)
    used = [_spellings(table).with_columns(tables=1 << i) for i, table in enumerate(tables)]
    terms = pl.concat(used).group_by("spelling").agg(pl.col("subject").any(), pl.sum("tables"))
    terms = _read(terms, {**PREFIXES, **prefixes})
    if len(tables) > 1 and terms["bare"].any() and not terms["bare"].all():
        matched = _match(terms, prefixes.get(""))
        terms = terms.join(matched, on="spelling", how="left")
        terms = terms.with_columns(meaning=pl.coalesce("match", "meaning")).drop("match")
    return terms


def refuse_undeclared(terms: pl.DataFrame, prefixes: Mapping[str, str]) -> None:
    """Of these `meanings`, one such as `dbr:Ada` must not be written as an IRI of its own."""
    prefix = _SPELLING.str.extract(r"^([a-z][a-z0-9]*):[^/\s]\S*$")
    undeclared = ~prefix.is_in([*SCHEMES, *PREFIXES, *prefixes]) & ~pl.col("bare")
    found = terms.filter(~_MEANING.is_duplicated()).filter(undeclared)
    if len(found):
        term, name = found.select(_SPELLING, prefix.alias("prefix")).sort("spelling").row(0)
        raise InputError(
            f"the term '{term}' has the prefix '{name}', which nothing declares. Declare it in "
            f"an RDF file of the graph or with `export --prefix`, or write <{term}> if that is "
            "the whole IRI."
        )


def _read(terms: pl.DataFrame, prefixes: Mapping[str, str]) -> pl.DataFrame:
    """What each spelling means when taken alone."""
    # Nearly every term of an RDF file is a plain web IRI, which needs none of the work below.
    plain = terms["spelling"].str.contains(r"^https?://[^\s<>\"{}|\\^`]*$")
    done = terms.filter(plain).with_columns(meaning=_SPELLING, bare=False)

    def expanded(name: pl.Expr) -> pl.Expr:
        start = name.str.extract(r"^([\w.-]*):(?:[^/\s]\S*)?$")
        start = start.replace_strict(prefixes, default=None, return_dtype=pl.String)
        full = start + name.str.replace(r"^[^:]*:", "")
        return pl.coalesce(name.str.extract(r"^<([^<>]+)>$"), full, name)

    parts = _SPELLING.str.extract_groups(LITERAL).struct
    datatype = expanded(parts["datatype"]).replace(XSD + "string", None)
    ending = pl.coalesce(
        "^^<" + datatype + ">", "@" + parts["language"].str.to_lowercase(), pl.lit("")
    )
    rest = terms.filter(~plain).with_columns(
        literal='"' + parts["text"] + '"' + ending,
        meaning=expanded(_SPELLING).str.strip_prefix(":"),
    )
    named = _MEANING.str.contains(IRI) | _MEANING.str.starts_with("_:")
    standard = _MEANING.replace_strict(BARE, default=None, return_dtype=pl.String)
    rest = rest.with_columns(
        meaning=pl.coalesce("literal", standard, table_literal(_MEANING), _MEANING),
        bare=pl.col("literal").is_null() & standard.is_null() & ~named,
    )
    return pl.concat([done, rest.drop("literal")])


def _match(terms: pl.DataFrame, default: str | None) -> pl.DataFrame:
    """The IRI or literal of another table that each bare name stands for, where there is one."""
    is_literal = _MEANING.str.starts_with('"')
    text = (
        pl.when(is_literal).then(_MEANING.str.extract(r'^"(.*)"')).otherwise(local_name(_MEANING))
    )
    full = terms.filter(~pl.col("bare") & ~_MEANING.str.starts_with("_:"))
    full = full.select(name=text, match=_MEANING, literal=is_literal, theirs="tables")
    full = full.with_columns(pl.col("theirs").bitwise_or().over("match"))
    bare = terms.filter("bare").with_columns(name=text.fill_null(_MEANING), number=is_literal)
    bare = bare.with_columns(name=pl.when("number").then("name").otherwise(_MEANING))
    match, name = pl.col("match"), pl.col("name")
    in_default = match == (default or "") + name
    pairs = bare.join(full, on="name").filter(
        # A table that has both `Paris` and `http://example.org/Paris` means two things by them.
        ((pl.col("tables") & pl.col("theirs")) == 0) | in_default,
        # A number that is never a subject is a value, not the end of some IRI.
        pl.col("literal") | ~pl.col("number") | pl.col("subject"),
    )
    rank = (
        pl.when((match == _MEANING) & ~pl.col("subject") | in_default)
        .then(0)
        .when(~pl.col("literal"))
        .then(1)
        .when(match == '"' + name + '"')
        .then(2)
        .otherwise(3)
    )
    best = pairs.filter(rank == rank.min().over("spelling")).unique(["spelling", "match"])
    if len(unclear := best.filter(_SPELLING.is_duplicated() & ~pl.col("literal"))):
        (spelling, one), (_, other) = unclear.select("spelling", "match").sort(pl.all())[:2].rows()
        raise InputError(
            f"the name '{spelling}' could be <{one}> or <{other}>; write it in full or prefixed"
        )
    return best.filter(_SPELLING.is_unique()).select("spelling", "match")
