"""Terms as integer codes."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cobayes.graph.terms.identity import preferred_names, value_of
from cobayes.graph.terms.spelling import PAPER, STANDARD, local_name, meanings
from cobayes.inputs import TRIPLE
from cobayes.rdf import PREFIXES, XSD, abbreviated

Codes = NDArray[np.int64]

_MEANING, _SPELLING = pl.col("meaning"), pl.col("spelling")
_CONSTANTS = STANDARD | {count: f'"{count}"^^<{XSD}integer>' for count in "01"}


def codes(column: pl.Series) -> Codes:
    return column.to_numpy().astype(np.int64)


class Terms:
    """The terms of some tables. Codes follow the order of the meanings, not of any rows.

    Terms share a code if they are `equal` as a *spelling* of one term; or in *value*, as are
    "01"^^xsd:int and 1; or as *claims*, which compare values loosely and merge the names that the
    trusted `graph` says are the same.
    """

    def __init__(
        self,
        tables: Sequence[pl.DataFrame],
        prefixes: Mapping[str, str],
        *,
        equal: Literal["spelling", "value", "claims"],
        graph: pl.DataFrame | None = None,
    ) -> None:
        self.prefixes = {**PREFIXES, **prefixes}
        terms = meanings(tables, prefixes)
        self.readings = terms.select("spelling", "meaning", "bare")
        merged = terms["meaning"]
        if graph is not None and (names := preferred_names(graph, terms)):
            merged = merged.replace(names)
        terms = terms.with_columns(sense=_as_standard(merged), alias=merged != terms["meaning"])
        if equal != "spelling":
            value = value_of(terms.with_columns(meaning=merged), loose=equal == "claims")
            terms = terms.with_columns(sense=pl.coalesce(value, "sense"))
        standard = pl.DataFrame({"sense": list(_CONSTANTS.values())})
        standard = standard.with_columns(spelling="sense", meaning="sense", subject=False)
        first_table = pl.col("tables").bitwise_trailing_zeros()
        terms = pl.concat([terms.with_columns(first_table), standard], how="diagonal")
        terms = terms.sort("sense", "alias", "tables", "spelling", nulls_last=True)
        terms = terms.with_columns(code=pl.col("sense").rle_id())
        self._codes = terms.select("spelling", "code").unique("spelling", keep="first")
        shown = terms.filter(pl.col("code").is_first_distinct())
        self.spelling, self.meaning = shown["spelling"], shown["meaning"]
        iris = pl.Series(list(_CONSTANTS.values()))
        self.standard = dict(zip(_CONSTANTS, self.code(iris).tolist(), strict=True))

        literal = self.meaning.str.starts_with('"').to_numpy()
        # Some tables number their entities or relations, and then no number is just a value.
        numbered = terms.select((pl.col("subject") & _MEANING.str.starts_with('"')).any()).item()
        self.can_be_subject = ~literal | numbered
        self.can_be_relation = self.can_be_subject & ~self.meaning.str.starts_with("_:").to_numpy()

    def code(self, spellings: pl.Series) -> Codes:
        table = spellings.to_frame("spelling")
        return codes(table.join(self._codes, "spelling", how="left", maintain_order="left")["code"])

    def spelled(self, triples: pl.DataFrame) -> pl.DataFrame:
        """`triples` with their codes as the user's spellings."""
        return triples.with_columns(self.spelling.gather(triples[c]).alias(c) for c in TRIPLE)

    def words(self, terms: pl.Series) -> pl.Series:
        """The shortest spelling of each code."""
        short = pl.coalesce(abbreviated(_SPELLING, self.prefixes), _SPELLING)
        short = short.str.replace(rf'"\^\^<{XSD}(\w+)>$', '"^^xsd:$1')
        return self.spelling.gather(terms).to_frame().select(short).to_series()

    def sentences(self, triples: pl.DataFrame, instead: Mapping[int, str] = {}) -> pl.Series:
        """Each coded triple as one short line, with other words `instead` for some codes."""
        used = np.unique(np.concatenate([triples[column].to_numpy() for column in TRIPLE]))
        words = self.words(pl.Series(used))
        if instead:
            words = words.scatter(np.searchsorted(used, list(instead)), list(instead.values()))
        parts = [words.gather(np.searchsorted(used, triples[column])) for column in TRIPLE]
        return parts[0] + " " + parts[1] + " " + parts[2]


def _as_standard(meaning: pl.Series) -> pl.Series:
    """The paper's names as the standard's. Many vocabularies have a `type` that is not RDF's,
    so it counts only in a namespace that has another of those names."""
    named = meaning.filter(meaning.str.contains(f'^[^"].*[/#:]({"|".join(PAPER)})$'))
    pairs = named.to_frame().select(_MEANING, name=local_name(_MEANING)).rows()
    aliases = {iri: PAPER[name] for iri, name in pairs if name in PAPER}
    spaces = [iri.removesuffix(name) for iri, name in pairs if aliases.get(iri, iri) != iri]
    aliases |= {space + "type": STANDARD["type"] for space in spaces}
    return meaning.replace(aliases) if aliases else meaning
