"""One item's waterfall, as a frame that prints well."""

import html
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from cobayes.data.statements import has_triples
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.result.explanation.steps import bars, fold, steps
from cobayes.result.features import features_of
from cobayes.result.frames import Frame
from cobayes.result.words import percent, printable

if TYPE_CHECKING:
    from cobayes.result.result import Result

_MOST_STEPS = 20  # of one kind, in print
_MOST_FEATURES = 12
_NAME, _BAR = 30, 17  # widths


class Explanation(Frame):
    """A step a row: `kind, name, vote, log_odds, total, why`. `verdict` describes their sum."""

    verdict: dict[str, Any]
    _steps: int

    def __str__(self) -> str:
        """Only some of the steps make no waterfall, and print plainly."""
        is_whole = len(self) == self._steps
        return "\n".join(self._lines()) if is_whole else super().__str__()

    def _lines(self) -> Iterator[str]:
        return _lines(self, self.verdict)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self, **options: Any) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def explain(result: "Result", item: object) -> Explanation:
    code = find_item(result.items, item)
    table = steps(result, [code]).with_columns(total=pl.col("log_odds").cum_sum())
    verdict = verdicts(result, [code])[0] | {"log_odds": table["total"][-1]}
    table = table.select("kind", "name", "vote", "log_odds", "total", "why")
    return Explanation.of(table, verdict=verdict, _steps=len(table))


def verdicts(result: "Result", codes: Sequence[int]) -> list[dict[str, Any]]:
    """Each item's id, two leading labels and features, as text, and their probabilities."""
    classes = result.summary["classes"]
    leaders = result.table("terms").select("label", "runner_up")[codes].iter_rows()
    items = result.items[codes]
    rows = items.with_columns(as_text(items["item"])).iter_rows(named=True)
    return [
        {
            "item": row["item"],
            "label": None if row["label"] is None else classes[label],
            "confidence": row["confidence"],
            "runner_up": classes[runner_up],
            "runner_up_probability": row[f"p_{classes[runner_up]}"],
            **{name: row[name] for name in ("votes", "tie", "known")},
            "features": features,
        }
        for row, (label, runner_up), features in zip(
            rows, leaders, features_of(result, codes), strict=True
        )
    ]


def find_item(items: pl.DataFrame, item: object) -> int:
    """The row with this id, or else with this triple."""
    text = as_text(pl.Series("item", [" ".join(map(str, item)) if type(item) is tuple else item]))
    code = None if text[0] is None else as_text(items["item"]).index_of(text[0])
    if code is None and text[0] and has_triples(items):
        code = items.select(pl.concat_str(TRIPLE, separator=" ").index_of(text[0])).item()
        if code is None and len(alike := _alike(items, text[0])) > 1:
            one, other = items["item"].gather(alike[:2])
            raise InputError(f"{item!r} could be {one!r} or {other!r}; give the one you mean")
        if code is None and len(alike):
            code = alike.item()
    if code is None:
        raise InputError(
            f"the result has no item {item!r}; give an id from the column item of its items, "
            f"such as {items['item'][0]!r}"
        )
    return code


def _alike(items: pl.DataFrame, statement: str) -> pl.Series:
    """The rows whose triple is `statement` but for namespaces, prefixes and letter case."""

    def bare(text: pl.Expr) -> pl.Expr:
        local = text.str.replace_all(r"(^|\s)<?(?:\w+:\S*[/#:]|[\w.-]*:)([^\s>]+)>?", "$1$2")
        return local.str.replace_all(r"\s+", " ").str.replace(" a ", " type ").str.to_lowercase()

    same = bare(pl.concat_str(TRIPLE, separator=" ")) == bare(pl.lit(statement))
    return items.select(same.arg_true()).to_series()


def _lines(table: pl.DataFrame, verdict: dict[str, Any]) -> Iterator[str]:
    width = max(100, shutil.get_terminal_size().columns)
    headline, sides = _headline(verdict)
    yield printable(f"{verdict['item']}: {headline}")
    for name, value in list(verdict["features"].items())[:_MOST_FEATURES]:
        feature = printable(f"{name}: {value}")
        yield textwrap.fill(
            feature, width, initial_indent="  ", subsequent_indent="    ", max_lines=6
        )
    yield f"\nIn log-odds: {printable(sides)}; 0.7 doubles the odds.\n"

    table = fold(table.with_columns(code=0), _MOST_STEPS)
    rows = [*table.select("name", "vote", "why").iter_rows(), ("total", None, "")]
    drawn = bars(table["kind"].to_list(), table["log_odds"].to_list())
    even = round(drawn[0].start * _BAR)
    for (name, vote, why), bar in zip(rows, drawn, strict=True):
        start, end = sorted(round(place * _BAR) for place in (bar.start, bar.end))
        marks = (" " * start + ("+" if bar.end > bar.start else "-") * (end - start)).ljust(_BAR)
        names = textwrap.wrap(printable(name if vote is None else f"{name} says {vote}"), _NAME)
        whys = textwrap.wrap(printable(why), width - _NAME - _BAR - 17)
        figures = f"{bar.weight:>11}  {marks[:even]}|{marks[even:]}"
        for line in range(max(len(names), len(whys))):
            left, right = ("".join(part[line : line + 1]) for part in (names, whys))
            yield f"{left:{_NAME}} {figures}  {right}".rstrip()
            figures = "|".rjust(14 + even).ljust(14 + _BAR)


def _headline(verdict: dict[str, Any]) -> tuple[str, str]:
    """The verdict in words, and what the signs of its steps mean."""
    label, runner_up, rest = (verdict[k] for k in ("label", "runner_up", "runner_up_probability"))
    if label is None:
        return (
            f"no label; {percent(1 - rest)} likely to follow, which does not make it false",
            "+ makes it likelier to follow",
        )
    sure = "known" if verdict["known"] else f"{percent(verdict['confidence'])} sure"
    rival = "tied with" if verdict["tie"] else "the runner-up is"
    return (
        f"{label}, {sure}; {rival} {runner_up}, at {percent(rest)}",
        f"+ favours {label}, - favours {runner_up}",
    )
