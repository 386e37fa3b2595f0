"""The output folder, which is also the saved state."""

from cobayes.store.folder import check_target, load, load_table, locked, save
from cobayes.store.state import SavedState

__all__ = ["SavedState", "check_target", "load", "load_table", "locked", "save"]
