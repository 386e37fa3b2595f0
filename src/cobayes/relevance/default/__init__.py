"""The default scorer, which predicts the whole distribution over 0..7."""

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.relevance.candidates import Candidates
from cobayes.relevance.default import bundled, decision, profiles, regression
from cobayes.relevance.default.features import features
from cobayes.relevance.default.gather import Gathered
from cobayes.relevance.default.regression import Points
from cobayes.relevance.scorer import Arrays, Tables
from cobayes.relevance.text.corpus import Corpus

_BATCH = 4096  # rows


class DefaultScorer:
    """See `Scorer`."""

    def __init__(self, candidates: Candidates, corpus: Corpus, learned: Tables | None) -> None:
        text = Gathered(candidates, corpus)
        corpus.progress("Comparing subjects with types", 0, 1)
        self.learned = learned or profiles.learn(candidates, text)
        self.has_text = (text.sentences > 0) | (text.description_words > 0)
        self._progress = corpus.progress
        self.features = features(candidates, text, self.learned)
        self._vectors = profiles.by_type(candidates, self.learned["vectors"]["vector"].to_numpy())
        self._group, self._type = (candidates.rows[c].to_numpy() for c in ("group", "type"))
        self._relation = candidates.relation

    def fit(self, rows: Ints, scores: Floats) -> Arrays:
        return regression.fit(self._points(rows), scores)

    def predict(self, fitted: Arrays, rows: Ints) -> pl.DataFrame:
        whole = self._with_company(rows)
        chances = []
        for start in range(0, len(whole), _BATCH):
            self._progress("Scoring", start, len(whole))
            batch = whole[start : start + _BATCH]
            if "linear" in fitted:
                log_odds = bundled.log_odds(fitted, self.features[batch])
            else:
                log_odds = regression.log_odds(fitted, self._points(batch))
            chances.append(regression.chances(log_odds, fitted["calibration"]))
        table = decision.summarise(np.concatenate(chances), self._group[whole])
        return table[np.searchsorted(whole, rows)]

    def _with_company(self, rows: Ints) -> Ints:
        return np.flatnonzero(np.isin(self._group, self._group[rows]))

    def _points(self, rows: Ints) -> Points:
        whole = self._with_company(rows)
        groups, start = np.unique(self._group[whole], return_index=True)
        totals = np.add.reduceat(self._vectors[self._type[whole]], start)
        kind = self._vectors[self._type[rows]]
        company = totals[np.searchsorted(groups, self._group[rows])] - kind
        company /= np.linalg.norm(company, axis=1, keepdims=True).clip(1e-3)
        return Points(
            self.features[rows].to_numpy(), self._relation[rows], self._type[rows], kind, company
        )
