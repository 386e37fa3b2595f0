"""The headline figures of a result, and the same in words."""

import shlex
from typing import Any

import numpy as np
import polars as pl

from cobayes.data.content import named
from cobayes.data.labels.classes import numbers_of
from cobayes.data.tables import UNVOTED
from cobayes.data.text import as_text
from cobayes.io.wording import counted
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, reader_of
from cobayes.result.interrater.summary import alpha_figures
from cobayes.result.labels.assessors import active_traits, sureness_of
from cobayes.result.labels.error_rate import SETTLED, describe_errors, error_rates, span
from cobayes.result.ratings.figures import describe_values, value_figures
from cobayes.result.words import some_names

UNSETTLED = 0.01  # a change in the last sweep that is worth a warning


def summarise(analysis: Analysis, items: pl.DataFrame, assessors: pl.DataFrame) -> dict[str, Any]:
    """Plain values, as JSON holds them. Derived statements count only in `derived`."""
    dataset, state = analysis.dataset, analysis.state
    derived, items = len(items) - len(dataset.items), items.head(len(dataset.items))
    groups = assessors.drop_nulls("echo_group").group_by("echo_group").agg("assessor")
    learned = analysis.rated[0] if analysis.is_numeric else analysis.fit
    reader = reader_of(state.fit, state.ratings)
    return {
        "votes": int(analysis.shards.per_item.sum()),
        "claims": 0 if analysis.inputs.claims is None else len(analysis.inputs.claims),
        "items": len(items),
        "derived": derived,
        "assessors": len(assessors),
        "scale": state.schema.scale.kind,
        "scale_reason": state.schema.scale.reason,
        "known": int(items["known"].sum()),
        "dropped": {reason: rows for reason, rows in dataset.dropped.items() if rows},
        **(_of_numbers(analysis) if analysis.is_numeric else _of_classes(analysis, items)),
        **(value_figures(analysis, items) if state.ratings else {}),
        **alpha_figures(analysis),
        "guessing_assessors": int((assessors["status"] == "guessing").sum()),
        "trusted_assessors": int(learned.crowd.trusted.sum()),
        "echo_groups": [as_text(ids).to_list() for ids in groups.sort("echo_group")["assessor"]],
        "model": analysis.options.model,
        "content": [named(block.origin) for block in reader.blocks] if reader else [],
        "rules": analysis.logic is not None,
        "sweeps": learned.sweeps,
        "notes": _notes(analysis),
    }


def _of_classes(analysis: Analysis, items: pl.DataFrame) -> dict[str, Any]:
    dataset, crowd = analysis.dataset, analysis.fit.crowd
    confidence, classifier = items["confidence"].to_numpy(), analysis.fit.terms.get("classifier")
    doubtful = confidence[dataset.known == UNKNOWN]
    middle = len(doubtful) // 2
    safer = np.partition(doubtful, middle)[middle:] if len(doubtful) else np.ones(1)
    classes, places = as_text(dataset.labels), analysis.state.schema.scale.places
    return {
        "classes": classes.to_list(),
        **({} if places is None else {"levels": classes.gather(np.argsort(places)).to_list()}),
        "true_class": dataset.true_class,
        "settled": int(np.count_nonzero(confidence >= SETTLED)),
        "ties": int(items["tie"].sum()),
        **error_rates(analysis, confidence),
        "safer_half_confidence": float(safer[0]),
        "safer_half_error_rate": float(1 - safer.mean()),
        "item_columns": [column.name for column in crowd.what.columns],
        "assessor_columns": [column.name for column in crowd.who.columns],
        "traits": len(active_traits(analysis)),
        "dependence": crowd.dependence,
        "guess_probability": None if crowd.extended else float(crowd.guessing.crowd[0, 0]),
        "classifier_power": classifier and classifier["power"] * classifier["novelty"],
    }


def _of_numbers(analysis: Analysis) -> dict[str, Any]:
    return {
        "classes": [],
        "true_class": None,
        "sample": int(analysis.sample.answered.sum()),
        "item_columns": [shift.name for shift in analysis.rated[0].shifts],
        "assessor_columns": analysis.rated[0].crowd.groups.names,
        "traits": 0,
        "classifier_power": None,
    }


def _notes(analysis: Analysis) -> list[str]:
    fit, sample, notes = analysis.state.fit, analysis.sample, list(analysis.dataset.notes)
    if not fit:
        notes = [note for note in notes if not note.startswith(UNVOTED)]
    if analysis.shards.per_item.max() == 1 and (analysis.dataset.known == UNKNOWN).all():
        notes.append("No item has two votes, so nobody could be checked: add votes or an audit.")
    if fit and fit.change > UNSETTLED and not analysis.options.sweeps:
        notes.append(f"The fit had not settled after {fit.sweeps} sweeps; raise --sweeps.")
    if fit and fit.terms.get("classifier", {}).get("novelty", 1) < 0.1:
        notes.append(
            "The p_ columns follow the votes too closely to add to them, as if made of them."
        )
    if fit and fit.terms.get("content") == {}:
        notes.append("The items' content does not foretell their votes, and is not used.")
    if sureness := sureness_of(analysis):
        heeded = counted(int(np.count_nonzero(sureness.heeded)), "assessor")
        notes.append(f"How sure the votes are has proved informative for {heeded}.")
    if sample.set_aside:
        notes.append(
            f"{counted(sample.set_aside, 'answer')} of a draw count as known and not yet as a "
            "sample, since too many rows before or among them are blank. Fill those in."
        )
    return notes


