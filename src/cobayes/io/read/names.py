"""The names that people give their columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain, pairwise, takewhile

from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

_ITEM = "item task example sample instance unit document doc statement stimulus"
_CONTENT = "text question prompt sentence tweet claim image img audio video url file filename"
_ASSESSOR = (
    "assessor worker annotator judge rater labeler labeller coder reviewer voter grader evaluator "
    "contributor respondent participant turker volunteer observer"
)
_ACCOUNT = "user model llm expert"
_GOLD = "gold golden truth groundtruth known gt"
_MODELS = "gpt claude gemini gemma llama mistral mixtral qwen deepseek"
_LONGEST_NAME = 5  # words


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _ending(words: str, *endings: str) -> str:
    return " ".join(word + ending for word in words.split() for ending in endings)


_PARTS = _ending(
    "system model generator condition variant dataset corpus query question prompt criterion "
    "aspect dimension metric turn sentence claim",
    *("", "id", "name"),
).split()

# For each standard name its usual stand-ins, in ranks: a column of a better rank wins.
_USUAL = {
    "item": (
        _ending(f"{_ITEM} {_CONTENT}", "id") + " hitid qid",
        _ending(_ITEM, "", "name"),
        "id uid uuid key",
        _CONTENT + " imageurl",
    ),
    "assessor": (
        _ending(_ASSESSOR, "id") + " prolificpid prolificid mturkid",
        _ending(_ASSESSOR, "", "name", "model") + " annotatedby completedby labeledby",
        _ending(_ACCOUNT, "id"),
        _ending(_ACCOUNT, "", "name") + " email emailaddress",
        "source",
    ),
    "label": (
        "labels answer vote verdict rating judgment judgement annotation choice decision response "
        "class grade score prediction pred predicted winner classification",
        "value category sentiment output result tag tags",
    ),
    "gold": (
        _ending(f"{_GOLD} true correct actual expected", "label", "answer", "class", "category")
        + f" {_GOLD} target expected actual ytrue",
    ),
    "time": ("timestamp tstamp datetime submittedat submittime updatedat", "createdat date"),
    "subject": ("subj head entity person", "s name"),
    "relation": ("predicate property rel pred", "p"),
    "object": ("obj tail profession nationality occupation job country", "o value type"),
    "source": ("sourceid extractor website site", _ending(_ASSESSOR, "", "id")),
    "confidence": ("conf probability prob score",),
    "probability": ("prior prob p share proportion", "weight frequency value"),
    "score": ("relevance rating",),
}
_OF_COMPARISONS = {  # where the standard name is not always the best
    "winner": (
        "winner",
        "preference preferred",
        "label verdict vote choice answer judgment judgement decision better best chosen selected "
        f"outcome result {_GOLD}",
    ),
    "prompt": (
        _ending("prompt question instruction query", "id") + " qid",
        "prompt",
        "question instruction query input",
        _ending(_ITEM, "id") + " pairid uid",
        _ITEM,
    ),
    "count": ("count n freq frequency",),
}
_RANKS = {
    role: {word: rank for rank, words in enumerate(ranks) for word in words.split()}
    for role, ranks in ({r: (r, *usual) for r, usual in _USUAL.items()} | _OF_COMPARISONS).items()
}
_VAGUE_FROM = {"item": 3, "assessor": 4, "label": 2}

# A column whose name ends in one of these is about the votes, and not a vote.
_ASIDES = _set(
    "id ids idx index text comment comments note notes remark remarks reason rationale explanation "
    "confidence time timestamp date duration topic category batch split url email age gender "
    "country agree agreed disagreement prior correct reference solution source tokens "
    "latency ms elapsed flag consent"
)
_FACTS = _set(  # where they are the whole name
    "match same diff conflict fold turn round phase difficulty length cost attentioncheck gain "
    "flagged verified validated checked reviewed approved truncated duplicate valid keep done"
)
_SUMMARIES = _set(
    "majority consensus agreement adjudicated aggregated aggregate final total sum mean average "
    "avg median mode std variance entropy soft adjudication resolved resolution reconciled"
)
_CRITERIA = _set(
    "fluency adequacy coherence consistency relevance accuracy helpfulness correctness clarity "
    "naturalness informativeness quality completeness verbosity complexity valence arousal "
    "groundedness faithfulness factuality toxicity safety grammar readability creativity "
    "factual harmlessness conciseness"
)
_COUNTING = _set("n num number count counts counter freq frequency tally")
# Names that say nothing of what a row is. The last three are a saved pandas index.
_SERIAL = re.compile(r"u*id|idx|index|key|name|no|nr|num|column1|unnamed0|indexlevel0")


@lru_cache(maxsize=2**18)
def words(name: str) -> tuple[str, ...]:
    """The words and numbers of a name: "Rater2_ID" gives rater, 2, id."""
    name = unicodedata.normalize("NFKC", name)
    return tuple(re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


@lru_cache(maxsize=2**18)
def key(name: str) -> str:
    """A name without its letter case and punctuation."""
    return "".join(words(as_written(name)))


def as_written(name: str) -> str:
    """Without the mark that `distinct` gave a repeated name."""
    return re.sub(r" \(copy \d+\)$", "", name)


def distinct(names: Iterable[object]) -> list[str]:
    """Column names that are neither blank nor repeated."""
    seen: dict[str, None] = {}
    for place, given in enumerate(names, 1):
        name = ("" if given is None else str(given).strip()) or unnamed(place)
        seen[f"{name} (copy {place})" if name in seen else name] = None
    return list(seen)


def unnamed(place: int) -> str:
    return f"column {place}"


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def rank(name: str, role: str) -> int | None:
    """How usual `name` is for `role`: 0 for the standard name, None for no match."""
    return _RANKS.get(role, {key(role): 0}).get(key(name))


def mentions(name: str, role: str) -> bool:
    """Whether some word of `name`, such as `expert_labels`, is a plain name for `role`."""
    return any(
        not is_vague(word.removesuffix("s"), role) or not is_vague(word, role)
        for word in words(name)
    )


def roles(name: str) -> set[str]:
    word = key(name)
    return {role for role in _USUAL if word in _RANKS[role]}


def is_vague(name: str, role: str) -> bool:
    """Whether the name, such as `id` or `category`, often means something other than `role`."""
    found = rank(name, role)
    return found is None or found >= _VAGUE_FROM[role]


def may_be_rated(name: str) -> bool:
    """Whether an assessor's column, such as `model_id` or `source`, may name what was rated."""
    return is_vague(name, "assessor") or is_part_of_item(name)


