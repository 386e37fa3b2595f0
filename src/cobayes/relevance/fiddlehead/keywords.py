"""The paper's preprocessing, keywords and keyword classifiers (sections 2.1 and 2.3)."""

from itertools import chain

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.linear_model import LogisticRegression

from cobayes.compute import Floats, Ints, thread_map
from cobayes.relevance.candidates import Candidates
from cobayes.relevance.text.corpus import Corpus
from cobayes.relevance.text.passages import Passages, Phrases
from cobayes.relevance.text.words import LINKED, TRIVIAL, scan_lines

WEIGHTED, CLASSIFIED = 20, 50  # the keywords of a type that each feature uses

_NEGATIVES = 10  # for each positive example
_HASHES = 1 << 32


def rank_keywords(candidates: Candidates, corpus: Corpus) -> pl.DataFrame:
    """`type`, `term` and `rank`, by tf-idf in the text of the subjects with that type alone."""
    stop_words = scan_lines(pl.Series(sorted(ENGLISH_STOP_WORDS))).term
    everywhere, single = len(candidates.types), candidates.single
    cells = (single["subject"].to_numpy(), single["type"].to_numpy())
    examples = _counted(*cells, (len(candidates.subjects), everywhere))

    def count(passages: Passages) -> csr_array:
        words, (passage, at) = passages.words, passages.positions()
        kept = (words.flags & (TRIVIAL | LINKED) == 0) & ~np.isin(words.term, stop_words)
        passage, at = passage[kept[at]], at[kept[at]]
        word, type = examples[passages.subject[passage]].nonzero()
        types = np.r_[type, np.full(kept.sum(), everywhere)]
        terms = np.r_[words.term[at[word]], words.term[kept]]
        return _counted(types, terms, (everywhere + 1, _HASHES))

    total = _Total((everywhere + 1, _HASHES))
    for counts in chain(corpus.descriptions(count), corpus.sentences(count)):
        total.add(counts)
    found = total.sum().tocoo()
    table = pl.DataFrame({"type": found.row, "term": found.col, "tf": found.data}).cast(pl.UInt32)
    # The paper's idf is 1 / log(count), which a term seen once does not have.
    overall = table.filter(pl.col("type") == everywhere, pl.col("tf") > 1)
    return (
        table.filter(pl.col("type") < everywhere)
        .join(overall.select("term", idf=1 / pl.col("tf").log()), on="term")
        .sort(pl.col("tf") * pl.col("idf"), "term", descending=True)
        .select("type", "term", rank=pl.int_range(1, pl.len() + 1).over("type"))
        .filter(pl.col("rank") <= CLASSIFIED)
    )


class Counts:
    """How often each subject's text has each keyword, and each candidate's name."""

    def __init__(self, candidates: Candidates, corpus: Corpus, keywords: pl.DataFrame) -> None:
        self._terms = np.unique(keywords["term"].to_numpy())
        places = np.arange(len(self._terms))
        wanted, names = (
            Phrases(self._terms, places, places + 1),
            scan_lines(candidates.names["name"]),
        )
        named = Phrases(names.term, names.lines[:-1], names.lines[1:])
        types, shape = candidates.names["type"].to_numpy(), (len(candidates.subjects), len(places))

        def search(phrases: Phrases, passages: Passages) -> tuple[Ints, Ints]:
            passage, phrase, at = phrases.find(passages)
            plain = passages.words.flags[at] & LINKED == 0  # the paper removes all annotations
            return passages.subject[passage[plain]], phrase[plain]

        def count(passages: Passages) -> tuple[Ints, Ints, csr_array]:
            subject, name = search(named, passages)
            rows = candidates.find(subject, types[name])
            return passages.subject, rows[rows >= 0], _counted(*search(wanted, passages), shape)

        self.exact = np.zeros(len(candidates.rows), np.int64)
        self.descriptions, self.sentences = np.zeros((2, shape[0]), np.int64)
        total = _Total(shape)
        for read, tally in (
            (corpus.descriptions, self.descriptions),
            (corpus.sentences, self.sentences),
        ):
            for subjects, rows, counts in read(count):
                np.add.at(tally, subjects, 1)
                np.add.at(self.exact, rows, 1)
                total.add(counts)
        self._keywords = total.sum().tocsc()

    def of(self, keywords: pl.DataFrame, subjects: Ints) -> csr_array:
        """(subjects, keywords)"""
        columns = np.searchsorted(self._terms, keywords["term"].to_numpy())
        return self._keywords[:, columns].tocsr()[subjects]


def add_classifiers(candidates: Candidates, keywords: pl.DataFrame, counts: Counts) -> pl.DataFrame:
    """`keywords` with the `weight` and `intercept` of each type's logistic regression."""
    subject, type = (candidates.single[column].to_numpy() for column in ("subject", "type"))
    relation = candidates.types["relation"].rank("dense").to_numpy()

    def classify(own: pl.DataFrame) -> pl.DataFrame:
        this = own["type"][0]
        positive = subject[type == this]
        others = subject[(type != this) & (relation[type] == relation[this])]
        negative = np.random.default_rng(this).permutation(others)[: _NEGATIVES * len(positive)]
        if not len(negative):
            return own.with_columns(weight=0.0, intercept=0.0)
        examples = counts.of(own, np.r_[positive, negative])
        labels = np.repeat([1, 0], [len(positive), len(negative)])
        fitted = LogisticRegression(solver="liblinear", random_state=0).fit(examples, labels)
        return own.with_columns(weight=fitted.coef_[0], intercept=fitted.intercept_[0])

    none = keywords.clear().with_columns(weight=0.0, intercept=0.0)
    return pl.concat([none, *thread_map(classify, keywords.partition_by("type"))])


def keyword_features(
    candidates: Candidates, keywords: pl.DataFrame, counts: Counts
) -> tuple[Floats, Floats]:
    """Each row's weighted keyword count and classifier estimate; 0 for a type without keywords."""
    weighted, estimate = np.zeros((2, len(candidates.rows)))
    subject, type = (candidates.rows[column].to_numpy() for column in ("subject", "type"))
    for own in keywords.partition_by("type"):
        rows, rank = np.flatnonzero(type == own["type"][0]), own["rank"].to_numpy()
        found = counts.of(own, subject[rows])
        weighted[rows] = found @ ((rank <= WEIGHTED) / rank)
        log_odds = found @ own["weight"].to_numpy() + own["intercept"][0]
        estimate[rows] = np.exp(-np.logaddexp(0, -log_odds))  # `sigmoid` would level the tiny ones
    return weighted, estimate


class _Total:
    """A sum of many sparse matrices, merged in pairs of like size so that it takes n log n."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._parts = [csr_array(shape, dtype=np.int32)]

    def add(self, part: csr_array) -> None:
        while self._parts and self._parts[-1].nnz <= 2 * part.nnz:
            part = part + self._parts.pop()
        self._parts.append(part)

    def sum(self) -> csr_array:
        while len(self._parts) > 1:
            self._parts.append(self._parts.pop() + self._parts.pop())
        return self._parts.pop()


def _counted(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    index = np.int32 if shape[1] < _HASHES else np.int64
    return csr_array(
        (np.ones(len(rows), np.int32), (rows.astype(index), columns.astype(index))), shape
    )
