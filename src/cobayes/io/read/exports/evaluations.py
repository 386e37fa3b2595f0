"""The logs of Inspect, promptfoo, lm-evaluation-harness and Arena-Hard, which test models."""

import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import polars as pl

from cobayes.inputs import JOINT
from cobayes.io.read.cells import profile
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.exports.export import ASSESSOR, ITEM, Export, long, prefixed
from cobayes.io.read.formats import records
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

_SHOWN = ("input", "output", "model", "task")
_SAMPLES = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d.-]+\.jsonl")


def _has(record: Any, *keys: str) -> bool:
    return isinstance(record, dict) and all(key in record for key in keys)


def _content(sheet: Sheet) -> dict[str, str]:
    return {name: name for name in _SHOWN if name in sheet.frame and sheet.frame[name].count()}


def flatten_inspect(log: Any, sheet: Sheet) -> bool:
    """A row for each sample and epoch, as each epoch has an output of its own."""
    if not _has(log, "eval", "samples") or not isinstance(log["samples"], list):
        return False
    rows = []
    for sample in log["samples"]:
        epoch = str(sample.get("epoch", 1))
        choices = (sample.get("output") or {}).get("choices") or [{}]
        row = {
            "item": str(sample["id"]) + f"{JOINT}epoch {epoch}" * (epoch != "1"),
            "input": _message(sample.get("input")),
            "output": _message(choices[0].get("message")),
            "model": log["eval"].get("model"),
            "task": log["eval"].get("task"),
            "sample": f"{sample['id']} {epoch}",
        }
        scores = sample.get("scores") or {}
        rows.append(row | {"scores": {name: score.get("value") for name, score in scores.items()}})
    sheet.frame = records.to_frame(rows, sheet).rename({"item": ITEM}, strict=False)
    return True


