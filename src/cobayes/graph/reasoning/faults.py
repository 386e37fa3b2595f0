"""Where a trusted graph contradicts itself, in words."""

from dataclasses import dataclass

import polars as pl

from cobayes.graph.reasoning.constraints import cycles, declarations, exclusions, unsatisfiable
from cobayes.graph.reasoning.joins import Atom
from cobayes.graph.reasoning.reasoner import Reasoner
from cobayes.graph.reasoning.rules import R, Y
from cobayes.graph.terms.literals import (
    ANY_LITERAL,
    datatype_of,
    is_datatype,
    is_valid,
    is_within,
    text_of,
)
from cobayes.graph.terms.spelling import CARDINALITIES

_DEEPEST, _LONGEST = 3, 8  # of a class expression in words


@dataclass(frozen=True)
class Faults:
    """Numbered conflicts among the facts of a reasoner that holds only certain ones."""

    clashes: pl.DataFrame  # group, kind, subject, relation, object
    grounds: pl.DataFrame  # group, fact: the stated facts that lead to it

    @classmethod
    def among(cls, reasoner: Reasoner, members: pl.DataFrame) -> "Faults":
        """Of `members`, which are as `exclusions` gives them."""
        uses = [members.select("group", fact=column).drop_nulls() for column in ("fact", "guard")]
        clashes = members.select("group", "kind").hstack(reasoner.facts.triples()[members["fact"]])
        return cls(clashes, reasoner.grounds(pl.concat([*uses, declarations(reasoner, members)])))

    @classmethod
    def all(cls, reasoner: Reasoner, graph: pl.DataFrame) -> "Faults":
        """Also cycles, unsatisfiable classes, and the literals of `graph` that are amiss."""
        groups = exclusions(reasoner), unsatisfiable(reasoner), _literals(reasoner, graph)
        parts = [_cycles(reasoner), *(cls.among(reasoner, members) for members in groups)]

        def stacked(tables: list[pl.DataFrame]) -> pl.DataFrame:
            group = pl.col("group").cast(pl.Int64) * len(tables)
            return pl.concat(table.with_columns(group + i) for i, table in enumerate(tables))

        return cls(stacked([p.clashes for p in parts]), stacked([p.grounds for p in parts]))

    def worded(self, reasoner: Reasoner) -> pl.DataFrame:
        """`kind, conflict, because`. Groups with the same grounds are a single conflict."""
        found = self.clashes.with_columns(conflict=_sentences(reasoner, self.clashes))
        found = found.group_by("group").agg(pl.col("kind").first(), "conflict")
        triples = reasoner.facts.triples()[self.grounds["fact"]]
        reasons = self.grounds.with_columns(because=_sentences(reasoner, triples))
        # A part of a class expression is already shown where the expression is used.
        is_part = reasoner.terms.meaning.gather(triples["subject"]).str.starts_with("_:")
        is_part &= triples["relation"].is_in(_structure(reasoner))
        whole = pl.col("because").filter(~pl.col("part") | pl.col("part").all()).sort()
        reasons = reasons.with_columns(part=is_part).group_by("group").agg(whole)
        found = found.join(reasons, on="group").sort(
            "kind", pl.col("conflict").list.first(), "group"
        )
        found = found.unique(["kind", "because"], keep="first", maintain_order=True)
        return found.select("kind", "conflict", "because")


def datatype_ranges(reasoner: Reasoner) -> pl.DataFrame:
    """`relation, guard, range`: the datatypes that a relation's objects must have, and why."""
    term, found = reasoner.terms.standard, []
    for atom in Atom(R, term["range"], Y), Atom(R, term["type"], term["DatatypeProperty"]):
        matches = reasoner.match("range", atom)
        named = reasoner.terms.meaning.gather(matches[Y]) if Y in matches else pl.lit(ANY_LITERAL)
        found.append(
            matches.with_columns(range=named).select(relation=R, guard="#0", range="range")
        )
    return pl.concat(found).filter(is_datatype(pl.col("range")))


def _cycles(reasoner: Reasoner) -> Faults:
    uses = cycles(reasoner).rename({"start": "group"})
    starts = uses["group"].unique().to_frame().with_columns(kind=pl.lit("cycle"))
    loops = reasoner.facts.triples()[starts["group"]].with_columns(object="subject")
    return Faults(starts.hstack(loops), reasoner.grounds(uses))


