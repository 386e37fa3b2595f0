"""Stretches of words that are about a subject, and the search for phrases in them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from cobayes.compute import Ints, kernel
from cobayes.relevance.text.words import Words, scan_lines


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

    def take(self, chosen: Ints) -> Self:
        return replace(self, subject=self.subject[chosen], spans=self.spans.take(chosen, axis=0))

    def positions(self) -> tuple[Ints, Ints]:
        """The passage and the index in `words` of every word of every passage."""
        start, length = self.spans[:, 0], self.spans[:, 3] - self.spans[:, 0]
        passage = np.repeat(np.arange(len(start)), length)
        return passage, np.arange(len(passage)) + (start - length.cumsum() + length)[passage]


class Phrases:
    """Finds many phrases at once. Phrase i is `terms[start[i]:stop[i]]`; it may be one stem."""

    def __init__(self, terms: Ints, start: Ints, stop: Ints) -> None:
        # A hash table by first term, so sparse that most words meet an empty bucket.
        usable = np.flatnonzero(stop > start)
        size = 32 << len(usable).bit_length()
        bucket = terms[start[usable]] & (size - 1)
        self._phrase = usable[np.argsort(bucket, kind="stable")]
        self._buckets = np.r_[0, np.bincount(bucket, minlength=size).cumsum()].astype(np.uint32)
        self._terms = terms.astype(np.uint32)
        self._spans = np.column_stack([start, stop]).astype(np.int64)[self._phrase]

    def find(self, passages: Passages) -> tuple[Ints, Ints, Ints]:
        """The passage, phrase and first word of each match outside the subject's own mention."""
        words, room = passages.words, len(passages.words.term) // 2
        table = (self._buckets, self._spans, self._terms)
        while True:
            hits = np.empty((room, 3), np.int64)
            count = _find(words.term, words.stem, passages.spans, *table, hits)
            if count <= room:
                return hits[:count, 0], self._phrase[hits[:count, 1]], hits[:count, 2]
            room = count


@kernel
def _find(
    term: Ints, stem: Ints, spans: Ints, buckets: Ints, phrases: Ints, terms: Ints, hits: Ints
) -> int:
    """Count the matches, and write into `hits` as many as it holds."""
    count, mask = 0, np.uint32(len(buckets) - 2)
    for passage in range(len(spans)):
        at, after, stop = spans[passage, 1], spans[passage, 2], spans[passage, 3]
        for i in range(spans[passage, 0], stop):
            for form in range(2):
                key = stem[i] if form else term[i]
                for phrase in range(buckets[key & mask], buckets[(key & mask) + np.uint32(1)]):
                    j, k, end = i + 1, phrases[phrase, 0] + 1, phrases[phrase, 1]
                    if terms[k - 1] != key or at <= i < after:
                        continue
                    while k < end and j < stop and term[j] == terms[k]:
                        j, k = j + 1, k + 1
                    if k == end:
                        if count < len(hits):
                            hits[count, 0], hits[count, 1], hits[count, 2] = passage, phrase, i
                        count += 1
    return count
