"""A scorer for those who have no scores: linear, on features that suit any relation."""

import json
from importlib.resources import files

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.relevance.scorer import Arrays

FILE = files(__package__) / "bundled.json"
"""As `python benchmarks/relevance.py bundle DATA` writes it."""


def design(features: pl.DataFrame) -> pl.DataFrame:
    """Those relative to the subject's other candidates, which no corpus's size can shift."""
    relative = features.select("^.* (gap|share|rank)$", "candidates", constant=1.0)
    return relative.with_columns(pl.all().clip(-3, 3))


def load() -> Arrays:
    saved = json.loads(FILE.read_text(encoding="utf-8"))
    weights = np.array([saved["weights"][name] for name in sorted(saved["weights"])])
    return {"linear": weights, "calibration": np.array(saved["calibration"])}


def log_odds(fitted: Arrays, features: pl.DataFrame) -> Floats:
    table = design(features)
    return np.asarray(table.select(sorted(table.columns)).to_numpy() @ fitted["linear"])
