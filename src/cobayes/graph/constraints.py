"""What cannot be true together, as groups of facts of which at most one holds."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from cobayes.graph.joins import Atom, Pattern, join
from cobayes.graph.reasoner import Reasoner
from cobayes.graph.rules import R, S, X, Y, Z, always_transitive, differ

_DECLARATION, _FACT = pl.col("#0"), pl.col("#1")
_KINDS = pl.Enum(["asymmetric", "disjoint", "functional", "inverse functional", "irreflexive"])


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
        return _members(reasoner.matcher.all(Pattern(kind, body)), kind, room, *key)

    x, y = pl.col(X), pl.col(Y)
    members = pl.concat(
        [
            declared("functional", "FunctionalProperty", x, x),
            declared("inverse functional", "InverseFunctionalProperty", y, y),
            declared(
                "asymmetric", "AsymmetricProperty", pl.min_horizontal(x, y), pl.max_horizontal(x, y)
            ),
            declared("asymmetric", "AsymmetricProperty", x, x, room=0, object=X),
            declared("irreflexive", "IrreflexiveProperty", x, x, room=0, object=X),
            _disjoint(reasoner),
        ]
    )
    key = "kind", "room", "guard", "first", "second"
    members = members.sort(*key, "fact").with_columns(group=pl.struct(key).rle_id().cast(pl.Int64))
    members = members.filter(pl.len().over("group") > pl.col("room"))
    return members.select("group", pl.col("kind").cast(pl.String), "fact", "guard", "room")


def declarations(reasoner: Reasoner, members: pl.DataFrame) -> pl.DataFrame:
    """`group`, `fact`: the disjointness statements behind those `members` that have no guard."""
    pair = Atom(Y, reasoner.terms.standard["disjointWith"], Z)
    pairs = reasoner.matcher.all(Pattern("disjoint", (pair,)))
    members = members.filter(pl.col("guard").is_null())
    classes = members.select("group", reasoner.facts.triples()["object"].gather(members["fact"]))
    found = join("disjoint", classes.rename({"object": Y}), classes.rename({"object": Z}))
    return found.join(pairs, on=[Y, Z]).select("group", fact=_DECLARATION.cast(pl.Int64))


def cycles(reasoner: Reasoner) -> pl.DataFrame:
    """`start`, `fact`: a path from a node and the step back to it, with their declaration.

    Relations that are declared symmetric or reflexive are meant to have cycles.
    """
    term, match = reasoner.terms.standard, reasoner.matcher.all
    built_in = always_transitive(reasoner.terms)
    meant = [
        relation
        for name in ("SymmetricProperty", "ReflexiveProperty")
        for relation in match(Pattern(name, (Atom(R, term["type"], term[name]),)))[R]
    ]
    patterns = [((Atom(X, r, Y), Atom(Y, r, X, direct=True)), ()) for r in built_in]
    loop = (
        Atom(X, R, Y),
        Atom(Y, R, X, direct=True),
        Atom(R, term["type"], term["TransitiveProperty"]),
    )
    found = []
    for body, where in [*patterns, (loop, (~pl.col(R).is_in(meant + built_in),))]:
        matches = match(Pattern("cycle", body, (*differ(X, Y), *where)))
        # Lower ids were derived sooner, so this is the shortest cycle through each node.
        matches = matches.unique([name for name in (X, R) if name in matches], keep="first")
        found += [matches.select(start="#0", fact=f"#{i}") for i in range(len(body))]
    return pl.concat(found).cast(pl.Int64)


def _members(matches: pl.DataFrame, kind: str, room: int, *key: pl.Expr) -> pl.DataFrame:
    numbers = matches.select(fact=_FACT, guard=_DECLARATION, first=key[0], second=key[1])
    return numbers.cast(pl.Int64).with_columns(
        kind=pl.lit(kind, _KINDS), room=pl.lit(room, pl.UInt8)
    )


def _disjoint(reasoner: Reasoner) -> pl.DataFrame:
    """One group for each subject and set of mutually disjoint classes, not one for each pair."""
    term, match = reasoner.terms.standard, reasoner.matcher.all
    pairs = match(Pattern("disjoint", (Atom(Y, term["disjointWith"], Z),), differ(Y, Z)))
    certain = reasoner.n_certain > _DECLARATION
    sets: list[tuple[int | None, list[int]]] = [
        *((None, clique) for clique in _cliques(pairs.filter(certain).select(Y, Z).rows())),
        *((fact, [a, b]) for fact, a, b in pairs.filter(~certain).select("#0", Y, Z).rows()),
        *_listed_as_disjoint(reasoner),
    ]
    rows = [(guard, number, one) for number, (guard, many) in enumerate(sets) for one in many]
    classes = pl.DataFrame(rows, dict.fromkeys(("#0", S, Y), pl.UInt32), orient="row")
    typed = Pattern(
        "disjoint", (Atom(X, term["type"], Y),), (pl.col(Y).is_in(classes[Y].implode()),)
    )
    types = match(typed).rename({"#0": "#1"}).filter(pl.len().over(X) > 1)
    return _members(join("disjoint", types, classes), "disjoint", 1, pl.col(X), pl.col(S))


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


def _listed_as_disjoint(reasoner: Reasoner) -> Iterator[tuple[int, list[int]]]:
    """The members of each `owl:AllDisjointClasses`, which is how editors save three or more."""
    term, match = reasoner.terms.standard, reasoner.matcher.all
    body = Atom(X, term["type"], term["AllDisjointClasses"]), Atom(X, term["members"], Y)
    lists = match(Pattern("disjoint", body))
    cells = match(Pattern("disjoint", (Atom(X, term["first"], Y), Atom(X, term["rest"], Z))))
    following = {cell: (member, rest) for cell, member, rest in cells.select(X, Y, Z).rows()}
    for declaration, cell in lists.select("#0", Y).rows():
        members = {}
        while cell in following and cell not in members:
            members[cell] = following[cell][0]
            cell = following[cell][1]
        yield declaration, sorted(set(members.values()))
