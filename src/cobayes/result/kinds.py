"""Which subclass of `Result` some votes get. Each is imported only when it is needed."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from cobayes.inputs import COMPARISONS, MIXED, Inputs, Options
from cobayes.pipeline.criteria import groups_of

if TYPE_CHECKING:
    from cobayes.result.result import Result

_ONE_SCALE = "labels.labelling:Labelling"
_OTHERS = {COMPARISONS: "comparisons.leaderboard:Leaderboard", MIXED: "criteria.rubric:Rubric"}


def kind_of(inputs: Inputs, options: Options) -> type["Result"]:
    if inputs.are_comparisons:
        return kind_on(COMPARISONS)
    return kind_on(MIXED if groups_of(inputs, options) else None)


def kind_on(scale: str | None) -> type["Result"]:
    """By the `scale` of a summary."""
    kind: type[Result] = resolve_name(f"cobayes.result.{_OTHERS.get(scale or '', _ONE_SCALE)}")
    return kind
