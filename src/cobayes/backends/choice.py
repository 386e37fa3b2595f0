"""Which backend a call gets."""

import os

from cobayes.backends.backend import Backend
from cobayes.backends.dask.pieces import is_dask_frame
from cobayes.backends.local import Local
from cobayes.compute import Progress, silent
from cobayes.inputs import Inputs
from cobayes.io.read.formats import Sources, source_list


def choose(
    cluster: object = None,
    votes: Sources = None,
    saved: Inputs | None = None,
    progress: Progress = silent,
) -> Backend:
    """Dask if a `cluster` is named, for a Dask frame, or by COBAYES_CLUSTER for `saved` parts."""
    if cluster is None and saved and saved.parts:
        cluster = os.environ.get("COBAYES_CLUSTER") or None
    if cluster is None and not any(map(is_dask_frame, source_list(votes))):
        return Local()
    progress("Reaching the cluster", 0, 1)
    from cobayes.backends.dask.backend import Dask

    return Dask(cluster)
