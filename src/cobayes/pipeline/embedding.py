"""Texts as a sentence model's vectors, each of which is worked out once and kept."""

from hashlib import blake2b

import numpy as np
import polars as pl

from cobayes.compute import Floats, Progress, silent
from cobayes.errors import InputError
from cobayes.io import sentences
from cobayes.model.content import Origin


def embedded(origin: Origin, name: str) -> Origin:
    """A text's origin, as the model `name` reads it."""
    return origin._replace(kind="embedded text", model=name, checksum=sentences.load(name).checksum)


def embed(
    text: pl.Series, origin: Origin, kept: pl.DataFrame | None, progress: Progress = silent
) -> tuple[Floats, pl.DataFrame]:
    """[item, entry] with NaN where there is no text; and the rows of `Inputs.embeddings` for it."""
    salt, filled = origin.checksum.to_bytes(4), (text.str.strip_chars() != "").to_numpy()
    keys = [blake2b(t.encode(), digest_size=16, salt=salt).hexdigest() for t in text.filter(filled)]
    table = pl.DataFrame({"key": keys, "text": text.filter(filled)}, {"key": str, "text": str})
    due, parts = table.unique("key", maintain_order=True), []
    if kept is not None:
        parts, due = [kept.join(due, on="key", how="semi")], due.join(kept, on="key", how="anti")
    if len(due):
        model = sentences.load(origin.model)
        if model.checksum != origin.checksum:
            raise InputError(
                f"the sentence model {origin.model} has changed since the fit; fit again with it"
            )
        vectors = model.embed(due["text"].to_list(), progress)
        parts.append(due.select("key", vector=pl.Series(vectors)))
    rows = pl.concat([part for part in parts if len(part)] or [table.select("key", vector=0.0)])
    found = table.join(rows, on="key", maintain_order="left")["vector"].to_numpy()
    numbers = np.full((len(text), found.shape[1] if len(found) else 1), np.nan, np.float32)
    numbers[filled] = found.reshape(-1, numbers.shape[1])
    return numbers, rows
