"""The headline figures of a leaderboard, and the same in words."""

import shlex
from typing import Any

import numpy as np
import polars as pl

from cobayes.data.comparisons.controls import offered
from cobayes.data.text import as_text
from cobayes.inputs import COMPARISONS
from cobayes.io.wording import counted
from cobayes.model.maths.intervals import wilson
from cobayes.model.observe.comparisons.kernel import BIASES, flattened
from cobayes.model.observe.comparisons.votes import TIE
from cobayes.model.ranking.fitting import by_voice
from cobayes.model.ranking.ranking import KNOWN, SAMPLED
from cobayes.model.ranking.trends import find_trends
from cobayes.pipeline.comparisons import Tournament
from cobayes.result.comparisons.tables import ELO_POINTS
from cobayes.result.labels.error_rate import span
from cobayes.result.labels.summary import UNSETTLED
from cobayes.result.words import some_names

_LEADERS = 3
_LEANING = 0.02  # from an even share of the wins, which is worth a line
_FEW_PROMPTS = 10
_PANEL = 20  # judges, up to which they are likely to be models
_CIRCLES = 2  # pairs beyond one for each item


def summarise(
    tournament: Tournament, ranking: pl.DataFrame, judges: pl.DataFrame
) -> dict[str, Any]:
    """Plain values, as JSON holds them."""
    inputs, matches, panel = tournament.inputs, tournament.matches, tournament.ranking.panel
    assert inputs.votes is not None
    votes, main = matches.votes, ranking.filter(pl.col("group") == 1)
    main = main.with_columns(as_text(main["item"]))
    groups = judges.drop_nulls("echo_group").group_by("echo_group").agg("assessor")
    # Of all judges, each by their votes; in log-odds between equals.
    cast = np.bincount(tournament.parts[0].judge, minlength=len(panel.judges.band))
    biases = panel.judges.mean[BIASES:] * flattened(panel.judges.mean[0] ** 2 * panel.luck)
    side, *leans = np.average(biases, axis=1, weights=cast).tolist()
    controls = {each.name: lean for each, lean in zip(tournament.controls, leans, strict=True)}
    swapped = int(judges["swapped"].sum())
    return {
        "scale": COMPARISONS,
        "votes": len(votes.label),
        "items": len(ranking),
        "assessors": len(judges),
        "comparisons": len(matches.prompt),
        "prompts": len(matches.prompts),
        "topics": len(matches.topics),
        "by": tournament.by,
        "ties": int(np.count_nonzero(votes.label == TIE)),
        "both_bad": int((inputs.votes["label"] == "neither").sum()),
        "known": len(matches.answers(KNOWN).played) + len(matches.answers(SAMPLED).played),
        **_sample_figures(tournament),
        "dropped": dict(matches.dropped),
        "groups": int(ranking["group"].max() or 0),  # type: ignore[arg-type]
        "largest_group": len(main),
        "uncompared": ranking["group"].null_count(),
        "leaders": main.head(_LEADERS).select("item", "elo", "elo_low", "elo_high").to_dicts(),
        "may_be_first": int((main["rank_low"] == 1).sum()),
        "settled": int((ranking["rank_low"] == ranking["rank_high"]).sum()),
        "side": side if votes.columns[:, 0].any() else None,
        "swapped": swapped,
        "flip_rate": (judges["flip_rate"] * judges["swapped"]).sum() / swapped if swapped else None,
        "controls": controls,
        "guessing_assessors": int((judges["status"] == "guessing").sum()),
        "contrary_assessors": int((judges["status"] == "contrary").sum()),
        "trusted_assessors": int(matches.trusted.sum()),
        "corrected": tournament.ranking.trusted is not None,
        "echo_groups": [as_text(ids).to_list() for ids in groups.sort("echo_group")["assessor"]],
        "pushed": _pushed(tournament),
        "uncontrolled": sorted({"length"} & set(offered(inputs.votes)) - set(controls)),
        "sweeps": panel.sweeps,
        "notes": _notes(tournament),
    }


