"""From the arguments of a fit, an update or an application to `Inputs`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cobayes.backends import Backend
from cobayes.backends.sources import read_sources
from cobayes.compute import refuse_fork
from cobayes.data.criteria import described_by_part
from cobayes.data.sampling import with_sample_known
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io.read.formats import Sources, is_path, source_list

_TABLES = "items", "assessors", "known", "sample", "prior", "claims", "graph", "rules", "aliases"


def read_given(
    backend: Backend,
    votes: Sources,
    given: Mapping[str, Any],
    earlier: Inputs | None = None,
    batch: int = 0,
) -> Inputs:
    """`given` are the options of `read_sources`. `batch` numbers the update."""
    refuse_fork()
    options = dict(given)
    if aliases := source_list(options.pop("aliases", None)):
        from cobayes.graph import read_aliases

        options["graph"] = [*source_list(given.get("graph")), read_aliases(aliases)]
    inputs = backend.read(partial(read_sources, votes, earlier=earlier, **options))
    sources = (s for each in (*map(given.get, _TABLES), votes) for s in source_list(each))
    files = tuple(os.path.realpath(source) for source in sources if is_path(source))
    return with_sample_known(described_by_part(replace(inputs, files=files), earlier), batch)


def refuse_mixing(inputs: Inputs, are_comparisons: bool) -> None:
    """Of the votes in `inputs` with new ones."""
    if inputs.are_comparisons != are_comparisons:
        raise InputError(
            "comparisons and votes on single items cannot be in one result; fit them apart"
        )


def refuse_comparisons(inputs: Inputs, why: str) -> None:
    if inputs.are_comparisons:
        raise InputError(f"{why}, and these votes are comparisons; `cobayes fit` ranks them")