def _literals(reasoner: Reasoner, graph: pl.DataFrame) -> pl.DataFrame:
    """As `exclusions`: invalid literals, and objects outside their relation's range."""
    terms, term = reasoner.terms, pl.col("meaning")
    stated = graph.select(spelling="object").with_columns(fact=reasoner.given)
    stated = stated.with_columns(reasoner.facts.triples()["relation"].gather(reasoner.given))
    stated = _inherited(reasoner, stated.join(terms.readings, on="spelling"))
    typed = stated.filter(~pl.col("bare"), term.str.ends_with(">"))
    parts = typed.select(text_of(term).alias("text"), datatype_of(term).alias("type"))
    invalid = typed.filter(~is_valid(parts["text"], parts["type"]))

    ranged = stated.join(invalid, on="fact", how="anti").join(datatype_ranges(reasoner), "relation")
    # A bare cell has no datatype of its own, and takes that of the range.
    text = ranged.select(pl.coalesce(text_of(term), "spelling")).to_series()
    fits = is_within(ranged["meaning"], ranged["range"])
    outside = ranged.filter(~fits, ~(ranged["bare"] & is_valid(text, ranged["range"])))

    standard = terms.standard
    links = reasoner.match("range", Atom(R, standard["type"], standard["ObjectProperty"]))
    classes = reasoner.match(
        "range", Atom(R, standard["range"], Y), Atom(Y, standard["type"], standard["Class"])
    )
    classes = classes.filter(~is_datatype(pl.lit(terms.meaning.gather(classes[Y]))))
    wanted = pl.concat(table.select(relation=R, guard="#0") for table in (links, classes))
    no_things = stated.filter(~pl.col("bare"), term.str.starts_with('"')).join(wanted, "relation")

    found = [
        invalid.with_columns(kind=pl.lit("invalid literal"), guard=None),
        *(table.with_columns(kind=pl.lit("range")) for table in (outside, no_things)),
    ]
    members = pl.concat((t.select("kind", "fact", "guard") for t in found), how="vertical_relaxed")
    members = members.sort("fact", "guard").unique("fact", keep="first", maintain_order=True)
    return members.cast({"guard": pl.Int64}).with_columns(group="fact", room=0)


def _inherited(reasoner: Reasoner, stated: pl.DataFrame) -> pl.DataFrame:
    """`stated`, and each row again under the superproperties of its relation."""
    above = Atom(R, reasoner.terms.standard["subPropertyOf"], Y)
    links = reasoner.match("subproperty", above).select(Y, relation=R)
    return pl.concat([stated, stated.join(links, "relation").with_columns(relation=Y).drop(Y)])


def _structure(reasoner: Reasoner) -> list[int]:
    names = (
        *("onProperty", "someValuesFrom", "allValuesFrom", "hasValue", "onClass", *CARDINALITIES),
        *("unionOf", "intersectionOf", "oneOf", "complementOf", "members", "distinctMembers"),
        *("sourceIndividual", "assertionProperty", "inverseOf", "first"),
    )
    return [reasoner.terms.standard[name] for name in names]


def _sentences(reasoner: Reasoner, triples: pl.DataFrame) -> pl.Series:
    """As `Terms.sentences`, with lists and class expressions in place of their blank nodes."""
    terms = reasoner.terms
    ends = pl.concat([triples["subject"], triples["object"]]).unique()
    blank = ends.filter(terms.meaning.gather(ends).str.starts_with("_:"))
    if blank.is_empty():
        return terms.sentences(triples)
    stated = reasoner.facts.triples()[: reasoner.n_given]
    stated = stated.filter(pl.col("relation").is_in(_structure(reasoner)))
    parts = stated.filter(terms.meaning.gather(stated["subject"]).str.starts_with("_:"))
    inner = parts.rows_by_key("subject")
    used = pl.concat([blank, stated["relation"], stated["object"]]).unique()
    word: dict[int, str] = dict(zip(used, terms.words(used), strict=True))

    def described(node: int, depth: int = 0) -> str:
        if node not in inner or depth > _DEEPEST:
            return word[node]
        if members := reasoner.lists.members.get(node):
            shown = [described(member, depth + 1) for member in members[:_LONGEST]]
            return f"({' '.join(shown + ['…'] * (len(members) > _LONGEST))})"
        return f"[{'; '.join(f'{word[r]} {described(o, depth + 1)}' for r, o in inner[node])}]"

    return terms.sentences(triples, {node: described(node) for node in blank})
