"""Knowledge graphs: what follows from statements, and what they rule out.

`spelling` and `terms` give terms their codes; `reasoner` applies `rules` to `facts` through
`joins`. On that stand `entailment` (closure and check) and `logic` (rules as evidence in a fit).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cobayes.graph.entailment import check, closure, examine
from cobayes.graph.identity import read_aliases, unmistakable
from cobayes.io.read.rdf import read_statements

if TYPE_CHECKING:
    from cobayes.graph.evidence import build_evidence
    from cobayes.graph.knowledge import in_full, prefixes_of, with_knowledge
    from cobayes.graph.logic import Logic, build_logic

__all__ = [
    "Logic",
    "build_evidence",
    "build_logic",
    "check",
    "closure",
    "examine",
    "in_full",
    "prefixes_of",
    "read_aliases",
    "read_statements",
    "unmistakable",
    "with_knowledge",
]


def __getattr__(name: str) -> Any:
    # The rest is loaded on first use, since it needs numba and a closure does not.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = {"Logic": "logic", "build_logic": "logic", "build_evidence": "evidence"}.get(
        name, "knowledge"
    )
    return getattr(import_module(f"{__name__}.{home}"), name)
