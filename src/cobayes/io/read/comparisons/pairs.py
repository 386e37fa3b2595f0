"""Tables with a row for each pair that was shown."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import read_ids
from cobayes.io.read.cells.lists import stack
from cobayes.io.read.cells.numbers import parse_numbers, read_numbers
from cobayes.io.read.comparisons import sides, swaps, winners
from cobayes.io.read.comparisons.context import ROW, Columns, list_ids, mirrored
from cobayes.io.read.comparisons.sides import Sides
from cobayes.io.read.comparisons.winners import LEFT, RIGHT, TIE, Winners
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.extract.rows import counts_in, repeated, short_names
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

_GAMES = ("g1winner", "g2winner")  # FastChat's: the second shows the answers the other way round
_BETTER = {"score": 1, "rating": 1, "points": 1, "goals": 1, "rank": -1}  # the higher, or lower
_BOTH_ORDERS = "tie (inconsistent)"  # MT-Bench's, for a judge who was asked in both and flipped


def detect(columns: Columns, stated: Layout, *, is_expected: bool) -> Layout | None:
    """The sides and the columns of winners, if the table compares things.

    Unless that `is_expected`, both the names and the values of the columns must say so.
    """
    frame = columns.sheet.frame
    if stated.left and stated.right:
        twos = [sides.of(*stated.sides)]
    else:
        twos = sides.in_twos(name for name in columns.shown if name not in (stated.label or ()))
        twos = [two for two in twos if not frame[two.left].dtype.is_nested()]
    named = [] if stated.sides else _named_by_winners(columns)
    for two in (*twos, *named):
        may_be_rivals = two.are_rivals or two in named
        if not (is_expected or (two.differ(frame) and (may_be_rivals or two.recur(frame)))):
            continue
        label = _winner_columns(columns, two, stated) if stated.label is None else stated.label
        is_decided = two.marks in sides.DECIDED
        if is_expected or is_decided or _tell_winners(columns, label, two):
            found = replace(stated, form="pairs", left=(two.left,), right=(two.right,))
            return replace(found, label=() if is_decided else label)
    return None


def _named_by_winners(columns: Columns) -> list[Sides]:
    """Two columns such as `baseline, candidate`, whose names or cells are the winners."""
    first = columns.sheet.frame.head(200)
    for winner in (name for name in columns.said if _is_winner(name)):
        said = profile.as_text(first[winner]).str.to_lowercase()
        hits = {
            name: (
                (said == name.lower()) | (said == profile.as_text(first[name]).str.to_lowercase())
            ).sum()
            for name in columns.shown[:100]
            if name != winner and not names.roles(name) & {"assessor", "gold", "label"}
        }
        if len(both := [name for name in hits if hits[name] > len(first) / 20]) == 2:
            return [Sides(both[0], both[1])] * (sum(hits.values()) > len(first) / 2)
    return []


def _is_winner(name: str) -> bool:
    return bool({*names.words(name)} & {"winner", "preference", "preferred"})


def _winner_columns(columns: Columns, two: Sides, stated: Layout) -> tuple[str, ...]:
    frame = columns.sheet.frame.head(profile.ROWS)
    free = [name for name in columns.said if name not in (two.left, two.right, *stated.columns())]
    if len(games := [name for name in free if names.key(name) in _GAMES]) == len(_GAMES):
        return tuple(sorted(games, key=names.key))
    bare = {sides.bare(name): name for name in free}
    usual = [bare[name] for name in names.best(bare, "winner")]
    if not usual and (marked := _marked(frame, free, two)):
        return tuple(marked)
    if not usual and (scored := _scored(frame, free, two)):
        return scored.left, scored.right
    telling = [
        name
        for name in free
        if not frame[name].dtype.is_nested()
        and (name in usual or not names.roles(name) & {"assessor", "item"})
        and Winners(frame, name, two, stated.abstain or ()).share_understood() > 0.5
    ]
    votes = [name for name in telling if not names.is_aside(name)]
    if len(votes) == 2 and sum(map(swaps.is_swapped, votes)) == 1:
        return tuple(sorted(votes, key=swaps.is_swapped))
    if not set(votes) & set(usual) and names.are_criteria(votes):
        raise Doubt(
            f"the columns {listed(votes)} look like questions, and not judges",
            [Layout(label=(name,)) for name in votes],
        )
    if len(votes) > 1 and not set(votes) & set(usual):
        return tuple(votes)
    return tuple([name for name in usual if name in telling] or votes or usual or telling)


def _marked(frame: pl.DataFrame, columns: Sequence[str], two: Sides) -> dict[str, str]:
    """Columns such as `winner_model_a` or `ties`, which mark or count one verdict each."""
    found = {}
    for name in columns:
        verdict = winners.spelled(sides.bare(name), two)
        is_outcome = verdict not in (LEFT, RIGHT) or {*winners.OUTCOMES, "label"} & {
            *names.words(name)
        }
        if verdict and is_outcome and profile.numbers(frame, [name]) is not None:
            found[name] = verdict
    return found if {LEFT, RIGHT} & set(found.values()) else {}


def _scored(frame: pl.DataFrame, columns: Sequence[str], two: Sides) -> Sides | None:
    """Columns such as `score_a, score_b`, of which the better wins."""
    found = [
        each
        for each in sides.in_twos(columns)
        if each.marks == two.marks
        and each.stem[-1:] in [(word,) for word in _BETTER]
        and set(each.stem[:-1]) <= set(two.stem)
        and profile.numbers(frame, [each.left, each.right], words=0.1) is not None
    ]
    return found[0] if len(found) == 1 else None


def _tell_winners(columns: Columns, label: Sequence[str], two: Sides) -> bool:
    first = columns.sheet.frame.head(profile.ROWS)
    if label and (
        _is_winner(label[0])
        or _marked(first, label, two)
        or _scored(first, label, two)
        or Winners(first, label[0], two, ()).share_understood() > 0.5
    ):
        return True
    # Whatever else judges say of rivals, read as votes on items it would mix up different pairs.
    is_judged = bool(label or columns.best("assessor", (two.left, two.right)))
    return two.are_rivals and is_judged and not columns.hold_one_pair(two)


def extract(columns: Columns, layout: Layout, context: pl.DataFrame) -> tuple[pl.DataFrame, Layout]:
    """A row for each verdict, and the layout with what the winners turned out to name."""
    sheet, frame, label = columns.sheet, columns.sheet.frame, layout.label or ()
    two = sides.of(*layout.sides)
    left, right = (read_ids(sheet, frame[name]) for name in (two.left, two.right))
    shown = pl.DataFrame({"left": left, "right": right}).hstack(context)

    if not label:
        if two.marks not in sides.DECIDED:
            return shown.with_columns(label=pl.lit(None, pl.String)), layout
        return _sideless(sheet, shown.with_columns(label=pl.lit(LEFT))), layout
    if len(marked := _marked(frame, label, two)) == len(label):
        return _counted(columns, shown, marked), layout
    if len(label) == 2 and (scored := _scored(frame, label, two)):
        ours, theirs = (read_numbers(frame[n], sheet.name) for n in (scored.left, scored.right))
        verdicts = _by_sign((theirs - ours) * _BETTER[scored.stem[-1]])
        return shown.with_columns(label=verdicts), layout
    if two.stem == ("generator",) and names.key(label[0]) == "preference" and not layout.winner:
        return _sideless(sheet, shown.with_columns(label=_preferences(columns, label[0]))), layout

    said = [Winners(frame, name, two, layout.abstain or ()) for name in label]
    codings = [layout.winner or each.coding() for each in said]
    tables = [shown.with_columns(label=v) for v in map(Winners.verdicts, said, codings)]
    layout = replace(layout, winner=codings[0] if len(set(codings)) == 1 else None)
    if tuple(map(names.key, label)) == _GAMES:
        is_scored = "m1_score" in frame  # each answer was graded alone
        return _sideless(sheet, tables[0]) if is_scored else stack(
            [tables[0], mirrored(tables[1])]
        ), layout
    if len(label) == 2 and list(map(swaps.is_swapped, label)) == [False, True]:
        return swaps.both_orders(tables[0], tables[1], label), layout
    if len(label) == 1:
        is_merged = said[0].cells.eq(_BOTH_ORDERS).any()
        if is_merged:
            return _sideless(sheet, tables[0]), layout
        return swaps.as_shown(tables[0], sheet), layout
    if layout.assessor:
        raise Doubt(
            f"the columns {listed(label)} could each name the winner",
            [Layout(label=(name,)) for name in label],
            advice="Name the right one with --label.",
        )
    judged = zip(tables, short_names(label), strict=True)
    return stack(
        [t.with_columns(assessor=pl.lit(name)).drop_nulls("label") for t, name in judged]
    ), layout


def _sideless(sheet: Sheet, table: pl.DataFrame) -> pl.DataFrame:
    """Where the sides are not those that the judge saw, each pair is a ranking of two."""
    return table.with_columns(list_ids(sheet, table[ROW]))


def _preferences(columns: Columns, name: str) -> pl.Series:
    """AlpacaEval's: from 1 for the first to 2 for the second, and once 0 for a draw."""
    numbers, wrong = parse_numbers(columns.sheet.frame[name], columns.sheet.name)
    numbers = numbers.replace(0, 1.5)
    if (wrong := wrong | ~numbers.is_between(1, 2).fill_null(True)).any():
        raise Doubt(
            f"{name!r} holds {listed(columns.sheet.frame[name].filter(wrong).head(1))}, which is "
            "no preference from 1 to 2",
            advice="List what it says for left, right and a tie, as in --layout 'winner=A,B,C'.",
        )
    return _by_sign(numbers - 1.5)


