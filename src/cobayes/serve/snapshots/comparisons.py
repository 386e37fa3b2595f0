"""Questions of preference. A subject is the JSON of `[left, right, prompt]`."""

import json
import random
from itertools import combinations
from math import comb
from pathlib import Path

import polars as pl

from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.io import journal
from cobayes.io.read import Source, names
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.read.comparisons import sides, winners
from cobayes.io.read.table import open_sheet
from cobayes.io.store import Folder
from cobayes.result.ask.advice import Advice
from cobayes.result.ask.tasks import blind_columns
from cobayes.result.result import Result
from cobayes.serve.limits import Refusal
from cobayes.serve.questions.content import as_cells, for_people
from cobayes.serve.questions.forms import Form
from cobayes.serve.snapshots import Snapshot

_SPARES = 5_000  # pairs drawn for each fit, of all that could be asked
_NAMES = "item", "model", "system", "name", "id"
_SIDES = sides.of("model_a", "model_b")
_VERDICTS = "left", "tie", "right", "neither"


def subject_of(left: str, right: str, prompt: str | None, *more: str) -> str:
    return json.dumps([left, right, prompt, *more], ensure_ascii=False)


class Preferences(Form):
    def alike(self, subject: str) -> list[str]:
        left, right, prompt = json.loads(subject)[:3]
        return [subject, subject_of(right, left, prompt)]

    def named(self, subject: str) -> dict[str, str]:
        return dict(zip(("left", "right", "prompt"), json.loads(subject), strict=False))

    def label(self, answer: object) -> str:
        if answer not in _VERDICTS:
            raise Refusal(422, f"{answer!r:.80} is no verdict; give left, right, tie or an item.")
        return str(answer)

    @staticmethod
    def verdict(winner: str, left: str, right: str) -> str:
        """As in a file, `winner` names an item, a side or a tie."""
        said = {label_key(left): "left", label_key(right): "right", left: "left", right: "right"}
        found = said.get(winner, said.get(label_key(winner))) or winners.spelled(winner, _SIDES)
        return found if found in _VERDICTS else winner

    def __str__(self) -> str:
        return "a preference"


def rivals_file(folder: Folder) -> Path:
    return journal.path_of(folder).with_name("rivals.parquet")


def read_rivals(source: Source) -> pl.DataFrame:
    """What is to be compared: `item`, `prompt` (perhaps all null), and the columns to show."""
    sheet = open_sheet(source, ["item", "prompt"])
    table, keys = sheet.frame, {names.key(name): name for name in sheet.frame.columns}
    if not (item := next((keys[name] for name in _NAMES if name in keys), None)):
        raise sheet.error("no column names what is compared. Call it item, model or system.")
    ids = as_text(table[item]).alias("item")
    prompts = names.best([name for name in table.columns if name != item], "prompt")
    prompts = [name for name in prompts[:1] if table[name].is_duplicated().any()]
    prompt = as_text(table[prompts[0]]) if prompts else pl.repeat(None, len(ids), eager=True)
    numbers = (name for name in prompts if names.key(name).endswith("id"))  # which are not shown
    rest = table.drop(item, *numbers).rename({"prompt": "Prompt"}, strict=False)
    table = pl.DataFrame([ids, prompt.cast(pl.String).alias("prompt"), *rest]).drop_nulls("item")
    if len(twice := table.filter(pl.struct("item", "prompt").is_duplicated())):
        raise sheet.error(f"{twice['item'][0]!r} has two rows. Give one for each item and prompt.")
    if not table["prompt"].is_duplicated().any():
        raise InputError(f"{sheet.name}: there is no pair to compare; give two items for a prompt")
    return table


class Comparisons(Snapshot):
    """With `rivals`, only those are asked about. Otherwise any two items are, by their names."""

    form = Preferences("preference", ["left", "tie", "right"])

    def __init__(self, result: Result, rivals: pl.DataFrame | None) -> None:
        super().__init__(result)
        self._is_listed = rivals is not None
        if rivals is None:
            rivals = pl.DataFrame([as_text(result.ranking["item"])]).with_columns(prompt=None)
        self._rows = {key: row for row, key in enumerate(rivals.select("item", "prompt").rows())}
        shown = for_people(blind_columns(rivals.drop("prompt"), ()))
        same = [
            n
            for n in shown.columns
            if shown.group_by(rivals["prompt"]).agg(pl.col(n).n_unique())[n].max() == 1
        ]
        self._shared, self._own = shown.select(same), shown.drop(same)
        self._drawn = _draw(dict(rivals.group_by("prompt").agg("item").rows()))
        self.spares = pl.Series([subject_of(*pair) for pair in self._drawn], dtype=pl.String)
        self._places = {subject: place for place, subject in enumerate(self.spares)}

    def next(
        self, n: int, people: list[str] | None, each: int | None
    ) -> tuple[pl.DataFrame, Advice]:
        allowed = None
        if self._is_listed:
            types = dict.fromkeys(("left", "right", "prompt"), pl.String)
            allowed = pl.DataFrame(self._drawn, types, orient="row")
            ranked = as_text(self.result.ranking["item"]).implode()
            allowed = allowed.filter(pl.col("left").is_in(ranked), pl.col("right").is_in(ranked))
            allowed = allowed if allowed["prompt"].count() else allowed.drop("prompt")
        asked = self.result.next(n, assessor=people, pairs=allowed, capacity=each)
        prompts = as_text(asked["prompt"]) if "prompt" in asked else [None] * len(asked)
        subjects = map(subject_of, as_text(asked["left"]), as_text(asked["right"]), prompts)
        table = [
            as_text(asked["assessor"]),
            pl.Series("subject", subjects, pl.String),
            asked["gain"],
        ]
        return pl.DataFrame(table), asked.advice

    def place(self, subject: str) -> int | None:
        return next((self._places[s] for s in self.form.alike(subject) if s in self._places), None)

    def cells(self, subject: str) -> dict[str, str]:
        """Names are hidden wherever there is something else to judge."""
        *items, prompt = json.loads(subject)[:3]
        rows = [self._rows.get((item, prompt)) for item in items]
        cells = as_cells(self._shared, rows[0]) or ({"prompt": prompt} if prompt else {})
        for side, item, row in zip(("left", "right"), items, rows, strict=True):
            own = as_cells(self._own, row) if self._own.width else {"item": item}
            cells |= {f"{name} {side}": cell for name, cell in (own or {"text": ""}).items()}
        return cells


def _draw(rivals: dict[str | None, list[str]]) -> list[tuple[str, str, str | None]]:
    """In random order and with random sides: all pairs on one prompt, or enough of them."""
    sizes = [comb(len(items), 2) for items in rivals.values()]
    if sum(sizes) <= _SPARES:
        pairs = [(pair, prompt) for prompt in rivals for pair in combinations(rivals[prompt], 2)]
    else:
        prompts = random.choices(list(rivals), sizes, k=_SPARES)
        pairs = list({((*sorted(random.sample(rivals[p], 2)),), p) for p in prompts})  # type: ignore[misc]
    random.shuffle(pairs)
    return [(*random.choice([pair, pair[::-1]]), prompt) for pair, prompt in pairs]
