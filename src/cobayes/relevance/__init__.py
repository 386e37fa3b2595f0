"""Relevance scores from 0 to 7 for the triples of type-like relations.

`tables` reads, `candidates` numbers the rows and `text` streams the corpus; `task` joins them for
a `scorer`, which is `default` or `fiddlehead`. `scoring` and `disagreement` are the entry points.
"""

from cobayes.relevance.disagreement import discrepancy
from cobayes.relevance.measures import evaluate_scores
from cobayes.relevance.scoring import Scores, cross_validate, score

__all__ = ["Scores", "cross_validate", "discrepancy", "evaluate_scores", "score"]
