"""What is asked about an item: its criterion, and the option of a multi-select answer.

Each has its own rate of each label, so figures are never pooled over them.
"""

from typing import TYPE_CHECKING, Any

import polars as pl

from cobayes.data.criteria import criterion_among, item_columns
from cobayes.data.text import as_text
from cobayes.inputs import JOINT

if TYPE_CHECKING:
    from cobayes.pipeline.analysis import Analysis


def facet_names(layout: dict[str, Any], items: pl.DataFrame) -> list[str]:
    """Among the columns of `items` and the parts of their ids. `layout` is that of `Inputs`."""
    criterion = criterion_among(item_columns(layout, items.clear()))
    return [*filter(None, [criterion]), *["option"] * ("options" in layout)]


def facets(layout: dict[str, Any], items: pl.DataFrame) -> pl.Series | None:
    """[item] the name of its facet; None if the items have none."""
    if not (names := facet_names(layout, items)):
        return None
    columns = item_columns(layout, items)
    parts = [as_text(columns[name]) for name in names]
    return pl.select(pl.concat_str(parts, separator=JOINT)).to_series()


def as_fitted(analysis: "Analysis") -> pl.DataFrame:
    """The items for `facets`. To a fit of classes, a column such as `aspect` is only a feature."""
    items = analysis.dataset.items
    return items if analysis.state.schema.criteria else items.select("item")
