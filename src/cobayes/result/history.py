"""A result's history names its fit, and each update or audit after it. It guards a folder."""

from collections.abc import Sequence

from cobayes.errors import InputError
from cobayes.io import store
from cobayes.io.store import Folder


def check_replacing(folder: Folder, history: Sequence[str], replace: bool) -> tuple[str, ...]:
    """The history of what `folder` holds, if a result with this `history` may take its place."""
    store.check_target(folder)
    if store.holds(folder) not in (None, "result"):
        raise InputError(f"{folder}: holds a saved {store.holds(folder)}; name another folder")
    held = store.history(folder)
    if held[1:] != tuple(history[1 : len(held)]) and not replace:
        raise InputError(
            f"{folder}: holds updates or an audit that this result lacks, and they would be lost. "
            "Add to that folder with `update`, name another, or give --replace"
        )
    return held


def is_a_step(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether `undo` has something to take back. An audit, or the same result again, is nothing."""
    old, new = ([s for s in steps if not s.startswith("draws")] for steps in (before, after))
    return old != new
