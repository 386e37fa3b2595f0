"""Why an item got its label: a waterfall from the prior to the verdict.

`grounds` turns the fitted model into tables that are saved. The other modules read only those.
"""

from cobayes.result.explanation.explanation import Explanation, explain

__all__ = ["Explanation", "explain"]
