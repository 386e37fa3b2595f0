"""Frozen values as plain JSON and arrays, neither of which can hold code."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Kind = TypeVar("Kind", bound=type)
Arrays = dict[str, NDArray[Any]]

_KINDS: dict[str, type] = {}


def saved(kind: Kind) -> Kind:
    """Let a dataclass or named tuple be saved. Its name and its fields' are part of the format.

    A subclass is saved as this class.
    """
    _KINDS[kind.__name__] = kind
    return kind


def pack(value: Any, arrays: Arrays, path: str) -> Any:
    """`value` as JSON. Its arrays are added to `arrays`, under names that start with `path`."""
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if isinstance(value, Mapping):
        return {"named": {k: pack(part, arrays, f"{path}.{k}") for k, part in value.items()}}
    if kind := next((k for k in type(value).__mro__ if _KINDS.get(k.__name__) is k), None):
        names = [f.name for f in fields(kind)] if is_dataclass(kind) else value._asdict()
        named = {name: getattr(value, name) for name in names}
        return pack(named, arrays, path) | {"kind": kind.__name__}
    if isinstance(value, list):
        return {"list": [pack(part, arrays, f"{path}.{n}") for n, part in enumerate(value)]}
    if isinstance(value, tuple):
        if all(isinstance(part, str) for part in value):
            return list(value)
        return [pack(part, arrays, f"{path}.{place}") for place, part in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def unpack(packed: Any, arrays: Arrays) -> Any:
    if isinstance(packed, list):
        return tuple(unpack(part, arrays) for part in packed)
    if not isinstance(packed, dict):
        return packed
    if "list" in packed:
        return list(unpack(packed["list"], arrays))
    if "array" in packed:
        return arrays[packed["array"]]
    named = {name: unpack(part, arrays) for name, part in packed["named"].items()}
    return _KINDS[packed["kind"]](**named) if "kind" in packed else named
