"""What the engine is given."""

from dataclasses import dataclass, field

from cobayes.compute import Bools, Floats
from cobayes.model.expertise.features import Feature
from cobayes.model.settings import MODELS, Settings
from cobayes.model.shard import Shards
from cobayes.model.terms.context import Context
from cobayes.model.tuning import TUNING, Tuning


@dataclass(frozen=True)
class Problem:
    shards: Shards
    context: Context
    settings: Settings = MODELS["default"]
    assessor_features: list[Feature] = field(default_factory=list)
    item_features: list[Feature] = field(default_factory=list)
    sampled: Bools | None = None  # [item] whether its known answer was drawn at random
    trusted: Bools | None = None  # [assessor]
    tuning: Tuning = TUNING
    levels: Floats | None = None  # [item, class] on an ordinal scale, by the model of ratings
    honest: Bools | None = None  # [assessor] whom to believe at first, if not everybody
