"""Lists and counts, as messages word them."""

from collections.abc import Iterable, Sequence


def listed(values: Iterable[object], most: int = 8) -> str:
    """A few names or values, for a message. Long ones often differ only at their ends."""
    texts = [str(value) for value in values]
    shown = ", ".join(
        repr(text if len(text) <= 40 else f"{text[:25]}…{text[-15:]}") for text in texts[:most]
    )
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def files_name(names: Sequence[str]) -> str:
    """What messages call some files."""
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'s' * (round(number) != 1)}"
