"""Loops over arrays, written once, and run as Python or as machine code, whichever is done sooner.

Compiling a fit's kernels takes several seconds after installing, and starting numba half a second
on every run. So a kernel is interpreted until that has cost about as much. Both ways give the same
bits. A run that spent long in Python has the next one compile, once and for all.
"""

import math
import sys
from collections.abc import Callable
from functools import update_wrapper
from threading import Lock
from time import thread_time
from typing import Any, ClassVar, TypeVar, cast

from cobayes.compute import caches
from cobayes.compute.interpreted import UNDONE, arrays_in, interpret

Function = TypeVar("Function", bound=Callable[..., Any])

# Seconds of Python that all kernels together may take, to spare numba's start, or compiling too.
_TO_SPARE_STARTING, _TO_SPARE_COMPILING = 0.1, 4.0
_LONG, _LONG_BESIDE_NUMBA = 1.2, 0.3  # seconds that later runs should not spend again
_COMPILING = 4e-4  # about the seconds that each byte of a kernel's code takes to compile
_PACE = 4e-7  # the fewest seconds that Python takes for each number in the arguments
_MOST_NUMBERS = 200_000  # past these, the input is large and the rest of its work will be too


def kernel(function: Function) -> Function:
    """Make `function` fast. It takes arrays, numbers and tuples of them, by position.

    It may call other functions of its own file: numba's cache misses edits to any other.
    """
    return cast(Function, Kernel(function))


def always_compile() -> None:
    """Interpret nothing from now on, as suits a process that will run for long."""
    Kernel.spent_by_all = math.inf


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
        start = thread_time()
        outcome = interpret(self.function, arguments, seconds)
        taken = thread_time() - start
        self.spent += taken
        Kernel.spent_by_all += taken
        if self.spent_by_all > (_LONG_BESIDE_NUMBA if _numba_runs() else _LONG):
            caches.mark()
        return outcome

    def _allowance(self) -> float:
        if caches.is_due(self.function):
            return 0.0 if _numba_runs() else _TO_SPARE_STARTING - self.spent_by_all
        if _numba_runs() and self.spent_by_all < math.inf:  # only its own compiling to spare
            return _COMPILING * len(self.function.__code__.co_code) - self.spent
        return _TO_SPARE_COMPILING - self.spent_by_all


def _numba_runs() -> bool:
    return "cobayes.compute.compiled" in sys.modules
