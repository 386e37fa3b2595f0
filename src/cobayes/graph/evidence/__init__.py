"""The three terms of a fit that read statements, between the user's tables and `model/`.

- `claims` weighs what sources assert, with the `containment` of their objects.
- `plausibility` weighs how well a statement fits the trusted graph.
- `logic` applies the rules through their `grounding`, and words its `reasons` and `conflicts`.
"""

from typing import NamedTuple

from cobayes.compute import Progress, silent
from cobayes.data.dataset import Dataset
from cobayes.data.statements import has_triples
from cobayes.graph.evidence.claims import build_claims, claim_frames, claim_shares
from cobayes.graph.evidence.coded import Coded
from cobayes.graph.evidence.logic import Logic, build_logic
from cobayes.graph.evidence.plausibility import GraphEvidence, build_plausibility
from cobayes.inputs import Inputs
from cobayes.model.claims import Claims

__all__ = [
    "GraphEvidence",
    "Logic",
    "build_claims",
    "build_evidence",
    "build_logic",
    "claim_frames",
    "claim_shares",
]


class StatementEvidence(NamedTuple):
    """In the order in which they speak. One that does not apply is None."""

    claims: Claims | None
    graph: GraphEvidence | None
    logic: Logic | None


def build_evidence(
    inputs: Inputs, dataset: Dataset, *, derive: bool = False, progress: Progress = silent
) -> StatementEvidence:
    coded, claims, graph = Coded(inputs, dataset.items), None, None
    logic = build_logic(inputs, dataset, derive=derive, progress=progress, coded=coded)
    if inputs.claims is not None:
        functional = logic.functional if logic else ()
        claims = build_claims(inputs, dataset, functional=functional, coded=coded)
    if inputs.graph is not None and has_triples(dataset.items):
        progress("Learning from the graph", 0, 1)
        graph = build_plausibility(coded, dataset)
    return StatementEvidence(claims, graph, logic)
