"""Matrices: which columns hold votes, and whether they are assessors, items or classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from cobayes.io.read import names, profile
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import listed

# A column whose name ends in one of these is about the votes, and not a vote.
_ASIDES = names.words(
    "id ids idx index text comment comments note notes remark remarks reason rationale explanation "
    "confidence time timestamp date duration topic category batch split url email age gender "
    "country agree agreed disagreement prior correct reference solution source tokens "
    "latency ms elapsed flag consent"
)
_FACTS = names.words(  # where they are the whole name
    "match same diff conflict fold turn round phase difficulty length cost attentioncheck gain "
    "flagged verified validated checked reviewed approved truncated duplicate valid keep done"
)
_SUMMARIES = names.words(
    "majority consensus agreement adjudicated aggregated aggregate final total sum mean average "
    "avg median mode std variance entropy soft adjudication resolved resolution reconciled"
)
_CRITERIA = names.words(
    "fluency adequacy coherence consistency relevance accuracy helpfulness correctness clarity "
    "naturalness informativeness quality completeness verbosity complexity valence arousal "
    "groundedness faithfulness factuality toxicity safety grammar readability creativity "
    "factual harmlessness conciseness"
)
_FEW_FACTS = 8  # columns beside a series; more that share its labels are assessors too
_SPEAKERS = 200  # columns
_MOST_COMPARED = 20  # columns; among more, some are bound to be guessers
_COUNTING = names.words("n num number count counts counter freq frequency tally")


def is_aside(name: str) -> bool:
    if names.is_question(name) or names.words(name)[:1] == ("lf",):  # a labelling function
        return False
    parts = names.words(name.partition(".")[0] if "." in name and "soft" in name else name)
    is_flag = len(parts) > 1 and parts[0] in ("is", "has") and not names.suggests(name)
    is_about = bool(parts) and (parts[-1] in _ASIDES or bool(set(parts) & set(_SUMMARIES)))
    return is_flag or is_about or names.key(name) in _FACTS or names.is_gold(name)


def is_summary(name: str) -> bool:
    """Whether the name, unlike `ann_final`, says nothing but that this sums up votes."""
    parts = {word for word in names.words(name) if names.is_vague(word, "label")}
    return bool(parts) and parts <= set(_SUMMARIES)


def is_criterion(name: str) -> bool:
    return not set(names.words(name)).isdisjoint(_CRITERIA)


def are_criteria(columns: Sequence[str]) -> bool:
    """Whether the names ask different questions, as `fluency, adequacy` do."""
    return len({frozenset(names.words(name)).intersection(_CRITERIA) for name in columns}) > 1


def is_tally(name: str) -> bool:
    parts = () if names.is_question(name) else names.words(name)
    return bool(set(parts) & set(_COUNTING)) and not (parts[0] == "n" and parts[-1].isdigit())


def vote_columns(
    frame: pl.DataFrame, candidates: Sequence[str], *, are_items: bool, split: str | None = None
) -> list[str]:
    """The candidates that hold votes, told by the labels that they share; none if under two do."""
    series = defaultdict(list)
    for name in candidates:
        series[stem(name)].append(name)
    # The first columns of a long series speak for the rest.
    if rest := {name for each in series.values() for name in each[_SPEAKERS:]}:
        first = [name for name in candidates if name not in rest]
        found = set(vote_columns(frame, first, are_items=are_items, split=split))
        voting = set(map(stem, found))
        return [n for n in candidates if n in found or (n in rest and stem(n) in voting)]
    values = {
        name: profile.vocabulary(frame[name], split)
        for name in candidates
        if not is_aside(name) and (name == "N" or not is_tally(name))  # N may be a person
    }
    used = {name: found for name, found in values.items() if found and not profile.is_prose(found)}
    users = Counter(label for labels in used.values() for label in labels)
    shares = {
        name: sum(n for label, n in labels.items() if users[label] > 1) / labels.total()
        for name, labels in used.items()
    }
    stems = Counter(map(stem, used))
    families = {stem(name) for name in used if shares[name] >= 0.5}
    named = {stem(name) for name in used if stems[stem(name)] > 1 and names_votes(name)}
    if not families:  # too few votes to share a label, but the names may be a series
        families = named or {each for each, size in stems.items() if size == len(used)}
    votes = [name for name in used if stem(name) in families]
    # Beside assessors, a plain `label` or `answer` is what they should have said.
    if len(theirs := [name for name in votes if names.is_vague(name, "label")]) > 1:
        votes = theirs
    if len(votes) < 2:
        return []
    if not are_items:
        _check_one_question(frame, votes)
    others = sum(stem(name) not in named for name in votes)
    if not are_items and named & families and others <= _FEW_FACTS:
        return _around_series(frame, votes, named)
    _check_ends(frame, votes, are_items=are_items)

    unclear = [
        name
        for name, labels in used.items()
        if stem(name) not in families
        and len(labels) <= max(3, labels.total() / 2)
        and (are_items or shares[name] or not 4 <= labels.total() >= 0.9 * min(frame.height, 500))
    ]
    if unclear := unclear or _other_vocabulary({name: used[name] for name in votes}):
        clear = tuple(name for name in votes if name not in unclear)
        raise Doubt(
            f"cannot tell whether {listed(unclear)} hold votes, as their values differ from those "
            f"of {listed(clear, 3)}",
            [Layout(label=each) for each in (clear, tuple(unclear)) if len(each) > 1],
            advice="Name the columns of votes with --label.",
        )
    return votes


@lru_cache(maxsize=2**18)
def stem(name: str) -> str:
    """What the columns of a series share: `rater_0`, or the key that holds them in JSON."""
    if re.fullmatch(r"column \d+", name):  # it had no name
        return name
    nested = re.fullmatch(r"([^.]+)\.[^. ][^.]*(\..+)?", name.casefold())
    return f"{nested[1]}.*{nested[2] or ''}" if nested else re.sub(r"\d+", "0", name.casefold())


def names_votes(name: str) -> bool:
    return names.suggests(name) == "assessor" or names.mentions(name, "label")


def _around_series(frame: pl.DataFrame, votes: list[str], series: set[str]) -> list[str]:
    """Beside `rater1, rater2`, a column of another name with like values may be anything."""
    core = [name for name in votes if stem(name) in series or names.suggests(name) == "assessor"]
    others = [name for name in votes if name not in core]
    kin = [name for name in others if name not in _unrelated(frame, [*core[:5], name])]
    if kin:
        raise Doubt(
            f"cannot tell whether {listed(kin)} are assessors like {listed(core, 3)}, "
            "or true answers or facts about the items",
            [Layout(label=tuple(core)), Layout(label=tuple(n for n in votes if n in core + kin))],
        )
    return core


def _check_ends(frame: pl.DataFrame, votes: list[str], *, are_items: bool) -> None:
    """Facts stand before or after the votes. A column there that is unlike them may be one."""
    stems = Counter(map(stem, votes))
    if are_items:
        odd = {name for name in votes if stems[stem(name)] == 1}
        odd = odd if 5 * len(odd) <= len(votes) else set()
    else:
        named = (name for name in votes if stems[stem(name)] > 1 or names.suggests(name))
        odd = _unrelated(frame, votes).difference(named)
    core = [name for name in votes if name not in odd]
    core = votes[votes.index(core[0]) : votes.index(core[-1]) + 1] if core else votes
    if len(core) < len(votes):
        ends, kind = [n for n in votes if n in odd and n not in core], "assessors who guess"
        raise Doubt(
            f"cannot tell whether {listed(ends)} are {'items' if are_items else kind}, or facts "
            f"beside the votes in {listed(core, 3)}",
            [Layout(label=tuple(core)), Layout(label=tuple(votes))],
            advice="Name the columns of votes with --label.",
        )


def _unrelated(frame: pl.DataFrame, columns: list[str]) -> set[str]:
    """The filled columns that say nothing of the others, where most of those clearly agree."""
    if not 3 <= len(columns) <= _MOST_COMPARED:
        return set()
    ties = profile.ties(frame, columns)
    rows = min(frame.height, profile.ROWS)
    usual, noise = np.median(ties), rows**-0.5
    if usual < 3 * noise:
        return set()
    weak = (
        name for name, tie in zip(columns, ties, strict=True) if tie < min(2 * noise, usual / 2)
    )
    return {name for name in weak if frame[name].null_count() < frame.height / 10}


def _check_one_question(frame: pl.DataFrame, columns: Sequence[str]) -> None:
    """`ann_tone, bob_tone, ann_fluency, bob_fluency` are two assessors and two questions."""
    if len(columns) > 500:
        return
    groups: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for name in columns:
        parts = names.words(name)
        for place, word in enumerate(parts if len(parts) > 1 else ()):
            groups[*parts[:place], "*", *parts[place + 1 :]][word] = name
    alike = defaultdict(list)
    for members in groups.values():
        if len(members) > 1:
            alike[frozenset(members)].append(tuple(members.values()))
    grids = [
        each for each in alike.values() if len(each) > 1 and 2 * sum(map(len, each)) > len(columns)
    ]
    if grids and not all(sum(map(str.isdigit, names.words(name))) > 1 for name in columns):
        series = max(grids, key=lambda grid: _nan_last(profile.agreements(frame, grid[0])[0]))
        series = [each for each in series if profile.share_labels(frame, each)]
        if all(map(names.is_model, columns)):  # or each model under several prompts
            series.insert(0, tuple(columns))
        raise Doubt(
            f"the columns {listed(columns, 4)} look like several questions for each assessor",
            [Layout(label=each) for each in series],
            advice="Name one question's columns with --label.",
        )


def _nan_last(value: float) -> float:
    return value if value == value else -np.inf


def _other_vocabulary(used: dict[str, Counter[str]]) -> list[str]:
    """The columns that no chain of shared labels or like names ties to the first."""
    reached = {name: {stem(name), *((label,) for label in labels)} for name, labels in used.items()}
    seen = reached.pop(next(iter(reached)))
    while tied := [name for name, marks in reached.items() if marks & seen]:
        seen = seen.union(*map(reached.pop, tied))
    return list(reached)


def column_role(columns: Sequence[str]) -> str | None:
    """What the names of most of the columns say that they are: "assessor" or "item"."""
    columns = columns[:: len(columns) // _SPEAKERS + 1]
    hints = Counter(filter(None, map(names.suggests, columns)))
    return next(iter(hints)) if len(hints) == 1 and 3 * hints.total() >= len(columns) else None


def count_columns(frame: pl.DataFrame, candidates: Sequence[str]) -> list[str]:
    """The longest run of columns that count votes: they add up to a constant or to a total."""
    counts, values = {}, {}
    for name in candidates[:100]:
        cells = profile.numbers(frame, [name])
        if cells is not None and not np.isnan(cells).all() and names.suggests(name) != "item":
            values[name] = set(cells[~np.isnan(cells)])
            omits_zeros = "." in name or is_tally(name) or np.nanmin(cells) > 0
            cells = np.nan_to_num(cells[:, 0]) if omits_zeros else cells[:, 0]
            if (cells >= 0).all() and (cells % 1 == 0).all():
                counts[name] = cells
    totals = [
        name for name in counts if is_tally(name) or {"total", "sum"} & set(names.words(name))
    ]
    for run in _runs([name for name in counts if np.ptp(counts[name]) or not counts[name].any()]):
        matrix = np.column_stack([counts[name] for name in run])
        sums = matrix.sum(axis=1)
        adds_up = not np.ptp(sums) or any((counts[n] == sums).all() for n in totals if n not in run)
        if (
            adds_up
            and sums.min() > 0
            and len(sums) >= 5
            and matrix.max() > 1
            and len(set().union(*(values[name] for name in run))) > 1
            and column_role(run) is None
            and competes(matrix)
        ):
            return run
    return []


def _runs(columns: list[str]) -> Iterator[list[str]]:
    for size in range(len(columns), max(1, len(columns) - 8), -1):
        yield from (columns[start : start + size] for start in range(len(columns) - size + 1))


def competes(matrix: np.ndarray) -> bool:
    """Whether one column's gain is another's loss, as with classes and never with assessors."""
    return bool(matrix.sum(axis=1).var() < 0.6 * matrix.var(axis=0).sum())


def one_hot_columns(frame: pl.DataFrame, candidates: Sequence[str]) -> list[str]:
    """Columns of 0 and 1 of which nearly every row marks one, and none marks two."""
    found = {name: profile.numbers(frame, [name]) for name in candidates[:300]}
    flags = {name: np.nan_to_num(cells) for name, cells in found.items() if cells is not None}
    binary = [name for name, cells in flags.items() if np.isin(cells, (0, 1)).all()]
    prefixes = defaultdict(list)
    for name in binary:
        prefixes[names.words(name)[:1]].append(name)
    for group in (group for group in (binary, *prefixes.values()) if len(group) > 1):
        marks = np.hstack([flags[name] for name in group]).sum(axis=1)
        if marks.max() == 1 and marks.mean() >= 0.9:
            return group
    return []


def oddest_first(columns: Sequence[str]) -> list[str]:
    """The columns, led by those whose names belong to no series."""
    stems = Counter(map(stem, columns))
    return sorted(columns, key=lambda name: stems[stem(name)])
