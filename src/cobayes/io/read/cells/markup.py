"""What people and language models write around a label: `**A**`, `[[4]]`, `4/5`, `Y` for yes."""

import re
from collections.abc import Collection, Mapping

import polars as pl

from cobayes.io.read.cells.spelling import INITIALS

_WRAPPED = re.compile(
    r"""(\*\*|__|["'`])(?P<quoted>.+)\1|\[(?P<boxed>[^,]+)\]|\((?P<one>\w)\)"""
    r"""|<(?P<tag>\w+)> *(?P<tagged>.+?) *</(?P=tag)>|\{ *"\w+": *(?P<field>[^,{}]+?) *\}"""
)
_EXPLAINED = re.compile(r"(?s)([\w ]{1,20}?) ?[,.:;–—-]\s+\S+(\s+\S+){3,}")
_FEWEST_EXPLAINED = 10  # fewer may be options such as "Yes, but only in part"
_SCORE = re.compile(
    r"(?i)(?P<before>(?:score|rating|grade): *)?(?P<number>-?\d+(?:\.\d+)?)"
    r"(?P<unit> *(?:%|(?:/|out of) *\d+|stars?|points?))?"
)
_MOST_WORDS = 50


def plain_forms(labels: Collection[str], classes: Collection[str] = ()) -> dict[str, str]:
    """The labels that have a plainer form, with that form. The known `classes` keep theirs."""
    bare = {label: _unwrapped(label.strip()) for label in labels}
    reasons = {label: found[1] for label in bare if (found := _EXPLAINED.fullmatch(bare[label]))}
    bare |= reasons if len(reasons) >= _FEWEST_EXPLAINED else {}
    every = {*bare.values(), *classes}
    plainer = _scores(every) | _initials(every)
    # Marks that all the labels have, or that are a part of one, set nothing apart.
    spelled = {each.strip().casefold() for each in (*labels, *classes, *plainer.values())}
    forms = {label: plainer.get(text, text) for label, text in bare.items()}
    return {
        label: form
        for label, form in forms.items()
        if label not in classes
        and form != label.strip()
        and (form.casefold() in spelled or _SCORE.fullmatch(form))
    }


def slips(labels: Collection[str]) -> dict[str, str]:
    """The words that are another with a letter left out, doubled or swapped, each with that one."""
    words = [label for label in labels if label.isalpha() and len(label) > 4]
    found: dict[str, str] = {}
    for word in words if len(words) <= _MOST_WORDS else ():
        for n in range(1, len(word) - 1):
            before, own, after = word[:n], word[n], word[n + 1 :]
            typed = (before + after, before + own * 2 + after, before + after[0] + own + after[1:])
            found |= {slip: word for slip in typed if slip != word and slip in labels}
    return found


def rewritten(table: pl.DataFrame, forms: Mapping[str, str]) -> pl.DataFrame:
    if not forms or table["label"].dtype == pl.List:
        return table
    return table.with_columns(pl.col("label").cast(pl.String).replace(forms))


def _unwrapped(text: str) -> str:
    while found := _WRAPPED.fullmatch(text):
        text = next(filter(None, found.group("quoted", "boxed", "one", "tagged", "field")))
    return text


def _scores(texts: Collection[str]) -> dict[str, str]:
    """Numbers that are all in one unit, unlike the fractions `1/2` and `1/3`."""
    found = {text: parts for text in texts if (parts := _SCORE.fullmatch(text))}
    units = {parts["unit"].casefold() for parts in found.values() if parts["unit"]}
    units = {re.sub(r" |s$", "", unit.replace("out of", "/")) for unit in units}
    numbers = {text: parts["number"] for text, parts in found.items()}
    is_scale = len(units) < 2 < len(set(numbers.values())) > len(texts) - len(found)
    return numbers if is_scale else {}


def _initials(texts: Collection[str]) -> dict[str, str]:
    """`Y` and `N`, where others wrote the words."""
    keys = {text.casefold() for text in texts}
    words = next((each for each in INITIALS if keys >= set(each.values())), {})
    if any(len(key) == 1 and key.isalpha() and key not in words for key in keys):
        return {}
    return {text: words[text.casefold()] for text in texts if text.casefold() in words}
