"""A saved result, as the class that its kind of vote has."""

from cobayes.compute import refuse_fork
from cobayes.inputs import COMPARISONS
from cobayes.io import store
from cobayes.io.store import Folder
from cobayes.result.result import Result


def load(folder: Folder) -> Result:
    """The result that was saved in `folder`, with all that has arrived there since."""
    refuse_fork()
    return restored(store.load(folder), folder).with_arrivals(folder)


def restored(saved: store.SavedState, folder: Folder) -> Result:
    if saved.options.get("summary", {}).get("scale") == COMPARISONS:
        from cobayes.result.comparisons.leaderboard import Leaderboard

        return Leaderboard.restored(saved, folder)
    return Result.restored(saved, folder)
