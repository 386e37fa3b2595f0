"""Sources that only assert: each claims objects for a subject and a relation."""

from cobayes.model.claims.evidence import Claims, Shares
from cobayes.model.claims.table import ClaimTable

__all__ = ["ClaimTable", "Claims", "Shares"]
