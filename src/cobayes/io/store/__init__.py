"""The output folder, which is also the saved state."""

from cobayes.io.store.folder import (
    Folder,
    check_target,
    history,
    holds,
    input_files,
    load,
    load_arrays,
    load_previous,
    load_table,
    locked,
    opened,
    remarks,
    save,
    stale_views,
)
from cobayes.io.store.state import SavedState

__all__ = [
    "Folder",
    "SavedState",
    "check_target",
    "history",
    "holds",
    "input_files",
    "load",
    "load_arrays",
    "load_previous",
    "load_table",
    "locked",
    "opened",
    "remarks",
    "save",
    "stale_views",
]
