"""What the graph says of the objects of claims: how many there can be, and which hold which."""

import polars as pl

from cobayes.graph.evidence.coded import Coded
from cobayes.graph.terms.spelling import local_name
from cobayes.inputs import TRIPLE
from cobayes.model.claims.evidence import MULTI_VALUED
from cobayes.rdf import RDFS, SKOS

# Local names in lower case and without `_`, as in Dublin Core, SKOS, DBpedia, schema.org,
# GeoNames, GeoSPARQL and Wikidata.
_UPWARD = (
    "in|within|sfwithin|(is)?partof|(is)?locatedin|containedin(place)?|broader(transitive)?|"
    "subclassof|country|state|region|county|continent|parent(feature|country|adm[1-4])|"
    "p17|p30|p131|p279|p361"
)
_DOWNWARD = "(sf)?contains(place)?|haspart|narrower(transitive)?|p150|p527"
_ORDERS = "before|after|ancestor|descendant|preced|succe|follow|than|sameas|equivalent"
_MANY = [RDFS + "seeAlso", SKOS + "altLabel", SKOS + "hiddenLabel"]
_STANDARD_MANY = ("type", "subClassOf", "subPropertyOf", "sameAs", "differentFrom", "disjointWith")
_DEEPEST = 30
_LEAST_SUBJECTS = 50  # that show whether a relation has one object
_LEAST_FOUND = 0.25  # of the graph's objects for the claimed subjects


def has_many(coded: Coded, relation: pl.Series) -> pl.Series:
    """Whether each relation has many objects, by its nature or by declaration."""
    built_in = [coded.terms.standard[name] for name in _STANDARD_MANY]
    declared = relation.is_in([*built_in, *coded.declared("MultiValuedProperty")])
    return declared | coded.terms.meaning.gather(relation).is_in(_MANY)


def trusted_rivals(coded: Coded, claimed: pl.DataFrame) -> pl.DataFrame:
    """The graph's own objects for the subjects and relations of the `claimed` statements.

    Only those that are no items, and only of relations that have one object throughout the graph.
    Where the items hardly ever have the graph's object, they spell it otherwise or were chosen for
    being new, and a difference shows nothing.
    """
    pair, is_item = ["subject", "relation"], pl.col("code").is_not_null()
    graph = coded.graph.join(claimed, on="relation", how="semi").unique()
    sizes = graph.group_by(pair).len().group_by("relation")
    shown = sizes.agg(several=(pl.col("len") > 1).mean(), subjects=pl.len())
    single = shown.filter(pl.col("subjects") >= _LEAST_SUBJECTS, pl.col("several") <= MULTI_VALUED)
    graph = graph.join(single, on="relation", how="semi").join(claimed, on=pair, how="semi")
    graph = graph.filter(~has_many(coded, graph["relation"])).join(coded.items, TRIPLE, "left")
    is_comparable = ((is_item.sum() + 1) / pl.len() >= _LEAST_FOUND).over("relation")
    return graph.filter(is_comparable, ~is_item).select(TRIPLE).sort(TRIPLE)


def nested(coded: Coded, candidates: pl.DataFrame) -> pl.DataFrame:
    """`specific, general`: rows of one `pair`, of whose objects the second holds the first.

    The links are those of the trusted graph, and those of the `candidates` that are `asserted`.
    And by its `value`, a year holds its months, days and instants.
    """
    rows = candidates.select("object", "pair").with_row_index("row")
    rows = rows.filter(pl.len().over("pair") > 1)
    links = pl.concat(
        _links(coded, table) for table in (coded.graph, candidates.filter("asserted"))
    )
    ends = ["start", "node"]
    reached = found = rows.select(start="object", node="object").unique()
    for _ in range(_DEEPEST):
        found = found.join(links, on="node").select("start", node="above").unique()
        found = found.join(reached, on=ends, how="anti")
        if found.is_empty():
            break
        reached = pl.concat([reached, found])
    reached = reached.filter(pl.col("node").is_in(rows["object"].implode()))
    # Things that contain each other, as each does itself, are in no order.
    reached = reached.join(reached, left_on=ends, right_on=ends[::-1], how="anti")
    above = rows.join(reached, left_on="object", right_on="start")
    above = above.join(rows, left_on=["pair", "node"], right_on=["pair", "object"])
    both = (
        each.select(specific="row", general="row_right") for each in (above, _periods(candidates))
    )
    return pl.concat(both).unique().sort(pl.all())


def _periods(candidates: pl.DataFrame) -> pl.DataFrame:
    """The `row` of a date or an instant, with each `row_right` that gives less of it."""
    rows, value = candidates.select("pair", "value").with_row_index("row"), pl.col("value")
    dates = rows.filter(value.str.contains(r"^\d{4}-\d\d"))
    parts = (
        dates.filter(value.str.len_bytes() > n).with_columns(value.str.head(n)) for n in (4, 7, 10)
    )
    return pl.concat(parts).join(rows, on=["pair", "value"])


def _links(coded: Coded, triples: pl.DataFrame) -> pl.DataFrame:
    """`node, above`, by relations that are named for containment, or transitive and no order."""
    used, meaning = triples["relation"].unique(), pl.col("meaning")
    names = used.to_frame().with_columns(meaning=coded.terms.meaning.gather(used))
    name = local_name(meaning).fill_null(meaning).str.to_lowercase().str.replace_all("[_ ]", "")
    transitive = {*coded.declared("TransitiveProperty")} - {*coded.declared("SymmetricProperty")}
    is_down = name.str.contains(f"^({_DOWNWARD})$")
    is_up = pl.col("relation").is_in(list(transitive)) & ~is_down & ~name.str.contains(_ORDERS)
    is_up |= name.str.contains(f"^({_UPWARD})$")
    up, down = (triples.join(names.filter(way), "relation", how="semi") for way in (is_up, is_down))
    return pl.concat(
        [up.select(node="subject", above="object"), down.select(node="object", above="subject")]
    )
