"""Honest probabilities from sources that disagree.

>>> result = cobayes.fit("votes.csv")
>>> result.items, result.assessors
"""

from importlib import import_module
from typing import TYPE_CHECKING

from cobayes.errors import DriftWarning, InputError
from cobayes.serve import serve  # now, or its package would later take the name

__version__ = "0.5.0"

__all__ = [
    "DriftWarning",
    "InputError",
    "Model",
    "Result",
    "agreement",
    "apply",
    "audit",
    "check",
    "closure",
    "evaluate",
    "export",
    "fit",
    "load",
    "score",
    "serve",
    "simulate",
    "undo",
    "update",
]

if TYPE_CHECKING:
    from cobayes.api import apply, audit, fit, undo, update
    from cobayes.evaluation import evaluate
    from cobayes.graph import check, closure
    from cobayes.relevance import score
    from cobayes.result.export import export
    from cobayes.result.interrater.study import agreement
    from cobayes.result.labels.model import Model
    from cobayes.result.loading import load
    from cobayes.result.result import Result
    from cobayes.simulation import simulate
else:
    # Loaded on first use, so that `cobayes --help` waits for neither numba nor Polars.
    _HOMES = {
        "Model": "result.labels.model",
        "Result": "result.result",
        "load": "result.loading",
        "export": "result.export",
        "agreement": "result.interrater.study",
        "evaluate": "evaluation",
        "score": "relevance",
        "closure": "graph",
        "check": "graph",
        "simulate": "simulation",
    }

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'cobayes' has no attribute {name!r}")
        return getattr(import_module(f"cobayes.{_HOMES.get(name, 'api')}"), name)

    def __dir__():
        return [*__all__, "__version__"]
