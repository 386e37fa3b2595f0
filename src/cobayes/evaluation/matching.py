"""Which gold answers are about which items."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.data.ids.vocabulary import Vocabulary
from cobayes.data.statements import has_triples, name_items
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.graph import unmistakable
from cobayes.io.wording import listed
from cobayes.result.given import respelled


def is_known(items: pl.DataFrame) -> pl.Series:
    """[row] whether the fit was given its answer."""
    if "known" not in items:
        return pl.repeat(False, len(items), eager=True)
    return items["known"].cast(pl.String).str.to_lowercase().eq_missing("true")


@dataclass(frozen=True)
class Match:
    """A table of items and gold labels, whose rows have codes into the same `ids`."""

    items: pl.DataFrame
    labels: pl.Series
    ids: pl.Series
    item: Ints
    answered: Ints  # by each of the labels; negative if it names no item
    name: str
    gold_name: str

    @classmethod
    def of(cls, items: pl.DataFrame, gold: pl.DataFrame, name: str, gold_name: str) -> "Match":
        """Ids match as they do in a fit."""
        beside = [items] * has_triples(items)
        naming = name_items(
            {"items": unmistakable(items, beside), "gold": unmistakable(gold, beside)}
        )
        ours, theirs = naming.items["items"], naming.items["gold"]
        theirs = respelled(theirs, ours) if naming.statements is None else theirs
        vocabulary, (item, answered), _ = Vocabulary().add([ours, theirs])
        if (item < 0).any() or np.bincount(item).max(initial=0) > 1:
            raise InputError(f"{name}: an item is empty or repeated; give one row for each item")
        return cls(items, gold["label"], vocabulary.ids, item, answered, name, gold_name)

    def among(self, rows: Bools) -> "Match | None":
        """Some of the items, with the columns that they use; None if none of them can be scored."""
        items, item = self.items.filter(rows), self.item[rows]
        own = np.isin(self.answered, item) & as_text(self.labels).is_not_null().to_numpy()
        if not np.isin(self.answered[own], item[~is_known(items).to_numpy()]).any():
            return None
        used = pl.DataFrame([cells for cells in items if as_text(cells).count()])
        labels, answered = self.labels.filter(own), self.answered[own]
        return replace(self, items=used, item=item, labels=labels, answered=answered)

    def scored(self, has_gold: Bools) -> tuple[Bools, dict[str, int]]:
        """The rows of the items that have gold [id] and are not known; how many are left out."""
        found = has_gold[self.item]
        rows = found & ~is_known(self.items).to_numpy()
        if not found.any():
            some = listed(self.ids.filter(has_gold).head(3))
            raise InputError(
                f"{self.gold_name}: none of its items ({some}) is in {self.name}; "
                "use the ids that the votes use"
            )
        if not rows.any():
            raise InputError(
                f"{self.gold_name}: all of its items were given as known answers; "
                "score on other items"
            )
        gold, ours, scored = (int(each.sum()) for each in (has_gold, found, rows))
        return rows, {"items": scored, "not_found": gold - ours, "known": ours - scored}
