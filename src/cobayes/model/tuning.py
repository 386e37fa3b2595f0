"""Every number that says how far real crowds can be believed.

`python benchmarks/trust.py --write` fits them to sets with gold answers, into `tuning.json`;
`python benchmarks/ratings.py --write` fits those of ratings, and `content.py` those of content.
"""

import json
from dataclasses import dataclass
from importlib.resources import files

from cobayes.model.saving import saved


@saved
@dataclass(frozen=True)
class Tuning:
    # The pool of `trust.py`.
    model: float  # the power of the model's probabilities, in a crowd that shows no symptom
    counts: float  # the same of the plain counts
    prior: float  # the power of the learned class prior, within the model's probabilities
    slip: float  # the share of items on which all votes mislead
    lean: float  # the doubt that each symptom raises
    lure: float
    # The priors of `recalibration.py`: how far a sample may move each kind of weight.
    scale_spread: float
    balance_spread: float
    offset_spread: float
    level_spread: float
    confusion_spread: float
    assessor_spread: float
    # Without a sample: how far the square root of the error rate may lie from the expected one's,
    error_low: float
    error_high: float
    share_margin: float  # and a class's share within so many log-odds of the votes' readings
    # What a classifier's weight is divided by, over 1, for each vote on the item.
    classifier_decay: float
    # The weights of the features of `claims/trust.py`, and how much the first two vary by set.
    claims_level: float
    claims_scale: float
    claims_lists: float
    claims_uses: float
    claims_level_doubt: float
    claims_scale_doubt: float
    # Ratings. The votes that tell an own habit from the crowd's, until the crowd shows it:
    leniency_votes: float
    range_votes: float
    noise_votes: float
    shared_noise: float  # the error that all raters share, per unit of their noise
    shared_range: float  # and per unit of the items' spread
    mean_margin: float  # how far a mean of many values may be off, in standardised votes
    exact: float  # on an ordinal scale, the most that the model of classes counts
    # How far a sample may move each kind of weight in `values.Line`.
    line_offset: float
    line_slope: float
    line_gap: float
    # The weight of content beside one vote, and its decay with each further one.
    content_weight: float = 1.0
    content_decay: float = 0.25
    tail: float = 8.0  # the degrees of freedom of a rating's error
    breadth: float | None = None  # on an ordinal scale, the power of the broad view in `blend`


TUNING = Tuning(**json.loads((files(__package__) / "tuning.json").read_bytes()))
