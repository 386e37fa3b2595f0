"""What the models of all kinds of votes share."""

from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io import store
from cobayes.io.store import Folder
from cobayes.model.saving import Arrays, pack
from cobayes.result.frames import Frame


class Applied(Frame):
    """A frame with the columns of `Result.items`, in the order in which the items appear."""

    drift: tuple[str, ...]  # how the batch differs from what the model was fitted to
    dropped: dict[str, int]  # reason -> votes


class Saveable:
    def save(self, folder: Folder) -> None:
        """Write the model alone, for `Model.load` and `cobayes apply`."""
        arrays: Arrays = {}
        state = store.SavedState(Inputs(), {"model": pack(self, arrays, "model")}, arrays)
        with store.locked(folder):
            if store.holds(folder) not in (None, "model"):
                raise InputError(f"{folder}: holds a {store.holds(folder)}; name another folder")
            store.save(folder, state, lambda views: None)
