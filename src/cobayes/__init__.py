"""Honest probabilities from sources that disagree.

>>> result = cobayes.fit("votes.csv")
>>> result.items, result.assessors
"""

from importlib import import_module
from typing import Any

from cobayes.errors import InputError

# Loaded on first use, so that `cobayes --help` waits for neither numba nor Polars.
_HOMES = {
    "fit": "cobayes.fitting",
    "update": "cobayes.fitting",
    "load": "cobayes.result",
    "Result": "cobayes.result",
    "evaluate": "cobayes.evaluation",
    "score": "cobayes.relevance",
    "closure": "cobayes.graph",
    "check": "cobayes.graph",
    "simulate": "cobayes.simulation",
}

__all__ = ["InputError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cobayes' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