def is_gold(name: str) -> bool:
    parts = set() if is_question(name) else set(words(name))
    return rank(name, "gold") is not None or bool(parts & set(_GOLD.split()))


def is_model(name: str) -> bool:
    return not set(words(name)).isdisjoint(_MODELS.split())


def is_content(name: str) -> bool:
    return key(name) in _CONTENT.split()


def is_part_of_item(name: str) -> bool:
    """Whether the column, such as `system` or `query_id`, may say more of what was voted on."""
    return key(name) in _PARTS


def is_question(name: str) -> bool:
    """Whether a header is a question or a sentence, whose words say nothing of its role."""
    return "?" in name or bool(re.search(r"\S \[.+\]$", name)) or len(name.split()) > _LONGEST_NAME


def suggests(name: str) -> str | None:
    """Whether a wide table's column, such as `rater_2` or `q17`, is an assessor or an item."""
    parts = words(name)
    if is_question(name):  # only a number makes its "rater" one
        parts = next((pair for pair in pairwise(parts) if pair[1].isdigit()), ())
    if set(parts) & set(
        f"{_ASSESSOR} {_ACCOUNT} {_MODELS} ann annot lf human".split()
    ) and parts != ("ann",):
        return "assessor"
    numbered = len(parts) > 1 and parts[1].isdigit()
    return "item" if numbered and parts[0] in f"q {_ITEM} {_CONTENT}".split() else None


def is_id(name: str) -> bool:
    return words(name)[-1:] in (("id",), ("ids",))


def is_serial(name: str) -> bool:
    """Whether the name, such as `id` or `row_id`, leaves open what it identifies."""
    usual = not is_vague(name, "item") or "assessor" in roles(name)
    return bool(_SERIAL.fullmatch(key(name))) or (is_id(name) and not usual)


def is_aside(name: str) -> bool:
    if is_question(name) or words(name)[:1] == ("lf",):  # a labelling function
        return False
    parts = words(name.partition(".")[0] if "." in name and "soft" in name else name)
    is_flag = len(parts) > 1 and parts[0] in ("is", "has") and not suggests(name)
    is_about = bool(parts) and (parts[-1] in _ASIDES or bool(set(parts) & _SUMMARIES))
    return is_flag or is_about or key(name) in _FACTS or is_gold(name)


