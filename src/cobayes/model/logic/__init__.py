"""The logical model: a statement is true if a derivation holds or its leak does."""

from cobayes.model.logic.learning import LogicModel, infer
from cobayes.model.logic.program import Groups, Program

__all__ = ["Groups", "LogicModel", "Program", "infer"]
