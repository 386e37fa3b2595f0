"""The owner's decisions: the queue of doubtful items, and the blind audit."""

import asyncio
import json
import sqlite3
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import numpy as np

from cobayes.compute import Bools
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.io.journal import Arrival
from cobayes.serve.campaign import Campaign, enter
from cobayes.serve.limits import Refusal
from cobayes.serve.owner.progress import error_range
from cobayes.serve.questions.desk import Json, task
from cobayes.serve.snapshots.beliefs import label_text

_PREVIEW = 200  # characters


def decide(campaign: Campaign, db: sqlite3.Connection, item: str, answer: object, how: str) -> bool:
    """Make it a known answer, and say whether that is news. `how` is "review" or "audit"."""
    snapshot = campaign.items
    if snapshot.code(item) is None and not campaign.has_arrived(db, item):
        raise Refusal(404, f"The result has no item {item!r}.")
    label, had = snapshot.form_of(item).of_one_item.label(answer), campaign.answer(db, item)
    last = campaign.latest(db, "answer", item)
    if last and last["label"] == label and had is not None and last["details"]:
        return False
    before = json.loads(last["details"])["before"] if last and last["details"] else had
    details = json.dumps({"before": before, "how": how})
    enter(db, Arrival("answer", item, label=label, details=details))
    return True


def undo(campaign: Campaign, db: sqlite3.Connection, item: str) -> None:
    """Bring back the answer that a file gave before the decision, if any."""
    last = campaign.latest(db, "answer", item)
    if not last and campaign.answer(db, item) is not None:
        raise Refusal(409, "That answer came in a file. `cobayes update --withdraw` takes it out.")
    if last and last["details"]:
        enter(db, Arrival("answer", item, label=json.loads(last["details"])["before"]))


async def queue(campaign: Campaign, decided: bool, search: str, offset: int, limit: int) -> Json:
    snapshot, known = campaign.items, _known(campaign)
    # An item that awaits the audit must not show its label. One without evidence comes last.
    is_open = ~known
    is_open[list(_drawn(campaign).values())] = False
    codes = snapshot.order[is_open[snapshot.order]]
    if not snapshot.result.summary.get("claims"):
        is_voted = np.concatenate([part.dataset.voted for part in snapshot.parts])
        codes = codes[np.argsort(~is_voted[codes], kind="stable")]
    if decided:
        found = (snapshot.code(row["subject"]) for row in _decisions(campaign))
        codes = np.array([code for code in found if code is not None and known[code]], np.int64)
    if search := search.strip():
        hits = await asyncio.to_thread(lambda: [part.having(search) for part in snapshot.parts])
        codes = codes[np.concatenate(hits)[codes]]
        codes = codes[np.argsort(codes != snapshot.code(search), kind="stable")]
    page = snapshot.ids.gather(codes[offset : offset + limit]).to_list()
    rows = await campaign.rows(page)
    return {
        "total": len(codes),
        "items": [_brief(campaign, *each) for each in zip(page, rows, strict=True)],
    }


async def brief(campaign: Campaign, item: str) -> Json:
    return _brief(campaign, item, await campaign.row(item))


async def in_full(campaign: Campaign, item: str) -> Json:
    why = None
    with suppress(Refusal):
        why = await explanation(campaign, item)
    row, classes = await campaign.row(item), campaign.items.part(item).result.summary["classes"]
    votes = campaign.standing(item).votes
    return _brief(campaign, item, row) | {
        "task": _task(campaign, item),
        "probabilities": [{"label": name, "p": row[f"p_{name}"]} for name in classes],
        "ballots": [
            {"assessor": "" if name[0] == "\0" else name, "label": vote.label}
            for name, vote in votes.items()
        ],
        "explanation": why,
    }


async def explanation(campaign: Campaign, item: str) -> Json:
    def lacking() -> int:
        """A ranking rests on all votes."""
        return campaign.standing(item).behind if campaign.kind == "vote" else campaign.behind

    if lacking():
        await campaign.hurry()
    behind, result = lacking(), campaign.snapshot.result
    try:
        why = await asyncio.to_thread(result.explain, item)
    except InputError as error:
        if behind:
            raise Refusal(503, "No fit has taken in that item yet.") from error
        raise Refusal(404, f"The result has no item {item!r}.") from error
    verdict = getattr(why, "verdict", {})
    steps = why.to_dicts()
    return {"item": item, "text": str(why), "steps": steps, "verdict": verdict, "behind": behind}


def audit(campaign: Campaign) -> Json:
    """Its question shows nothing that the model or the voters think."""
    snapshot, known, codes = campaign.items, _known(campaign), _drawn(campaign)
    left = [item for item, code in codes.items() if not known[code]]
    blind = (
        r["subject"] for r in _decisions(campaign) if json.loads(r["details"])["how"] == "audit"
    )
    last = next((item for item in blind if item in codes), None)
    return {
        "question": {"id": left[0].encode().hex(), **_task(campaign, left[0])} if left else None,
        "answered": len(codes) - len(left),
        "left": len(left),
        "last": last and last.encode().hex(),
        "error": error_range(snapshot.result.summary),
        "behind": campaign.behind,
    }


def audited(campaign: Campaign, id: str) -> str:
    """The item of an audit's question."""
    with suppress(ValueError):
        if (item := bytes.fromhex(id).decode()) in _drawn(campaign):
            return item
    raise Refusal(404, "The audit has no such question.")


def _drawn(campaign: Campaign) -> dict[str, int]:
    """The items of all audits in their order, with their codes."""
    draws = campaign.items.result.inputs.draws
    drawn = [] if draws is None else as_text(draws["item"]).to_list()
    return {item: code for item in drawn if (code := campaign.items.code(item)) is not None}


def _task(campaign: Campaign, item: str) -> Json:
    return task(
        campaign, campaign.items.form_of(item).of_one_item, item, f"item={quote(item, safe='')}"
    )


def _brief(campaign: Campaign, item: str, row: dict[str, Any]) -> Json:
    texts = [text for text in campaign.items.cells(item).values() if text != item]
    return {
        "item": item,
        "label": label_text(row),
        "confidence": row.get("confidence"),
        "votes": row["votes"],
        "known": row["known"],
        "preview": " · ".join(texts)[:_PREVIEW],
    }


def _decisions(campaign: Campaign) -> list[sqlite3.Row]:
    """Those that were not undone, the latest first."""
    query = (
        "SELECT subject, details, max(seq) AS seq FROM arrivals INDEXED BY answers "
        "WHERE kind = 'answer' GROUP BY subject ORDER BY seq DESC"
    )
    return [row for row in campaign.reader.execute(query) if row["details"]]


def _known(campaign: Campaign) -> Bools:
    """[item] as it stands now."""
    known = campaign.items.known.copy()
    query = "SELECT subject, label FROM arrivals WHERE kind = 'answer' AND seq > ? ORDER BY seq"
    for item, label in campaign.reader.execute(query, (campaign.through,)):
        if (code := campaign.items.code(item)) is not None:
            known[code] = label is not None
    return known
