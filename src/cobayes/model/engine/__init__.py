"""The inference schedules. `infer` and `rate` learn; `judge` and `rerate` use what was learned."""

from cobayes.model.engine.classes import infer, judge
from cobayes.model.engine.posterior import Fit, Posterior
from cobayes.model.engine.problem import Problem
from cobayes.model.engine.ratings import rate, rerate, value, with_levels
from cobayes.model.engine.sweeps import settle

__all__ = [
    "Fit",
    "Posterior",
    "Problem",
    "infer",
    "judge",
    "rate",
    "rerate",
    "settle",
    "value",
    "with_levels",
]
