import bz2
import gzip
import lzma
import re
import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobayes import InputError
from cobayes.compute import silent
from cobayes.relevance.candidates import Candidates, KnowledgeBase
from cobayes.relevance.default.gather import Gathered
from cobayes.relevance.tables import fold, name_keys
from cobayes.relevance.text import corpus as streaming
from cobayes.relevance.text.corpus import Corpus
from cobayes.relevance.text.passages import Passages, Phrases
from cobayes.relevance.text.words import OPENING, _fold, scan_lines


def terms(text):
    return scan_lines(pl.Series([text])).term.tolist()


def subjects_in(path, names):
    corpus = Corpus(name_keys(pl.Series(names)), path, None, silent)
    return [names[i] for i in np.concatenate(list(corpus.sentences(lambda p: p.subject)))]


@given(st.text() | st.text("aEß İﬁ\u0301\u0323\u1112\u1161<\u0338\n"))
def test_folding_run_by_run_equals_folding_the_whole(text):
    assert _fold(text.encode()).decode() == fold(text)


@given(st.text("abÉж1 -.,—"))
def test_words_are_those_of_a_regular_expression(text):
    words, found = re.findall(r"\w+", text.casefold()), terms(text)
    assert found == [terms(word)[0] for word in words]
    assert len(set(found)) == len(set(words))


def test_the_opening_skips_parentheses_and_ends_with_the_sentence():
    words = scan_lines(pl.Series(["J. Doe (b. 1950) is a Ph.D. poet. She paints."]))
    assert words.term[words.flags & OPENING > 0].tolist() == terms("J Doe is a Ph D poet")


@given(st.lists(st.text("ab", max_size=3), min_size=1, max_size=5), st.text("abc", max_size=30))
def test_phrases_are_found_as_by_comparing_everywhere(phrases, text):
    words = scan_lines(pl.Series([" ".join(phrase) for phrase in phrases]))
    finder = Phrases(words.term, words.lines[:-1], words.lines[1:])
    _, which, at = finder.find(Passages.of_texts(np.zeros(1), pl.Series([" ".join(text)])))
    everywhere = [(i, j) for i in range(len(phrases)) for j in range(len(text))]
    expected = [(i, j) for i, j in everywhere if phrases[i] and text.startswith(phrases[i], j)]
    assert sorted(zip(which, at, strict=True)) == expected


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKD"])
def test_links_match_in_any_script_and_form(tmp_path, form):
    names = ["Émile Zola", "김연아", "Σωκράτης", "Nguyễn Du", "宮崎 駿", "Strauß (poet)", "ज़ाकिर"]
    text = "".join(f"See [1] [{name.replace(' ', '_')}|x] or [Nobody|y].\r\n" for name in names)
    (tmp_path / "s").write_text(unicodedata.normalize(form, text), encoding="utf-8-sig")
    assert subjects_in(tmp_path / "s", names) == names


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_blocks_keep_their_order(tmp_path, monkeypatch, suffix, module):
    monkeypatch.setattr(streaming, "_BLOCK", 64)
    path = tmp_path / f"s.{suffix}"
    path.write_bytes(
        module.compress(b"[A|a] met [B|b] and [A|he] left\n[C|broken\n" * 50 + b"[C|c]")
    )
    assert subjects_in(path, list("ABC")) == [*"AB" * 50, "C"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s", "[A|é]".encode("latin-1"), "not UTF-8"),
        ("s", b"A is a poet.", "no sentence has"),
        ("s", b"[A|a] b " * 20_000, "one sentence on a line"),
        ("s.gz", gzip.compress(b"[A|a]\n")[:-9], "cannot read"),
    ],
    ids=["encoding", "no links", "long line", "cut short"],
)
def test_an_unusable_corpus_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        subjects_in(tmp_path / name, ["A"])


def test_mentions_are_counted_by_zone(tmp_path):
    (tmp_path / "s").write_text(
        "[A_Poet_(film_director)|She] was a poet at heart.\n"
        "The film director [A_Poet_(film_director)|A Poet] directed it.\n"
        "[A_Poet_(film_director)|A Poet] (born 1950) is a 映画監督 and poet.\n",
        encoding="utf-8",
    )
    facts = pl.DataFrame({"object_key": ["film director", "poet"]}).with_columns(
        subject_key=pl.lit("a poet (film director)"), relation=pl.lit("job")
    )
    kb = KnowledgeBase.empty().plus(facts)
    aliases = pl.DataFrame({"object_key": ["film director"], "alias": ["監督"]})
    candidates = Candidates(KnowledgeBase(kb.facts, kb.types, aliases), facts)
    text = Gathered(candidates, Corpus(candidates.subjects, tmp_path / "s", None, silent))
    exact = {zone: counts[:, 0].tolist() for zone, counts in text.mentions.items()}
    assert exact == {
        "lead": [1, 1],
        "description": [0, 0],
        "sentences": [2, 2],
        "title": [1, 0],
        "qualifier": [1, 0],
    }
    assert text.mentions["sentences"][0, 1] == 3  # film, director, directed
    assert text.sentences.tolist() == [3]


def test_the_official_sample_is_parsed(shared):
    path = shared / "data/relevance/wiki-sentences.sample"
    lines = path.read_text(encoding="utf-8").splitlines()
    linked = [set(re.findall(r"\[([^\[\]|]+)\|", line.replace("_", " "))) for line in lines]
    expected = sorted(name for names in linked for name in names)
    assert sorted(subjects_in(path, sorted(set(expected)))) == expected
