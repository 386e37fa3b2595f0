"""Who Label Studio's numbered accounts are, among the assessors that a result already has."""

import polars as pl

from cobayes.inputs import TIME
from cobayes.io.read import names
from cobayes.io.read.cells.times import read_times
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.exports.export import ASKED_ASSESSOR, ASSESSOR, ITEM
from cobayes.io.read.layout import Layout
from cobayes.io.read.memory import Memory
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

_FIRST = "1"  # whoever runs a copy of their own


def name_accounts(sheet: Sheet, memory: Memory, rater: str) -> None:
    """Put names in the assessors' column, and remember them."""
    frame = sheet.frame
    asked = frame.get_column(ASKED_ASSESSOR, default=frame[ASSESSOR].clear(frame.height))
    rows = pl.DataFrame(
        {"account": frame[ASSESSOR], "asked": asked.cast(pl.String).replace("", None)}
    )
    accounts = rows["account"].drop_nulls().unique(maintain_order=True).to_list()
    people = memory.people()
    if accounts == [_FIRST] and not rows["asked"].count() and _FIRST not in people and rater:
        named = {_FIRST: _owner(sheet, memory, rater)}
    else:
        named = {each: each for each in accounts} | _as_asked(rows, memory, sheet) | memory.accounts
    memory.accounts = named | memory.accounts
    sheet.frame = frame.with_columns(pl.col(ASSESSOR).replace(named))


def _owner(sheet: Sheet, memory: Memory, rater: str) -> str:
    """The person behind a lone first account: one whose annotations these repeat or continue."""
    frame = sheet.frame
    owners = list(dict.fromkeys(filter(None, [memory.accounts.get(_FIRST), *memory.owners])))
    times = read_times(frame["updated_at"])
    new = pl.DataFrame({"item": frame[ITEM], "time": times}, schema_overrides={"time": TIME})
    earlier = memory.ballots().filter(pl.col("assessor").is_in(owners)).join(new, on="item")
    for (owner,), votes in earlier.group_by("assessor", maintain_order=True):
        # An annotation keeps its time until it is corrected. A rater may start from another's.
        kept = (votes["time"] == votes["time_right"]).fill_null(False)
        is_another = names.suggests(rater) and not {*names.words(owner)} <= {*names.words(rater)}
        if kept.all() or (kept.any() and not is_another):
            if owner != rater:
                sheet.note(f"it repeats annotations of {owner!r}, and is taken as theirs")
            return str(owner)
    if len(owners) == 1 and not len(earlier):
        return owners[0]
    if rater not in owners:
        memory.owners.append(rater)
        sheet.note("its only account is the first, so the file is taken as one assessor's own")
    return rater


def _as_asked(rows: pl.DataFrame, memory: Memory, sheet: Sheet) -> dict[str, str]:
    """A new account that keeps to the tasks of one assessor, whom no other is, is that assessor."""
    people = memory.people()
    own = set(rows.filter(pl.col("asked").is_null())["account"])
    taken = set(memory.accounts.values()) | own
    rows = rows.drop_nulls().filter(~pl.col("account").is_in(list(memory.accounts)))
    counts = rows.group_by("account", "asked").len()
    usual = counts.filter(pl.col("len") >= 0.8 * pl.col("len").sum().over("account"))
    named = {
        account: name
        for account, name, _ in usual.filter(pl.col("asked").is_unique()).rows()
        if name == account
        or (name not in taken and (account not in people or (name in people and account.isdigit())))
    }
    unknown = sorted(set(rows["account"]) - named.keys() - own)
    if clashes := [
        a for a in unknown if a.isdigit() and a in people and set(rows["asked"]) <= people
    ]:
        raise Doubt(
            f"the accounts {listed(clashes)} answered tasks that were meant for others, so they "
            "may or may not be the assessors of those numbers",
            [
                Layout(assessor=(ASKED_ASSESSOR,)),
                Layout(assessor=("completed_by" if sheet.tool else "annotator",)),
            ],
        )
    if renamed := [
        f"{account} as {name!r}" for account, name in sorted(named.items()) if account != name
    ]:
        sheet.note(f"read the accounts by the tasks that they answered: {', '.join(renamed[:8])}")
    if strangers := [account for account in unknown if account not in people and people]:
        sheet.note(
            f"the accounts {listed(strangers)} did not keep to one assessor's tasks, "
            "and count as new assessors"
        )
    return named
