"""What in an item's content speaks for one answer and against another: words, or neighbours."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.content import questions_of, text_of
from cobayes.data.text import as_text
from cobayes.model.content import Block, Foretold, Lexicon, Reader, Spread
from cobayes.model.content.numbers import standardised
from cobayes.model.content.reading import folds_of, scored
from cobayes.model.content.values import shifts_of
from cobayes.model.content.words import Words
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, reader_of
from cobayes.pipeline.content import material_for, scores_for, texts_of

_MOST_WORDS, _MOST_NEIGHBOURS = 4, 3
_FAINT = 0.2  # of the strongest word
_COPY = 0.98  # a cosine from which a neighbour is a near-duplicate
_MOST_LETTERS = 24
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\w--\p{Han}--\p{Hiragana}--\p{Katakana}]+"


def clues(
    analysis: Analysis,
    codes: Ints,
    contrasts: Floats,
    sides: list[tuple[str, str]],
    told: pl.Series,
) -> list[str]:
    """A sentence or two on each item. Its contrast [target] rises toward the first of its `sides`.

    `told` [item] is what to say of a neighbour: its label or its value.
    """
    reader, items = reader_of(analysis.state.fit, analysis.state.ratings), analysis.dataset.items
    assert reader
    material = material_for(reader, items[codes], analysis.inputs.embeddings)
    folds, parts = folds_of(reader, material, _has_evidence(analysis)[codes]), []
    for block in reader.blocks:
        if isinstance(block.coding, Lexicon):
            found = _words(block, items[codes], folds, contrasts @ reader.directions.T)
            parts.append([_worded(*each) for each in zip(found, sides, strict=True)])
    if dense := [block for block in reader.blocks if isinstance(block.coding, Spread)]:
        ids, told = as_text(items["item"]), as_text(told)
        parts.append(
            [
                f"Most like {', '.join(f'{ids[row]} ({told[row]})' for row in rows)}." * bool(rows)
                for rows in _neighbours(analysis, reader, dense[0], codes)
            ]
        )
    return [" ".join(filter(None, sentences)) for sentences in zip(*parts, strict=True)]


def value_clues(analysis: Analysis, foretold: Foretold, code: int) -> tuple[float, str] | None:
    """How far a rated item's content moves its standardised value, and why; if it has any."""
    reader, values = foretold.reader, analysis.rated[1]
    item, voted = analysis.dataset.items[code], _has_evidence(analysis)[code : code + 1]
    scores = scores_for(reader, item, voted, analysis.inputs.embeddings)
    criterion = values.criterion[code : code + 1]
    if not scores.read[0]:
        return None
    contrasts = 1.0 * (criterion[:, None] == range(len(foretold.slopes)))
    told = pl.Series(values.value).round_sig_figs(3)
    why = clues(analysis, np.array([code]), contrasts, [("more", "less")], told)[0]
    return float(shifts_of(foretold, scores, criterion)[0]), why


def _words(block: Block, items: pl.DataFrame, folds: Ints, toward: Floats) -> list[pl.DataFrame]:
    """For each item, its `word`s with the `weight` that each would have in a text of its own."""
    assert isinstance(block.coding, Lexicon)
    words = text_of(items, block.origin).str.to_lowercase().str.extract_all(_WORD)
    table = words.to_frame("word").with_row_index("row").explode("word").drop_nulls()
    table = table.unique(maintain_order=True)
    row = table["row"].to_numpy()
    coded = Words.of(texts_of(table["word"], questions_of(items, block.origin)[row]), block.coding)
    weight = np.einsum("jd,jd->j", scored(coded, block, folds[row]), toward[row]) / coded.scale
    table = table.with_columns(weight=weight).sort(-pl.col("weight").abs(), maintain_order=True)
    by_row = table.partition_by("row", as_dict=True)
    return [by_row.get((n,), table.clear()) for n in range(len(items))]


def _has_evidence(analysis: Analysis) -> Bools:
    return np.asarray((analysis.shards.per_item > 0) | (analysis.dataset.known != UNKNOWN))


def _worded(words: pl.DataFrame, sides: tuple[str, str]) -> str:
    weight, sentences = pl.col("weight"), []
    for sign, side in zip((1, -1), sides, strict=True):
        chosen = words.filter(sign * weight > _FAINT * weight.abs().max())["word"][:_MOST_WORDS]
        if len(chosen):
            quoted = ", ".join(f'"{word[:_MOST_LETTERS]}"' for word in chosen)
            sentences.append(f"For {side}: {quoted}.")
    return " ".join(sentences)


def _neighbours(
    analysis: Analysis, reader: Reader, block: Block, codes: Ints
) -> Iterator[list[int]]:
    """For each item, the nearest of those with a vote or an answer."""
    assert isinstance(block.coding, Spread)
    taught = np.flatnonzero(_has_evidence(analysis))
    alone, items = replace(reader, blocks=(block,)), analysis.dataset.items
    numbers = material_for(alone, items, analysis.inputs.embeddings)[block.origin]
    assert isinstance(numbers, np.ndarray)
    rows = standardised(numbers, block.coding)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
    for code, likeness in zip(codes, rows[codes] @ rows[taught].T, strict=True):
        likeness[(likeness > _COPY) | (taught == code)] = 0
        nearest = np.argpartition(-likeness, _MOST_NEIGHBOURS)[:_MOST_NEIGHBOURS]
        yield [
            int(taught[n]) for n in sorted(nearest, key=lambda n: -likeness[n]) if likeness[n] > 0
        ]
