"""A copy of a kernel's function that sees other things under the names that it uses."""

from collections.abc import Callable, Mapping
from inspect import unwrap
from types import FunctionType
from typing import Any

Function = Callable[..., Any]


def rebound(
    function: Function, stand_ins: Mapping[int, Any], callee: Callable[[Function], Any], **more: Any
) -> Function:
    """`stand_ins` replace objects, by their `id`; `callee` remakes each function that is called."""
    names = function.__globals__ | more
    for name in names.keys() & function.__code__.co_names - more.keys():
        value = names[name]
        if id(value) in stand_ins:
            names[name] = stand_ins[id(value)]
        elif isinstance(value := unwrap(value), FunctionType):
            names[name] = callee(value)
    return FunctionType(function.__code__, names, argdefs=function.__defaults__)
