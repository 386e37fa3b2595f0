"""Horn rules with a confidence: typed one a line, in a table, or as AMIE prints them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from charset_normalizer import from_bytes

from cobayes.errors import InputError
from cobayes.read import Source, read_numbers, read_table, source_name

MAX_ATOMS = 16
"""The most conditions of one rule."""

Triple = tuple[str, str, str]

_EXAMPLE = "?p bornIn ?city, ?city locatedIn ?country => ?p citizenOf ?country  0.8"
_ARROWS = ("=>", "->", "⇒", "→")
_BACKWARD = ("<=", "<-", ":-", "⇐", "←")
_JOINERS = (",", "&", "&&", "∧", "^", ".", "and", "AND")
_ARROW = "|".join((*_ARROWS, *_BACKWARD))
_TOKEN = re.compile(
    rf"""{_ARROW} | != | [,∧≠]
    | "(?:[^"\\]|\\.)*"(?:@[\w-]+|\^\^(?:<[^\s>]*>|[^\s,()]+))?
    | <[^\s>]*>
    | (?:(?!{_ARROW}|!=)[^\s,∧≠])+""",
    re.VERBOSE,
)
_CALL = re.compile(r"""([^\s,()"?]+)\(\s*([^,()]+?)\s*,\s*([^,()]+?)\s*\)""")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?%?")
_PREFIX = re.compile(r"@?prefix\s+([\w.-]*):\s*<([^\s>]*)>\s*\.?", re.IGNORECASE)
_HEADER = re.compile(r"""(^|[\t,;|])\W*rules?\W*([\t,;|]|$)""", re.IGNORECASE)
_TABLES = {".parquet", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".gz"}


@dataclass(frozen=True)
class HornRule:
    body: tuple[Triple, ...]
    head: Triple
    unequal: tuple[tuple[str, str], ...]


def is_variable(term: str) -> bool:
    return term.startswith("?")


def parse_rule(text: str) -> HornRule:
    """Raises ValueError, which says what is wrong."""
    words = _TOKEN.findall(_CALL.sub(r" \2 \1 \3 ", text).rstrip(". "))
    arrows = [i for i, word in enumerate(words) if word in _ARROWS + _BACKWARD]
    if len(arrows) != 1:
        raise ValueError("it needs one arrow, =>")
    sides = _conditions(words[: arrows[0]]), _conditions(words[arrows[0] + 1 :])
    conditions, heads = sides if words[arrows[0]] in _ARROWS else sides[::-1]
    body = tuple(dict.fromkeys(atom for atom in conditions if atom[1] not in ("!=", "≠")))
    unequal = tuple((a, b) for a, relation, b in conditions if relation in ("!=", "≠"))
    if len(heads) != 1 or heads[0][1] in ("!=", "≠"):
        raise ValueError("it must conclude one statement")
    if not 0 < len(body) <= MAX_ATOMS:
        raise ValueError(f"it needs from 1 to {MAX_ATOMS} conditions")
    bound = {term for atom in body for term in atom if is_variable(term)}
    if not bound:
        raise ValueError("it has no variable; these start with ?")
    for term in (*heads[0], *(term for pair in unequal for term in pair)):
        if is_variable(term) and term not in bound:
            raise ValueError(f"{term} is in none of its conditions")
    if any(not is_variable(a) and not is_variable(b) for a, b in unequal):
        raise ValueError("!= needs a variable on one side")
    return HornRule(body, heads[0], unequal)


def _conditions(words: list[str]) -> list[Triple]:
    atoms, at = [], 0
    while at < len(words):
        if words[at] in _JOINERS:
            at += 1
            continue
        atom = words[at : at + 3]
        if len(atom) < 3 or "," in atom:
            raise ValueError(f"'{' '.join(atom)}' is not a subject, a relation and an object")
        atoms.append((atom[0], "rdf:type" if atom[1] == "a" else atom[1], atom[2]))
        at += 3
    return atoms


def read_rules(sources: Source | Sequence[Source]) -> tuple[pl.DataFrame, dict[str, str]]:
    """A frame of `rule, confidence`, and the prefixes declared. A source may be a rule's text."""
    rows: dict[HornRule, tuple[str, float]] = {}
    prefixes: dict[str, str] = {}
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        typed = isinstance(source, str) and re.search(_ARROW, source) and not os.path.isfile(source)  # noqa: PTH113
        name = "rules" if typed else source_name(source)
        table = _listed(source.splitlines(), prefixes) if typed else _table(source, prefixes)
        if not len(table):
            raise InputError(f"{name}: holds no rule. Write one a line, like: {_EXAMPLE}")
        confidences = read_numbers(table["confidence"], name, between=(0, 1)).fill_null(1.0)
        for text, confidence in zip(table["rule"].cast(pl.String), confidences, strict=True):
            try:
                rule = parse_rule(text or "")
            except ValueError as error:
                raise InputError(
                    f"{name}: cannot read the rule '{text}': {error}. Write it like: {_EXAMPLE}"
                ) from None
            # A rule given twice is still one reason.
            if rule not in rows or rows[rule][1] < confidence:
                rows[rule] = " ".join(text.split()) if '"' not in text else text.strip(), confidence
    schema = {"rule": pl.String, "confidence": pl.Float64}
    return pl.DataFrame(sorted(rows.values()), schema, orient="row"), prefixes


def _table(source: Source, prefixes: dict[str, str]) -> pl.DataFrame:
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() not in _TABLES:
        try:
            lines = str(from_bytes(Path(source).read_bytes()).best() or "").splitlines()
        except OSError as error:
            raise InputError(f"{source}: {error.strerror}. Check the path.") from None
        for number, line in enumerate(lines):
            if line.startswith("Rule\t") and "PCA Confidence" in line:
                return _mined(line.split("\t"), lines[number + 1 :])
        before = next((i for i, line in enumerate(lines) if re.search(_ARROW, line)), len(lines))
        if not any(_HEADER.search(line) for line in lines[:before] if not line.startswith("#")):
            return _listed(lines, prefixes)
    table = read_table(source, ["rule"], optional=["confidence"])
    named = {re.sub("[^a-z]", "", column.lower()): column for column in table.columns}
    column = named.get("confidence") or named.get("pcaconfidence")
    if column is None and table.width > 1 and table.drop("rule").select(_has_share()).item():
        raise InputError(
            f"{source_name(source)}: none of its columns is called 'confidence'. Rename the one "
            "that is, or add one that holds 1 for rules that always hold."
        )
    return table.select("rule", confidence=pl.col(column) if column else pl.lit(1.0))


def _has_share() -> pl.Expr:
    """Whether a cell looks like a confidence: ignoring it would make a doubtful rule certain."""
    return pl.any_horizontal(pl.all().cast(pl.String).str.contains(r"^0?[.,]\d|%$")).any()


def _mined(header: list[str], lines: list[str]) -> pl.DataFrame:
    """AMIE's table, among the lines of its log."""
    column = [name.strip() for name in header].index("PCA Confidence")
    cells = [line.split("\t") + [""] * column for line in lines if "=>" in line]
    return _frame([(row[0], row[column].strip() or "missing") for row in cells])


def _listed(lines: list[str], prefixes: dict[str, str]) -> pl.DataFrame:
    """A rule a line, with its confidence first or last."""
    rows: list[tuple[str, str | None]] = []
    for line in lines:
        line = re.sub(r'(^|\s)#[^"]*$', "", line).strip().lstrip("\ufeff")
        if declared := _PREFIX.fullmatch(line):
            prefixes.setdefault(*declared.groups())
        elif line and not line.startswith("#"):
            first = re.fullmatch(rf"({_NUMBER.pattern})(?:\s*::?\s*|\s+)(?P<rule>.*)", line)
            last = re.fullmatch(rf"(?P<rule>.*?)[\s,;]+(?P<number>{_NUMBER.pattern})", line)
            # A number at either end may be a term, so it is a confidence only if it is left over.
            if _is_rule(line) or not (first or last):
                rows.append((line, None))
            elif first:
                rows.append((first["rule"], first[1]))
            elif last:
                rows.append((last["rule"], last["number"]))
    return _frame(rows)


def _is_rule(text: str) -> bool:
    try:
        parse_rule(text)
    except ValueError:
        return False
    return True


def _frame(rows: Sequence[tuple[str, str | None]]) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(("rule", "confidence"), pl.String), orient="row")
