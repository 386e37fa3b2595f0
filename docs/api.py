"""Write docs/api.md from the library's docstrings: `python docs/api.py`."""

import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import cobayes
from cobayes.crowdkit import CoBayes
from cobayes.result.comparisons.leaderboard import Leaderboard

PAGE = Path(__file__).with_name("api.md")
OPENING = """# API reference

```python
import cobayes

crowd = cobayes.simulate(200, 10)
result = cobayes.fit(crowd.votes)
print(result.items, cobayes.evaluate(result, crowd.truth))
```

Start with `fit`, and go on from its `Result`. [Fitting votes](fit.md) explains the tables.
`python docs/api.py` makes this page from the docstrings, so edit those.
"""
# Shared between the package's own modules, and not promised to users.
INTERNAL = {
    "analysis",
    "judged",
    "fitted",
    "judge",
    "lines",
    "of",
    "read",
    "reads",
    "restored",
    "table",
    "with_arrivals",
    "write",
}


def call(name: str, thing: object) -> str:
    """The signature with its defaults. The types are in the source, for editors."""
    signature = inspect.signature(thing)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    bare = [each.replace(annotation=each.empty) for each in parameters]
    text = re.sub(r"<function (\w+) at \w+>", r"\1", f"{name}{inspect.Signature(bare)}")
    return textwrap.fill(text, 96, subsequent_indent="    ")


def prose(thing: object) -> str:
    """The docstring, with its examples as blocks of code."""
    paragraphs = (inspect.getdoc(thing) or "").split("\n\n")
    return "\n\n".join(
        "```\n" + re.sub(r"(?m)^(>>>|\.\.\.) ", "", each) + "\n```" if each[:3] == ">>>" else each
        for each in paragraphs
    )


def entry(level: int, name: str, thing: object) -> str:
    has_call = inspect.isroutine(thing) and not isinstance(thing, cached_property)
    signature = f"```\n{call(name, thing)}\n```\n\n" if has_call or thing is CoBayes else ""
    return f"{'#' * level} `{name}`\n\n{signature}{prose(thing)}\n"


def members(kind: type) -> list[str]:
    """The documented methods and properties, its own first, in the order of the source."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("cobayes")]
    names = dict.fromkeys(name for base in ours for name in vars(base) if name[0] != "_")
    found = {name: getattr(kind, name) for name in names if name not in INTERNAL}
    return [
        entry(3, f"{kind.__name__}.{name}", member)
        for name, member in found.items()
        if (callable(member) or isinstance(member, property | cached_property)) and member.__doc__
    ]


def page() -> str:
    public = {name: getattr(cobayes, name) for name in cobayes.__all__}
    functions = [name for name in public if inspect.isfunction(public[name])]
    functions.sort(key=lambda name: name != "fit")
    parts = [OPENING, "## Functions\n", *(entry(3, f"cobayes.{n}", public[n]) for n in functions)]
    classes = {name: kind for name, kind in public.items() if inspect.isclass(kind)}
    for name in sorted(classes, key=lambda n: (issubclass(classes[n], Exception), n != "Result")):
        parts += [entry(2, f"cobayes.{name}", classes[name]), *members(classes[name])]
    parts += ["## Leaderboards\n\nA `Result` of comparisons has two more methods.\n"]
    parts += [entry(3, f"Result.{n}", getattr(Leaderboard, n)) for n in ("beats", "is_better")]
    parts += [entry(2, "cobayes.crowdkit.CoBayes", CoBayes), *members(CoBayes)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