def _by_sign(lead: pl.Series) -> pl.Series:
    """The verdicts, given how far the right side is ahead."""
    return lead.sign().replace_strict({-1.0: LEFT, 1.0: RIGHT, 0.0: TIE}, return_dtype=pl.String)


def _counted(columns: Columns, shown: pl.DataFrame, marked: dict[str, str]) -> pl.DataFrame:
    """As many verdicts as each column says. Halves are a tie, and a lone side's no is a loss."""
    sheet = columns.sheet
    cells = {name: profile.as_text(sheet.frame[name]) for name in marked}
    is_half = (
        pl.select(
            pl.all_horizontal(
                c.is_in(["0.5", "0,5"]) for n, c in cells.items() if marked[n] in (LEFT, RIGHT)
            )
        )
        .to_series()
        .fill_null(False)
    )
    counts: list[tuple[str | None, pl.Series]] = [
        (marked[n], counts_in(c.set(is_half, None), sheet)) for n, c in cells.items()
    ]
    total = sum((each for _, each in counts), is_half.cast(pl.Int64))
    counts.append((TIE, is_half.cast(pl.Int64)))
    if lacking := {LEFT, RIGHT} - set(marked.values()):
        if (total > 1).any():
            raise Doubt(f"{listed(marked)} counts the wins of one side, and no column the other's")
        counts.append((lacking.pop(), (total == 0) & cells[min(cells)].is_not_null()))
    else:
        counts.append((None, total == 0))
    rows = [(verdict, repeated(each.cast(pl.Int64))) for verdict, each in counts]
    said = pl.concat(
        pl.DataFrame({ROW: r}).with_columns(label=pl.lit(v, pl.String)) for v, r in rows
    ).sort(ROW, maintain_order=True)
    return shown[said[ROW]].with_columns(said["label"])
