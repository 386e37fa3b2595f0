import pytest

PREFIXES = """@prefix : <urn:t:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@pytest.fixture
def turtle(tmp_path):
    """Save Turtle, with the usual prefixes declared."""

    def save(text, name="graph.ttl"):
        (tmp_path / name).write_text(PREFIXES + text, encoding="utf-8")
        return tmp_path / name

    return save


def entailed(facts):
    """The closure by the rules as the paper and OWL state them, with no thought for speed."""
    facts = set(facts)
    while True:
        new = set()
        for x, r, y in facts:
            if (r, "type", "SymmetricProperty") in facts:
                new.add((y, r, x))
            transitive = (
                r in ("subClassOf", "subPropertyOf") or (r, "type", "TransitiveRel") in facts
            )
            for a, b, c in facts:
                if a == y and ((r, b) == ("type", "subClassOf") or (transitive and b == r)):
                    new.add((x, r, c))
                if a == r and b in ("subPropertyOf", "inverseOf", "hasDomain", "hasRange"):
                    heads = (x, c, y), (y, c, x), (x, "type", c), (y, "type", c)
                    new.add(heads[("subPropertyOf", "inverseOf", "hasDomain", "hasRange").index(b)])
                if (b, c) == ("inverseOf", r):
                    new.add((y, a, x))
        if new <= facts:
            return facts
        facts |= new


@pytest.fixture(scope="session")
def naive_closure():
    return entailed


@pytest.fixture(scope="session")
def statements():
    """A strategy for statements over so few terms that the rules meet each other."""
    from hypothesis import strategies as st

    def of(*choices):
        return st.tuples(*map(st.sampled_from, choices))

    return st.one_of(
        of("bcd", "pq", "bcd"),
        of("bcd", "pq", "bcd"),
        of("bcd", ["type", "subClassOf"], "bcd"),
        of("pq", ["type"], ["TransitiveRel", "SymmetricProperty"]),
        of("pq", ["subPropertyOf", "inverseOf"], "pq"),
        of("pq", ["hasDomain", "hasRange"], "bcd"),
    )
