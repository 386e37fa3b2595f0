"""Stretches of words that are about a subject, and the search for phrases in them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints, kernel
from cobayes.relevance.text.words import Words, scan_lines

_SIEVE = (1 << 20) - 1


@dataclass(frozen=True)
class Passages:
    """Passages share their words: a sentence that names two subjects is two passages."""

    words: Words
    subject: Ints  # (passages,)
    spans: Ints  # (passages, 4) the first word, the subject's mention, its end, the passage's end

    @classmethod
    def of_texts(cls, subject: Ints, texts: pl.Series) -> Self:
        words = scan_lines(texts)
        start, stop = words.lines[:-1], words.lines[1:]
        return cls(words, subject.astype(np.int64), np.column_stack([start, start, start, stop]))

    def take(self, chosen: Ints | Bools) -> Self:
        return replace(self, subject=self.subject[chosen], spans=self.spans[chosen])

    def positions(self) -> tuple[Ints, Ints]:
        """The passage and the index in `words` of every word of every passage."""
        start, length = self.spans[:, 0], self.spans[:, 3] - self.spans[:, 0]
        passage = np.repeat(np.arange(len(start)), length)
        return passage, np.arange(len(passage)) + (start - length.cumsum() + length)[passage]


class Phrases:
    """Finds many phrases at once. Phrase i is `terms[start[i]:stop[i]]`; it may be one stem."""

    def __init__(self, terms: Ints, start: Ints, stop: Ints) -> None:
        usable = np.flatnonzero(stop > start)
        self._phrase = usable[np.argsort(terms[start[usable]], kind="stable")]
        self._terms = terms.astype(np.uint32)
        self._spans = np.column_stack([start, stop]).astype(np.int64)[self._phrase]
        self._first = self._terms[self._spans[:, 0]]
        self._sieve = np.zeros(_SIEVE + 1, np.bool_)  # spares most words the binary search
        self._sieve[self._first & _SIEVE] = True

    def find(self, passages: Passages) -> tuple[Ints, Ints, Ints]:
        """The passage, phrase and first word of each match outside the subject's own mention."""
        words, room = passages.words, len(passages.words.term)
        index = (self._sieve, self._first, self._spans, self._terms)
        while True:
            hits = np.empty((room, 3), np.int64)
            count = _find(words.term, words.stem, passages.spans, *index, hits)
            if count <= room:
                return hits[:count, 0], self._phrase[hits[:count, 1]], hits[:count, 2]
            room = count


@kernel
def _find(
    term: Ints,
    stem: Ints,
    spans: Ints,
    sieve: Bools,
    first: Ints,
    phrase_spans: Ints,
    phrase_terms: Ints,
    hits: Ints,
) -> int:
    """Count the matches, and write into `hits` as many as it holds."""
    count = 0
    for passage in range(len(spans)):
        for i in range(spans[passage, 0], spans[passage, 3]):
            if spans[passage, 1] <= i < spans[passage, 2]:
                continue
            for key in (term[i], stem[i]):
                if not sieve[key & _SIEVE]:
                    continue
                phrase, above = 0, len(first)
                while phrase < above:
                    middle = (phrase + above) // 2
                    phrase, above = (middle + 1, above) if first[middle] < key else (phrase, middle)
                while phrase < len(first) and first[phrase] == key:
                    j, k, end = i + 1, phrase_spans[phrase, 0] + 1, phrase_spans[phrase, 1]
                    while k < end and j < spans[passage, 3] and term[j] == phrase_terms[k]:
                        j, k = j + 1, k + 1
                    if k == end:
                        if count < len(hits):
                            hits[count, 0], hits[count, 1], hits[count, 2] = passage, phrase, i
                        count += 1
                    phrase += 1
    return count
