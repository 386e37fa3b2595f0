"""The knowledge base, and the numbered rows that a scorer works on.

A type is an object of one relation. A subject's types in one relation are its candidates, which
are judged against each other and so are always scored together.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.relevance.tables import PAIR

TYPE = ["relation", "object_key"]
FACT = ["subject_key", *TYPE]


@dataclass(frozen=True)
class KnowledgeBase:
    facts: pl.DataFrame  # subject_key, relation, object_key
    types: pl.DataFrame  # relation, object_key; a type's position is its id
    aliases: pl.DataFrame  # object_key, alias

    @classmethod
    def empty(cls) -> Self:
        def table(columns: list[str]) -> pl.DataFrame:
            return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))

        return cls(table(FACT), table(TYPE), table(["object_key", "alias"]))

    def plus(self, table: pl.DataFrame) -> Self:
        """With the facts of `table`. Existing types keep their ids."""
        new = table.select(TYPE).unique().join(self.types, on=TYPE, how="anti").sort(TYPE)
        facts = pl.concat([self.facts, table.select(FACT)]).unique()
        return replace(self, facts=facts, types=pl.concat([self.types, new]))

    def place(self, table: pl.DataFrame) -> pl.DataFrame:
        """`table` with the relation of each row, since the Cup's files do not name it.

        The relation that holds the pair wins, then one that has the object. Between equals, the
        subject's other rows decide, and then the whole table. A relation that `table` does name
        stays apart if it shares no object with ours.
        """
        relations = self.types.select("relation").unique(maintain_order=True)
        given = pl.col("relation") if "relation" in table else pl.lit(None, pl.String)
        rows = table.select(*PAIR, given=given).with_row_index().join(relations, how="cross")
        fit = pl.sum_horizontal(4 * (pl.col("given") == pl.col("relation")), "pair", "object")
        best = (
            rows.join(self.facts.with_columns(pair=2), on=FACT, how="left")
            .join(self.types.with_columns(object=1), on=TYPE, how="left")
            .with_columns(fit=fit)
            .with_columns(
                near=pl.col("fit").sum().over("subject_key", "relation"),
                overall=pl.col("fit").sum().over("relation"),
            )
            .sort("index", "fit", "near", "overall", "relation")
            .filter(pl.col("index").is_last_distinct())
        )
        foreign = pl.col("given").is_not_null() & (pl.col("fit").max().over("given") == 0)
        return table.with_columns(
            best.select(relation=pl.when(foreign).then("given").otherwise("relation"))
        )


class Candidates:
    """All candidates of the subjects in `asked`, as rows sorted by subject, relation and type."""

    def __init__(self, kb: KnowledgeBase, asked: pl.DataFrame) -> None:
        whole = kb.plus(asked)
        self.subjects = whole.facts["subject_key"].unique().sort()
        self.types = whole.types.with_row_index("type")
        self._aliases = kb.aliases
        self.facts = self._numbered(kb.facts).sort("subject", "type")  # `asked` teaches nothing
        wanted = whole.facts.join(asked, on=["subject_key", "relation"], how="semi")
        self.rows = (
            self._numbered(wanted)
            .sort("subject", "relation", "type")
            .with_columns(group=pl.struct("subject", "relation").rle_id())
            .with_row_index("row")
        )
        self.asked: Bools = np.zeros(len(self.subjects), np.bool_)
        self.asked[self.rows["subject"].to_numpy()] = True
        keys = self._key(self.rows["subject"].to_numpy(), self.rows["type"].to_numpy())
        self._order = np.argsort(keys)
        self._keys = keys[self._order]

    @cached_property
    def names(self) -> pl.DataFrame:
        """`type` and `name`: each type's own name and its aliases."""
        own = self.types.select("type", name="object_key")
        other = self.types.join(self._aliases, on="object_key").select("type", name="alias")
        return pl.concat([own, other]).unique().sort("type", "name")

    @cached_property
    def single(self) -> pl.DataFrame:
        """The facts that are a subject's only one in their relation, and so surely primary."""
        return self.facts.filter(pl.len().over("subject", "relation") == 1)

    @cached_property
    def relation(self) -> Ints:
        """Each row's relation as the id of its first type, which later additions leave alone."""
        first = self.types.select(pl.col("type").min().over("relation")).to_series()
        return first[self.rows["type"]].to_numpy()

    def difficulty(self, sentences: Ints) -> pl.DataFrame:
        """Fiddlehead's three crowdsourcing features of each row, given each subject's sentences."""
        return self.rows.select(
            popularity=sentences[self.rows["subject"].to_numpy()],
            familiarity=self.per_type(self.facts)[self.rows["type"].to_numpy()],
            options=pl.len().over("group"),
        )

    def rows_of(self, table: pl.DataFrame) -> Ints:
        """The row of each fact of `table`."""
        numbered = self._numbered(table)
        return self.find(numbered["subject"].to_numpy(), numbered["type"].to_numpy())

    def find(self, subject: Ints, type: Ints) -> Ints:
        """The row of each subject and type, or -1."""
        keys = self._key(subject, type)
        place = np.searchsorted(self._keys, keys) % len(self._keys)
        return np.where(self._keys[place] == keys, self._order[place], -1)

    def per_type(self, facts: pl.DataFrame) -> Ints:
        """How many of `facts` each type has."""
        return np.bincount(facts["type"].to_numpy(), minlength=len(self.types))

    def _key(self, subject: Ints, type: Ints) -> Ints:
        return subject.astype(np.int64) * len(self.types) + type

    def _numbered(self, facts: pl.DataFrame) -> pl.DataFrame:
        subjects = self.subjects.to_frame().with_row_index("subject")
        return (
            facts.select(FACT)
            .join(subjects, on="subject_key", maintain_order="left")
            .join(self.types, on=TYPE, maintain_order="left")
            .select("subject", "relation", "type")
        )