def _sample_figures(tournament: Tournament) -> dict[str, Any]:
    """How often a verdict is wrong, by the sample."""
    sample = tournament.matches.answers(SAMPLED)
    size, wrong = len(sample.label), 0
    if size:
        chances = tournament.ranking.verdicts(tournament.beliefs, sample.ends, blind=True)
        wrong = int(np.sum(chances[sample.match].argmax(axis=1) != sample.label))
    low, high = wilson(wrong / size, len(sample.played)).tolist() if size else (None, None)
    return {
        "sample": len(sample.played),
        "sample_wrong": wrong,
        "error_rate_low": low,
        "error_rate_high": high,
        "error_rate_basis": "sample" if size else "none",
    }


def _pushed(tournament: Tournament) -> list[dict[str, Any]]:
    """The items that some judges push, with those of most votes first."""
    matches, pushes, votes = tournament.matches, tournament.ranking.pushes, tournament.parts[0]
    if not len(pushes.item):
        return []
    ends = votes.ends[votes.match]
    counts = np.bincount(ends[pushes.leans(votes.judge, ends) != 0])
    table = pl.DataFrame(
        {
            "item": as_text(matches.items["item"].gather(pushes.item)),
            "way": np.where(pushes.lean > 0, "up", "down"),
            "judges": as_text(matches.assessors["assessor"].gather(pushes.judge)),
            "votes": counts[pushes.item],
        }
    )
    by_item = table.group_by("item", "way", "votes").agg(pl.col("judges").sort())
    return by_item.sort("votes", "item", descending=[True, False]).to_dicts()


def _notes(tournament: Tournament) -> list[str]:
    matches, notes = tournament.matches, list(tournament.matches.notes)
    if 0 < len(matches.prompts) < _FEW_PROMPTS:
        notes.append(
            f"With {counted(len(matches.prompts), 'prompt')}, the intervals can say little "
            "about other prompts."
        )
    votes, panel = tournament.parts[0], tournament.ranking.panel
    n_pairs = len(votes.pairs.ends)
    # Elsewhere, repeats show in wins that run in circles more than they should.
    is_hidden = not len(matches.prompts) and n_pairs < votes.pairs.n_items + _CIRCLES
    if is_hidden and votes.named and votes.again.any():
        notes.append(
            "Each vote is taken to be on a prompt of its own. If some share one, the intervals are "
            "too narrow; add a column prompt."
        )
    notes += _changes(tournament)
    if panel.change > UNSETTLED:
        notes.append(f"The fit had not settled after {panel.sweeps} sweeps; raise --sweeps.")
    return notes


def _changes(tournament: Tournament) -> list[str]:
    votes, ranking, panel = tournament.parts[0], tournament.ranking, tournament.ranking.panel
    if np.isnan(votes.time).all():
        return []
    heard, tastes = tournament.beliefs.panel, ranking.voices.tastes
    rise = find_trends(votes, by_voice(votes, heard, panel.luck, panel.judges, tastes), panel)
    if not len(rows := np.argsort(-abs(rise), kind="stable")[: np.count_nonzero(rise)]):
        return []
    ids = as_text(tournament.matches.items["item"].gather(rows))
    moves = [
        f"{item} ({ELO_POINTS * rise[row]:+.0f} Elo)" for item, row in zip(ids, rows, strict=True)
    ]
    return [
        f"{some_names(moves)} changed over time, and a score is the mean over all its votes. "
        "For today's ranking, fit only the later votes, or give each version its own name."
    ]


