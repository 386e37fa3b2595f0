"""Which columns of a matrix hold votes, and which hold facts beside them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np
import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.wording import listed

_FEW_FACTS = 8  # columns beside a series; more that share its labels are assessors too
_SPEAKERS = 200  # columns
_MOST_COMPARED = 20  # columns; among more, some are bound to be guessers


def vote_columns(
    frame: pl.DataFrame, candidates: Sequence[str], *, are_items: bool, split: str | None = None
) -> list[str]:
    """The candidates that hold votes, told by the labels that they share; none if under two do."""
    series = defaultdict(list)
    for name in candidates:
        series[names.stem(name)].append(name)
    # The first columns of a long series speak for the rest.
    if rest := {name for each in series.values() for name in each[_SPEAKERS:]}:
        first = [name for name in candidates if name not in rest]
        found = set(vote_columns(frame, first, are_items=are_items, split=split))
        voting = set(map(names.stem, found))
        return [n for n in candidates if n in found or (n in rest and names.stem(n) in voting)]
    values = {
        name: profile.vocabulary(frame[name], split)
        for name in candidates
        if not names.is_aside(name)
        and (name == "N" or not names.is_tally(name))  # N may be a person
    }
    used = {name: found for name, found in values.items() if found and not profile.is_prose(found)}
    users = Counter(label for labels in used.values() for label in labels)
    shares = {
        name: sum(n for label, n in labels.items() if users[label] > 1) / labels.total()
        for name, labels in used.items()
    }
    stems = Counter(map(names.stem, used))
    families = {names.stem(name) for name in used if shares[name] >= 0.5}
    named = {
        names.stem(name) for name in used if stems[names.stem(name)] > 1 and names.names_votes(name)
    }
    if not families:  # too few votes to share a label, but the names may be a series
        families = named or {each for each, size in stems.items() if size == len(used)}
    votes = [name for name in used if names.stem(name) in families]
    # Beside assessors, a plain `label` or `answer` is what they should have said.
    if len(theirs := [name for name in votes if names.is_vague(name, "label")]) > 1:
        votes = theirs
    if len(votes) < 2:
        return []
    if not are_items:
        _check_one_question(frame, votes)
    others = sum(names.stem(name) not in named for name in votes)
    if not are_items and named & families and others <= _FEW_FACTS:
        return _around_series(frame, votes, named)
    _check_ends(frame, votes, are_items=are_items)

    unclear = [
        name
        for name, labels in used.items()
        if names.stem(name) not in families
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


def _around_series(frame: pl.DataFrame, votes: list[str], series: set[str]) -> list[str]:
    """Beside `rater1, rater2`, a column of another name with like values may be anything."""
    core = [
        name for name in votes if names.stem(name) in series or names.suggests(name) == "assessor"
    ]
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
    stems = Counter(map(names.stem, votes))
    if are_items:
        odd = {name for name in votes if stems[names.stem(name)] == 1}
        odd = odd if 5 * len(odd) <= len(votes) else set()
    else:
        named = (name for name in votes if stems[names.stem(name)] > 1 or names.suggests(name))
        odd = (_unrelated(frame, votes) | _full_among_sparse(frame, votes)).difference(named)
    core = [name for name in votes if name not in odd]
    core = votes[votes.index(core[0]) : votes.index(core[-1]) + 1] if core else votes
    if len(core) < len(votes):
        ends, kind = (
            [n for n in votes if n in odd and n not in core],
            "items" if are_items else "assessors",
        )
        raise Doubt(
            f"cannot tell whether {listed(ends)} are {kind}, or facts "
            f"beside the votes in {listed(core, 3)}",
            [Layout(label=tuple(core)), Layout(label=tuple(votes))],
            advice="Name the columns of votes with --label.",
        )


def _unrelated(frame: pl.DataFrame, columns: list[str]) -> set[str]:
    """The filled columns that say nothing of the others, where most of those clearly agree."""
    if not 3 <= len(columns) <= _MOST_COMPARED:
        return set()
    rows = profile.some_rows(frame[columns])
    found = profile.correlations(rows)
    usual, noise = np.median(found), rows.height**-0.5
    if usual < 3 * noise:
        return set()
    weak = compress(columns, found < min(2 * noise, usual / 2))
    return {name for name in weak if frame[name].null_count() < frame.height / 10}


def _full_among_sparse(frame: pl.DataFrame, columns: list[str]) -> set[str]:
    """The columns without a gap, where each of the others is mostly empty, as a crowd's are."""
    full = {name for name in columns if not frame[name].has_nulls()}
    sparse = [name for name in columns if 2 * frame[name].null_count() > frame.height]
    is_crowd = len(sparse) == len(columns) - len(full) >= 4 * len(full)
    return full if is_crowd and frame.height >= 20 else set()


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
    reached = {
        name: {names.stem(name), *((label,) for label in labels)} for name, labels in used.items()
    }
    seen = reached.pop(next(iter(reached)))
    while tied := [name for name, marks in reached.items() if marks & seen]:
        seen = seen.union(*map(reached.pop, tied))
    return list(reached)
