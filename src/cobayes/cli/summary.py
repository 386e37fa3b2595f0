"""A result in a few lines."""

from pathlib import Path
from typing import TYPE_CHECKING

from cobayes.cli.terminal import print_figures, say

if TYPE_CHECKING:
    from cobayes.result.result import Result


def print_summary(result: "Result", folder: Path, *, as_json: bool) -> None:
    from cobayes.io import store
    from cobayes.result.views import REPORT

    stale = store.stale_views(folder)
    if as_json:
        print_figures(
            result.summary | {"folder": str(folder)} | ({"stale_files": stale} if stale else {}),
            as_json=True,
        )
        return
    lines = result.lines(str(folder))
    lines += [("Results", str(folder)), ("Report", str(folder / REPORT))]
    if stale:
        remedy = f"All is saved. Close it, and the next command on {folder} renews it."
        lines.append(("Stale", f"{', '.join(stale)}: open in another program. {remedy}"))
    say(*(f"{heading:9}{text}" for heading, text in lines))
