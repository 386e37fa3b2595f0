"""Picked answers that go against the votes: corrections, or test questions that most voters fail.

To learn from many corrections is to conclude that the crowd is mostly wrong, and so to overturn
the labels that were right. So they fix their own items, and teach nothing. But if a camp of
assessors gets the answers right, these show who is honest, and the fit starts from that camp.
"""

from dataclasses import replace

import numpy as np

from cobayes.compute import Bools, Floats
from cobayes.model.engine import Problem, infer
from cobayes.model.terms.context import Context
from cobayes.model.terms.trusted import Trusted
from cobayes.model.votes import UNKNOWN, Votes

_NOTE = (
    "Nearly all known or trusted answers go against the votes, so they count as corrections, and "
    "not against the assessors. If they are test questions, most votes are wrong: check that the "
    "labels mean the same in both, or measure the errors with an audit."
)
_FEWEST, _MOST = 5, 2000  # answers
_DOUBTFUL = 0.3  # a quantile of the confidence
_CAMP, _HONEST = 0.1, 0.75  # a share of the votes, and of those the share that is right


def heed_answers(problem: Problem) -> tuple[Problem, tuple[str, ...]]:
    """The problem as it is to be fitted, and any note on that."""
    shards, known = problem.shards, problem.context.known
    assert problem.sampled is not None and problem.trusted is not None
    sampled = np.where(problem.sampled, known, UNKNOWN).astype(np.int32)
    trusted = [term for term in problem.context.terms if isinstance(term, Trusted)]
    for term in trusted:
        known = np.where(known == UNKNOWN, term.labels, known)
    items = np.flatnonzero((known != sampled) & (shards.per_item > 0))
    if len(items) < _FEWEST:
        return problem, ()
    items = items[:: 1 + len(items) // _MOST]
    votes = shards.take(items).votes
    votes = votes.where(~problem.trusted[votes.assessor]) if trusted else votes
    items, votes = items[votes.per_item > 0], votes.take(np.flatnonzero(votes.per_item))
    is_answer, counts = known[items, None] == np.arange(votes.n_classes), votes.counts()
    found = counts[is_answer] > (counts * ~is_answer).max(axis=1)
    if len(items) < _FEWEST or found.mean() > 0.5:
        return problem, ()  # as nearly always, the majority finds most

    _, blind = infer(Problem(shards.knowing(sampled), Context(sampled), trusted=problem.trusted))
    agreed = np.count_nonzero(blind.scores(items).argmax(axis=1) == known[items])
    if agreed > len(items) / votes.n_classes / 2:  # half of what guessing would get
        return problem, ()
    # Those who swap labels are right on corrections too, but those items are the doubtful ones.
    sure = blind.probabilities.max(axis=1)
    is_usual = np.median(sure[items]) > np.quantile(sure[shards.per_item > 0], _DOUBTFUL)
    if is_usual and (honest := _camp(votes, is_answer * 1.0)).any():
        return replace(problem, honest=honest), ()
    for term in trusted:
        term.teaches = False
    return replace(problem, shards=shards.knowing(sampled)), (_NOTE,)


def _camp(votes: Votes, is_answer: Floats) -> Bools:
    """[assessor] right three standard errors beyond their habits; nobody, if those are few."""
    cast, right = votes.cast(), votes.credit(is_answer)[0]
    n_votes, by_habit = cast.sum(axis=1), cast @ is_answer.mean(axis=0)
    honest = right > np.maximum(by_habit + 1.5 * np.sqrt(n_votes), _HONEST * n_votes)
    return np.asarray(honest & (n_votes[honest].sum() >= _CAMP * n_votes.sum()))
