"""The one object that users hold."""

import html
import os
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cobayes.backends import Backend, choose
from cobayes.compute import Progress, silent
from cobayes.data.merging import fingerprint
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.io import journal, store
from cobayes.io.read import Source, read_table
from cobayes.io.read.formats import Sources
from cobayes.io.store import Folder
from cobayes.io.store.outputs import check_output
from cobayes.io.write import atomic
from cobayes.model.saving import Arrays, pack, unpack
from cobayes.pipeline.analysis import Analysis
from cobayes.pipeline.arrivals import check_kept, take_in
from cobayes.pipeline.given import read_given, refuse_mixing
from cobayes.pipeline.updating import withdrawn
from cobayes.result.audit import Audit
from cobayes.result.explanation import Explanation
from cobayes.result.history import check_replacing, is_a_step
from cobayes.result.kinds import kind_of
from cobayes.result.labels.model import Model
from cobayes.result.labels.predictions import confusion_table, predictions_table
from cobayes.result.panel.review import TOLERANCE, PanelReview
from cobayes.result.statements import About
from cobayes.result.views import REPORT, check_format, write_views

if TYPE_CHECKING:
    from cobayes.result.ask.questions import Questions
    from cobayes.result.estimate import Estimate


class Result(ABC):
    """What a fit found, and the way to ask more of it. `cobayes.fit` and `cobayes.load` give one.

    Its tables are Polars frames, made on first use. One that does not apply is empty.
    """

    # Each kind of vote has a subclass: see `kinds`.
    _shown: tuple[str, ...]  # the tables that are written for people
    _kept: tuple[str, ...] = ()  # and those that are only saved

    def __init__(self, inputs: Inputs, options: Options, history: tuple[str, ...]) -> None:
        """`history` names the fit, and then each update or audit."""
        self.inputs, self.options, self.history = inputs, options, history or (uuid.uuid4().hex,)
        self._tables: dict[str, pl.DataFrame] = {}
        self._beliefs: Any = None  # saved beside the model; a folder in format 1 has neither
        self._folder: str | None = None  # where it, or a result that it grew from, was last

    @classmethod
    @abstractmethod
    def fitted(
        cls,
        inputs: Inputs,
        options: Options,
        backend: Backend,
        progress: Progress = silent,
        history: tuple[str, ...] = (),
        earlier: "Result | None" = None,
    ) -> "Result":
        """For an update, `earlier` is the result before it."""

    @classmethod
    def restored(cls, saved: store.SavedState, folder: Folder) -> "Result":
        if "fit" not in saved.options:
            raise InputError(f"{folder}: holds no fit; give a folder that `cobayes fit` wrote")
        options: Any = {
            k: tuple(v) if isinstance(v, list) else v for k, v in saved.options["fit"].items()
        }
        result = cls(saved.inputs, Options(**options), saved.history)
        result._tables, result.summary = dict(saved.tables), saved.options["summary"]
        result._folder = os.path.realpath(folder)
        if "model" in saved.options:
            parts = (unpack(saved.options[name], saved.arrays) for name in ("model", "beliefs"))
            result.model, result._beliefs = parts
        return result

    @cached_property
    @abstractmethod
    def analysis(self) -> Analysis:
        """The model beside its data, for labels or ratings on one scale. Others refuse."""

    @cached_property
    def model(self) -> Model:
        """The fitted model, which can `apply` to new items."""
        return Model.of(self.analysis)

    def table(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            table = self._table(name)
            self._tables[name] = pl.DataFrame() if table is None else table
        return self._tables[name]

    @property
    def items(self) -> pl.DataFrame:
        """Each item's label, confidence and probability of each class; for ratings, its value."""
        return self.table("items")

    @property
    def ranking(self) -> pl.DataFrame:
        """For comparisons: each item's score and rank with their intervals, the best first."""
        return self.table("ranking")

    @property
    def topics(self) -> pl.DataFrame:
        """The same on each topic, if comparisons were fitted `by` one."""
        return self.table("topics")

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
    def disputed(self) -> pl.DataFrame:
        """Labels that the items' content speaks strongly against."""
        return self.table("disputed")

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
    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What was read and dropped, how much is settled, and what the model used."""

    @abstractmethod
    def lines(self, folder: str | None) -> list[tuple[str, str]]:
        """The summary as headings and texts. Its advice is for commands if there is a `folder`."""

    def confusion(self, assessor: object = None) -> pl.DataFrame:
        """For each true label, the probability of each vote: by one assessor, or by each."""
        ids = self.assessors["assessor"] if assessor is None else pl.Series("assessor", [assessor])
        return confusion_table(self.analysis, ids)

    def predict(self, pairs: Source) -> pl.DataFrame:
        """The vote to expect for each row of `pairs`, a table of `item, assessor`."""
        return predictions_table(self.analysis, read_table(pairs, ["item", "assessor"]))

    @abstractmethod
    def explain(self, item: object) -> Explanation | About:
        """Why `item` got its label: steps that add up to its log-odds against the runner-up.

        >>> print(result.explain("item042"))

        A statement may also be named by its subject, relation and object. The name of an entity
        gives the statements about it.
        """

    def report(self, path: Folder) -> None:
        """Write the report, one HTML file that opens offline. `save` writes it too."""
        check_output(path, self.inputs.files, replaces=REPORT)
        if Path(path).is_file() and b"<!doctype html>" not in Path(path).read_bytes()[:200].lower():
            raise InputError(f"{path}: is no report, and would be lost. Name a new file.")
        page = self._page(self._folder and os.path.relpath(self._folder))
        with atomic(path) as draft:
            draft.write_bytes(page)

    @abstractmethod
    def next(
        self,
        n: int,
        *,
        assessor: object = None,
        pairs: Source | None = None,
        capacity: int | None = None,
        expert: bool = False,
        worth: float | None = None,
        top: int | None = None,
    ) -> "Questions":
        """The `n` questions most worth their cost, and whom to ask; fewer if no more exist.

        >>> questions = result.next(200)
        >>> print(questions.advice)
        >>> questions.save("tasks.json", tool="label-studio")

        `assessor` names the one, or a list of those, to ask. `pairs` is a table of the `item,
        assessor` that may be asked. `capacity` is the most questions for one assessor, unless the
        assessors' column of that name says otherwise; their column `cost` prices a vote. `expert`
        chooses items for someone who is always right. `worth` is what a corrected label is worth,
        in units of cost. For comparisons, `top` is how many of the best places to settle.
        """

    def estimate(
        self,
        *,
        by: str | Sequence[str] | None = None,
        sample: bool = True,
        mean: bool = False,
        compare: str | Sequence[object] | None = None,
        on: str | None = None,
        over: str = "these",
    ) -> "Estimate":
        """The share of each class, or the `mean` score, with a 95% interval.

        >>> result.estimate(by="system", mean=True)
        >>> result.estimate(by="system", compare=("A", "B"), on="prompt", over="similar")

        Numeric votes always give means. `compare` gives the difference between two values of the
        first column of `by`, paired `on` another. `over` is "these" items, or "similar" ones.
        """
        from cobayes.result.estimate import estimate, estimate_means

        if mean or self.analysis.is_numeric or (compare, on, over) != (None, None, "these"):
            columns = [by] if isinstance(by, str) else by or []
            return estimate_means(
                self.analysis, columns, compare=compare, on=on, over=over, sample=sample
            )
        return estimate(self.analysis, by=by, sample=sample)

    def panel(self, *, tolerance: float = TOLERANCE) -> PanelReview:
        """What each assessor is worth, what they confuse, and whether they drift over time.

        >>> result.panel().value.filter("keep")  # the cheapest panel that loses at most 1%
        """
        return PanelReview(self, tolerance)

    def audit(
        self, n: int | None = None, *, error_rate: float | None = None, seed: int | None = None
    ) -> Audit:
        """Draw `n` items at random for someone to settle: 100, or enough to show `error_rate`.

        >>> result.audit(100).save("audit.csv")
        >>> result = result.update(sample="audit.csv")  # once it is filled in

        This result remembers the draw, and so does a folder that it is then saved in.
        """
        audit, draws = self._draw(n, error_rate, seed)
        if len(draws):
            self._complete()
            self.history += (fingerprint(Inputs(draws=draws)),)
            draws = draws if self.inputs.draws is None else pl.concat([self.inputs.draws, draws])
            self._remember(draws)
        return audit

    def update(
        self,
        votes: Sources = None,
        *,
        items: Sources = None,
        assessors: Sources = None,
        known: Sources = None,
        sample: Sources = None,
        prior: Sources = None,
        claims: Sources = None,
        withdraw: object = (),
        item: str | None = None,
        assessor: str | None = None,
        label: str | None = None,
        split: str | None = None,
        labels: str | Sequence[object] | None = None,
        layout: str | Mapping[str, Any] | None = None,
        cluster: object = None,
        progress: Progress = silent,
    ) -> "Result":
        """A new result that also has these tables, which are as for `cobayes.fit`.

        `withdraw` names the items, or one item, whose known answers are to be forgotten. Unless
        columns are named here, the votes are read as those of the fit were.
        """
        backend, batch = choose(cluster, votes, self.inputs, progress), len(self.history)
        if cluster is None and "analysis" in vars(self) and not self.analysis.backend.lasts:
            backend = self.analysis.backend
        given: dict[str, Any] = dict(  # noqa: C408
            items=items, assessors=assessors, known=known, sample=sample, prior=prior,
            claims=claims,
            item=item, assessor=assessor, label=label, split=split, labels=labels, layout=layout,
        )  # fmt: skip
        new = read_given(backend, votes, given, self.inputs, batch)
        many = isinstance(withdraw, Iterable) and not isinstance(withdraw, str)
        gone = list(withdraw) if many else [withdraw]  # type: ignore[call-overload]
        if new.parts or new.votes is not None:
            refuse_mixing(self.inputs, new.are_comparisons)
        if self._beliefs is not None and not (gone or new.parts or new.tables):
            raise InputError("nothing to add; give votes, items, assessors, answers or claims")
        merged = self._merged(new, gone, backend)
        if self._beliefs is not None and merged.holds_the_same(self.inputs):
            return self
        kind, history = kind_of(merged, self.options), (*self.history, fingerprint(new, gone))
        result = self._topped_up(merged, backend, history) if kind is type(self) else None
        result = result or kind.fitted(merged, self.options, backend, progress, history, self)
        result._folder = self._folder
        return result

    def with_arrivals(self, folder: Folder) -> "Result":
        """This result, with all that has arrived in `folder` through `cobayes serve`."""
        arrivals, mark = journal.since(folder, self.inputs.arrived)
        if not len(arrivals):
            return self
        backend = choose(saved=self.inputs)

        def fitted(merged: Inputs) -> Result:
            kind = kind_of(merged, self.options)
            return kind.fitted(merged, self.options, backend, silent, self.history, self)

        result = take_in(self.inputs, arrivals, mark, backend, fitted)
        result._folder = self._folder
        return result

    def save(self, folder: Folder, *, format: str | None = None, replace: bool = False) -> None:
        """Write the tables for people, and the state that `load` and `update` start from.

        A folder that holds updates or audits which this result lacks is refused, unless `replace`.
        """
        format = check_format(format or self.options.format)
        with store.locked(folder):
            held = check_replacing(folder, self.history, replace)
            is_ours = self._folder == os.path.realpath(folder)
            if is_ours and held and held[0] != self.history[0] and not replace:
                raise InputError(
                    f"{folder}: another fit was saved there since this result was loaded; "
                    "load it again, name another folder, or give --replace"
                )
            current = self.with_arrivals(folder)
            if current is not self and held[:1] != self.history[:1]:
                check_kept(self.inputs, self.summary.get("classes", ()), current.inputs, folder)
            current.write(folder, format, undoable=is_a_step(held, self.history) or None)
            self._folder = current._folder

    def write(self, folder: Folder, format: str | None = None, *, undoable: bool | None) -> None:
        """`save` without its checks. `undoable` is as for `store.save`."""
        options = replace(self.options, format=format or self.options.format)
        self._complete_tables()
        tables = {name: self.table(name) for name in self._shown}
        kept = tables | {name: self.table(name) for name in self._kept}
        arrays: Arrays = {}
        saved = {"fit": asdict(options), "summary": self.summary}
        if self._beliefs is not None:
            saved["model"] = pack(self.model, arrays, "model")
            saved["beliefs"] = pack(self._beliefs, arrays, "beliefs")
        with ThreadPoolExecutor(1) as pool:
            page = pool.submit(self._page, os.fspath(folder))  # Python's work, while Polars writes

            def views(draft: Path) -> None:
                write_views(draft, tables, self.summary, self.inputs, options.format)
                (draft / REPORT).write_bytes(page.result())

            state = store.SavedState(self.inputs, saved, arrays, kept, self.history)
            store.save(folder, state, views, undoable=undoable)
        self._folder = os.path.realpath(folder)

    @abstractmethod
    def _table(self, name: str) -> pl.DataFrame | None:
        """None where it does not apply."""

    @abstractmethod
    def _draw(
        self, n: int | None, error_rate: float | None, seed: int | None
    ) -> tuple[Audit, pl.DataFrame]:
        """An audit, and its new rows for `Inputs.draws`."""

    def _remember(self, draws: pl.DataFrame) -> None:
        self.inputs = replace(self.inputs, draws=draws)

    def _merged(self, new: Inputs, gone: list[object], backend: Backend) -> Inputs:
        return backend.merge(withdrawn(self.inputs, gone) if gone else self.inputs, new)

    def _topped_up(
        self, merged: Inputs, backend: Backend, history: tuple[str, ...]
    ) -> "Result | None":
        """The update, where it needs no new fit."""
        return None

    def _complete(self) -> None:
        """Work out now all that needs the analysis."""
        self._complete_tables()
        _ = self.summary, self.model

    def _complete_tables(self) -> None:
        for name in (*self._shown, *self._kept):
            self.table(name)

    def _page(self, folder: str | None) -> bytes:
        from cobayes.result.report import render

        return render(self, folder).encode(errors="replace")

    def __getstate__(self) -> dict[str, Any]:
        self._complete()
        return {name: value for name, value in vars(self).items() if name != "analysis"}

    def __repr__(self) -> str:
        counts = (f"{self.summary[name]:,} {name}" for name in ("items", "votes", "assessors"))
        return f"<Result: {', '.join(counts)}>"

    def _repr_html_(self) -> str:
        table = self.ranking if len(self.ranking) else self.items
        rows = (
            f'<tr><th style="text-align:left">{heading}</th>'
            f'<td style="text-align:left">{html.escape(text)}</td></tr>'
            for heading, text in self.lines(None)
        )
        return f"<table>{''.join(rows)}</table>{table.head(5)._repr_html_()}"