def summary_lines(summary: dict[str, Any], folder: str | None) -> list[tuple[str, str]]:
    """Headings and their texts. The advice is for the commands if there is a `folder`."""
    read = counted(summary["votes"], "vote")
    read += f" by {counted(summary['assessors'], 'judge')}" * bool(summary["assessors"])
    read += f" on {counted(summary['items'], 'item')}"
    read += f" and {counted(summary['prompts'], 'prompt')}" * bool(summary["prompts"])
    read += f"; {summary['ties']:,} tied" * bool(summary["ties"])
    read += f", {summary['both_bad']:,} of those as both bad" * bool(summary["both_bad"])
    counts = {
        "random answer": summary["sample"],
        "known answer": summary["known"] - summary["sample"],
        "trusted judge": summary["trusted_assessors"],
        "topic": summary["topics"],
    }
    leaders = (
        f"{each['item']} {each['elo']:.0f} ± {each['elo_high'] - each['elo']:.0f}"
        for each in summary["leaders"]
    )
    dropped = ", ".join(f"{n:,} {why}" for why, n in summary["dropped"].items())
    echoes, low = summary["echo_groups"], summary["error_rate_low"]
    pushed = summary.get("pushed", [])  # an earlier release did not look
    guessing, contrary = summary["guessing_assessors"], summary["contrary_assessors"]
    errors = "" if low is None else span(low, summary["error_rate_high"])
    lines = [
        ("Read", read),
        ("Dropped", dropped or "nothing"),
        *(("Note", note) for note in summary["notes"]),
        ("Used", ", ".join(counted(n, noun) for noun, n in counts.items() if n)),
        ("Groups", _groups(summary)),
        ("Leaders", f"{', '.join(leaders)} Elo" + ", in group 1" * (summary["groups"] > 1)),
        ("Ranks", _ranks(summary)),
        ("Side", _side(summary)),
        *(("Control", _control(name, bias)) for name, bias in summary["controls"].items()),
        *(("Control", _offer(name, folder)) for name in summary["uncontrolled"]),
        *(("Echo", f"{some_names(group)} repeat each other") for group in echoes[:3]),
        ("Echo", counted(len(echoes) - 3, "more group") * (len(echoes) > 3)),
        *(("Pushed", _push(**each)) for each in pushed[:3]),
        ("Pushed", counted(len(pushed) - 3, "more item") * (len(pushed) > 3)),
        ("Guessing", counted(guessing, "judge") * bool(guessing)),
        ("Contrary", f"{counted(contrary, 'judge')}, read in reverse" * bool(contrary)),
        ("Errors", errors and f"{errors} of single verdicts are wrong"),
        ("Next", _next(summary, folder)),
    ]
    return [(heading, text) for heading, text in lines if text]


def _groups(summary: dict[str, Any]) -> str:
    said, largest = [], counted(summary["largest_group"], "item")
    if summary["groups"] > 1:
        apart = f"{summary['groups']:,} that never met each other, and are ranked apart"
        said.append(f"{apart}; the largest has {largest}")
    if summary["uncompared"]:
        said.append(f"no score for {counted(summary['uncompared'], 'item')} without a vote")
    return "; ".join(said)


def _ranks(summary: dict[str, Any]) -> str:
    rivals = summary["may_be_first"]
    first = "the leader is clear" if rivals == 1 else f"{rivals:,} items may be first"
    return f"{first}; {summary['settled']:,} of {summary['items']:,} ranks are settled, at 95%"


def _side(summary: dict[str, Any]) -> str:
    left, said = 1 / (1 + np.exp(-(summary["side"] or 0))), []
    if abs(left - 0.5) > _LEANING:
        side = "left" if left > 0.5 else "right"
        said.append(f"between equals the {side} wins {max(left, 1 - left):.0%}, which is corrected")
    if summary["swapped"]:
        said.append(f"{summary['flip_rate']:.0%} of verdicts change when the sides are swapped")
    return "; ".join(said)


def _push(item: str, way: str, votes: int, judges: list[str]) -> str:
    who = f"{some_names(judges)}, far beyond the other judges"
    return f"{item} is voted {way} by {who}; their {counted(votes, 'vote')} on it are left out"


def _control(name: str, bias: float) -> str:
    return f"a usual lead in {name} is worth {bias * ELO_POINTS:+.0f} Elo, which is taken out"


def _offer(name: str, folder: str | None) -> str:
    option = f"--control {name}" if folder else f"control={name!r}"
    return f"judges may favour longer answers; to take that out, fit with {option}"


def _next(summary: dict[str, Any], folder: str | None) -> str:
    where = shlex.quote(folder or "")
    is_panel = summary["prompts"] and summary["assessors"] <= _PANEL
    if is_panel and not (summary["corrected"] or summary["trusted_assessors"]):
        call = f"cobayes audit {where} -o audit.csv" if folder else "result.audit()"
        return f"the intervals hold for judges like these; to correct them by people: {call}"
    call = f"cobayes next {where} -n 50" if folder else "result.next(50)"
    return f"settle the ranks: {call}" if summary["settled"] < summary["items"] else ""
