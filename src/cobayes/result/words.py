"""Names, shares and users' text in sentences."""

_MOST_NAMES = 6


def percent(share: float) -> str:
    """Whole percents, but never rounded to a certainty."""
    if share in (0, 1) or 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def printable(text: str) -> str:
    """Users' text must not reach the terminal as control codes."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def some_names(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
