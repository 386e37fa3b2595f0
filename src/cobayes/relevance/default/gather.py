"""The one pass over the text. Memory grows with the subjects, not with the sentences."""

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints, kernel
from cobayes.relevance.candidates import Candidates
from cobayes.relevance.text.corpus import Corpus
from cobayes.relevance.text.passages import Passages, Phrases
from cobayes.relevance.text.words import OPENING, Words, scan_lines

ZONES = ("lead", "description", "sentences", "title", "qualifier")
MATCHES = ("exact", "stem")

_TITLE = 4  # words before a name, as in "the French poet [Name]"
_LEAD, _SAMPLE = 48, 384  # words kept of each subject's defining sentence, and of all its text
_DEFINES, _DEFINES_WITH_DATES, _DESCRIBES = 1, 2, 3  # a lead of higher rank replaces a lower


class FirstWords:
    """The first words about each subject."""

    def __init__(self, subjects: int, width: int) -> None:
        self.words = np.zeros((subjects, width), np.uint32)
        self.filled = np.zeros(subjects, np.int64)

    def add(self, passages: Passages, values: Ints, needed_flags: int = 0) -> None:
        subject, spans, flags = passages.subject, passages.spans, passages.words.flags
        _append(subject, spans, values, flags, needed_flags, self.words, self.filled)


class Gathered:
    """Where the text names each candidate, and each subject's lead and sample of words."""

    def __init__(self, candidates: Candidates, corpus: Corpus) -> None:
        subjects, shape = len(candidates.subjects), (len(candidates.rows), len(MATCHES))
        self.mentions = {zone: np.zeros(shape) for zone in ZONES}
        self.earliest = {zone: np.full(shape, np.inf) for zone in ZONES[:2]}
        self.sentences = np.zeros(subjects, np.int64)
        self.description_words = np.zeros(subjects, np.int64)
        self.sample, self.lead = FirstWords(subjects, _SAMPLE), FirstWords(subjects, _LEAD)
        self._lead_stems, self._lead_rank = (
            FirstWords(subjects, _LEAD),
            np.zeros(subjects, np.int64),
        )
        self._candidates = candidates
        self._phrases, self._type, self._match = _type_phrases(candidates)
        self._verbs = scan_lines(pl.Series(["is was are were"])).term
        self._articles = scan_lines(pl.Series(["a an the"])).term

        for passages, hits in corpus.descriptions(self._search):
            self._count("description", hits)
            self._keep(passages, np.full(len(passages.subject), _DESCRIBES))
            words = passages.spans[:, 3] - passages.spans[:, 0]
            np.add.at(self.description_words, passages.subject, words)
        for (passages, hits), rank in corpus.sentences(lambda p: (self._search(p), self._rank(p))):
            self._count("sentences", hits)
            self._count("title", hits[(hits[:, 3] > 0) & (hits[:, 3] <= _TITLE)])
            self._keep(passages, rank)
            np.add.at(self.sentences, passages.subject, 1)

        self._count("lead", self._search(self._leads())[1])
        qualifiers = candidates.subjects.str.extract(r"\((.+)\)$").fill_null("")
        self._count(
            "qualifier", self._search(Passages.of_texts(np.arange(subjects), qualifiers))[1]
        )

    def named_in_leads(self) -> pl.DataFrame:
        """Each `subject` and `type` that its lead names in full, candidate or not, and `at`."""
        subject, phrase, at = self._phrases.find(self._leads())
        found = pl.DataFrame({"subject": subject, "type": self._type[phrase], "at": at})
        exact = found.filter(self._match[phrase] == 0).cast(pl.UInt32)
        return exact.unique(["subject", "type"], keep="first", maintain_order=True)

    def _search(self, passages: Passages) -> tuple[Passages, Ints]:
        """For each mention of a candidate: row, match, words before it, words up to the name."""
        asked = passages.take(np.flatnonzero(self._candidates.asked[passages.subject]))
        passage, phrase, at = self._phrases.find(asked)
        row = self._candidates.find(asked.subject[passage], self._type[phrase])
        kept = np.flatnonzero(row >= 0)
        row, passage, phrase, at = (column[kept] for column in (row, passage, phrase, at))
        start, name = asked.spans[passage, :2].T
        return passages, np.column_stack([row, self._match[phrase], at - start, name - at])

    def _count(self, zone: str, hits: Ints) -> None:
        cells = (hits[:, 0], hits[:, 1])
        np.add.at(self.mentions[zone], cells, 1.0)
        if zone in self.earliest:
            np.minimum.at(self.earliest[zone], cells, hits[:, 2])

    def _rank(self, passages: Passages) -> Ints:
        """How surely each sentence defines its subject, as in "Name (dates) is a ..."."""
        words, (start, at, after, stop) = passages.words, passages.spans.T
        opening = np.flatnonzero(words.flags & OPENING > 0)
        if not len(opening):
            return np.zeros(len(start), np.int64)
        following = np.searchsorted(opening, after)
        verb, article = (opening.take(following + step, mode="clip") for step in (0, 1))
        defines: Bools = (at - start <= 4) & (article < stop)
        defines &= np.isin(words.term[verb], self._verbs)
        defines &= np.isin(words.term[article], self._articles)
        return np.where(defines, np.where(verb > after, _DEFINES_WITH_DATES, _DEFINES), 0)

    def _keep(self, passages: Passages, rank: Ints) -> None:
        self.sample.add(passages, passages.words.term)
        better = np.flatnonzero(rank > self._lead_rank[passages.subject])
        better = better[np.argsort(-rank[better], kind="stable")]
        subject, first = np.unique(passages.subject[better], return_index=True)
        self._lead_rank[subject] = rank[better[first]]
        leads = passages.take(better[first])
        for kept, values in ((self.lead, leads.words.term), (self._lead_stems, leads.words.stem)):
            kept.words[subject] = kept.filled[subject] = 0
            kept.add(leads, values, OPENING)

    def _leads(self) -> Passages:
        subject, none = np.arange(len(self.lead.filled)), np.empty(0, np.int64)
        words = Words(self.lead.words.ravel(), self._lead_stems.words.ravel(), none, none, none)
        start = subject * _LEAD
        spans = np.column_stack([start, start, start, start + self.lead.filled])
        return Passages(words, subject, spans)


def _type_phrases(candidates: Candidates) -> tuple[Phrases, Ints, Ints]:
    """Each name and alias in full and the stems of its words, with their type and match."""
    names = Passages.of_texts(candidates.names["type"].to_numpy(), candidates.names["name"])
    words, (name, at) = names.words, names.positions()
    stems = np.column_stack([names.subject[name], words.stem[at]])
    stem_type, stem = np.unique(stems[stems[:, 1] > 0], axis=0).T
    places = len(words.term) + np.arange(len(stem))
    phrases = Phrases(
        np.r_[words.term, stem], np.r_[words.lines[:-1], places], np.r_[words.lines[1:], places + 1]
    )
    match = np.repeat([0, 1], [len(names.subject), len(stem)])
    return phrases, np.r_[names.subject, stem_type], match


@kernel
def _append(
    subject: Ints, spans: Ints, values: Ints, flags: Ints, needed: int, kept: Ints, filled: Ints
) -> None:
    """Add to `kept` and `filled` the values of the words that fit, less the subject's name."""
    for passage in range(len(subject)):
        row = subject[passage]
        for i in range(spans[passage, 0], spans[passage, 3]):
            if filled[row] == kept.shape[1]:
                break
            if flags[i] & needed == needed and not spans[passage, 1] <= i < spans[passage, 2]:
                kept[row, filled[row]] = values[i]
                filled[row] += 1
