"""Which columns are the item, the assessor and the label: by their names, checked by values."""

import re
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.lists import read_choices, repeat_members
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.table import locate_triple
from cobayes.io.wording import listed


class Roles:
    """Hands out a sheet's columns, each to one role."""

    def __init__(self, sheet: Sheet, stated: Layout) -> None:
        self.frame, self.stated = sheet.frame, stated
        self.triple = list(locate_triple(sheet).values())
        self.taken = {*stated.columns(), *self.triple}

    def layout(self) -> Layout:
        """What is stated, and columns for the other roles; an empty tuple where none fits."""
        stated = self._slots() | self.stated
        self.taken.update(stated.columns())
        item = self._item() if stated.item is None else stated.item
        assessor = self._assessor() if stated.assessor is None else stated.assessor
        label = self._label() if stated.label is None else stated.label
        time = tuple(self.named("time")[:1])
        return Layout(item=item, assessor=assessor, label=label, time=time) | stated

    def free(self) -> list[str]:
        return [name for name in self.frame.columns if name not in self.taken]

    def named(self, role: str) -> list[str]:
        """The free columns with a name for `role`, the most usual first."""
        ranks = {name: r for name in self.free() if (r := self.rank(name, role)) is not None}
        return sorted(ranks, key=ranks.__getitem__)

    def rank(self, name: str, role: str) -> float | None:
        """A list also goes by a plural or by its last name: `annotators`, `votes.label`."""
        if (rank := names.rank(name, role)) is not None or name[-1:].isdigit():
            return rank
        if role == "assessor" and names.is_id(name) and len(last := names.words(name)[-3:]) > 2:
            is_theirs = names.rank(last[1], role) not in (None, names.rank("source", role))
            if is_theirs and not self.is_lists(name):  # `amt_worker_id`
                return names.rank("user", role)
        inner = name.rpartition(".")[2]
        singular = re.sub(r"(?i)s(?=[ _]?ids?$|$)", "", inner)
        ranks = [r for each in (inner, singular) if (r := names.rank(each, role)) is not None]
        may_list = inner == name and role in ("assessor", "label")
        if ranks and inner != "id" and (may_list or self.is_lists(name)):
            return min(ranks) + 0.5
        return None

    def is_lists(self, name: str) -> bool:
        return read_choices(self.frame[name].head(50)).dtype == pl.List

    def is_prose(self, name: str) -> bool:
        return profile.is_prose(profile.vocabulary(self.frame[name]))

    def lists_votes(self, name: str) -> bool:
        """Whether the column's lists are the votes on each item."""
        if not self.is_lists(name) or names.is_aside(name):
            return False
        lists = read_choices(self.frame[name].head(profile.ROWS))
        return (
            lists.dtype == pl.List
            and repeat_members(lists).any()
            and profile.could_be_labels(profile.vocabulary(lists))
        )

    def _take_best(self, role: str, candidates: Sequence[str]) -> tuple[str, ...]:
        ranks = [self.rank(name, role) for name in candidates]
        best = [name for name, rank in zip(candidates, ranks, strict=True) if rank == ranks[0]]
        if len(best) > 1:
            best.sort(key=lambda name: not names.key(name).startswith("pred"))  # beside the truth
            raise Doubt(
                f"the columns {listed(best)} could each be the {role}",
                [Layout.of({role: [name]}) for name in best],
                advice=f"Name the right one with --{role}.",
            )
        self.taken.update(best)
        return tuple(best)

    def _item(self) -> tuple[str, ...]:
        usual = [name for name in self.named("item") if self.frame[name].count()]
        if self.triple:
            return self._take_best("item", [n for n in usual if not names.is_vague(n, "item")])
        people = self.named("assessor")
        ids = [name for name in self.free() if names.is_id(name) and name not in (*usual, *people)]
        ids = [name for name in ids if not names.mentions(name, "assessor")]
        assessor = (self.stated.assessor or people)[:1]
        is_single = assessor and not (self.rank(assessor[0], "assessor") or 0) % 1
        if len(usual) + len(ids) > 1 and is_single and not self.is_lists(assessor[0]):
            fit = [name for name in (*usual, *ids) if self._may_be_item(name, assessor)]
            if fit:
                usual, ids = ([name for name in each if name in fit] for each in (usual, ids))
        if len(ids) > 1 and not people:
            ids = [name for name in ids if profile.distinct(self.frame, [name]) == len(self.frame)]
        return self._take_best("item", usual or ids[: len(ids) == 1])

    def _may_be_item(self, name: str, assessor: Sequence[str]) -> bool:
        """Not if the column is the same throughout, or only numbers the votes."""
        cells, first = self.frame[name], self.frame.head(profile.ROWS)
        if cells.dtype.is_nested():
            return True
        values = first[name].n_unique()
        if values == 1:
            return cells.n_unique() > 1 or not profile.repeats(first, assessor)
        is_long = bool(self.stated.label or self.named("label"))
        if is_long and names.is_serial(name) and values == first.height:
            return cells.n_unique() < len(cells) or profile.distinct(first, assessor) == 1
        return True

    def _assessor(self) -> tuple[str, ...]:
        usual = [name for name in self.named("assessor") if self.frame[name].count()]
        if len(usual) > 1:
            people = pl.DataFrame([profile.as_text(self.frame[n]).replace("", None) for n in usual])
            if people[usual[0]].has_nulls():  # guests have a name and no id
                whole = [name for name in usual if not people[name].has_nulls()]
                usual = [n for n in whole if profile.determines(people, [n], usual[0])] or usual
        return self._take_best("assessor", usual)

    def _label(self) -> tuple[str, ...]:
        usual = self.named("label")
        if len(usual) > 1:
            values = {name: profile.vocabulary(self.frame[name]) for name in usual}
            usual = [n for n in usual if values[n] and not profile.is_prose(values[n])] or usual
            usual = list(filter(self.lists_votes, usual)) or usual  # votes, not their summary
        return self._take_best("label", usual)

    def _slots(self) -> Layout:
        """`item, rater_1, label_1, rater_2, label_2`"""
        stated = self.stated
        if stated.form not in (None, "lists") or stated.label or stated.assessor:
            return Layout()
        series: dict[str, list[str]] = defaultdict(list)
        for name in self.free():
            stem = [word for word in names.words(name) if not word.isdigit()]
            if len(stem) == len(names.words(name)) - 1:
                series["".join(stem)].append(name)
        labels = [each for each in series.values() if names.mentions(each[0], "label")]
        people = [each for stem, each in series.items() if names.rank(stem, "assessor") is not None]
        if len(labels) != 1 or len(people) != 1 or not 1 < len(people[0]) == len(labels[0]):
            return Layout()
        who, said = (profile.vocabulary(self.frame[each[0][0]]) for each in (people, labels))
        if who.keys() <= said.keys() or profile.is_prose(said) or "assessor" in self.frame:
            return Layout()
        return Layout(form="lists", assessor=tuple(people[0]), label=tuple(labels[0]))