def summary_lines(summary: dict[str, Any], folder: str | None) -> list[tuple[str, str]]:
    """Headings and their texts. The advice is for the commands if there is a `folder`."""
    items, groups = summary["items"], summary["echo_groups"]
    by = f" by {counted(summary['assessors'], 'assessor')}" * bool(summary["assessors"])
    votes = summary["votes"]
    read = [counted(votes, "vote") + by] * bool(votes or not summary["claims"])
    picked = summary["known"] - summary["sample"]
    counts = {
        "claim": summary["claims"],
        "known answer": picked,
        "random answer": summary["sample"],
    }
    read += [counted(number, noun) for noun, number in counts.items() if number]
    used = [f"item column {name}" for name in summary["item_columns"]]
    used += [f"assessor column {name}" for name in summary["assessor_columns"]]
    counts = {"trait": summary["traits"], "trusted assessor": summary["trusted_assessors"]}
    used += [counted(number, noun) for noun, number in counts.items() if number]
    used += summary.get("content", [])
    used += ["the rules"] * summary["rules"]
    if summary["classifier_power"] is not None:
        used.append(f"the classifier, at {summary['classifier_power']:.0%} of its own confidence")
    dropped = ", ".join(f"{n:,} {why}" for why, n in summary["dropped"].items())
    labels = summary.get("levels", summary["classes"])
    lines = [
        ("Read", f"{', '.join(read)} on {counted(items, 'item')}"),
        ("Levels" if "levels" in summary else "Classes", some_names(labels)),
        ("Scale", _scale(summary, "--scale" if folder else "scale=")),
        ("Dropped", dropped or "nothing"),
        *(("Note", note) for note in summary["notes"]),
        ("Used", ", ".join(used)),
        *(("Echo", f"{some_names(group)} repeat each other") for group in groups[:3]),
        ("Echo", counted(len(groups) - 3, "more group") * (len(groups) > 3)),
        ("Guessing", counted(n := summary["guessing_assessors"], "assessor") * bool(n)),
        *([] if summary["scale"] == "numeric" else _label_lines(summary)),
        ("Values", describe_values(summary)),
        ("Derived", counted(summary["derived"], "more statement") * bool(summary["derived"])),
        ("Next", _next(summary, folder)),
    ]
    return [(heading, text) for heading, text in lines if text]


def _label_lines(summary: dict[str, Any]) -> list[tuple[str, str]]:
    settled = (
        f"{summary['settled']:,} of {summary['items']:,} items are at least {SETTLED:.0%} sure"
    )
    if summary["settled_error_rate_low"] is not None:
        wrong = span(summary["settled_error_rate_low"], summary["settled_error_rate_high"])
        settled += f"; {wrong} of those are wrong"
    return [
        ("Settled", settled),
        ("Safest", safest(summary)),
        ("Tied", counted(summary["ties"], "item") * bool(summary["ties"])),
        ("Errors", ", ".join(describe_errors(summary))),
    ]


def _scale(summary: dict[str, Any], option: str) -> str:
    """Said of classes only where they might have been a scale."""
    scale, reason, classes = summary["scale"], summary["scale_reason"], summary["classes"]
    if scale == "classes" and (len(classes) < 3 or numbers_of(classes) is None):
        return ""
    return f"{scale}: {reason}" + f"; {option} overrules it" * ("--" not in reason)


def safest(summary: dict[str, Any]) -> str:
    """Which labels to rely on, where under half are settled."""
    least = summary["safer_half_confidence"]
    if least is None or least >= SETTLED:
        return ""
    return (
        f"the half with confidence of {np.floor(100 * least) / 100:.2f} or more; "
        f"the model expects {summary['safer_half_error_rate']:.0%} of those to be wrong"
    )


def _next(summary: dict[str, Any], folder: str | None) -> str:
    if summary["known"] == summary["items"]:
        return ""
    where = shlex.quote(folder or "")
    if summary.get("error_rate_basis", summary.get("value_basis")) != "sample":
        call = f"cobayes audit {where} -o audit.csv" if folder else "result.audit()"
        return f"measure the errors, and correct the confidence: {call}"
    call = f"cobayes next {where} -n 50 --expert" if folder else "result.next(50, expert=True)"
    return f"settle the most doubtful items: {call}"
