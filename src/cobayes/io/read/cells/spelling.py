"""Which spellings of a label are one label."""

import re
import unicodedata
from decimal import Decimal

INVISIBLE = "[\0\u00ad\u200b\u200e\u200f\u2060\ufeff]"
"""A pattern for the characters that come along when text is pasted, and show nothing."""

OPPOSITE = {"true": "false", "yes": "no", "1": "0", "false": "true", "no": "yes", "0": "1"}
_TYPOGRAPHY = str.maketrans("‘’“”−–", "''\"\"--")


def label_key(label: object) -> str:
    """What is left of a label without its type and the accidents of typing."""
    text = re.sub(INVISIBLE, "", unicodedata.normalize("NFKC", str(label)))
    text = " ".join(text.casefold().translate(_TYPOGRAPHY).split())
    text = re.sub(r"(?<=\w)[.。]$", "", text)
    if re.fullmatch(r"[-+]?\d(\.\d+)?e[-+]\d\d", text):  # a spreadsheet's scientific format
        text = f"{Decimal(text).normalize():f}"
    return re.sub(r"^(?:\+|(-))?(\d+)(\.0+)?$", r"\1\2", text)
