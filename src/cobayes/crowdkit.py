"""cobayes behind the interface of crowd-kit's aggregators. Only this module needs pandas."""

import warnings
from collections.abc import Iterable
from typing import Any, Literal, Self, Unpack

import numpy as np
import polars as pl

from cobayes.api import fit
from cobayes.backends.sources import Given
from cobayes.compute import Ints, Progress
from cobayes.data.tables import class_codes
from cobayes.errors import InputError
from cobayes.io.read.formats import Sources, source_list
from cobayes.result.result import Result

try:
    import pandas as pd
except ImportError:
    raise InputError("cobayes.crowdkit needs pandas; run: pip install pandas") from None

Strategy = Literal["assign", "addition"]

_COLUMNS = {"task": "item", "worker": "assessor", "label": "label"}
_TOL = 1e-5  # crowd-kit's default
_WORTH = 20  # past answers, for which one column of probabilities stands
_FILLING = 2  # answers for each true label, for which the errors on the new tasks stand
_MOST_PAST = 1000  # answers of one worker; a longer history is scaled down


class FitOptions(Given, total=False):
    """The keywords of `cobayes.fit`."""

    graph: Sources
    rules: Sources
    aliases: Sources
    model: str
    content: bool
    embeddings: str | None
    sweeps: int | None
    abstain: Iterable[object]
    true: object
    derive: bool
    cluster: object
    progress: Progress


