"""Knowledge graphs: what follows from statements, and what they rule out.

`cobayes.graph.logic` holds the rules as evidence for a fit.
"""

from typing import TYPE_CHECKING, Any

from cobayes.graph.entailment import check, closure
from cobayes.graph.knowledge import in_full, prefixes_of, with_knowledge
from cobayes.read.rdf import read_statements

if TYPE_CHECKING:
    from cobayes.graph.logic import Logic, build_logic

__all__ = [
    "Logic",
    "build_logic",
    "check",
    "closure",
    "in_full",
    "prefixes_of",
    "read_statements",
    "with_knowledge",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, since the logical model needs numba and a closure does not.
    if name not in ("Logic", "build_logic"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cobayes.graph import logic

    return getattr(logic, name)
