"""Criteria on different scales: one result that is made of a fit for each scale."""

from cobayes.result.criteria.rubric import Rubric

__all__ = ["Rubric"]
