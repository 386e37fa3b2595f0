"""Finding a result's items in a user's table, which may spell their ids in another way."""

import polars as pl

from cobayes.data.ids.lookalikes import lookalikes_across
from cobayes.data.ids.vocabulary import Vocabulary
from cobayes.data.text import as_text


def respelled(ids: pl.Series, items: pl.Series) -> pl.Series:
    """`ids` as text. One that a fit takes for one of `items`, as "7.0" for "7", is spelled so."""
    ids, items = as_text(ids), as_text(items)
    if ids.is_in(items.implode()).all():
        return ids
    vocabulary, codes, _ = Vocabulary().add([items, ids])
    aliases = lookalikes_across(vocabulary, codes).aliases
    return ids.replace(aliases) if aliases else ids


def described(items: pl.Series, given: pl.DataFrame | None) -> pl.DataFrame:
    """All the `items`, as text, each beside the last row of `given` that names it."""
    table = as_text(items).to_frame("item")
    if given is None:
        return table
    given = given.with_columns(item=respelled(given["item"], items)).unique("item", keep="last")
    return table.join(given, on="item", how="left", maintain_order="left")
