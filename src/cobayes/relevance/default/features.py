"""A candidate's features, each also relative to the subject's other candidates."""

import numpy as np
import polars as pl

from cobayes.relevance.candidates import Candidates
from cobayes.relevance.default import profiles
from cobayes.relevance.default.gather import MATCHES, Gathered


def features(
    candidates: Candidates, text: Gathered, learned: dict[str, pl.DataFrame]
) -> pl.DataFrame:
    """A row a candidate. No feature depends on a score."""
    rows = candidates.rows
    subject, type = rows["subject"].to_numpy(), rows["type"].to_numpy()
    name_words = candidates.types["object_key"].str.count_matches(r"\w+").clip(1).to_numpy()[type]

    context = {
        "sentences": np.log1p(text.sentences[subject]),
        "description": np.log1p(text.description_words[subject]),
        "has description": text.description_words[subject] > 0,
        "has lead": text.lead.filled[subject] > 0,
        "has text": text.sample.filled[subject] > 0,
    }
    every, single, lead, first = profiles.by_type(candidates, learned["habits"].to_numpy())[type].T
    habits = {
        "common": np.log1p(every),
        "single": np.log1p(single),
        "in leads": np.log1p(lead),
        "first in leads": (first + 1) / (lead + 2),
        "single per lead": np.log((single + 2) / (lead + 2)),
        "name words": name_words,
    }
    counts, strengths = {}, {}
    for i, match in enumerate(MATCHES):
        for zone, mentions in text.mentions.items():
            counts[f"{match} in {zone}"] = np.log1p(mentions[:, i] / (name_words if i else 1))
        for zone, earliest in text.earliest.items():
            strengths[f"{match} early in {zone}"] = 1 / (1 + earliest[:, i] / 20)
    for view in profiles.VIEWS:
        kept, idf = getattr(text, view), learned["idf"]
        cosine, lift = profiles.similarity(candidates, kept, idf, learned[view]).T
        strengths[f"similar {view}"], habits[f"lift in {view}"] = cosine, lift

    table = pl.DataFrame(context | habits | counts | strengths).cast(pl.Float32)
    gaps, shares, ranks = pl.col(*habits, *counts), pl.col(*strengths), pl.col(*counts, *strengths)
    group = rows["group"]
    relative = table.with_columns(
        (gaps - gaps.max().over(group)).name.suffix(" gap"),
        (shares / shares.max().over(group)).fill_nan(0).name.suffix(" share"),
        ((ranks > 0) / ranks.rank("min", descending=True).over(group)).name.suffix(" rank"),
        candidates=pl.len().over(group).log(),
    )
    return relative.cast(pl.Float32)
