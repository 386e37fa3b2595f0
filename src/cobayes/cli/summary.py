"""A result in a few lines."""

from pathlib import Path
from typing import Any

from cobayes.cli.terminal import print_figures

_MOST_NAMES = 6


def print_summary(summary: dict[str, Any], folder: Path, *, as_json: bool) -> None:
    if as_json:
        print_figures(summary | {"folder": str(folder)}, as_json=True)
        return
    from cobayes.result.explanation import printable
    from cobayes.result.summary import SETTLED
    from cobayes.result.views import REPORT

    items, error_rate = summary["items"], summary["expected_error_rate"]
    read = [_count(summary["votes"], "vote") + f" by {_count(summary['assessors'], 'assessor')}"]
    read = read * bool(summary["votes"] or not summary["claims"])
    read += [_count(summary["claims"], "claim")] * bool(summary["claims"])
    read += [_count(summary["known"], "known answer")] * bool(summary["known"])
    used = [f"item column {name}" for name in summary["item_columns"]]
    used += [f"assessor column {name}" for name in summary["assessor_columns"]]
    used += [_count(summary["traits"], "trait")] * bool(summary["traits"])
    used += ["the rules"] * summary["rules"]
    if summary["classifier_power"] is not None:
        used.append(f"the classifier, at {summary['classifier_power']:.0%} of its own confidence")
    lines = [
        ("Read", f"{', '.join(read)} on {_count(items, 'item')}"),
        ("Classes", _names(summary["classes"])),
        (
            "Dropped",
            ", ".join(f"{n:,} {why}" for why, n in summary["dropped"].items()) or "nothing",
        ),
        *(("Note", note) for note in summary["notes"]),
        ("Used", ", ".join(used)),
        *(("Echo", f"{_names(group)} repeat each other") for group in summary["echo_groups"][:3]),
        ("Echo", _count(max(len(summary["echo_groups"]) - 3, 0), "more group", none="")),
        ("Guessing", _count(summary["guessing_assessors"], "assessor", none="")),
        ("Settled", f"{summary['settled']:,} of {items:,} items are at least {SETTLED:.0%} sure"),
        ("Tied", _count(summary["ties"], "item", none="")),
        (
            "Errors",
            f"expect {error_rate:.1%} of the labels to be wrong, "
            + (f"about {error_rate * items:,.0f}" if error_rate * items >= 1 else "fewer than 1"),
        ),
        ("Derived", _count(summary["derived"], "more statement", none="")),
        ("Results", str(folder)),
        ("Report", str(folder / REPORT)),
    ]
    for heading, text in lines:
        if text:
            print(f"{heading:9}{printable(text)}")


def _count(number: int, noun: str, none: str | None = None) -> str:
    return none if none is not None and not number else f"{number:,} {noun}{'s' * (number != 1)}"


def _names(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
