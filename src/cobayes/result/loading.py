"""Opening a saved result."""

from cobayes.compute import refuse_fork
from cobayes.io import store
from cobayes.io.store import Folder
from cobayes.result.kinds import kind_on
from cobayes.result.result import Result


def load(folder: Folder) -> Result:
    """The result that was saved in `folder`, with any votes that `serve` has taken since."""
    refuse_fork()
    return restored(store.load(folder), folder).with_arrivals(folder)


def restored(saved: store.SavedState, folder: Folder) -> Result:
    return kind_on(saved.options.get("summary", {}).get("scale")).restored(saved, folder)
