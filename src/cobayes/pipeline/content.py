"""The items' content: from their table to the arrays that the model reads, and into a fit."""

from dataclasses import replace

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints, Progress
from cobayes.data.content import named, numbers_of, questions_of, spaced, text_of
from cobayes.inputs import Inputs, Options
from cobayes.memory import require_memory
from cobayes.model.content import Origin, Reader, Scores, Spread
from cobayes.model.content.reading import Material, copies, read
from cobayes.model.content.values import foretell, shifts_of
from cobayes.model.content.words import Texts
from cobayes.model.expertise.features import Feature
from cobayes.model.values import Guess, Ratings, by_crowd, expected

_TEXT_BYTES, _NUMBER_BYTES = 13, 10  # for each character, and each number of a vector
_AT_ONCE = 20_000  # texts


def gather(
    inputs: Inputs, options: Options, items: pl.DataFrame, origins: list[Origin], progress: Progress
) -> tuple[Inputs, Material]:
    """For a fit. The inputs that come back keep any embeddings."""
    material = {origin: _content(items, origin) for origin in origins}
    kept = []
    for origin in origins:
        if options.embeddings and origin.kind == "text":
            from cobayes.pipeline.embedding import embed, embedded

            origin, text = embedded(origin, options.embeddings), text_of(items, origin)
            material[origin], rows = embed(text, origin, inputs.embeddings, progress)
            kept.append(rows)
    if kept:
        inputs = replace(inputs, embeddings=pl.concat(kept).unique("key", maintain_order=True))
    return inputs, material


def material_for(reader: Reader, items: pl.DataFrame, kept: pl.DataFrame | None = None) -> Material:
    """A column that `items` lack is read as empty. `kept` are `Inputs.embeddings`."""
    material: dict[Origin, Texts | Floats] = {}
    for block in reader.blocks:
        origin = block.origin
        width = len(block.coding.mean) if isinstance(block.coding, Spread) else 0
        if origin.kind == "embedded text":
            from cobayes.pipeline.embedding import embed

            vectors = embed(text_of(items, origin), origin, kept)[0]
            material[origin] = np.broadcast_to(vectors, (len(items), width))
        else:
            material[origin] = _content(items, origin, width)
    return material


def scores_for(
    reader: Reader, items: pl.DataFrame, voted: Bools, kept: pl.DataFrame | None = None
) -> Scores:
    return read(reader, material_for(reader, items, kept), voted)


def copies_of(items: pl.DataFrame, origins: list[Origin]) -> Ints:
    """[item] the same number for near-duplicates: alike in all content, and in their question."""
    keys = [questions_of(items, origins[0]), *(copies(_content(items, o)) for o in origins)]
    return np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1]


def rate_with(
    material: Material, ratings: Ratings, guess: Guess, criterion: Ints, features: list[Feature]
) -> tuple[Ratings, Guess]:
    """What `rate` gave, once it has learned from the content."""
    prior = expected(ratings, criterion, features)
    found = foretell(material, guess.evidence, criterion, prior, ratings.left)
    if not found:
        return ratings, guess
    ratings = replace(ratings, content=found[0])
    return ratings, _guess(ratings, guess, criterion, prior, found[1])


def rerate_with(
    scores: Scores, ratings: Ratings, guess: Guess, criterion: Ints, features: list[Feature]
) -> Guess:
    """As `rate_with`, learning nothing."""
    return _guess(ratings, guess, criterion, expected(ratings, criterion, features), scores)


def texts_of(text: pl.Series, questions: Ints | None = None) -> Texts:
    text = spaced(text)
    starts = np.append(0, text.str.len_chars().to_numpy().cumsum(dtype=np.int64))
    points = np.empty(starts[-1], np.uint32)
    for first in range(0, len(text), _AT_ONCE):
        part = np.frombuffer(text.slice(first, _AT_ONCE).str.join("")[0].encode("utf-32-le"), "<u4")
        points[starts[first] : starts[first] + len(part)] = part
    return Texts(starts, points, np.zeros(len(text), np.int64) if questions is None else questions)


def _content(items: pl.DataFrame, origin: Origin, width: int = 0) -> Texts | Floats:
    work = f"learning from {named(origin)}"
    way_out = "Give it more memory, or fewer items at once, or turn the content off."
    if origin.kind == "text":
        text = text_of(items, origin)
        require_memory(_TEXT_BYTES * int(text.str.len_chars().cast(pl.Int64).sum()), work, way_out)
        return texts_of(text, questions_of(items, origin))
    numbers = numbers_of(items, origin, width)
    require_memory(_NUMBER_BYTES * numbers.size, work, way_out)
    return numbers


def _guess(ratings: Ratings, guess: Guess, criterion: Ints, prior: Floats, scores: Scores) -> Guess:
    assert ratings.content
    narrower = replace(ratings, left=ratings.left * (1 - ratings.content.explained))
    prior = prior + shifts_of(ratings.content, scores, criterion)
    told = by_crowd(narrower, guess.evidence, criterion, prior)
    mean, var = (np.where(scores.read, *sides) for sides in zip(told[:2], guess[:2], strict=True))
    return guess._replace(mean=mean, var=var, rated=mean)
