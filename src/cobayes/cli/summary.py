"""A result in a few lines."""

from pathlib import Path
from typing import Any

from cobayes.cli.terminal import print_figures


def print_summary(summary: dict[str, Any], folder: Path, *, as_json: bool) -> None:
    from cobayes.inputs import COMPARISONS, MIXED
    from cobayes.io import store
    from cobayes.result.explanation import printable
    from cobayes.result.views import REPORT

    if summary["scale"] == COMPARISONS:
        from cobayes.result.comparisons.summary import summary_lines
    elif summary["scale"] == MIXED:
        from cobayes.result.criteria.summary import summary_lines
    else:
        from cobayes.result.summary import summary_lines

    stale = store.stale_views(folder)
    if as_json:
        print_figures(
            summary | {"folder": str(folder)} | ({"stale_files": stale} if stale else {}),
            as_json=True,
        )
        return
    lines = summary_lines(summary, str(folder))
    lines += [("Results", str(folder)), ("Report", str(folder / REPORT))]
    if stale:
        remedy = f"All is saved. Close it, and the next command on {folder} renews it."
        lines.append(("Stale", f"{', '.join(stale)}: open in another program. {remedy}"))
    for heading, text in lines:
        print(f"{heading:9}{printable(text)}")
