"""The one object that users hold."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import polars as pl

from cobayes import store
from cobayes.analysis import Analysis, Options, analyse, reanalyse
from cobayes.compute import Progress, silent
from cobayes.encode import merge
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.read import Source, read_table
from cobayes.result.explanation import Explanation, explain
from cobayes.result.explanation.grounds import GROUNDS, grounds
from cobayes.result.predictions import confusion_table, predictions_table
from cobayes.result.summary import summarise
from cobayes.result.tables import TABLES
from cobayes.result.views import REPORT, check_format, write_views
from cobayes.sources import Given, Sources, read_sources
from cobayes.store.manifest import read_manifest
from cobayes.write import atomic

if TYPE_CHECKING:
    from cobayes.ask import Questions
    from cobayes.estimate import Estimate

Folder = str | os.PathLike[str]


class Result:
    """Tables are Polars frames, made on first use. One that does not apply is empty."""

    def __init__(self, inputs: Inputs, options: Options) -> None:
        self.inputs, self.options = inputs, options
        self._tables: dict[str, pl.DataFrame] = {}

    @classmethod
    def of(cls, analysis: Analysis) -> "Result":
        result = cls(analysis.inputs, analysis.options)
        result.analysis = analysis
        if analysis.cluster:  # what needs the workers must outlast a client that may soon close
            for name in (*TABLES, *GROUNDS):
                result.table(name)
            _ = result.summary
        return result

    @cached_property
    def analysis(self) -> Analysis:
        """The fitted model. A saved folder holds only inputs and tables, so it is fitted anew."""
        return analyse(self.inputs, self.options)

    def table(self, name: str) -> pl.DataFrame:
        if name in GROUNDS and name not in self._tables:
            self._tables |= grounds(self.analysis, self.items)
        elif name not in self._tables:
            table = TABLES[name](self.analysis)
            self._tables[name] = pl.DataFrame() if table is None else table
        return self._tables[name]

    @property
    def items(self) -> pl.DataFrame:
        """Each item's label, confidence and probability of each class."""
        return self.table("items")

    @property
    def assessors(self) -> pl.DataFrame:
        """Each assessor's accuracy with its interval, label habits and chance of guessing."""
        return self.table("assessors")

    @property
    def votes(self) -> pl.DataFrame:
        """The votes that counted, with the probability that each was right, and was known."""
        return self.table("votes")

    @property
    def expertise(self) -> pl.DataFrame:
        """Each assessor's probability of knowing each topic, with its interval."""
        return self.table("expertise")

    @property
    def traits(self) -> pl.DataFrame:
        """Assessors and topics as points in one space."""
        return self.table("traits")

    @property
    def echoes(self) -> pl.DataFrame:
        """Pairs of assessors who repeat each other."""
        return self.table("echoes")

    @property
    def sources(self) -> pl.DataFrame:
        """The reliability of each source of claims."""
        return self.table("sources")

    @property
    def relations(self) -> pl.DataFrame:
        """Whether each claimed relation has one true object or several."""
        return self.table("relations")

    @property
    def conflicts(self) -> pl.DataFrame:
        """Statements that the evidence favours, but that the rules forbid together."""
        return self.table("conflicts")

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What was read and dropped, how much is settled, and what the model used."""
        return summarise(self.analysis, self.items, self.assessors)

    def confusion(self, assessor: object = None) -> pl.DataFrame:
        """For each true label, the probability of each vote: by one assessor, or by each."""
        ids = self.assessors["assessor"] if assessor is None else pl.Series("assessor", [assessor])
        return confusion_table(self.analysis, ids)

    def predict(self, pairs: Source) -> pl.DataFrame:
        """The vote to expect for each row of `pairs`, a table of `item, assessor`."""
        return predictions_table(self.analysis, read_table(pairs, ["item", "assessor"]))

    def explain(self, item: object) -> Explanation:
        """Why `item` got its label: steps that add up to its log-odds against the runner-up.

        >>> print(result.explain("item042"))

        A statement may also be named by its subject, relation and object.
        """
        return explain(self, item)

    def report(self, path: Folder) -> None:
        """Write the report, one HTML file that opens offline. `save` writes it too."""
        page = self._page()
        with atomic(path) as draft:
            draft.write_bytes(page)

    def next(
        self,
        n: int,
        *,
        assessor: object = None,
        pairs: Source | None = None,
        capacity: int | None = None,
        expert: bool = False,
        worth: float | None = None,
    ) -> "Questions":
        """The `n` questions most worth asking, and whom: see `cobayes.ask.next_questions`."""
        from cobayes.ask import next_questions

        return next_questions(
            self.analysis, n,
            assessor=assessor, pairs=pairs, capacity=capacity, expert=expert, worth=worth,
        )  # fmt: skip

    def estimate(self, *, by: str | None = None, sample: bool = True) -> "Estimate":
        """The share of each class, with an interval: see `cobayes.estimate.estimate`."""
        from cobayes.estimate import estimate

        return estimate(self.analysis, by=by, sample=sample)

    def update(
        self, votes: Sources = None, *, progress: Progress = silent, **given: Unpack[Given]
    ) -> "Result":
        """A new result that also has these votes, items, assessors, known answers or claims."""
        new = read_sources(votes, earlier=self.inputs, **given)
        if not any(isinstance(table, pl.DataFrame) for table in vars(new).values()):
            raise InputError(
                "nothing to add; give votes, items, assessors, known answers or claims"
            )
        merged = merge(self.inputs, new)
        if "analysis" in vars(self):
            return Result.of(reanalyse(self.analysis, merged, progress))
        return Result.of(analyse(merged, self.options, progress))

    def save(self, folder: Folder, *, format: str | None = None) -> None:
        """Write the tables for people, and the state that `load` and `update` start from."""
        options = replace(self.options, format=check_format(format or self.options.format))
        store.check_target(folder)
        if (held := read_manifest(Path(folder)).files) and "tables/assessors.parquet" not in held:
            raise InputError(f"{folder}: holds a saved scorer, not a fit; name another folder")
        tables = {name: self.table(name) for name in TABLES}
        kept = tables | {name: self.table(name) for name in GROUNDS}
        saved = {"fit": asdict(options), "summary": self.summary}
        with ThreadPoolExecutor(1) as pool:
            page = pool.submit(self._page)  # Python's work, while Polars writes

            def views(draft: Path) -> None:
                write_views(draft, tables, self.summary, self.inputs, options.format)
                (draft / REPORT).write_bytes(page.result())

            store.save(folder, store.SavedState(self.inputs, saved, tables=kept), views)

    def _page(self) -> bytes:
        from cobayes.report import render

        return render(self).encode(errors="replace")

    def __repr__(self) -> str:
        counts = (f"{self.summary[name]:,} {name}" for name in ("items", "votes", "assessors"))
        return f"<Result: {', '.join(counts)}>"


def load(folder: Folder) -> Result:
    """The result that was saved in `folder`."""
    state = store.load(folder)
    if "fit" not in state.options:
        raise InputError(f"{folder}: holds no fit; give a folder that `cobayes fit` wrote")
    saved = state.options["fit"]
    result = Result(state.inputs, Options(**saved | {"abstain": tuple(saved["abstain"])}))
    result._tables, result.summary = dict(state.tables), state.options["summary"]
    return result
