"""Fills the templates."""

import base64
import hashlib
import os
import re
import shlex
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from cobayes.inputs import COMPARISONS
from cobayes.io.wording import counted
from cobayes.result.explanation.wording import short_name
from cobayes.result.labels.error_rate import SETTLED, span
from cobayes.result.ratings.figures import figure
from cobayes.result.report import assessors, content, items, panel, ratings, verdict
from cobayes.result.report.names import apart, clip
from cobayes.result.words import percent

if TYPE_CHECKING:
    from cobayes.result.result import Result

_Data = Callable[["Result"], object]


def _of_labels(data: _Data) -> _Data:
    return lambda result: data(result) if result.summary["scale"] in _LABELLED else None


_LABELLED = "classes", "ordinal"
_SECTIONS: list[tuple[str, str, _Data]] = [
    ("verdict", "Verdict", _of_labels(verdict.overview)),
    ("values", "Values", ratings.values),
    ("items", "Items", _of_labels(items.doubtful)),
    ("content", "Content", _of_labels(content.disputed)),
    ("assessors", "Assessors", _of_labels(assessors.ranking)),
    ("habits", "Habits", ratings.habits),
    ("panel", "Panel", panel.panel),
    ("sources", "Sources", _of_labels(assessors.sources)),
    ("expertise", "Expertise", _of_labels(assessors.expertise)),
    ("map", "Map", _of_labels(assessors.trait_map)),
    ("echoes", "Echoes", assessors.echoes),
    ("conflicts", "Conflicts", _of_labels(items.conflicts)),
    ("agreement", "Agreement", lambda result: result.summary["votes"]),
    ("calibration", "Calibration", _of_labels(verdict.calibration)),
    ("about", "About", lambda result: True),
]
"""Each section's name, title and data. `NAME.html` shows it, and has the data as `NAME`. A section
with no data is left out."""


def render(result: "Result", folder: str | None = None) -> str:
    """The commands on the page name the `folder` that holds the result."""
    ranked = result.summary["scale"] == COMPARISONS
    sections = _SECTIONS
    if ranked:
        from cobayes.result.report.leaderboard import SECTIONS

        sections = SECTIONS
    data = {name: gather(result) for name, _, gather in sections}
    return _template().render(
        data,
        sections=[(name, title) for name, title, _ in sections if data[name]],
        ranked=ranked,
        folder=_for_the_shell(Path(folder)) if folder else "DIR",
        is_saved=bool(folder),
        summary=result.summary,
        # Names only, as the page gets passed on. Windows paths take / too.
        inputs=[PureWindowsPath(name).name for name in result.inputs.names.values()],
        numeric=result.summary["scale"] == "numeric",
    )


def _argument(item: object) -> str:
    """An id as the last word of a command, or a placeholder if it is not fit to paste."""
    text = str(item)
    if not (text.isprintable() and clip(text, 200) == text):
        return "ITEM"
    if os.name == "nt":  # whose two shells agree on few signs
        return f'-- "{text}"' if re.fullmatch(r"[\w .:/#-]+", text) else "ITEM"
    return "-- " * text.startswith("-") + shlex.quote(text)


def _for_the_shell(folder: Path) -> str:
    """A path that works from anywhere. `~` is shorter, and keeps the user's name off the page."""
    folder, home = folder.resolve(), Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111
    if os.name == "nt":
        return f'"{folder}"'
    if folder.is_relative_to(home) and home.name:
        return f"~/{shlex.quote(str(folder.relative_to(home)))}"
    return shlex.quote(str(folder))


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # costs more than it saves on a single page
    )
    environment.filters |= {
        "apart": apart,
        "argument": _argument,
        "clip": clip,
        "counted": counted,
        "figure": figure,
        "number": "{:,.0f}".format,
        "percent": percent,
        "short": short_name,
        "span": "{:.1%}".format,
    }
    style, script = (
        (files(__package__) / "templates" / name).read_text("utf-8")
        for name in ("style.css", "script.js")
    )
    environment.globals |= {
        "between": span,
        "settled": SETTLED,
        "style": Markup(style),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return environment.get_template("page.html")
