"""Match the body of a rule against the facts: the one mechanism of rules and constraints."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from cobayes.errors import InputError
from cobayes.graph.reasoning.facts import Facts, Partition
from cobayes.inputs import TRIPLE
from cobayes.memory import require_memory

MAX_MATCHES = 50_000_000
"""The most rows that one join may give."""

_MATCH_BYTES = 100  # until its conclusion is stored
_COUNTED_FROM = 1_000_000  # pairs of rows, below which a join is sure to fit
_EXACT_FROM = 100_000  # pairs of rows, below which any order of joins is quick

Term = int | str
"""A term's code, or the name of a variable."""

Mark = dict[Partition, int]


@dataclass(frozen=True)
class Atom:
    subject: Term
    relation: Term
    object: Term
    direct: bool = False  # match only facts that are not owed to transitivity alone

    @property
    def terms(self) -> tuple[Term, Term, Term]:
        return self.subject, self.relation, self.object


@dataclass(frozen=True)
class Pattern:
    """Atoms that must all match, and conditions on their variables."""

    name: str
    body: tuple[Atom, ...]
    where: tuple[pl.Expr, ...] = ()
    given: pl.DataFrame | None = None  # values that some variables must take together


def check_size(rule: str, count: int, things: str, limit: int, size: int) -> None:
    """Refuse a `count` of things past the `limit`, or a `size` in bytes past the memory."""
    growth = f"the rule '{rule}' leads to {count:,} {things} or more"
    way_out = "Narrow or remove that rule, or split the graph."
    if count > limit:
        raise InputError(f"{growth}, past the limit of {limit:,}. {way_out}")
    require_memory(size, f"{growth}, which", way_out)


class Matcher:
    """A match is a row with a column for each variable, and `#i` for the fact that atom i met."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._schema: dict[tuple[Atom, int, int, int], pl.DataFrame | None] = {}

    def all(self, pattern: Pattern) -> pl.DataFrame:
        """Every match, sorted."""
        ids = [f"#{i}" for i in range(len(pattern.body))]
        for matches in self.new(pattern, {}, self._facts.mark()):
            return matches.sort(ids)  # with no earlier mark there is only one batch
        names = {term for atom in pattern.body for term in atom.terms if isinstance(term, str)}
        names |= set([] if pattern.given is None else pattern.given.columns)
        return pl.DataFrame(schema=dict.fromkeys([*names, *ids], pl.UInt32))

    def new(self, pattern: Pattern, old: Mark, now: Mark) -> Iterator[pl.DataFrame]:
        """Each match among the facts of `now` that uses a fact added since `old`, once."""
        size = len(pattern.body)
        for fresh in range(size):
            spans: list[tuple[Mark, Mark]] = [({}, old)] * fresh + [(old, now)]
            if tables := self._tables(pattern, spans + [({}, now)] * (size - fresh - 1)):
                matches = _join_all(pattern, tables)
                if len(matches):
                    yield matches

    def _tables(self, pattern: Pattern, spans: list[tuple[Mark, Mark]]) -> list[pl.DataFrame]:
        """Each atom's matches, or nothing if one has none.

        Atoms with a fixed relation go first, as they say which relations the others can have.
        """
        fixed = [i for i, atom in enumerate(pattern.body) if isinstance(atom.relation, int)]
        for i in fixed:
            part = (int(pattern.body[i].relation), pattern.body[i].direct)
            if spans[i][0].get(part, 0) == spans[i][1].get(part, 0):
                return []
        tables = [] if pattern.given is None else [pattern.given]
        if tables and tables[0].is_empty():
            return []
        for i in fixed + [i for i in range(len(spans)) if i not in fixed]:
            table = self._table(pattern.body[i], i, *spans[i], tables)
            if table is None:
                return []
            tables.append(table)
        return tables

    def _table(
        self, atom: Atom, position: int, start: Mark, end: Mark, others: list[pl.DataFrame]
    ) -> pl.DataFrame | None:
        if isinstance(atom.relation, str):
            choices = [table[atom.relation] for table in others if atom.relation in table]
            relations = set(choices[0].unique() if choices else (part[0] for part in end))
        else:
            relations = {atom.relation}
        spans = [
            (part, start.get(part, 0), end[part])
            for relation in relations
            if start.get(part := (relation, atom.direct), 0) < end.get(part, 0)
        ]
        if not spans:
            return None
        # Declarations are few, yet finding them scans every type statement: do that once.
        key = (atom, position, *spans[0][1:])
        if key in self._schema:
            return self._schema[key]
        batches = [batch for part, a, b in spans for batch in self._facts.batches[part][a:b]]
        table = _bind(atom, position, pl.concat(batches))
        if isinstance(atom.relation, int) and isinstance(atom.object, int):
            self._schema[key] = table
        return table


def _bind(atom: Atom, position: int, facts: pl.DataFrame) -> pl.DataFrame | None:
    columns: dict[str, str] = {}
    for column, term in zip(TRIPLE, atom.terms, strict=True):
        if isinstance(term, str) and term not in columns:
            columns[term] = column
        elif isinstance(term, str) or column != "relation":
            wanted = facts[columns[term]] if isinstance(term, str) else term
            facts = facts.filter(facts[column] == wanted)
    columns[f"#{position}"] = "id"
    table = pl.DataFrame([facts[column].alias(name) for name, column in columns.items()])
    return table if len(table) else None


def _join_all(pattern: Pattern, tables: list[pl.DataFrame]) -> pl.DataFrame:
    """Start from the smallest table, and go on to the one that gives the smallest join."""
    tables = sorted(tables, key=len)
    matches, waiting = tables.pop(0), list(pattern.where)
    while True:
        bound = set(matches.columns)
        if ready := [test for test in waiting if set(test.meta.root_names()) <= bound]:
            matches = matches.filter(ready)
            waiting = [test for test in waiting if not set(test.meta.root_names()) <= bound]
        if not tables or not len(matches):
            return matches
        linked = [i for i, table in enumerate(tables) if bound & set(table.columns)] or [0]
        if len(linked) > 1:
            linked.sort(key=lambda i: _join_size(matches, tables[i], _EXACT_FROM))
        table = tables.pop(linked[0])
        matches = join(pattern.name, matches, table)


def join(name: str, left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Join on the shared columns, unless that would take the rule `name` past the limit."""
    shared = sorted(set(left.columns) & set(right.columns))
    rows = _join_size(left, right, min(MAX_MATCHES, _COUNTED_FROM))
    check_size(name, rows, "matches", MAX_MATCHES, rows * _MATCH_BYTES)
    return left.join(right, on=shared) if shared else left.join(right, how="cross")


def _join_size(left: pl.DataFrame, right: pl.DataFrame, limit: int) -> int:
    """The rows that the join would give, or a bound on them if that is within `limit`."""
    shared = sorted(set(left.columns) & set(right.columns))
    if not shared or len(left) * len(right) <= limit:
        return len(left) * len(right)
    counts = left.group_by(shared).len("#left").join(right.group_by(shared).len("#right"), shared)
    return int((counts["#left"].cast(pl.Int64) * counts["#right"]).sum())