class CoBayes:
    """Takes the place of crowd-kit's `DawidSkene`. `options` are those of `cobayes.fit`.

    >>> labels = CoBayes(n_iter=100).fit_predict(frame)  # columns task, worker, label

    `n_iter` caps the rounds of learning; the fit stops earlier once it has settled. `tol` has no
    effect, and warns if it is set. `initial_error_strategy` lets `fit` use its `initial_error`.

    Tasks, workers and labels keep their pandas types, and the order in which they first appear.
    """

    labels_: pd.Series  # by task
    probas_: pd.DataFrame  # by task, a column for each label
    skills_: pd.Series  # by worker: the estimated share of right answers
    priors_: pd.Series  # by label
    errors_: pd.DataFrame  # by worker and given label, a column for each true label
    result_: Result | None  # all that cobayes knows; None if the frame was empty

    def __init__(
        self,
        n_iter: int = 100,
        tol: float = _TOL,
        initial_error_strategy: Strategy | None = None,
        **options: Unpack[FitOptions],
    ) -> None:
        if strange := options.keys() - FitOptions.__optional_keys__:
            raise TypeError(f"CoBayes() got an unexpected keyword argument {min(strange)!r}")
        if n_iter < 0:
            raise InputError(f"n_iter is {n_iter}; give 0 or more")
        if initial_error_strategy not in (None, "assign", "addition"):
            raise InputError(
                f"initial_error_strategy is {initial_error_strategy!r}; "
                "choose 'assign' or 'addition'"
            )
        if tol != _TOL:
            warnings.warn("tol has no effect: cobayes stops once its fit has settled", stacklevel=2)
        self.n_iter, self.tol, self.initial_error_strategy = n_iter, tol, initial_error_strategy
        self.options = options

    def fit(
        self,
        data: pd.DataFrame,
        true_labels: pd.Series | None = None,
        initial_error: pd.DataFrame | None = None,
        *,
        sample: pd.Series | None = None,
    ) -> Self:
        """Fit the answers in `data`.

        `true_labels` are certain answers picked in any way, and `sample` certain answers drawn at
        random; both are indexed by task. `initial_error`, shaped like `errors_`, is the workers'
        record on past tasks. It stays evidence to the end, where crowd-kit only starts from it.
        """
        if not isinstance(data, pd.DataFrame):
            raise InputError("CoBayes takes a pandas data frame; give other tables to cobayes.fit")
        if missing := [name for name in _COLUMNS if name not in data]:
            raise InputError(
                f"the data frame has no column {missing[0]!r}; give task, worker and label"
            )
        data = data[list(_COLUMNS)].reset_index(drop=True)
        if data.empty:
            self.result_, self.probas_, self.errors_ = None, pd.DataFrame(), pd.DataFrame()
            self.labels_, self.skills_, self.priors_ = (
                pd.Series(dtype=float, name=name) for name in ("agg_label", "skill", "prior")
            )
            return self

        options: dict[str, Any] = dict(self.options)
        for role, name, rows in ("known", "true_labels", true_labels), ("sample", "sample", sample):
            options[role] = source_list(options.get(role)) + _answers(rows, name, data)
        record = None
        if initial_error is not None and not self.initial_error_strategy:
            warnings.warn("initial_error is ignored without initial_error_strategy", stacklevel=2)
        elif initial_error is not None:
            record = _record(initial_error, self.initial_error_strategy == "assign", data)

        result = self._fit(data, data, options)
        if record is not None and len(past := _past_answers(record, self.errors_, data)):
            if options.get("prior") is None:  # past tasks say nothing of the classes' shares today
                dataset = result.analysis.dataset
                shares = result.items[dataset.probability_columns].to_numpy().sum(axis=0) + 1
                options["prior"] = pl.DataFrame(
                    {"label": dataset.labels, "probability": shares / shares.sum()}
                )
            options["known"].append(pd.DataFrame({"item": past["task"], "label": past["truth"]}))
            both = [data.astype({"task": "string"}), past[list(_COLUMNS)]]
            self._fit(data, pd.concat(both, ignore_index=True), options)
        return self

    def fit_predict(
        self,
        data: pd.DataFrame,
        true_labels: pd.Series | None = None,
        initial_error: pd.DataFrame | None = None,
        *,
        sample: pd.Series | None = None,
    ) -> pd.Series:
        """The likeliest label of each task."""
        return self.fit(data, true_labels, initial_error, sample=sample).labels_

    def fit_predict_proba(
        self,
        data: pd.DataFrame,
        true_labels: pd.Series | None = None,
        initial_error: pd.DataFrame | None = None,
        *,
        sample: pd.Series | None = None,
    ) -> pd.DataFrame:
        """The probability of each label for each task."""
        return self.fit(data, true_labels, initial_error, sample=sample).probas_

    def _fit(self, data: pd.DataFrame, answers: pd.DataFrame, options: dict[str, Any]) -> Result:
        """Fit `answers`, and describe their first rows, which are `data`."""
        votes, most = answers.rename(columns=_COLUMNS), self.n_iter + 1  # a sweep precedes learning
        options = options | {"scale": "classes"}
        result = fit(votes, **options)
        if result.summary["sweeps"] > most and not options.get("sweeps"):
            options = options | {"sweeps": most}
            result = fit(votes, **options)
        if result.inputs.votes is None or len(result.inputs.votes) != len(votes):
            raise InputError("some answers hold several labels; use cobayes.fit for multi-select")
        self.result_ = result
        self._describe(result, result.inputs.votes.head(len(data)), data)
        return result

    def _describe(self, result: Result, votes: pl.DataFrame, data: pd.DataFrame) -> None:
        """`votes` are the rows of `data`, as they were read."""
        dataset = result.analysis.dataset
        item = dataset.codebook.items.find(votes["item"])
        assessor = dataset.codebook.assessors.find(votes["assessor"])
        label = class_codes(votes["label"], dataset.codebook.classes)
        tasks, items = _first(data["task"], item)
        workers, assessors = _first(data["worker"], assessor)
        labels, classes = _first(data["label"], label)
        if len(unvoted := np.setdiff1d(np.arange(len(dataset.labels)), classes)):
            labels = labels.append(pd.Index(dataset.labels[unvoted].to_list(), name="label"))
            classes = np.append(classes, unvoted)

        probabilities = result.items[dataset.probability_columns].to_numpy()[items]
        place = np.argsort(classes)
        self.probas_ = pd.DataFrame(probabilities[:, classes], tasks, labels)
        self.labels_ = pd.Series(labels[place[probabilities.argmax(1)]], tasks, name="agg_label")
        self.priors_ = self.probas_.mean().rename("prior")
        accuracy = result.assessors["accuracy"].to_numpy()
        self.skills_ = pd.Series(accuracy[assessors], workers, name="skill")

        # crowd-kit has rows only for the labels that a worker gave, and those add up to 1.
        size = len(classes)
        pairs = pd.unique((assessor.astype(int) * size + label)[(assessor >= 0) & (label >= 0)])
        who, said = np.divmod(pairs, size)
        tables = result.confusion()[dataset.probability_columns].to_numpy().reshape(-1, size, size)
        rows = [workers[pd.Index(assessors).get_indexer(who)], labels[place[said]]]
        errors = pd.DataFrame(tables[who, :, said][:, classes], rows, labels.rename(None))
        self.errors_ = errors / errors.groupby(who).transform("sum")


