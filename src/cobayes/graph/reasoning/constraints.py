"""What cannot be true together, as groups of facts of which at most one holds."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from cobayes.graph.reasoning.joins import Atom, join
from cobayes.graph.reasoning.owl import LIST, C, D
from cobayes.graph.reasoning.reasoner import Reasoner
from cobayes.graph.reasoning.rules import R, S, X, Y, Z, always_transitive, differ

_DECLARATION, _FACT = pl.col("#0"), pl.col("#1")
_KINDS = pl.Enum(
    [
        *("asymmetric", "cardinality", "different", "disjoint", "disjoint properties"),
        *("functional", "inverse functional", "irreflexive", "negative assertion", "nothing"),
        "unsatisfiable",
    ]
)
_APART = ("disjointWith", "complementOf")
_x, _y = pl.col(X), pl.col(Y)


def exclusions(reasoner: Reasoner) -> pl.DataFrame:
    """A row for each member of a group that could be broken, sorted.

    The columns are `group`, `kind`, `fact`, `guard` (the declaration, or null when that is a
    certain disjointness) and `room` (how many members may be true: 1, or 0).
    """
    term = reasoner.terms.standard

    def declared(
        kind: str, name: str, *key: pl.Expr, room: int = 1, object: str = Y
    ) -> pl.DataFrame:
        body = Atom(R, term["type"], term[name]), Atom(X, R, object)
        return _members(reasoner.match(kind, *body), kind, room, *key)

    ends = pl.min_horizontal(_x, _y), pl.max_horizontal(_x, _y)
    members = pl.concat(
        [
            declared("functional", "FunctionalProperty", _x, _x),
            declared("inverse functional", "InverseFunctionalProperty", _y, _y),
            declared("asymmetric", "AsymmetricProperty", *ends),
            declared("asymmetric", "AsymmetricProperty", _x, _x, room=0, object=X),
            declared("irreflexive", "IrreflexiveProperty", _x, _x, room=0, object=X),
            _disjoint(reasoner, "type", "disjoint"),
            _of_nothing(reasoner, "type", "nothing"),
            *_disjoint_properties(reasoner),
            *_denied(reasoner),
            *_cardinalities(reasoner),
        ]
    )
    return _grouped(pl.concat([_under_one_name(reasoner, members), *_different(reasoner)]))


def unsatisfiable(reasoner: Reasoner) -> pl.DataFrame:
    """As `exclusions`: the superclasses that leave a named class no possible member."""
    kind = "unsatisfiable"
    members = pl.concat([find(reasoner, "subClassOf", kind) for find in (_disjoint, _of_nothing)])
    named = ~reasoner.terms.meaning.gather(members["first"]).str.starts_with("_:")
    members = members.filter(named, pl.col("first") != reasoner.terms.standard["Nothing"])
    return _grouped(_under_one_name(reasoner, members))


def declarations(reasoner: Reasoner, members: pl.DataFrame) -> pl.DataFrame:
    """`group`, `fact`: the disjointness statements behind those `members` that have no guard."""
    members = members.filter(pl.col("guard").is_null())
    triples = members.hstack(reasoner.facts.triples()[members["fact"]])
    alone = triples.filter(kind="unsatisfiable", room=0).select("group", object="subject")
    classes = pl.concat([triples.select("group", "object"), alone])
    found = join("disjoint", classes.rename({"object": Y}), classes.rename({"object": Z}))
    found = found.join(_disjoint_pairs(reasoner), on=[Y, Z])
    return found.select("group", fact=_DECLARATION.cast(pl.Int64))


def cycles(reasoner: Reasoner) -> pl.DataFrame:
    """`start`, `fact`: a path from a node and the step back to it, with their declaration.

    Symmetric and reflexive relations are meant to have cycles, and one of subclasses or
    subproperties only says that they are equivalent.
    """
    term = reasoner.terms.standard
    meant = always_transitive(reasoner.terms) + [
        relation
        for name in ("SymmetricProperty", "ReflexiveProperty")
        for relation in reasoner.match(name, Atom(R, term["type"], term[name]))[R]
    ]
    transitive = Atom(R, term["type"], term["TransitiveProperty"])
    body = Atom(X, R, Y), Atom(Y, R, X, direct=True), transitive
    where = (*differ(X, Y), ~pl.col(R).is_in(meant))
    # Lower ids were derived sooner, so this is the shortest cycle through each node.
    matches = reasoner.match("cycle", *body, where=where).unique([X, R], keep="first")
    return pl.concat(matches.select(start="#0", fact=f"#{i}") for i in range(3)).cast(pl.Int64)


def _members(matches: pl.DataFrame, kind: str, room: int | pl.Expr, *key: pl.Expr) -> pl.DataFrame:
    numbers = matches.select(fact=_FACT, guard=_DECLARATION, first=key[0], second=key[1], room=room)
    return numbers.cast(pl.Int64).with_columns(kind=pl.lit(kind, _KINDS))[: len(matches)]


def _unguarded(matches: pl.DataFrame) -> pl.DataFrame:
    """Matches of one atom, which is then the member."""
    return matches.rename({"#0": "#1"}).with_columns(pl.lit(None).alias("#0"))


def _grouped(members: pl.DataFrame) -> pl.DataFrame:
    key = "kind", "room", "guard", "first", "second"
    members = members.sort(*key, "fact").filter(
        pl.struct(*key, "fact").rle_id().diff().ne_missing(0)
    )
    members = members.with_columns(group=pl.struct(key).rle_id().cast(pl.Int64))
    members = members.filter(pl.len().over("group") > pl.col("room"))
    return members.select("group", pl.col("kind").cast(pl.String), "fact", "guard", "room")


def _under_one_name(reasoner: Reasoner, members: pl.DataFrame) -> pl.DataFrame:
    """A fact about things with several names is there under each. Keep that under the first."""
    same = reasoner.match("same as", Atom(X, reasoner.terms.standard["sameAs"], Y))
    aliases = same.filter(reasoner.n_certain > _DECLARATION, _x > _y)[X].implode()
    if not len(aliases[0]):
        return members
    triples = reasoner.facts.triples()[members["fact"]]
    return members.filter(~triples["subject"].is_in(aliases), ~triples["object"].is_in(aliases))


def _of_nothing(reasoner: Reasoner, relation: str, kind: str) -> pl.DataFrame:
    term = reasoner.terms.standard
    found = reasoner.match(kind, Atom(X, term[relation], term["Nothing"]))
    return _members(_unguarded(found), kind, 0, _x, _FACT)


def _listed(reasoner: Reasoner, kind: str, member: str, relation: str = "members") -> pl.DataFrame:
    """`#0` and each `member` of the axioms of a kind such as `owl:AllDisjointClasses`."""
    term = reasoner.terms.standard
    body = Atom(C, term["type"], term[kind]), Atom(C, term[relation], LIST)
    found = reasoner.match(kind, *body, given=reasoner.lists.each(relation, member))
    return found.select("#0", member)


def _disjoint_pairs(reasoner: Reasoner) -> pl.DataFrame:
    atoms = (Atom(Y, reasoner.terms.standard[name], Z) for name in _APART)
    found = (reasoner.match("disjoint", atom, where=differ(Y, Z)) for atom in atoms)
    return pl.concat(pairs.select("#0", Y, Z) for pairs in found)


def _disjoint(reasoner: Reasoner, relation: str, kind: str) -> pl.DataFrame:
    """One group for each subject and set of mutually disjoint classes, not one for each pair."""
    term, pairs = reasoner.terms.standard, _disjoint_pairs(reasoner)
    certain = reasoner.n_certain > _DECLARATION
    parts = reasoner.lists.each("disjointUnionOf", Y)
    unions = reasoner.match(kind, Atom(C, term["disjointUnionOf"], LIST), given=parts)
    listed = pl.concat([_listed(reasoner, "AllDisjointClasses", Y), unions.select("#0", Y)])
    sets: list[tuple[int | None, list[int]]] = [
        *((None, clique) for clique in _cliques(pairs.filter(certain).select(Y, Z).rows())),
        *((fact, [a, b]) for fact, a, b in pairs.filter(~certain).rows()),
        *listed.group_by("#0").agg(Y).sort("#0").rows(),
    ]
    rows = [(guard, number, one) for number, (guard, many) in enumerate(sets) for one in many]
    classes = pl.DataFrame(rows, dict.fromkeys(("#0", S, Y), pl.UInt32), orient="row")
    among = classes.select(Y).unique()
    above = reasoner.match(kind, Atom(X, term[relation], Y), given=among).rename({"#0": "#1"})
    if relation == "type":
        found = join(kind, above.filter(pl.len().over(X) > 1), classes)
        return _members(found, kind, 1, _x, pl.col(S))
    # A class that is itself in the set has taken the one place.
    own = classes.select(S, _y.alias(X), room=0)
    found = join(kind, above.filter(_x != _y), classes).join(own, on=[S, X], how="left")
    return _members(found, kind, pl.col("room").fill_null(1), _x, pl.col(S))


def _cliques(pairs: list[tuple[int, int]]) -> Iterator[list[int]]:
    """Greedily split the pairs into cliques that share no pair."""
    partners: dict[int, set[int]] = defaultdict(set)
    for a, b in pairs:
        partners[a].add(b)
        partners[b].add(a)
    for first in sorted(partners):
        while candidates := partners[first]:
            clique = [first]
            while candidates:
                clique.append(min(candidates))
                candidates = candidates & partners[clique[-1]]
            for member in clique:
                partners[member].difference_update(clique)
            yield clique


def _disjoint_properties(reasoner: Reasoner) -> Iterator[pl.DataFrame]:
    kind, link = "disjoint properties", reasoner.terms.standard["propertyDisjointWith"]
    sides = (reasoner.match(kind, atom) for atom in (Atom(R, link, S), Atom(S, link, R)))
    listed = _listed(reasoner, "AllDisjointProperties", R)
    relations = pl.concat([listed, *(side.select("#0", R) for side in sides)])
    facts = reasoner.match(kind, Atom(X, R, Y), given=relations.select(R).unique())
    yield _members(join(kind, facts.rename({"#0": "#1"}), relations), kind, 1, _x, _y)


def _denied(reasoner: Reasoner) -> Iterator[pl.DataFrame]:
    kind, term = "negative assertion", reasoner.terms.standard
    about = Atom(C, term["sourceIndividual"], X), Atom(C, term["assertionProperty"], R)
    for target in "targetIndividual", "targetValue":
        found = reasoner.match(kind, Atom(C, term[target], Y), Atom(X, R, Y), *about)
        yield _members(found, kind, 0, _x, _y)


def _cardinalities(reasoner: Reasoner) -> Iterator[pl.DataFrame]:
    """Restrictions to one value or none. The guard is that the subject is of that class."""
    kind, term = "cardinality", reasoner.terms.standard
    body = Atom(X, term["type"], C), Atom(X, R, Y), Atom(C, term["onProperty"], R)
    counted = Atom(Y, term["type"], D), Atom(C, term["onClass"], D)
    for room in 0, 1:
        for name in "maxCardinality", "cardinality":
            found = reasoner.match(kind, *body, Atom(C, term[name], term[str(room)]))
            yield _members(found, kind, room, _x, pl.col(R))
        for name in "maxQualifiedCardinality", "qualifiedCardinality":
            limit, sure = Atom(C, term[name], term[str(room)]), pl.col("#3") < reasoner.n_certain
            anything = Atom(C, term["onClass"], term["Thing"])
            for found in (
                reasoner.match(kind, *body, *counted, limit, where=(sure,)),
                reasoner.match(kind, *body, anything, limit),
            ):
                yield _members(found, kind, room, _x, pl.col(R))


def _different(reasoner: Reasoner) -> Iterator[pl.DataFrame]:
    kind, term = "different", reasoner.terms.standard
    same = reasoner.match(kind, Atom(X, term["sameAs"], Y), where=differ(X, Y))
    same = same.rename({"#0": "#1"})
    apart = reasoner.match(kind, Atom(X, term["differentFrom"], Y))
    yield _members(same.join(apart, on=[X, Y]), kind, 0, _x, _y)
    itself = apart.filter(_x == _y).join(same, on=X, how="anti")
    yield _members(_unguarded(itself), kind, 0, _x, _y)
    for relation in "members", "distinctMembers":
        listed = _listed(reasoner, "AllDifferent", X, relation)
        found = same.join(listed, on=X).join(listed.rename({X: Y}), on=["#0", Y])
        yield _members(found, kind, 0, _x, _y)
