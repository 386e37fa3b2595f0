"""The axioms that `check` cannot use, and so must own up to."""

import polars as pl

from cobayes.graph.reasoning.reasoner import Reasoner
from cobayes.graph.terms.spelling import CARDINALITIES
from cobayes.rdf import OWL, PREFIXES, abbreviated

# What says nothing about the truth of a statement, or is a part of an axiom that is counted.
_NO_AXIOMS = (
    *("Ontology", "OntologyProperty", "NamedIndividual", "Restriction", "DataRange", "Axiom"),
    *("Annotation", "DeprecatedClass", "DeprecatedProperty", "NegativePropertyAssertion"),
    *("versionInfo", "versionIRI", "priorVersion", "backwardCompatibleWith", "incompatibleWith"),
    *("deprecated", "annotatedSource", "annotatedProperty", "annotatedTarget", "onDatatype"),
)
_OTHER_LANGUAGES = {
    "http://www.w3.org/ns/shacl#NodeShape": "SHACL shapes",
    "http://www.w3.org/ns/shacl#path": "SHACL property shapes",
    "http://www.w3.org/2003/11/swrl#Imp": "SWRL rules",
}
_RELATION, _OBJECT = pl.col("relation"), pl.col("object")


def ignored(reasoner: Reasoner) -> dict[str, int]:
    """How many stated axioms of each kind the rules leave unused, wholly or in part."""
    terms, term = reasoner.terms, reasoner.terms.standard
    stated = reasoner.facts.triples()[: reasoner.n_given]
    word = pl.when(relation=term["type"]).then(_OBJECT).otherwise(_RELATION)
    counts = stated.group_by(word=word).len()
    counts = counts.with_columns(iri=terms.meaning.gather(counts["word"]))
    used = [code for name, code in term.items() if name != "ReflexiveProperty"]
    iri = pl.col("iri")
    unknown = iri.str.starts_with(OWL) & ~iri.is_in([OWL + name for name in _NO_AXIOMS])
    unknown = unknown & ~pl.col("word").is_in(used) | iri.is_in(list(_OTHER_LANGUAGES))
    name = pl.coalesce(abbreviated(iri, PREFIXES), iri.replace(_OTHER_LANGUAGES))
    found = dict(counts.filter(unknown).select(name, "len").rows())

    def having(*relations: str) -> pl.DataFrame:
        return stated.filter(_RELATION.is_in([term[name] for name in relations]))

    for limit in CARDINALITIES:
        is_used = having(limit)["object"].is_in([term["0"], term["1"]])
        found[f"owl:{limit} above 1"] = (~is_used).sum()
    # These demand that something exists or is one of several, which no finite graph can break.
    using = having("subClassOf", "equivalentClass", "domain", "range", "type", "allValuesFrom")
    demanded = pl.concat([using["object"], having("equivalentClass")["subject"]]).implode()
    for kind in "someValuesFrom", "unionOf", "oneOf":
        subjects = having(kind)["subject"]
        named = ~terms.meaning.gather(subjects).str.starts_with("_:")
        found[f"owl:{kind} as a requirement"] = (named | subjects.is_in(demanded)).sum()
    return {kind: int(count) for kind, count in sorted(found.items()) if count}
