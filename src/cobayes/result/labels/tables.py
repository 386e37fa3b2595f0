"""Every table of a result, by name."""

from collections.abc import Callable

import polars as pl

from cobayes.pipeline.analysis import Analysis, reader_of
from cobayes.result.labels.assessors import (
    assessors_table,
    echoes_table,
    expertise_table,
    traits_table,
)
from cobayes.result.labels.items import items_table, votes_table

Table = Callable[[Analysis], pl.DataFrame | None]


def _from_claims(name: str) -> Table:
    def table(analysis: Analysis) -> pl.DataFrame | None:
        if not analysis.claims:
            return None
        from cobayes.graph.evidence import claim_frames

        true = analysis.posterior.probabilities[:, analysis.dataset.true_class]
        return claim_frames(analysis.claims, analysis.inputs, analysis.dataset, true)[name]

    return table


def _disputed(analysis: Analysis) -> pl.DataFrame | None:
    if not reader_of(analysis.state.fit, None):
        return None
    from cobayes.result.labels.disputed import disputed_table

    return disputed_table(analysis)


def _of_classes(table: Table) -> Table:
    return lambda analysis: None if analysis.is_numeric else table(analysis)


TABLES: dict[str, Table] = {
    "items": items_table,
    "assessors": assessors_table,
    "votes": votes_table,
    "expertise": _of_classes(expertise_table),
    "traits": _of_classes(traits_table),
    "echoes": echoes_table,
    "disputed": _disputed,
    "sources": _from_claims("sources"),
    "relations": _from_claims("relations"),
    "conflicts": lambda analysis: analysis.logic.conflicts() if analysis.logic else None,
}
"""Each gives None where it does not apply."""


def _stakes(analysis: Analysis) -> pl.DataFrame | None:
    if not (analysis.logic and len(analysis.logic.items)):
        return None
    from cobayes.result.ask.stakes import stakes_of

    return pl.DataFrame(stakes_of(analysis.posterior.probabilities, analysis.logic)._asdict())


KEPT: dict[str, Table] = {"stakes": _stakes}
"""Saved for the questions that a result answers, and not shown."""
