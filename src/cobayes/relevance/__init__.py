"""Relevance scores from 0 to 7 for the triples of type-like relations.

`tables` reads, `candidates` numbers the rows and `text` streams the corpus; `task` joins them for
a `model`, which is `default` or `fiddlehead`; `scoring` and `analysis` are the entry points.
"""

from importlib import import_module
from typing import Any

# Loaded on first use, so that measuring a run file does not wait for numba.
_HOMES = {
    "score": "scoring",
    "Scores": "scoring",
    "cross_validate": "scoring",
    "discrepancy": "analysis",
    "evaluate_scores": "measures",
}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
