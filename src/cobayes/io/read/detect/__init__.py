"""Filling in what a layout leaves open, from a table's column names and values."""

from dataclasses import replace

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.lists import read_choices
from cobayes.io.read.detect import by_values, matrix
from cobayes.io.read.detect.counts import one_hot_columns
from cobayes.io.read.detect.roles import Roles
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.formats import records
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed


def detect_layout(sheet: Sheet, stated: Layout, *, one_of_several: bool) -> Layout:
    """A whole layout that keeps to what is `stated`, in the sheet's own column names."""
    roles = Roles(sheet, stated)
    found = roles.layout()
    form, label, assessor = found.form, found.label or (), found.assessor
    has_item = bool(found.item or roles.triple or stated.item == ())

    def may_be(*forms: str) -> bool:
        return form is None or form in forms

    if label and assessor and (has_item or form == "lists") and may_be("long", "lists", "one-hot"):
        # A `model` and its `response` may be what the judges in the other columns rated.
        is_open = not (form or stated.label or stated.assessor)
        if is_open and names.may_be_rated(assessor[0]) and roles.is_prose(label[0]):
            rated = replace(found, assessor=(), label=())
            if grid := matrix.detect(sheet, stated, rated, roles.triple):
                return grid
        return _named(found, roles)
    if may_be("lists") and (lists := _lists(found, roles, one_of_several)):
        return lists
    if may_be("one-hot") and assessor and has_item and not label:
        classes = one_hot_columns(sheet.frame, roles.free())
        if classes:
            return replace(found, form="one-hot", label=tuple(classes))
    is_one_column = form is None and len(stated.label or ()) == 1
    if may_be("wide", "survey", "counts") and not is_one_column:
        grid = matrix.detect(sheet, stated, found, roles.triple)
        if grid:
            return grid
    if label and has_item and may_be("unnamed", "files"):
        keys = [*(found.item or ()), *roles.triple]
        is_own = one_of_several and not (keys and profile.repeats(sheet.frame, keys))
        found = replace(found, form=form or ("files" if is_own else "unnamed"), assessor=())
        return found if found.form == "files" else matrix.with_tally(sheet.frame, found)
    if form is None and assessor and (label or found.item) and len(label) < 2:
        # Two roles have their names, and only one column has the values for the third.
        fitting = by_values.rows_of_votes(sheet.frame.head(10 * profile.ROWS), stated, found)
        is_plain = len(fitting) == 1 and len(fitting[0].columns()) == 1
        if is_plain and sheet.frame.height >= 8 and (found | fitting[0]).assessor:
            return _named(found | fitting[0], roles)
    raise _lacking(found, roles)


def _named(found: Layout, roles: Roles) -> Layout:
    """Rows that name their items, assessors and labels."""
    label, assessor = found.label or (), found.assessor or ()
    if found.form in (None, "lists") and (mark := _parallel_mark(found, roles)):
        return replace(found, form="lists", split=mark)
    if found.form:
        return found
    are_slots = len(label) == len(assessor) > 1 and len(set(map(names.stem, assessor))) == 1
    ids = (*(found.item or ()), *assessor)
    if are_slots or (roles.is_lists(label[0]) and any(map(roles.is_lists, ids))):
        return replace(found, form="lists")
    if len(label) > 1 and one_hot_columns(roles.frame, label) == list(label):
        return replace(found, form="one-hot")
    # The `source` or `model` of an item that has a list of votes is no assessor.
    is_vague = names.may_be_rated(assessor[0]) and not roles.stated.assessor
    if is_vague and roles.lists_votes(label[0]):
        return replace(found, form="lists", assessor=_parallel_names(label[0], roles))
    return replace(found, form="long")


def _parallel_mark(found: Layout, roles: Roles) -> str | None:
    """What parts the members of `P1,P2` and `0,1`, which have as many in every row."""
    assert found.label and found.assessor
    pair = [roles.frame[each[0]].head(20).to_list() for each in (found.assessor, found.label)]
    cells = [row for row in zip(*pair, strict=True) if all(isinstance(c, str) for c in row)]
    fewest = 1 if found.form or names.rank(found.assessor[0], "assessor") is None else 5
    for mark in [found.split] if found.split else ",;|":
        counts = [(who.count(mark), said.count(mark)) for who, said in cells if who[0] != "["]
        is_usual = sum(who > 0 for who, _ in counts) >= max(fewest, len(counts) / 2)
        if is_usual and all(who == said for who, said in counts):
            return mark
    return None


def _lists(found: Layout, roles: Roles, one_of_several: bool) -> Layout | None:
    """Lists of votes in the rows of items."""
    stated = roles.stated
    if chosen := list(stated.label or ()):
        is_split = bool(stated.split and not one_of_several and not found.assessor)
        if not (stated.form or is_split or any(map(roles.lists_votes, chosen))):
            return None
    else:
        usual = list(found.label or ())
        chosen = list(filter(roles.lists_votes, (*usual, *roles.free()[: profile.ROWS])))
        if not chosen and (stated.form or not one_of_several):
            chosen = [n for n in usual if roles.is_lists(n) or (stated.form and stated.split)]
        chosen = [n for n in chosen if names.mentions(n.rpartition(".")[2], "label")] or chosen
        if len(chosen) > 1:
            raise Doubt(
                f"the columns {listed(chosen)} could each list the votes",
                [Layout(label=(name,)) for name in chosen],
                advice="Name the right one with --label.",
            )
    if not chosen:
        return None
    people = _parallel_names(chosen[0], roles) if len(chosen) == 1 else ()
    assessor = people if stated.assessor is None else stated.assessor
    return replace(found, form="lists", assessor=assessor, label=tuple(chosen))


def _parallel_names(label: str, roles: Roles) -> tuple[str, ...]:
    """A column that lists as many assessors in each row as `label` has votes."""

    def lengths(name: str) -> list[int | None]:
        return read_choices(roles.frame[name].head(profile.ROWS)).list.len().to_list()

    for name in roles.frame.columns if roles.is_lists(label) else ():
        is_usual = roles.rank(name, "assessor") is not None
        is_usual |= names.is_id(name) and names.mentions(name, "assessor")
        if name != label and is_usual and roles.is_lists(name) and lengths(name) == lengths(label):
            return (name,)
    return ()


def _lacking(found: Layout, roles: Roles) -> Doubt:
    own = [name for name in roles.frame.columns if name not in (records.KEY, records.VALUE)]
    role = "label" if not found.label else "assessor" if found.item or roles.triple else "item"
    advice = f"Add one, or name it with --{role}."
    if roles.triple and role == "label":
        advice = "Give triples with --items to judge them, or with --graph to trust them."
        if any("source" in names.roles(name) for name in own):
            advice = "If sources assert these triples, give the file with --claims."
    problem = f"no {role!r} column among {listed(own, 12)}" if own else "found no votes"
    doubt = Doubt(problem, advice=advice)
    doubt.layout = found.without("form")
    return doubt
