"""The fiddlehead triple scorer (Sato, WSDM Cup 2017): eight features and a regression tree."""

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeRegressor

from cobayes.compute import Floats, Ints
from cobayes.relevance.candidates import Candidates
from cobayes.relevance.fiddlehead import keywords
from cobayes.relevance.scorer import Arrays, Tables
from cobayes.relevance.text.corpus import Corpus

CROWDSOURCING = ("popularity", "familiarity", "options")
FALLBACK = 4

_TREE = ("children_left", "children_right", "feature", "threshold", "value")


class Fiddlehead:
    """See `Scorer`. Without `crowdsourcing` it is the paper's relevance-only variant."""

    def __init__(
        self, candidates: Candidates, corpus: Corpus, learned: Tables | None, *, crowdsourcing: bool
    ) -> None:
        ranked = learned["keywords"] if learned else keywords.rank_keywords(candidates, corpus)
        counts = keywords.Counts(candidates, corpus, ranked)
        corpus.progress("Training the keyword classifiers", 0, 1)
        self.learned = learned or {"keywords": keywords.add_classifiers(candidates, ranked, counts)}
        self.has_text = counts.sentences + counts.descriptions > 0

        weighted, estimate = keywords.keyword_features(candidates, self.learned["keywords"], counts)
        relative = pl.col("weighted", "estimate")
        self.features = (
            candidates.difficulty(counts.sentences)
            .with_columns(exact=counts.exact, weighted=weighted, estimate=estimate)
            .with_columns(
                (relative / relative.max().over(candidates.rows["group"]))
                .fill_nan(0)
                .name.suffix(" of best")
            )
            .drop(() if crowdsourcing else CROWDSOURCING)
        )
        self._values = self.features.to_numpy().astype(np.float32)  # as scikit-learn compares them
        self._relation = candidates.relation

        # The paper predicts only the knowledge base's pairs of subjects with several types.
        several = candidates.facts.filter(pl.len().over("subject", "relation") > 1)
        rows = candidates.find(several["subject"].to_numpy(), several["type"].to_numpy())
        self._covered = np.isin(np.arange(len(candidates.rows)), rows)

    def fit(self, rows: Ints, scores: Floats) -> Arrays:
        """A tree for each relation, with the defaults of R's rpart."""
        fitted: Arrays = {}
        for relation in np.unique(self._relation[rows]):
            own = self._relation[rows] == relation
            tree = DecisionTreeRegressor(
                min_samples_split=20,
                min_samples_leaf=7,
                max_depth=30,
                ccp_alpha=0.01 * scores[own].var(),
                random_state=0,
            ).fit(self._values[rows[own]], scores[own])
            fitted |= {f"{relation} {part}": getattr(tree.tree_, part).ravel() for part in _TREE}
        return fitted

    def predict(self, fitted: Arrays, rows: Ints) -> pl.DataFrame:
        expected = np.full(len(rows), float(FALLBACK))
        for relation in np.unique(self._relation[rows]):
            if f"{relation} value" in fitted:
                own = (self._relation[rows] == relation) & self._covered[rows]
                tree = (fitted[f"{relation} {part}"] for part in _TREE)
                expected[own] = _descend(self._values[rows[own]], *tree)
        return pl.DataFrame({"score": expected.round().astype(np.int64), "expected": expected})


def _descend(
    values: Floats, left: Ints, right: Ints, feature: Ints, threshold: Floats, value: Floats
) -> Floats:
    """Walk a tree's arrays: scikit-learn restores a tree only from a pickle."""
    node = np.zeros(len(values), np.int64)
    while len(inner := np.flatnonzero(left[node] >= 0)):
        at = node[inner]
        node[inner] = np.where(values[inner, feature[at]] <= threshold[at], left[at], right[at])
    return value[node]
