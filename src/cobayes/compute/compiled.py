"""Kernels as machine code. No other module imports numba, which takes most of a second to start."""

from contextlib import suppress
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic, register_jitable

from cobayes.compute.primitives import prefetch, unsigned
from cobayes.compute.rebinding import Function, rebound

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def compiled(function: Function) -> Any:
    """`function`, compiled on its first call, without the GIL, and cached where the disk allows."""
    function = rebound(function, _STAND_INS, _callee)
    try:
        dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable place for the cache
        return numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(AttributeError):
        dispatcher._cache.load_overload = partial(_load, dispatcher._cache)
    return dispatcher


def _load(cached: Any, signature: Any, context: Any) -> Any:
    """Load machine code without first importing all that compiling needs, SciPy included.

    That halves numba's start. The way is private to numba, so its usual one stands behind it.
    """
    with suppress(Exception):
        rtsys.initialize(context)
        if (found := cached._load_overload(signature, context)) is not None:
            return found
    return type(cached).load_overload(cached, signature, context)


@cache
def _callee(function: Function) -> Any:
    return register_jitable(**_OPTIONS)(rebound(function, _STAND_INS, _callee))


def _prefetching(typing: Any, array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        hint = [address, *map(cgutils.int32_t, (0, 3, 1))]  # read, keep in every cache, data
        kind = ir.FunctionType(ir.VoidType(), [part.type for part in hint])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), hint)
        return context.get_dummy_value()

    return numba.types.void(array, place), emit


_STAND_INS = {id(unsigned): np.uint64, id(prefetch): intrinsic(_prefetching)}
