"""Loops over arrays, written once, and run as Python or as machine code, whichever is done sooner.

Compiling a fit's kernels takes several seconds on the first run after installing, and starting
numba most of a second on every run. So a kernel is interpreted until that has cost about as much.
"""

import os
import sys
from collections.abc import Callable
from functools import cached_property, update_wrapper
from pathlib import Path
from threading import Lock
from time import perf_counter
from typing import Any, ClassVar, TypeVar, cast

from cobayes.compute.interpreted import UNDONE, arrays_in, interpret

Function = TypeVar("Function", bound=Callable[..., Any])

# Seconds of Python that are worth spending: by all kernels, to spare numba's start or that and
# compiling too; and once numba runs, by one kernel, to spare compiling it.
_TO_SPARE_STARTING, _TO_SPARE_COMPILING, _TO_SPARE_ONE = 0.1, 3.0, 0.04
_PACE = 4e-7  # the fewest seconds that Python takes for each number in the arguments
_MOST_NUMBERS = 200_000  # past these, the input is large and the rest of its work will be too


def kernel(function: Function) -> Function:
    """Make `function` fast. It takes arrays, numbers and tuples of them, by position.

    It may call other functions of its own file: numba's cache misses edits to any other.
    """
    return cast(Function, Kernel(function))


def always_compile() -> None:
    """Interpret nothing from now on, as suits a process that will run for long."""
    Kernel.spent_by_all = float("inf")


class Kernel:
    spent_by_all: ClassVar[float] = 0.0
    turn: ClassVar[Lock] = Lock()  # taking a call back must not undo another thread's work

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.function, self.spent = function, 0.0
        self.compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self.compiled is None:
            with self.turn:
                if (outcome := self._interpreted(arguments)) is not UNDONE:
                    return outcome
                from cobayes.compute.compiled import compiled

                self.compiled = compiled(self.function)
        return self.compiled(*arguments)

    def _interpreted(self, arguments: tuple[Any, ...]) -> Any:
        numbers, seconds = sum(array.size for array in arrays_in(arguments)), self._allowance()
        if self.compiled or numbers > _MOST_NUMBERS or numbers * _PACE >= seconds:
            return UNDONE
        start = perf_counter()
        outcome = interpret(self.function, arguments, seconds)
        taken = perf_counter() - start
        self.spent += taken
        Kernel.spent_by_all += taken
        return outcome

    def _allowance(self) -> float:
        if "cobayes.compute.compiled" not in sys.modules or self.spent_by_all == float("inf"):
            return (_TO_SPARE_STARTING if self._cached else _TO_SPARE_COMPILING) - self.spent_by_all
        return 0.0 if self._cached else _TO_SPARE_ONE - self.spent

    @cached_property
    def _cached(self) -> bool:
        """Whether numba has left it in one of its usual places. A mistake costs only time."""
        source = Path(self.function.__code__.co_filename)
        given = os.environ.get("NUMBA_CACHE_DIR")
        root = given or os.path.expanduser("~/.cache/numba")  # noqa: PTH111, as this never raises
        folders = [Path(root, name) for name in _starting(root, f"{source.parent.name}_")]
        folders += [] if given else [source.with_name("__pycache__")]
        return any(_starting(each, f"{source.stem}.{self.function.__name__}-") for each in folders)


def _starting(folder: str | Path, start: str) -> list[str]:
    """The names in `folder` that start so. A glob would take a millisecond to compile."""
    try:
        return [name for name in os.listdir(folder) if name.startswith(start)]  # noqa: PTH208
    except OSError:
        return []
