"""A saved result, as the class that its kind of vote has."""

from typing import Any

from cobayes.compute import refuse_fork
from cobayes.inputs import COMPARISONS, MIXED, Inputs, Options
from cobayes.io import journal, store
from cobayes.io.store import Folder
from cobayes.pipeline.criteria import groups_of
from cobayes.result.result import Result


def load(folder: Folder) -> Result:
    """The result that was saved in `folder`, with any votes that `serve` has taken since."""
    refuse_fork()
    result = restored(store.load(folder), folder)
    inputs = result.inputs
    if inputs.votes is None and not inputs.parts and journal.has_comparisons(folder):
        from cobayes.result.comparisons.leaderboard import Leaderboard

        # A campaign's first comparisons make a leaderboard of its items.
        unfitted = Leaderboard(inputs, result.options, result.history)
        unfitted._folder = result._folder
        board = unfitted.with_arrivals(folder)
        return result if board is unfitted else board
    return result.with_arrivals(folder)


def restored(saved: store.SavedState, folder: Folder) -> Result:
    if saved.options.get("summary", {}).get("scale") == COMPARISONS:
        from cobayes.result.comparisons.leaderboard import Leaderboard

        return Leaderboard.restored(saved, folder)
    kind = Result
    if saved.options.get("summary", {}).get("scale") == MIXED:
        from cobayes.result.criteria import Rubric

        kind = Rubric
    result = kind.restored(saved, folder)
    result.apart = fit_apart
    return result


def fit_apart(inputs: Inputs, options: Options, *more: Any) -> Result | None:
    """If the criteria have different scales. `more` is as for `Rubric.fitted`."""
    if not (groups := groups_of(inputs, options)):
        return None
    from cobayes.result.criteria import Rubric

    return Rubric.fitted(inputs, options, groups, *more)
