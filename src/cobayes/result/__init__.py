"""What a fit returns: tables, and the questions that can be put to it."""

from cobayes.result.result import Result, load

__all__ = ["Result", "load"]
