"""An export's items: which earlier ones they are, what they show, and their true answers."""

from dataclasses import replace
from itertools import count

import polars as pl

from cobayes.inputs import JOINT, TRIPLE
from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import joined, refined, unrefined
from cobayes.io.read.cells.lists import stack
from cobayes.io.read.exports.export import ASKED_ITEM, ITEM, Export
from cobayes.io.read.exports.label_studio import UPLOAD
from cobayes.io.read.extract.rows import extract_votes, short_names
from cobayes.io.read.formats import records
from cobayes.io.read.layout import Layout
from cobayes.io.read.memory import Memory
from cobayes.io.read.sheet import Sheet
from cobayes.io.vectors import holds_vectors


def match(sheet: Sheet, export: Export, memory: Memory) -> None:
    """Each project numbers its own tasks, so they are matched to earlier items by their content."""
    if not export.identity or not (memory.items or memory.has_votes):
        return
    earlier = memory.described(short_names(export.questions) if export.questions else [])
    shared = [key for key in export.identity if key in earlier]
    frame = sheet.frame
    asked = frame.get_column(ASKED_ITEM, default=frame[ITEM].clear(frame.height))
    is_own = asked.cast(pl.String).replace("", None).is_null()
    keys = [profile.as_text(frame[export.content[key]]) for key in shared or export.identity]
    tasks = pl.DataFrame({"id": frame[ITEM].cast(pl.String), "key": _key(keys)}).filter(is_own)

    content: dict[str, str] = {}
    if shared:
        shown = earlier.filter(pl.any_horizontal(earlier[key].is_not_null() for key in shared))
        content = dict(zip(shown["item"], _key([shown[key] for key in shared]), strict=True))
    elif memory.has_votes and not memory.tables:  # the first release named such tasks by their text
        content = {item: item for item in set(memory.ballots()["item"]) & set(tasks["key"])}
        if not content and tasks.height and not set(memory.ballots()["item"]) & set(tasks["id"]):
            sheet.note(
                "its tasks count as new items, as the result holds no content to match them by. "
                "If they are the same, fit all the exports together"
            )
    by_content = {key: item for item, key in reversed(content.items())}
    taken, renamed = content.keys() | set(tasks["id"]), {}
    for item, key in tasks.unique("id", keep="first", maintain_order=True).rows():
        if key in by_content and content.get(item) != key:
            renamed[item] = by_content[key]
        elif content.get(item, key) != key:
            renamed[item] = next(new for n in count(2) if (new := f"{item}{JOINT}{n}") not in taken)
    if renamed:
        sheet.note("its items are matched to earlier ones by their content, as its ids are its own")
        ids = frame[ITEM].cast(pl.String)
        sheet.frame = frame.with_columns(ids.replace(renamed).zip_with(is_own, ids))


def own_ids(sheet: Sheet, export: Export, memory: Memory) -> tuple[str, ...]:
    """The uploaded column whose ids the table of items has, if that lacks the tool's."""
    listed = memory.described([])["item"].implode()

    def is_listed(name: str) -> bool:
        return 2 * profile.as_text(sheet.frame[name]).is_in(listed).sum() > sheet.frame.height

    tasks = export.layout.item or ()
    if not memory.items or any(map(is_listed, tasks)):
        return ()
    found = [n for n in export.content.values() if profile.determines(sheet.frame, [n], tasks[0])]
    found = list(filter(is_listed, found))
    if len(found) == 1:
        sheet.note(f"read {found[0]!r} as the item, since the table of items has its ids")
    return tuple(found) * (len(found) == 1)


def _key(columns: list[pl.Series]) -> pl.Series:
    return joined([cells.str.replace(UPLOAD, "").fill_null("") for cells in columns])


def content(sheet: Sheet, export: Export, layout: Layout, memory: Memory) -> pl.DataFrame | None:
    """What the items show, as far as no earlier table has said so."""
    label = layout.label or ()
    parts = short_names(label)
    if layout.form == "survey":
        texts = [export.wording.get(name) for name in label]
        table = pl.DataFrame({"item": parts, "text": texts}, {"item": pl.String, "text": pl.String})
    elif not layout.item:
        return None
    else:
        ids = joined([sheet.frame[name] for name in layout.item]).cast(pl.String)
        shown = {
            key: _shown(sheet.frame[name])
            for key, name in export.content.items()
            if name not in label and _is_content(key, sheet.frame[name], export)
        }
        table = pl.DataFrame(
            {"item": unrefined(ids, [*memory.options, *parts * (len(parts) > 1)])} | shown
        )
        table = table.filter(ids.is_not_null()).unique("item", keep="first", maintain_order=True)
    table = table.drop(cells.name for cells in table if not cells.count())
    if table.width < 2:
        return None
    memory.nested += [
        c.name for c in table.drop("item") if c.name not in memory.nested and _is_json(c)
    ]
    earlier = memory.described(parts * (len(parts) > 1))
    if shared := [name for name in table.columns[1:] if name in earlier]:
        said = earlier.filter(pl.any_horizontal(earlier[name].is_not_null() for name in shared))
        table = table.join(said.select("item"), on="item", how="anti", maintain_order="left")
    if layout.form not in ("wide", "survey") and len(parts) > 1:
        table = stack([refined(table, pl.lit(part)) for part in parts])
    return table if table.height else None


def _shown(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List and holds_vectors(cells):  # whose order matters
        return cells.cast(pl.List(pl.String)).list.join(" ")
    return profile.as_text(cells).replace("", None)


def _is_content(key: str, cells: pl.Series, export: Export) -> bool:
    """Not a column that a table of items gives a meaning of its own, or a true answer."""
    if key in ("item", "prior") or key[:2] in ("p_", "P_"):
        return False
    if key in TRIPLE and export.content.keys() >= set(TRIPLE):
        return False
    return not (names.is_gold(key) and profile.could_be_labels(profile.vocabulary(cells)))


def _is_json(cells: pl.Series) -> bool:
    first = cells.drop_nulls().head(20)
    return all(
        cell[0] in "[{" and '"' in cell and records.written_list(f"[{cell}]") for cell in first
    )


def golden(sheet: Sheet, export: Export, layout: Layout) -> pl.DataFrame | None:
    """The true answers that the tool was given. `sheet` still has its rejected rows."""
    label = layout.label or ()
    if not export.golden.keys() & set(label):
        return None
    truths = {name: export.golden.get(name, pl.lit(None, pl.String)) for name in label}
    frame = sheet.frame.with_columns(**truths)
    frame = frame.filter(pl.any_horizontal(frame[name].is_not_null() for name in label))
    if not frame.height:
        return None
    answers = extract_votes(Sheet(sheet.name, frame), replace(layout, time=(), form="long"))
    return answers.select("item", "label").drop_nulls()
