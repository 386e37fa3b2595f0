"""Kernels as plain Python, which finishes a small input before numba could compile them.

Arrays are handed over as memoryviews. Their elements are Python's own numbers, which are several
times faster than NumPy's, and which widen to 64 bits as numba's do. Whatever else a kernel does
with an array raises an error, as does a division by zero, and then the call is taken back.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from time import perf_counter, thread_time
from types import SimpleNamespace
from typing import Any

import numpy as np

from cobayes.compute.primitives import unsigned
from cobayes.compute.rebinding import Function, rebound

UNDONE: Any = object()
"""The outcome of a call that was taken back."""

_deadline = _next_look = 0.0  # by this thread's processor time, and by the cheaper wall clock


def interpret(function: Function, arguments: tuple[Any, ...], seconds: float) -> Any:
    """The function's outcome, or `UNDONE` with all arrays as they were. One call at a time."""
    global _deadline, _next_look
    before = [(array, array.copy()) for array in arrays_in(arguments) if array.flags.writeable]
    _deadline, _next_look = thread_time() + seconds, perf_counter() + seconds
    with suppress(Exception), np.errstate(all="ignore"):  # a true fault recurs when compiled
        return _mapped(_plain(function)(*_mapped(arguments, _to_python)), _to_numpy)
    for array, old in before:
        array[...] = old
    return UNDONE


def arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from arrays_in(part)


@cache
def _plain(function: Function) -> Function:
    return rebound(function, _STAND_INS, _plain, range=_timed_range, min=_min, max=_max)


def _timed_range(*ends: int) -> range:
    global _next_look
    if perf_counter() > _next_look:
        if (left := _deadline - thread_time()) < 0:
            raise TimeoutError
        _next_look = perf_counter() + left
    return range(*ends)


def _min(a: Any, b: Any, *more: Any) -> Any:
    """Twice as fast as Python's own."""
    return min(a, b, *more) if more else b if b < a else a


def _max(a: Any, b: Any, *more: Any) -> Any:
    return max(a, b, *more) if more else b if b > a else a


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if not isinstance(value, tuple):
        return change(value)
    return tuple.__new__(type(value), [_mapped(part, change) for part in value])


def _to_python(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value.data if isinstance(value, np.ndarray) else value


def _to_numpy(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, memoryview) else value


def _making(make: Function) -> Function:
    return lambda *arguments, **options: make(*arguments, **options).data


def _total(exact: Function, vectorised: Function) -> Function:
    """The C library's function, as numba calls it, with NumPy's answer where that has none."""

    def function(x: float) -> Any:
        try:
            return exact(x)
        except (ValueError, OverflowError):
            return float(vectorised(x))

    return function


_NUMPY = SimpleNamespace(
    **{name: getattr(np, name) for name in ("inf", "nan", "pi", "bool_", "int32", "uint8")},
    **{
        name: _making(getattr(np, name))
        for name in ("empty", "zeros", "ones", "full", "arange", "copy")
    },
    **{
        name: _total(getattr(math, name), getattr(np, name))
        for name in ("exp", "expm1", "log", "log1p", "log2", "sqrt", "tanh")
    },
    floor=lambda x: x // 1.0,
    isnan=math.isnan,
    isfinite=math.isfinite,
    float64=float,
    int64=int,
)
_STAND_INS = {id(np): _NUMPY, id(unsigned): int}
