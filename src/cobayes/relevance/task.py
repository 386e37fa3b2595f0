"""The user's inputs, read, checked and numbered."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from cobayes.compute import Progress
from cobayes.errors import InputError
from cobayes.io.read import Source, source_name
from cobayes.io.read.formats import is_path, source_list
from cobayes.relevance import tables
from cobayes.relevance.candidates import FACT, Candidates, KnowledgeBase
from cobayes.relevance.default import DefaultScorer
from cobayes.relevance.scorer import Scorer, Tables, require
from cobayes.relevance.text.corpus import Corpus

Sources = Source
"""One source, or a list of them."""

MODELS = ("default", "fiddlehead", "fiddlehead-relevance")

_MOST_TRAINING = 100_000  # rows


class Task:
    """`train` and `pairs` have the columns of `read_pairs`, a `relation` and a candidate `row`."""

    def __init__(
        self,
        *,
        pairs: Source | None = None,
        train: Sources | None,
        kb: Sources | None,
        sentences: str | os.PathLike[str] | None,
        descriptions: Sources | None = None,
        aliases: Sources | None = None,
        true: str | None = None,
        saved: KnowledgeBase | None = None,
        progress: Progress,
    ) -> None:
        if pairs is None and not source_list(train):
            raise InputError("no training scores. Give --train.")
        if sentences is not None and not Path(sentences).exists():
            raise InputError(f"{sentences}: no such file. Check the path.")
        progress("Reading tables", 0, 1)
        self._kb_given = saved is not None or bool(source_list(kb))
        self.kb = saved or KnowledgeBase.empty()
        for source in source_list(kb):
            self._add(tables.read_pairs(source), source, may_join=saved is not None)
        scored = [
            self._add(tables.read_training(source, true), source, may_join=True)
            for source in source_list(train)
        ]
        if pairs is not None and self.kb.facts.is_empty():
            self._add(tables.read_pairs(pairs), pairs, may_join=False)
        named = (tables.read_aliases(source) for source in source_list(aliases))
        self.kb = replace(self.kb, aliases=pl.concat([self.kb.aliases, *named]).unique())

        self.train = pl.concat(scored, how="diagonal_relaxed") if scored else pl.DataFrame()
        if len(self.train) > _MOST_TRAINING:
            raise InputError(f"over {_MOST_TRAINING:,} training scores. Train on a sample of them.")
        self.pairs = pl.DataFrame() if pairs is None else self._placed(pairs)
        asked = [table.select(FACT) for table in (self.train, self.pairs) if table.width]
        self.candidates = Candidates(self.kb, pl.concat(asked))
        self.train, self.pairs = (
            table.with_columns(row=self.candidates.rows_of(table)) if table.width else table
            for table in (self.train, self.pairs)
        )

        texts = [tables.read_descriptions(source) for source in source_list(descriptions)]
        self.text_given = sentences is not None or bool(texts)
        self.corpus = Corpus(
            self.candidates.subjects,
            None if sentences is None else Path(sentences),
            pl.concat(texts) if texts else None,
            progress,
        )

    def not_found(self, scorer: Scorer, *, text_expected: bool = False) -> dict[str, list[str]]:
        """The names, as spelled, that the knowledge base or the text lacks."""

        def lacking(table: pl.DataFrame, column: str, known: pl.Series) -> pl.Series:
            return table.filter(~pl.col(f"{column}_key").is_in(known.implode()))[column]

        missing, pairs = {}, self.pairs
        if pairs.width and self._kb_given:  # without one, new subjects are no surprise
            missing["subjects not in the kb"] = lacking(
                pairs, "subject", self.kb.facts["subject_key"]
            )
        if pairs.width:
            missing["objects not in the kb"] = lacking(pairs, "object", self.kb.types["object_key"])
        described = self.candidates.subjects.filter(scorer.has_text)
        for kind, table in ("subjects", pairs), ("training subjects", self.train):
            if table.width and (self.text_given or text_expected):
                missing[f"{kind} without text"] = lacking(table, "subject", described)
        unused = self.kb.aliases.join(self.candidates.types, on="object_key", how="anti")
        missing["aliased objects not in the kb"] = unused["object_key"].sort()
        return {
            kind: names.cast(pl.String).unique(maintain_order=True).to_list()
            for kind, names in missing.items()
            if len(names)
        }

    def _add(self, table: pl.DataFrame, source: Source, *, may_join: bool) -> pl.DataFrame:
        """Add a table's facts: to the relations that share its objects, or else as a new one."""
        _refuse_empty(table, source)
        if may_join and table["object_key"].is_in(self.kb.types["object_key"].implode()).any():
            table = self.kb.place(table)
        elif "relation" not in table:
            taken = set(self.kb.types["relation"])
            name = Path(source).name.split(".")[0] if is_path(source) else ""
            if not name or name in taken:
                name = f"relation {len(taken) + 1}"
            table = table.with_columns(relation=pl.lit(name))
        self.kb = self.kb.plus(table)
        return table

    def _placed(self, source: Source) -> pl.DataFrame:
        table = tables.read_pairs(source)
        _refuse_empty(table, source)
        placed = self.kb.place(table)
        return placed.with_columns(named=table.get_column("relation", default=placed["relation"]))


def model_named(name: str) -> Callable[[Candidates, Corpus, Tables | None], Scorer]:
    if name not in MODELS:
        raise InputError(f"no model {name!r}. Choose from {', '.join(MODELS)}.")
    if name == "default":
        return DefaultScorer
    require(f"the model {name}", "relevance")
    from cobayes.relevance.fiddlehead import Fiddlehead

    return partial(Fiddlehead, crowdsourcing=name == "fiddlehead")


def _refuse_empty(table: pl.DataFrame, source: Source) -> None:
    if table.is_empty():
        raise InputError(f"{source_name(source)}: no rows. Give one subject and object a row.")
