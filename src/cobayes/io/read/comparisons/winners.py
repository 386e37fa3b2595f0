"""What a column of winners says: a side, an item, a tie or that both are bad."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.numbers import GAPS
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.read.comparisons.sides import MARKS, OPPONENT, RIVALS, Sides
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.wording import listed

LEFT, RIGHT, TIE, NEITHER = VERDICTS = ("left", "right", "tie", "neither")
BY_ITEM, BY_SIDE = ("item",), ("side",)  # what `Layout.winner` may be, if it lists no codes
OUTCOMES = names.words(
    "winner win wins won better best prefer prefers preferred preference chosen selected vote votes"
)

_NO_VOTE = ""
_FILLERS = {*RIVALS, *OUTCOMES} | set(
    names.words(
        "response answer output option assistant image text side is are the they about much "
        "slightly somewhat clearly significantly strongly label n count"
    )
)
_SPELLINGS = {
    LEFT: "l 1st leftvote",
    RIGHT: "r 2nd rightvote",
    TIE: "tie ties tied draw draws equal equally same similar even both bothgood tievote "
    "equallygood equalgood tiebothgood tiegood tieinconsistent nodifference",
    NEITHER: "neither bothbad tiebothbad tiebad equallybad equalbad bothwrong neithergood",
    _NO_VOTE: "error invalid unparseable unparsable failed skip skipped unknown unsure",
}
_WORDS = {word: verdict for verdict, words in _SPELLINGS.items() for word in words.split()}
_RESULTS = {"win": LEFT, "won": LEFT, "w": LEFT} | dict.fromkeys(
    ["loss", "lose", "lost", "l"], RIGHT
)
_LETTERS = [marks for marks in MARKS if marks[0] in ("left", "a", "x", "first")]
_CODES = (  # those in use for left, right and a tie
    ("1", "0", "0.5"),
    ("0", "1", "0.5"),
    ("1", "2", "0"),
    ("0", "1", "2"),
    ("1", "2", "3"),
    ("1", "-1", "0"),
    ("-1", "1", "0"),
    ("0", "1", "-1"),
    ("true", "false"),
    ("false", "true"),
    ("yes", "no"),
    ("no", "yes"),
)
_MOST_SPELLINGS = 1000  # of sides and ties; a column with more names items


def spelled(text: str, sides: Sides) -> str | None:
    """The verdict that words such as "Model A", "[[B]]" or "tie (bothbad)" stand for."""
    key, words = label_key(text), names.words(text)
    if not key or text.strip() in GAPS:  # "none" is Label Studio's for a choice taken back
        return _NO_VOTE
    if order := re.fullmatch(r"\[*([ab]) ?(>+|<+|=) ?(?!\1)[ab]\]*", key):
        return TIE if order[2] == "=" else (LEFT, RIGHT)[(order[1] == "a") != (order[2][0] == ">")]
    if names.key(sides.right) == OPPONENT and key in _RESULTS:
        return _RESULTS[key]
    if key in ("1-0", "0-1"):
        return LEFT if key == "1-0" else RIGHT
    if key in ("=", "[[c]]", "1.5", "1/2-1/2") or words == ("no", "preference"):
        return TIE
    if profile.is_number(key) and key not in ("0", "1", "2"):
        return None
    rest = "".join(word for word in words if word not in _FILLERS and word not in sides.stem)
    numerals = ("0", "1") if sides.marks == ("0", "1") else ("1", "2")
    own = names.key(sides.left), names.key(sides.right)
    for marks, said in ((own, "".join(words)), *((m, rest) for m in (sides.marks, numerals))):
        if said in marks:
            return VERDICTS[marks.index(said)]
    return next((VERDICTS[m.index(rest)] for m in _LETTERS if rest in m), _WORDS.get(rest))


class Winners:
    """A column of winners beside the two that name the rivals."""

    def __init__(self, frame: pl.DataFrame, name: str, sides: Sides, abstain: Collection[str]):
        self.name, self.sides = name, sides
        self.cells, self.rivals = as_names(frame[name]), [frame[sides.left], frame[sides.right]]
        self.abstain = set(map(label_key, abstain))

    def share_understood(self) -> float:
        """Of the cells that say something, those that name a side, an item or a tie in words."""
        words = {
            text: verdict
            for text, verdict in self._words(self.cells, ()).items()
            if not profile.is_number(text)
        }
        verdicts = self._by_item.fill_null(_replaced(self.cells, words))
        said = verdicts.filter(self.cells.is_not_null() & verdicts.ne_missing(_NO_VOTE))
        is_decided = said.is_in([LEFT, RIGHT]).any()
        return said.count() / len(said) if is_decided else 0

    def coding(self) -> tuple[str, ...]:
        """Whether the cells name sides or items. What could be either is never guessed."""
        words = self._words(self.cells, ())
        decisive = [text for text, verdict in words.items() if verdict in (LEFT, RIGHT)]
        numerals = [text for text in words if label_key(text) in ("0", "1", "2")]
        if None not in words.values() and not self._are_items([*decisive, *numerals]):
            if set(map(label_key, decisive)) == {"1"} and "1" not in self.sides.marks:
                raise self._unclear(["1"], words)
            return BY_SIDE
        by_item, by_side = self._by_item, _replaced(self.cells, words)
        is_decisive = self.cells.is_not_null() & ~by_side.is_in([TIE, NEITHER, _NO_VOTE]).fill_null(
            False
        )
        fits_items = by_item.filter(is_decisive).count() >= 0.9 * int(is_decisive.sum())
        could_be_sides = all(v is not None or text in numerals for text, v in words.items())
        if fits_items and could_be_sides and by_item.ne_missing(by_side).filter(is_decisive).any():
            raise Doubt(
                f"{listed([*dict.fromkeys([*decisive, *numerals])])} in {self.name!r} may name "
                "the items that are called so, or the sides",
                [Layout(winner=BY_ITEM), Layout(winner=BY_SIDE), *_codings(words)],
                advice="Write left, right or tie there.",
            )
        return BY_ITEM if fits_items or not self._are_items(decisive) else BY_SIDE

    def verdicts(self, coding: tuple[str, ...]) -> pl.Series:
        """One of `VERDICTS` for each row, or null for no vote."""
        verdicts, rest = None, self.cells
        if coding == BY_ITEM:
            verdicts = self._by_item
            rest = self.cells.filter(verdicts.is_null())
        words = self._words(rest, () if coding in (BY_ITEM, BY_SIDE) else coding)
        if coding != BY_SIDE:  # a number or an item's name is a side only where that was settled
            codes = _coded(coding)
            words |= {
                text: None
                for text, verdict in words.items()
                if verdict in (LEFT, RIGHT)
                and label_key(text) not in codes
                and (profile.is_number(text) or self._are_items([text]))
            }
        by_word = _replaced(self.cells, words)
        verdicts = by_word if verdicts is None else verdicts.fill_null(by_word)
        if None in words.values() or len(words) >= _MOST_SPELLINGS:
            verdicts = verdicts.fill_null(self._named(folded=True))
            if len(unread := self.cells.filter(verdicts.is_null()).drop_nulls()):
                raise self._unclear(unread.unique(maintain_order=True).head(9).to_list(), words)
        return verdicts.replace(_NO_VOTE, None) if _NO_VOTE in words.values() else verdicts

    def _words(self, cells: pl.Series, codes: Sequence[str]) -> dict[str, str | None]:
        said = _coded(codes)
        said |= dict.fromkeys(self.abstain, _NO_VOTE)
        texts = sorted(cells.unique().drop_nulls().head(_MOST_SPELLINGS))
        return {text: said.get(label_key(text), spelled(text, self.sides)) for text in texts}

    @cached_property
    def _by_item(self) -> pl.Series:
        return self._named(folded=False)

    def _named(self, *, folded: bool) -> pl.Series:
        cells = [as_names(each).str.strip_chars() for each in (self.cells, *self.rivals)]
        said, left, right = (each.str.to_lowercase() if folded else each for each in cells)
        side = pl.when(said == left).then(pl.lit(LEFT)).when(said == right).then(pl.lit(RIGHT))
        return pl.select(side).to_series()

    def _are_items(self, texts: Sequence[str]) -> bool:
        """Whether some rival goes by one of these names."""
        names = [form for text in texts for form in (text.strip(), text.strip().swapcase())]
        return any(as_names(cells).is_in(names).any() for cells in self.rivals)

    def _unclear(self, unread: list[str], words: dict[str, str | None]) -> Doubt:
        if codings := _codings(words):
            return Doubt(
                f"cannot tell which side {listed(unread)} in {self.name!r} stands for",
                codings,
                advice="Write left, right or tie there.",
            )
        is_rare = len(unread) < 4 and self.cells.is_in(unread).sum() < len(self.cells) / 4
        return Doubt(
            f"{self.name!r} holds {listed(unread)}, which is neither a side, nor an item of its "
            "row, nor a tie",
            [Layout(abstain=(*sorted(self.abstain), *unread))] * is_rare,
            advice="Correct it, or list what the column says for left, right, a tie and both bad, "
            "as in --layout 'winner=W,L,D,X'. For votes on items, add --layout long.",
        )


def _coded(codes: Sequence[str]) -> dict[str, str]:
    """The verdict of each code. A bar parts those of one verdict, as in `1|2,4|5,3`."""
    pairs = zip(codes, VERDICTS, strict=False)
    return {label_key(code): verdict for each, verdict in pairs for code in each.split("|")}


def _graded(codes: Collection[str]) -> list[tuple[str, ...]]:
    """Both ways to read a scale such as -2 to 2 or 1 to 7, whose middle is a tie."""
    if not (3 < len(codes) < 12 and all(re.fullmatch(r"-?\d{1,2}", code) for code in codes)):
        return []
    steps = sorted(map(int, codes))
    middle = 0 if steps[0] < 0 else (steps[0] + steps[-1]) / 2
    low, high, tie = (
        "|".join(str(step) for step in steps if (step > middle) - (step < middle) == sign)
        for sign in (-1, 1, 0)
    )
    return [tuple(filter(None, each)) for each in ((low, high, tie), (high, low, tie)) if high]


def _codings(words: dict[str, str | None]) -> list[Layout]:
    """The usual codes that would account for every cell."""
    codes = {
        label_key(t) for t, verdict in words.items() if verdict is None or profile.is_number(t)
    }
    fitting = (
        tuple(code for n, code in enumerate(each) if n < 2 or code in codes)
        for each in _CODES
        if codes <= set(each) and len(codes & set(each[:2])) == min(len(codes), 2) > 0
    )
    return [Layout(winner=each) for each in (*dict.fromkeys(fitting), *_graded(codes))]


def as_names(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return profile.as_text(cells) if cells.dtype.is_nested() else cells.cast(pl.String)


def _replaced(cells: pl.Series, words: dict[str, str | None]) -> pl.Series:
    if words and all(text == verdict for text, verdict in words.items()):
        return cells
    return (
        cells.replace_strict(words, default=None, return_dtype=pl.String)
        if words
        else cells.clear(len(cells))
    )
