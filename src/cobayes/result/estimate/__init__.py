"""The share of each class among the items, or their mean score, with an interval."""

from cobayes.result.estimate.groups import Estimate
from cobayes.result.estimate.means import estimate_means
from cobayes.result.estimate.shares import estimate

__all__ = ["Estimate", "estimate", "estimate_means"]
