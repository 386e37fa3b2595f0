"""A column of item or assessor features, as the model sees it."""

from dataclasses import dataclass

from cobayes.compute import Ints


@dataclass(frozen=True)
class Feature:
    """Item or assessor i has level `levels[codes[i]]`. Missing cells have a level of their own."""

    name: str
    levels: tuple[str, ...]
    codes: Ints  # int32, contiguous and writable
