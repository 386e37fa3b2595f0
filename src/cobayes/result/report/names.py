"""Users' text, short enough to bound the page."""

from collections import defaultdict
from collections.abc import Iterable

from markupsafe import escape

_CONTEXT = 4  # the characters kept on either side of a difference
_SHORTEST = 12


def clip(value: object, most: int = 60) -> str:
    """Both ends stay, as ids differ at either."""
    text = str(value)
    short = text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[-(most // 3) :]}"
    # An escaped quote takes five bytes, and the bound allows three a character.
    if len(short) > most // 2 and len(escape(short).encode(errors="replace")) > 3 * (most + 1):
        return f"{text[: most // 3]}…{text[-(most // 6) :]}"
    return short


def apart(names: Iterable[object], most: int = 60) -> dict[object, str]:
    """Each name's clipped text. Those that would look alike keep the part in which they differ."""
    texts = {name: str(name) for name in names}
    alike = defaultdict(list)
    for text in set(texts.values()):
        alike[clip(text, most)].append(text)
    short = {text: clipped for clipped, group in alike.items() for text in group}
    for group in alike.values():
        if len(group) > 1 and most >= _SHORTEST:
            short |= _differences(group, most)
    return {name: short[text] for name, text in texts.items()}


def _differences(texts: list[str], most: int) -> dict[str, str]:
    start = max(_shared(texts) - _CONTEXT, 0)
    end = max(_shared([text[start:][::-1] for text in texts]) - _CONTEXT, 0)
    middles = {text: text[start : len(text) - end] for text in texts}
    short = apart(middles.values(), most * 2 // 3)
    head, tail = texts[0][: most // 4], texts[0][-(most // 6) :]
    return {text: f"{head}…{short[middle]}…{tail}" for text, middle in middles.items()}


def _shared(texts: list[str]) -> int:
    """The length of the start that they all have."""
    first, last = min(texts), max(texts)
    return next((n for n, letter in enumerate(first) if letter != last[n]), len(first))
