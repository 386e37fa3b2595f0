"""Horn rules with a confidence: typed one a line, in a table, or as AMIE prints them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.io.read import Source, names, read_numbers, read_table, source_name
from cobayes.io.read.formats import is_path, source_list
from cobayes.io.read.rdf import read_text

MAX_ATOMS = 16
"""The most conditions of one rule."""

MAX_LENGTH = 10_000
"""The most characters of one line."""

Triple = tuple[str, str, str]

_EXAMPLE = "?p bornIn ?city, ?city locatedIn ?country => ?p citizenOf ?country  0.8"
_ARROWS = ("=>", "->", "⇒", "→")
_BACKWARD = ("<=", "<-", ":-", "⇐", "←")
_JOINERS = (",", "&", "&&", "∧", "^", ".", "and", "AND")
_ARROW = "|".join((*_ARROWS, *_BACKWARD))
_UNEQUAL = ("!=", "≠", "notEqual", "swrlb:notEqual")
_COMPARISON = re.compile(r"==?|[<>≤≥]|>=|=<|<>|swrlb:\w+")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(
    rf"""{_ARROW} | != | [,∧≠]
    | {_QUOTED}(?:@[\w-]+|\^\^(?:<[^\s>]*>|[^\s,()]+))?
    | <[^\s<>]*>
    | \?\w+(?=\.(?!\w))
    | (?:(?!{_ARROW}|!=)[^\s,∧≠])+""",
    re.VERBOSE,
)
# `relation(a, b)`, `Class(?a)` and `(a relation b)`, and the text in which they do not count.
_BRACKETS = re.compile(
    rf"""{_ARROW} | {_QUOTED}
    | (?P<relation><[^\s<>]*> | (?:(?!{_ARROW})[^\s,()"?&^∧])++)
      (?:\((?P<subject>[^,()]+),(?P<object>(?:\s*{_QUOTED})?[^,()]*)\)
      | \(\s*(?P<member>\?\w+)\s*\))?
    | \((?=[^()]*\?)(?P<triple>[^()]*)\)""",
    re.VERBOSE,
)
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?%?"
_PREFIX = re.compile(r"@?prefix\s+([\w.-]*):\s*<([^\s>]*)>\s*\.?", re.IGNORECASE)
_HEADER = re.compile(r"""(^|[\t,;|])[^\w\t,;|]*rules?\W*([\t,;|]|$)""", re.IGNORECASE)
_TABLES = {".parquet", ".xlsx", ".xls", ".ods", ".json", ".jsonl"}


@dataclass(frozen=True)
class HornRule:
    body: tuple[Triple, ...]
    head: Triple
    unequal: tuple[tuple[str, str], ...]


def is_variable(term: str) -> bool:
    return term.startswith("?")


def parse_rule(text: str) -> HornRule:
    """Raises ValueError, which says what is wrong."""
    words = _TOKEN.findall(_BRACKETS.sub(_as_triple, text).rstrip(". "))
    arrows = [i for i, word in enumerate(words) if word in _ARROWS + _BACKWARD]
    if len(arrows) != 1:
        raise ValueError("it needs one arrow, =>")
    sides = _conditions(words[: arrows[0]]), _conditions(words[arrows[0] + 1 :])
    conditions, heads = sides if words[arrows[0]] in _ARROWS else sides[::-1]
    body = tuple(dict.fromkeys(atom for atom in conditions if atom[1] not in _UNEQUAL))
    unequal = tuple((a, b) for a, relation, b in conditions if relation in _UNEQUAL)
    if len(heads) != 1 or heads[0][1] in _UNEQUAL:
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


def rule_terms(rules: pl.DataFrame | None) -> pl.DataFrame:
    """The atoms of what `read_rules` gave as a table of statements, with null for each variable."""
    parsed = [parse_rule(text) for text in ([] if rules is None else rules["rule"])]
    atoms = [atom for rule in parsed for atom in (rule.head, *rule.body)]
    atoms += [(left, "?", right) for rule in parsed for left, right in rule.unequal]
    rows = [[None if is_variable(term) else term for term in atom] for atom in atoms]
    return pl.DataFrame(rows, dict.fromkeys(TRIPLE, pl.String), orient="row")


def _as_triple(found: re.Match[str]) -> str:
    if found["subject"]:
        return found.expand(r" \g<subject> \g<relation> \g<object> ")
    if found["member"]:
        return found.expand(r" \g<member> a \g<relation> ")
    return f" {found['triple']} " if found["triple"] else found[0]


def _meant(rule: HornRule) -> HornRule:
    """Refuse what would parse as a rule that says something else, or that never applies."""
    for atom in (*rule.body, rule.head):
        if _COMPARISON.fullmatch(atom[1]):
            raise ValueError(f"'{atom[1]}' compares values, and the only comparison is !=")
        for term in atom:
            if re.match(r"[!~¬]\w|\\\+", term) and (term == atom[1] or atom[1] == "rdf:type"):
                raise ValueError(f"'{term}' is a negation, which a rule cannot have")
            if term.startswith('"') and not re.match(_QUOTED, term):
                raise ValueError(f"the quote in {term} is never closed")
            if re.match(r"\W*\?", term) and not re.fullmatch(r"\?[\w'-]+|\".*", term):
                raise ValueError(f"'{term}' is no variable; those are ? and a word")
    return rule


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
    for source in source_list(sources):
        typed = isinstance(source, str) and re.search(_ARROW, source) and "?" in source
        name = "rules" if typed else source_name(source)
        table = _listed(_lines(source, name), prefixes) if typed else _table(source, prefixes)
        if not len(table):
            raise InputError(f"{name}: holds no rule. Write one a line, like: {_EXAMPLE}")
        confidences = read_numbers(table["confidence"], name, between=(0, 1))
        for text, confidence in zip(table["rule"].cast(pl.String), confidences, strict=True):
            if confidence is None:
                raise InputError(f"{name}: the rule '{text}' has no confidence. Give it one, or 1.")
            try:
                rule = _meant(parse_rule(text or ""))
            except ValueError as error:
                raise InputError(
                    f"{name}: cannot read the rule '{text}': {error}. Write it like: {_EXAMPLE}"
                ) from None
            # A rule given twice is still one reason.
            if rule not in rows or rows[rule][1] < confidence:
                rows[rule] = " ".join(text.split()) if '"' not in text else text.strip(), confidence
    schema = {"rule": pl.String, "confidence": pl.Float64}
    return pl.DataFrame(sorted(rows.values()), schema, orient="row"), prefixes


def _lines(text: str, name: str) -> list[str]:
    lines = text.splitlines()
    if max(map(len, lines), default=0) > MAX_LENGTH:
        raise InputError(f"{name}: a line has over {MAX_LENGTH:,} characters. Write a rule a line.")
    return lines


def _table(source: Source, prefixes: dict[str, str]) -> pl.DataFrame:
    """`rule` and `confidence`, the latter as it is written."""
    name, table = source_name(source), None
    if is_path(source) and Path(source).suffix.lower() not in _TABLES:
        lines = _lines(read_text(source).decode(), name)
        before = next((i for i, line in enumerate(lines) if re.search(_ARROW, line)), len(lines))
        headers = [line for line in lines[:before] if _HEADER.search(line) and line[0] != "#"]
        if not headers:
            return _listed(lines, prefixes)
        if headers[-1].startswith("Rule\tHead Coverage\t"):
            table = _mined(["rule", *map(str.strip, headers[-1].split("\t")[1:])], lines)
    if table is None:
        table = read_table(source, ["rule"], optional=["confidence"])
    usual = {names.key(column): column for column in ("PCA Confidence", "PCA Body size")}
    usual = {key: column for key, column in usual.items() if column not in table}
    table = table.rename({column: usual.pop(names.key(column), column) for column in table.columns})
    if "PCA Confidence" in table and "confidence" not in table:
        return table.select("rule", confidence=_mined_confidence(table, name))
    if "confidence" in table:
        return table.select("rule", "confidence")
    if table.width > 1 and table.drop("rule").select(_has_share()).item():
        raise InputError(
            f"{name}: none of its columns is called 'confidence'. Rename the one that is, or add "
            "one that holds 1 for rules that always hold."
        )
    return table.select("rule", confidence=1.0)


def _has_share() -> pl.Expr:
    """Whether a cell looks like a confidence: ignoring it would make a doubtful rule certain."""
    return pl.any_horizontal(pl.all().cast(pl.String).str.contains(r"^0?[.,]\d|%$")).any()


def _mined(header: list[str], lines: list[str]) -> pl.DataFrame:
    """AMIE's table, among the lines of its log."""
    rows = [dict(zip(header, line.split("\t"), strict=False)) for line in lines if "=>" in line]
    return pl.DataFrame(rows, dict.fromkeys(header, pl.String))


def _mined_confidence(table: pl.DataFrame, name: str) -> pl.Series:
    """The PCA confidence after Laplace's rule: two hits out of two do not make a rule certain."""
    confidence = read_numbers(table["PCA Confidence"], name, between=(0, 1))
    if "PCA Body size" not in table:
        return confidence
    cases = read_numbers(table["PCA Body size"], name).clip(0).fill_null(0)
    return (confidence * cases + 1) / (cases + 2)


def _listed(lines: list[str], prefixes: dict[str, str]) -> pl.DataFrame:
    """A rule a line, with its confidence first or last."""
    rows: list[tuple[str, str]] = []
    for line in lines:
        line = re.sub(rf"({_QUOTED})|(?:^|\s)#.*", r"\1", line).strip()
        if declared := _PREFIX.fullmatch(line):
            prefixes.setdefault(*declared.groups())
        elif line:
            rows.append(_with_confidence(line))
    return pl.DataFrame(rows, dict.fromkeys(("rule", "confidence"), pl.String), orient="row")


def _with_confidence(line: str) -> tuple[str, str]:
    """A number at either end may be a term, so it is a confidence only if it is left over."""
    if first := re.fullmatch(rf"({_NUMBER})(\s*::?\s*|[\s,;]+)(?P<rule>.*)", line):
        if "::" in line or not _is_rule(line):
            return _unquoted(first["rule"]), first[1]
    elif (last := re.fullmatch(rf"(.*?[^\s,;])[\s,;]++({_NUMBER})", line)) and not _is_rule(line):
        return _unquoted(last[1]), last[2]
    return _unquoted(line), "1"


def _unquoted(rule: str) -> str:
    """Spreadsheets put quotes around a cell with a comma."""
    return rule[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', rule) else rule


def _is_rule(text: str) -> bool:
    try:
        parse_rule(text)
    except ValueError:
        return False
    return True
