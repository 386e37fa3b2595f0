"""What earlier runs have left on the disk, found without numba. A mistake costs only time."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_MARK = "cobayes-compiles"


@cache
def is_due(function: Callable[..., Any]) -> bool:
    """Whether numba has cached `function`, or an earlier run found that compiling would pay."""
    source = Path(function.__code__.co_filename)
    start = f"{source.stem}.{function.__name__}-"
    return _is_marked() or any(_starting(folder, start) for folder in _folders(source))


@cache
def mark() -> None:
    """Have later runs compile, where that can be cached."""
    _is_marked()  # this run goes on as it began
    for folder in _homes(Path(__file__)):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            return (folder / _MARK).touch()
    return None


@cache
def _is_marked() -> bool:
    return any(_starting(folder, _MARK) for folder in _homes(Path(__file__)))


def _homes(source: Path) -> list[Path]:
    """Where numba would cache for `source`, in the order that it tries."""
    if given := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(given)]
    shared = os.path.expanduser("~/.cache/numba")  # noqa: PTH111, as this never raises
    return [source.with_name("__pycache__"), Path(shared)]


def _folders(source: Path) -> list[Path]:
    *beside, shared = _homes(source)
    return [*beside, *(shared / name for name in _starting(shared, f"{source.parent.name}_"))]


def _starting(folder: Path, start: str) -> list[str]:
    """The names in `folder` that start so. A glob would take a millisecond to compile."""
    try:
        return [name for name in os.listdir(folder) if name.startswith(start)]  # noqa: PTH208
    except OSError:
        return []