def _message(content: Any) -> str | None:
    """The text of a string, a chat message, or a list of messages or of their parts."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_message, content)))
    if isinstance(content, dict):
        return _message(content.get("content") or content.get("text"))
    return records.as_text(content)


def inspect(sheet: Sheet) -> Export | None:
    """Each scorer is an assessor."""
    if sheet.tool != "inspect":
        return None
    content = _content(sheet) | {"sample": "sample"}
    scorers = list(prefixed(sheet, "scores.").values())
    keys = {name.count(".") > 1 and name.rpartition(".")[2] for name in scorers}
    doubt = None
    if len(keys) > 1:
        doubt = Doubt(
            f"the scores {listed(scorers)} answer several questions",
            [
                Layout(
                    label=tuple(
                        n for n in scorers if (n.count(".") > 1 and n.rpartition(".")[2]) == key
                    )
                )
                for key in sorted(keys, key=str)
            ],
        )
    layout = Layout("inspect", "wide", item=(ITEM,), assessor=(), time=())
    return Export(layout, scorers, content, list(content), doubt=doubt)


def flatten_promptfoo(document: Any, sheet: Sheet) -> bool:
    """A row for each output and grader, and a column for each thing that is asserted."""
    results = document
    while _has(results, "results"):
        results = results["results"]
    if not isinstance(results, list) or not results or not _has(results[0], "testIdx", "promptIdx"):
        return False
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for result in results:
        item = f"{result['testIdx']}{JOINT}{result['promptIdx']}"
        shown = {
            "input": (result.get("prompt") or {}).get("raw"),
            "output": records.as_text((result.get("response") or {}).get("output")),
            "model": _provider(result.get("provider")),
            "sample": item,
        }
        options = (result.get("testCase") or {}).get("options") or {}
        asserted: dict[str, list[str]] = {}
        for grade in _grades(result.get("gradingResult")):
            assertion = grade["assertion"]
            name = str(assertion.get("metric") or assertion.get("type"))
            values = asserted.setdefault(name, [])
            values += {str(assertion.get("value"))} - set(values)
            place = values.index(str(assertion.get("value")))
            grader = _provider(assertion.get("provider") or options.get("provider")) or "default"
            row = rows.setdefault((item, grader), {"item": item, "grader": grader} | shown)
            if not (grade.get("metadata") or {}).get("graderError"):
                row[f"assert.{name}" + f" {place + 1}" * bool(place)] = (
                    "pass" if grade["pass"] else "fail"
                )
    sheet.frame = records.to_frame(list(rows.values()), sheet).rename({"item": ITEM}, strict=False)
    return True


def _grades(result: Any) -> Iterator[dict[str, Any]]:
    """The results of single assertions; those of a set are nested in it."""
    if _has(result, "componentResults") and result["componentResults"]:
        for part in result["componentResults"]:
            yield from _grades(part)
    elif _has(result, "assertion", "pass") and result["assertion"]:
        yield result


def _provider(provider: Any) -> str | None:
    if isinstance(provider, dict):
        return records.as_text(provider.get("label") or provider.get("id") or provider)
    return records.as_text(provider)


def promptfoo(sheet: Sheet) -> Export | None:
    """An assertion that only one grader checks has no votes to weigh."""
    if sheet.tool != "promptfoo":
        return None
    frame, content = sheet.frame, _content(sheet) | {"sample": "sample"}
    asserted = list(prefixed(sheet, "assert.").values())
    shared = [n for n in asserted if profile.repeats(frame.filter(frame[n].is_not_null()), [ITEM])]
    return Export(long("promptfoo", [ITEM], "grader"), shared or asserted, content, list(content))


def flatten_harness(samples: Any, sheet: Sheet) -> bool:
    """A row for each document, with one model's answer under each filter."""
    samples = [samples] if isinstance(samples, dict) else samples
    if not samples or not _has(samples[0], "doc_id", "doc", "filtered_resps"):
        return False
    path = Path(sheet.name)
    named = _SAMPLES.fullmatch(path.name)  # in a folder that is called after the model
    rows: dict[str, dict[str, Any]] = {}
    for sample in samples:
        item = f"{named[1]}{JOINT}{sample['doc_id']}" if named else sample["doc_id"]
        doc = {key: value for key, value in sample["doc"].items() if isinstance(value, str)}
        row = rows.setdefault(
            item, {"item": item, "input": max(doc.values(), key=len, default=None)}
        )
        row[f"filter.{sample.get('filter', 'none')}"] = _answer(sample["filtered_resps"])
    sheet.frame = records.to_frame(list(rows.values()), sheet).rename({"item": ITEM})
    if named:
        sheet.frame = sheet.frame.with_columns(pl.lit(path.absolute().parent.name).alias(ASSESSOR))
    return True


def _answer(responses: list[Any]) -> str | None:
    """The generated text, or the place of the likeliest choice."""
    if not isinstance(responses[0], list):
        return None if responses[0] == "[invalid]" else records.as_text(responses[0])
    scores = [float(response[0]) for response in responses]
    return str(scores.index(max(scores))) if len(scores) > 1 else None


def harness(sheet: Sheet) -> Export | None:
    if sheet.tool != "lm-eval":
        return None
    layout = long("lm-eval", [ITEM], ASSESSOR if ASSESSOR in sheet.frame else None)
    return Export(layout, list(prefixed(sheet, "filter.").values()), _content(sheet), ["input"])


def flatten_arena_hard(judgments: Any, sheet: Sheet) -> bool:
    """A table of pairs, with a row for each game. The first shows the baseline's answer as A."""
    judgments = [judgments] if isinstance(judgments, dict) else judgments
    if not judgments or not _has(judgments[0], "model", "judge", "games"):
        return False
    rows = []
    for each in judgments:
        sides = each.get("baseline", "baseline"), each["model"]  # early versions do not name it
        about = {key: each.get(key) for key in ("judge", "category")}
        about["prompt"] = each.get("uid", each.get("question_id"))
        for (left, right), game in zip(cycle([sides, sides[::-1]]), each["games"]):
            rows.append({"left": left, "right": right, "winner": game and game["score"]} | about)
    sheet.frame = records.to_frame(rows, sheet)
    sheet.note("read each of Arena-Hard's games as a verdict, with its sides as they were shown")
    return True
