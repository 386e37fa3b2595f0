"""What text about each type looks like, learned from the knowledge base without any score."""

from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.relevance.candidates import Candidates
from cobayes.relevance.default.gather import FirstWords, Gathered
from cobayes.relevance.text.passages import Passages

VIEWS = ("sample", "lead")

_EXAMPLES = 60_000  # subjects that profiles are learned from, shared evenly between the types
_TERMS = 1000  # a profile
_SKETCH, _DIMENSIONS = 8192, 256  # of a type's vector, as hashed and as kept
_BATCH = 4096  # subjects


def learn(candidates: Candidates, text: Gathered) -> dict[str, pl.DataFrame]:
    """The tables `habits`, `idf`, `vectors` and the profiles of each view."""
    types = candidates.types.select("type", "relation")
    named = text.named_in_leads().join(types, on="type", maintain_order="left")
    named = named.join(candidates.facts, on="subject", how="semi", maintain_order="left")
    named = named.filter(pl.col("type").is_in(candidates.facts["type"].implode()))
    first = named.filter(pl.col("at") == pl.col("at").min().over("subject", "relation"))
    counted = {"all": candidates.facts, "single": candidates.single, "lead": named, "first": first}
    habits = pl.DataFrame({name: candidates.per_type(facts) for name, facts in counted.items()})

    # A type's examples are the subjects that have no other, and those whose lead names it.
    examples = pl.concat([t.select("subject", "type") for t in (candidates.single, named)])
    examples = examples.filter(text.sample.filled[examples["subject"].to_numpy()] > 0).unique()
    mixed = candidates.facts["subject"].unique().sort().shuffle(seed=0).to_frame()
    examples = mixed.join(examples.sort("type"), on="subject", maintain_order="left_right")
    most = max(20, _EXAMPLES // candidates.facts["type"].n_unique())
    examples = examples.filter(pl.int_range(pl.len()).over("type") < most)
    subjects = examples["subject"].unique().sort().to_numpy()

    bags = {view: _bags(getattr(text, view), subjects) for view in VIEWS}
    idf = (
        bags["sample"]
        .group_by("term")
        .len()
        .filter(pl.col("len") > 2)
        .select("term", idf=(len(subjects) / pl.col("len")).log().cast(pl.Float32))
    )
    profiles = {view: _profiles(_weighted(bags.pop(view), idf), examples) for view in VIEWS}
    vectors = _vectors(candidates, profiles["sample"], habits["all"].to_numpy())
    return {"habits": habits, "idf": idf, "vectors": pl.DataFrame({"vector": vectors}), **profiles}


def similarity(
    candidates: Candidates, kept: FirstWords, idf: pl.DataFrame, profiles: pl.DataFrame
) -> Floats:
    """(rows, 2) the cosine of subject and type, and the mean lift of the subject's words."""
    found = np.zeros((len(candidates.rows), 2))
    rows = candidates.rows.select("row", "subject", "type")
    subjects = np.flatnonzero(candidates.asked & (kept.filled > 0))
    for start in range(0, len(subjects), _BATCH):
        shared = (
            _weighted(_bags(kept, subjects[start : start + _BATCH]), idf)
            .with_columns(words=pl.len().over("subject"))
            .join(rows, on="subject")
            .join(profiles, on=["type", "term"])
            .group_by("row")
            .agg(
                cosine=(pl.col("weight") * pl.col("weight_right")).sum(),
                lift=(pl.col("lift") / (pl.col("words") + 10)).sum(),
            )
        )
        found[shared["row"].to_numpy()] = shared.drop("row").to_numpy()
    return found.round(6)  # sums in another order must not reorder candidates


def by_type(candidates: Candidates, values: Floats) -> Floats:
    """Learned rows of values, and zeros for the types that have appeared since."""
    return np.pad(values, ((0, len(candidates.types) - len(values)), (0, 0)))


def _vectors(candidates: Candidates, profiles: pl.DataFrame, facts: Ints) -> Floats:
    """A vector for each type, near those of types with a like profile or words of their name."""
    types = candidates.types
    names = Passages.of_texts(types["type"].to_numpy(), types["object_key"])
    name, at = names.positions()
    parts: tuple[tuple[Any, ...], ...] = (
        (0.4, *(profiles[column].to_numpy() for column in ("type", "term", "weight"))),
        (0.3, name, ~names.words.term[at], np.bincount(name)[name] ** -0.5),
    )
    vectors = np.zeros((len(types), _SKETCH), np.float32)
    for variance, type, term, weight in parts:
        sign = np.where(term & _SKETCH, 1, -1)  # so that terms sharing a cell cancel on average
        np.add.at(vectors, (type, term % _SKETCH), variance**0.5 * sign * weight)
    vectors[facts == 0] = 0
    common = vectors[np.argsort(-facts, kind="stable")[: 4 * _DIMENSIONS]]
    variances, mixtures = np.linalg.eigh((common @ common.T).astype(np.float64))
    axes = (mixtures / np.sqrt(variances.clip(1e-4)))[:, -_DIMENSIONS:].astype(np.float32)
    return np.asarray(vectors @ common.T @ axes)


def _bags(kept: FirstWords, subjects: Ints) -> pl.DataFrame:
    """`subject`, `term` and the damped count `weight`."""
    bags = []
    for batch in np.array_split(subjects, len(subjects) // _BATCH + 1):
        words = np.sort(kept.words[batch], axis=1)
        begins = np.ones(words.shape, np.bool_)
        begins[:, 1:] = words[:, 1:] != words[:, :-1]
        at = np.flatnonzero(begins)
        bag = {
            "subject": batch[at // words.shape[1]].astype(np.uint32),
            "term": words.ravel()[at],
            "weight": 1 + np.log(np.diff(at, append=words.size), dtype=np.float32),
        }
        bags.append(pl.DataFrame(bag).filter(pl.col("term") > 0))
    return pl.concat(bags)


def _weighted(bags: pl.DataFrame, idf: pl.DataFrame) -> pl.DataFrame:
    weight = pl.col("weight").cast(pl.Float64) * pl.col("idf")
    weighted = bags.join(idf, on="term").select("subject", "term", weight=weight)
    return _unit(weighted, "subject")


def _profiles(bags: pl.DataFrame, examples: pl.DataFrame) -> pl.DataFrame:
    """`type`, `term`, `weight`: the examples' centroid, less what all subjects have in common."""
    weight, common = pl.col("weight"), pl.col("common")
    usual = bags.group_by("term").agg(common=weight.sum(), rate=pl.len() / len(bags))
    usual = usual.with_columns(common / common.pow(2).sum().sqrt())
    sums = [
        bags.join(some, on="subject").group_by("type", "term").agg(weight.sum(), pl.len())
        for some in list(examples.sort("type").iter_slices(4 * _BATCH)) or [examples]
    ]
    centroids = pl.concat(sums).group_by("type", "term").sum()
    expected = pl.col("rate") * pl.col("len").sum().over("type")
    own = (
        centroids.join(usual, on="term")
        .select(
            "type",
            "term",
            (weight - common * (weight * common).sum().over("type")).round(9),
            lift=((pl.col("len") + 3) / (expected + 3)).log(),
        )
        .sort("weight", "term", descending=True)
        .filter(pl.int_range(pl.len()).over("type") < _TERMS)
    )
    return _unit(own, "type")


def _unit(vectors: pl.DataFrame, owner: str) -> pl.DataFrame:
    weight = pl.col("weight")
    return vectors.filter(weight > 0).with_columns(weight / weight.pow(2).sum().over(owner).sqrt())
