"""From the trusted graph to its term, and from that term's findings to words."""

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.dataset import Dataset
from cobayes.graph.evidence.coded import Coded, is_claimed, teachers
from cobayes.graph.terms.coding import Terms, codes
from cobayes.inputs import TRIPLE
from cobayes.model.plausibility import Patterns, Plausibility
from cobayes.model.plausibility.neighbours import Graph
from cobayes.model.plausibility.patterns import FEATURES, Findings
from cobayes.rdf import OWL, RDF, RDFS

LEAST_STATEMENTS = 50
"""Of an item's relation in the graph; fewer show no pattern."""

_SENTENCES = {
    "like subject": (
        "About {s_share}% of the entities like {s} have it, as in {s_like} {r} {o}.",
        "No entity like {s} has it.",
    ),
    "like object": (
        "{s} has about {o_share}% of the entities like {o}, as in {s} {r} {o_like}.",
        "{s} has nothing like {o}.",
    ),
    "link": (
        "The graph holds {link}, which often goes with {r}.",
        "No statement joins {s} and {o} in a way that goes with {r}.",
    ),
    "path": (
        "The graph holds {path}, which often goes with {r}.",
        "No path joins {s} and {o} in a way that goes with {r}.",
    ),
    "clue": (
        "{backers} of {peers} others have it, among those with '{clue}' and any {r}.",
        "Nothing that the graph holds of {s} goes with it.",
    ),
}


class GraphEvidence(Plausibility):
    """`Plausibility` that can say why."""

    def __init__(
        self, found: Findings, items: pl.DataFrame, relations: Ints, terms: Terms, dataset: Dataset
    ) -> None:
        """`items` and `relations`, which are those of the model, are in the codes of `terms`."""
        code, relation = codes(items["code"]), np.searchsorted(relations, codes(items["relation"]))
        super().__init__(found, code, relation, is_claimed(dataset)[code], teachers(dataset))
        self._triples, self._relations, self._terms = items.select(TRIPLE), relations, terms

    def reasons(self) -> pl.DataFrame:
        """`code, kind, statements, log_odds`. What they leave of the term is its correction."""
        found = self.findings
        subject, relation, object = map(self._terms.words, self._triples)
        words = pl.DataFrame({"s": subject, "r": relation, "o": object})
        for end, name in enumerate("so"):
            example = self._words(found.example[:, end])
            share = pl.Series(np.rint(100 * found.share[:, end]).astype(int))
            words = words.with_columns(example.alias(f"{name}_like"), share.alias(f"{name}_share"))
        steps = self._steps(found.paths[:, 0, 0], subject, object)
        between = self._words(found.paths[:, 1, 1])
        path = self._steps(found.paths[:, 1, 0], subject, between) + " and "
        path += self._steps(found.paths[:, 1, 2], between, object)
        label, other, peers, backers = found.clue.T
        anyone = pl.repeat("…", len(label), eager=True)
        clue = self._steps(np.where(backers > 0, label, -1), anyone, self._words(other))
        words = words.with_columns(link=steps, path=path, clue=clue, peers=peers, backers=backers)
        tables = (
            words.select(
                code=self.items,
                kind=pl.lit(kind),
                statements=pl.coalesce(map(pl.format, _SENTENCES[kind])),
                log_odds=part,
            )
            for kind, part in zip(FEATURES, found.parts.T, strict=True)
        )
        return pl.concat(tables).filter(pl.col("log_odds").abs() >= 0.02)

    def _words(self, terms: Ints) -> pl.Series:
        used, place = np.unique(terms, return_inverse=True)
        return self._terms.words(pl.Series(used, dtype=pl.Int64).replace(-1, None)).gather(place)

    def _steps(self, label: Ints, start: pl.Series, end: pl.Series) -> pl.Series:
        """Links as statements; null for the label -1."""
        relation = self._words(np.where(label < 0, -1, self._relations[label // 2]))
        forward = pl.Series(label % 2 == 0)
        return start.zip_with(forward, end) + " " + relation + " " + end.zip_with(forward, start)


def build_plausibility(coded: Coded, dataset: Dataset) -> GraphEvidence | None:
    """None unless the graph has something to say of an item. Schema and values are left out."""
    if len(coded.graph) < LEAST_STATEMENTS:
        return None
    terms = coded.terms
    is_schema = terms.meaning.str.contains_any([OWL, RDF, RDFS]).to_numpy(writable=True)
    is_schema[list(terms.standard.values())] = True
    is_thing = terms.can_be_subject & ~is_schema
    is_schema[terms.standard["type"]] = False

    def facts(table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(~is_schema[codes(table["relation"])] & is_thing[codes(table["object"])])

    graph, items = facts(coded.graph).unique().sort(TRIPLE), facts(coded.items)
    relations, count = np.unique(codes(graph["relation"]), return_counts=True)
    items = items.filter(np.isin(codes(items["relation"]), relations[count >= LEAST_STATEMENTS]))
    ends = np.zeros(len(is_thing), np.bool_)
    ends[codes(graph["subject"])] = ends[codes(graph["object"])] = True
    items = items.filter(ends[codes(items["subject"])] & ends[codes(items["object"])])
    if items.is_empty():
        return None
    entities, place = np.flatnonzero(ends), np.cumsum(ends) - 1

    def numbered(table: pl.DataFrame) -> Ints:
        subject, relation, object = (codes(table[column]) for column in TRIPLE)
        return np.column_stack(
            [place[subject], np.searchsorted(relations, relation), place[object]]
        )

    known, asked = Graph(numbered(graph), len(entities)), numbered(items)
    patterns = Patterns.learned_from(known, len(relations))
    if patterns is None or not (found := patterns.find(known.links(), asked)).log_odds.any():
        return None
    for named in found.example, found.paths[:, :, 1], found.clue[:, 1]:
        named[named >= 0] = entities[named[named >= 0]]
    return GraphEvidence(found, items, relations, terms, dataset)