def is_summary(name: str) -> bool:
    """Whether the name, unlike `ann_final`, says nothing but that this sums up votes."""
    parts = {word for word in words(name) if is_vague(word, "label")}
    return bool(parts) and parts <= _SUMMARIES


def is_criterion(name: str) -> bool:
    return not set(words(name)).isdisjoint(_CRITERIA)


def are_criteria(columns: Sequence[str]) -> bool:
    """Whether the names ask different questions, as `fluency, adequacy` do."""
    return len({frozenset(words(name)).intersection(_CRITERIA) for name in columns}) > 1


def is_tally(name: str) -> bool:
    parts = () if is_question(name) else words(name)
    return bool(set(parts) & _COUNTING) and not (parts[0] == "n" and parts[-1].isdigit())


@lru_cache(maxsize=2**18)
def stem(name: str) -> str:
    """What the columns of a series share: `rater_0`, or the key that holds them in JSON."""
    if is_unnamed(name):
        return name
    nested = re.fullmatch(r"([^.]+)\.[^. ][^.]*(\..+)?", name.casefold())
    return f"{nested[1]}.*{nested[2] or ''}" if nested else re.sub(r"\d+", "0", name.casefold())


def names_votes(name: str) -> bool:
    return suggests(name) == "assessor" or mentions(name, "label")


def column_role(columns: Sequence[str]) -> str | None:
    """What the names of most of the columns say that they are: "assessor" or "item"."""
    columns = columns[:: len(columns) // 200 + 1]
    hints = Counter(filter(None, map(suggests, columns)))
    return next(iter(hints)) if len(hints) == 1 and 3 * hints.total() >= len(columns) else None


def best(names: Iterable[str], role: str) -> list[str]:
    """Those of `names` that are most usual for `role`."""
    ranks = {name: found for name in names if (found := rank(name, role)) is not None}
    return [name for name, found in ranks.items() if found == min(ranks.values())]


def find(sheet: Sheet, role: str, taken: Collection[str | None] = ()) -> str | None:
    """The column that best stands for `role`. Two that are equally good are an error."""
    found = best((name for name in sheet.frame.columns if name not in taken), role)
    if len(found) > 1:
        raise sheet.error(
            f"the columns {listed(found)} could each be the {role}. "
            f"Rename the right one to {role!r}, or remove the other."
        )
    return found[0] if found else None


def missing(sheet: Sheet, role: str, remedy: str = "") -> Exception:
    remedy = remedy or f"Add one, or rename a column to {role!r}."
    return sheet.error(f"no {role!r} column among {listed(sheet.frame.columns, 12)}. {remedy}")


def matching(names: Sequence[str], wanted: str) -> list[str]:
    """The columns that `wanted` means: one name, a range `a..b`, or a pattern with `*`."""
    if wanted in names:
        return [wanted]
    if "*" in wanted:
        pattern = wanted.casefold().replace("[", "[[]")
        return [name for name in names if fnmatchcase(name.casefold(), pattern)]
    first, _, last = wanted.partition("..")
    if first in names and last in names:
        return list(names[names.index(first) : names.index(last) + 1])
    # An export's prefix may be left out: `Q1` for `Answer.Q1`.
    return [name for name in names if key(name) == key(wanted)][:1] or [
        name for name in names if name.casefold() in _prefixed(wanted.casefold())
    ][:1]


def _prefixed(name: str) -> set[str]:
    return {
        f"answer.{name}",
        f"output:{name}",
        f"responses.{name}",
        f"input.{name}",
        f"input:{name}",
    }


def select(names: Sequence[str], wanted: Iterable[str]) -> list[str] | None:
    """The columns that an option names, with commas between several; None if one is not there."""
    parts = [part for each in wanted for part in ([each] if each in names else each.split(","))]
    found = [matching(names, part if part in names else part.strip()) for part in parts]
    return list(dict.fromkeys(chain(*found))) if all(found) else None


def spelled(names: Sequence[str], chosen: Sequence[str]) -> str:
    """The shortest value of an option that names the `chosen` columns."""
    if len(chosen) < 3:
        return ",".join(chosen)
    stem = "".join(s[0] for s in takewhile(lambda s: len(set(s)) == 1, zip(*chosen, strict=False)))
    forms = [re.sub(r"\d+", "*", chosen[0]), f"{stem}*", f"{chosen[0]}..{chosen[-1]}"]
    forms += [f"{stem.split()[0]}*"] if len(stem.split()) > 2 else []  # of a long question
    exact = [form for form in forms if matching(names, form) == list(chosen)]
    return min([",".join(chosen), *exact], key=len)
