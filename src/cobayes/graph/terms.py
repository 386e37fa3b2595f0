"""Terms as integer codes."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from cobayes.graph.facts import Codes, codes
from cobayes.graph.spelling import PAPER, STANDARD, local_name, meanings
from cobayes.inputs import TRIPLE
from cobayes.rdf import PREFIXES, XSD, abbreviated, turtle_literal

_MEANING, _SPELLING = pl.col("meaning"), pl.col("spelling")
_NUMBER = (
    r'^"\+?(?P<sign>-?)0*(?P<whole>[0-9]+)(?:\.(?P<part>[0-9]*?)0*)?"\^\^<'
    + XSD
    + r"(?:decimal|double|float|(?:unsigned)?(?i:long|int|short|byte)|\w*[iI]nteger)>$"
)


class Terms:
    """The terms of some tables. Codes follow the order of the meanings, not of any rows.

    With `by_value`, numeric literals that are equal share a code, so that "01"^^xsd:int and 1
    are never two values of a functional property.
    """

    def __init__(
        self, tables: Sequence[pl.DataFrame], prefixes: Mapping[str, str], *, by_value: bool
    ) -> None:
        self.prefixes = {**PREFIXES, **prefixes}
        terms = meanings(tables, prefixes)
        terms = terms.with_columns(sense=_as_standard(terms["meaning"]))
        if by_value:
            terms = terms.with_columns(sense=pl.coalesce(_value(), "sense"))
        standard = pl.DataFrame({"sense": list(STANDARD.values())})
        standard = standard.with_columns(spelling="sense", meaning="sense", subject=False)
        first_table = pl.col("tables").bitwise_trailing_zeros()
        terms = pl.concat([terms.with_columns(first_table), standard], how="diagonal")
        terms = terms.sort("sense", "tables", "spelling", nulls_last=True)
        terms = terms.with_columns(code=pl.col("sense").rle_id())
        self._codes = terms.select("spelling", "code").unique("spelling")
        shown = terms.filter(pl.col("code").is_first_distinct())
        self.spelling, self.meaning = shown["spelling"], shown["meaning"]
        iris = pl.Series(list(STANDARD.values()))
        self.standard = dict(zip(STANDARD, self.code(iris).tolist(), strict=True))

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

    def sentences(self, triples: pl.DataFrame) -> pl.Series:
        """Each coded triple as one short line."""
        used = np.unique(np.concatenate([triples[column].to_numpy() for column in TRIPLE]))
        short = pl.coalesce(abbreviated(_SPELLING, self.prefixes), _SPELLING)
        words = self.spelling.gather(used).to_frame().select(short).to_series()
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


def _value() -> pl.Expr:
    """The plainest spelling of a number that was given as a typed literal."""
    number = _MEANING.str.extract_groups(_NUMBER).struct
    part = ("." + number["part"].replace("", None)).fill_null("")
    plain = turtle_literal(number["sign"] + number["whole"] + part)
    return pl.when(_MEANING.is_in(_MEANING.filter(~pl.col("bare")).implode())).then(plain)