def _first(column: pd.Series, codes: Ints) -> tuple[pd.Index, Ints]:
    """The user's own value for each code, and that code, in the order of first appearance."""
    rows = np.flatnonzero(~pd.Index(codes).duplicated() & (codes >= 0))
    return pd.Index(column.iloc[rows]), codes[rows]


def _answers(given: pd.Series | None, name: str, data: pd.DataFrame) -> list[pd.DataFrame]:
    """A table of the answers, if any. As in crowd-kit, those of other tasks are ignored."""
    if given is None:
        return []
    if not isinstance(given, pd.Series):
        raise InputError(f"{name} is no pandas Series; give one that is indexed by task")
    given = given[given.index.isin(data["task"].unique())].dropna()
    return [pd.DataFrame({"item": given.index, "label": given.array})] * bool(len(given))


def _record(errors: pd.DataFrame, assigned: bool, data: pd.DataFrame) -> pd.DataFrame:
    """`initial_error` as counts, for the workers and labels of `data`."""
    if not isinstance(errors, pd.DataFrame) or list(errors.index.names) != ["worker", "label"]:
        raise InputError("initial_error must be a data frame that is indexed by worker and label")
    labels = set(data["label"].dropna())
    said = errors.index.get_level_values("label")
    if strange := [label for label in (*errors.columns, *said) if label not in labels]:
        warnings.warn(f"initial_error: nobody gave {strange[0]!r}, so it is ignored", stacklevel=3)
    counts = errors.loc[:, [label in labels for label in errors.columns]].astype(float).fillna(0)
    if not (np.isfinite(counts) & (counts >= 0)).all(axis=None):
        raise InputError("initial_error holds a negative or infinite number; give counts")
    if assigned:
        given = pd.MultiIndex.from_frame(data[["worker", "label"]].dropna())
        if len(lacking := given[~given.isin(errors.index)]):
            raise InputError(
                f"initial_error has no row {lacking[0]}; 'assign' needs one for each label that "
                "a worker gave, and 'addition' does not"
            )
        if (counts <= 1).all(axis=None):
            if not np.allclose(counts.groupby("worker").sum(), 1):
                raise InputError(  # crowd-kit's words, which callers may match
                    "The sum of each worker's error matrix in initial_error should be 1.0 "
                    "in each column; or give counts"
                )
            counts *= _WORTH
    return counts[said.isin(labels) & errors.index.isin(data["worker"].unique(), level="worker")]


def _past_answers(record: pd.DataFrame, errors: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
    """Rows of task, worker, label and truth that bear out `record`, as many for each true label.

    On tasks of one true label, knowledge would pass for a habit. So today's `errors` fill the
    record's thin columns, and its answers are spread evenly over them.
    """
    counts = record.add(_FILLING * errors[errors.columns.intersection(data["label"])], fill_value=0)
    counts, worker = counts.fillna(0), counts.index.get_level_values("worker")
    shares = counts / counts.groupby(worker).transform("sum") / counts.shape[1]
    total = record.sum(axis=1).groupby("worker").sum().reindex(worker, fill_value=0).to_numpy()
    cells = shares.fillna(0).to_numpy() * total.clip(max=_MOST_PAST)[:, None]
    whole = np.diff(np.rint(cells.cumsum()), prepend=0).astype(int)
    row, truth = np.indices(cells.shape).reshape(2, -1).repeat(whole, axis=1)
    past = counts.index[row].to_frame(index=False).assign(truth=counts.columns[truth])
    past = past.astype(data.dtypes[["worker", "label"]].to_dict() | {"truth": data["label"].dtype})
    return past.assign(task=[f"initial_error {number}" for number in range(len(past))])
