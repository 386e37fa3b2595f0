"""Bytes to words. A word is its hash, so no vocabulary is built, shared or held in memory."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
import polars as pl

from cobayes.compute import Ints, kernel
from cobayes.relevance.tables import fold

# A word's flags
OPENING = 1  # in the line's first sentence, outside parentheses
TRIVIAL = 2  # one letter, or digits only
LINKED = 4  # part of a link's mention

_LETTER, _DIGIT, _ALONE = 1, 2, 3  # kinds of character; 0 separates words
_STEM = 5  # characters, so that "director" meets "directed"
_BASIS, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # FNV-1a
_OPEN, _BAR, _CLOSE, _LEFT, _RIGHT, _STOP, _SPACE, _LOW, _LF, _CR = b"[|](). _\n\r"


@dataclass(frozen=True)
class Words:
    term: Ints  # (words,) the hash of each word
    stem: Ints  # (words,) the hash of its beginning, or 0 for a short word
    flags: Ints  # (words,)
    lines: Ints  # (lines + 1,) each line's first word
    links: Ints  # (links, 4) the name's hash, the line, the mention's first word and its end


def scan(text: bytes) -> Words:
    """The words and `[Name|mention]` links of UTF-8 text that ends with a line break."""
    folded = np.frombuffer(_fold(text), np.uint8)
    most = len(folded) // 2 + 1
    term, stem = np.empty(most, np.uint32), np.empty(most, np.uint32)
    flags = np.empty(most, np.uint8)
    lines = np.zeros(np.count_nonzero(folded <= _CR) + 1, np.int64)
    links = np.empty((np.count_nonzero(folded == _BAR), 4), np.int64)
    n_words, n_lines, n_links = _scan(folded, _kinds(), term, stem, flags, lines, links)
    return Words(
        term[:n_words], stem[:n_words], flags[:n_words], lines[: n_lines + 1], links[:n_links]
    )


def scan_lines(texts: pl.Series) -> Words:
    """The words of `texts`, one line each."""
    lines = texts.cast(pl.String).str.replace_all(r"[\r\n]", " ") + "\n"
    return scan(lines.str.join().item().encode())


def link_hashes(keys: pl.Series) -> Ints:
    """The hash that a link to each of the names has."""
    return scan_lines("[" + keys.str.replace_all(r"[\[|\]]", "\x00") + "|]").links[:, 0]


def _fold(text: bytes) -> bytes:
    """`fold` for bytes. Only the runs beyond ASCII, often few, need Unicode's rules."""
    text = text.lower()
    wide = np.flatnonzero(np.frombuffer(text, np.uint8) > 127)
    if not len(wide):
        return text
    apart = np.diff(wide) > 2
    starts = (wide[np.r_[True, apart]] - 1).clip(0)  # an accent joins the letter before it
    edges = np.column_stack([starts, wide[np.r_[apart, True]] + 1]).ravel().tolist()
    parts = [text[start:stop] for start, stop in pairwise([0, *edges, len(text)])]
    parts[1::2] = map(_fold_run, parts[1::2])
    return b"".join(parts)


@lru_cache(1 << 14)
def _fold_run(run: bytes) -> bytes:
    return fold(run.decode()).encode()


@cache
def _kinds() -> Ints:
    """The kind of each character of the basic plane; its last entry serves the other planes."""
    by_category = {"L": _LETTER, "M": _LETTER, "N": _DIGIT}
    categories = map(unicodedata.category, map(chr, range(0x10000)))
    kinds = np.array([by_category.get(category[0], 0) for category in categories], np.uint8)
    # Thai, Lao, Burmese, Khmer, kana and Chinese leave no spaces: each character is a word.
    for start, stop in ((0xE00, 0xF00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0xA000)):
        kinds[start:stop] = np.where(kinds[start:stop], _ALONE, 0)
    kinds[-1] = _ALONE
    return kinds


@kernel
def _scan(
    text: Ints, kinds: Ints, term: Ints, stem: Ints, flags: Ints, lines: Ints, links: Ints
) -> tuple[int, int, int]:
    """Fill the last five arrays, and count the words, lines and links."""
    n_words = n_lines = n_links = 0
    word = beginning = _BASIS
    length = letters = depth = i = 0
    opening, linked, alone = True, False, False
    while i < len(text):
        code = np.int64(text[np.uint64(i)])  # unsigned, or numba tests for a negative index
        i += 1
        if code > 127:
            more = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
            code &= 0x3F >> more
            for _ in range(more):
                code = code << 6 | text[i] & 0x3F
                i += 1
        kind = kinds[np.uint16(code if code < 0xFFFF else 0xFFFF)]

        if length and (kind == 0 or kind == _ALONE or alone):
            term[n_words] = word ^ word >> np.uint64(32)
            stem[n_words] = beginning >> np.uint64(24) if length > 3 else 0
            trivial = (letters == 0) | (length == 1) & (not alone)
            flags[n_words] = (
                OPENING * (opening & (depth == 0)) + TRIVIAL * trivial + LINKED * linked
            )
            n_words += 1
            # A full stop after an initial or a short title ends no sentence.
            if code == _STOP and depth == 0 and length > 2 and n_words - lines[n_lines] > 5:
                opening = False
            word, length, letters = _BASIS, 0, 0

        if kind:
            word = (word ^ np.uint64(code)) * _PRIME
            length += 1
            letters += kind != _DIGIT
            alone = kind == _ALONE
            if length <= _STEM:
                beginning = word
        elif code == _SPACE:
            continue
        elif code == _LEFT:
            depth += 1
        elif code == _RIGHT:
            depth = max(depth - 1, 0)
        elif code == _CLOSE and linked:
            links[n_links, 3] = n_words
            n_links += 1
            linked = False
        elif code == _LF or code == _CR:  # noqa: SIM109
            n_lines += 1
            lines[n_lines] = n_words
            depth, opening, linked = 0, True, False
        elif code == _OPEN:
            name, j = _BASIS, i
            while text[j] not in (_BAR, _OPEN, _CLOSE, _LF, _CR):
                name = (name ^ np.uint64(_SPACE if text[j] == _LOW else text[j])) * _PRIME
                j += 1
            if text[j] == _BAR:
                links[n_links, 0], links[n_links, 1], links[n_links, 2] = name, n_lines, n_words
                linked, i = True, j + 1
    return n_words, n_lines, n_links
