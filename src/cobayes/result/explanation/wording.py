"""Each step's `kind`, its `name`, and in plain words `why` it weighs what it does."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.io.wording import counted
from cobayes.result.features import features_of

if TYPE_CHECKING:
    from cobayes.result.result import Result

_NOTABLE = 0.1  # a gap in probability, or an earned weight, that is worth a sentence
_HABIT_VOTES = 20  # fewer show no habit

_TERMS = {
    "prior": ("prior", "prior", "How likely each label was before any evidence on this item."),
    "sample": (
        "recalibration",
        "lessons from the sample",
        "Corrects for how far the votes proved trustworthy, and for how common each label proved.",
    ),
    "classifier": ("classifier", "classifier", "Its probabilities, as far as they proved useful."),
    "content": ("content", "content", "What items like it proved to be."),
    "graph": (
        "graph",
        "graph: overall",
        "How common such statements are, and how far patterns in the graph can be believed.",
    ),
    "derived": ("rule", "other chains", "Other ways to derive it, and what its premises share."),
    "answer": ("known answer", "known answer", "Given as certain, which overrides the rest."),
}
_NAMES = {"rivals": "rival claims", "trust": "trust in the claims"}
_CAUSES = {
    "claims base rate": "How often a claim about this relation is true, whoever makes it.",
    "claims rivals": "Other objects, claimed or trusted, and sources that leave this one out.",
    "claims trust": (
        "How far such claims proved true: in other collections, and in any sample or votes."
    ),
    "rules base rate": "How often a statement like this is true when no rule implies it.",
    "rules other rules": "Weaker chains and constraints, added up.",
    "rules trusted": "The trusted graph holds it.",
}


def count(number: pl.Expr) -> pl.Expr:
    """1234 as 1,234."""
    backwards = number.cast(pl.String).str.reverse().str.replace_all(r"(\d{3})\B", "$1,")
    return backwards.str.reverse()


def votes(result: "Result", ballots: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    assessors, classes = result.assessors, result.summary["classes"]
    label = ballots["label"].to_numpy()
    if assessors.is_empty():
        return ballots.select(
            "code",
            pl.col("log_odds").cast(pl.Float64),
            name=pl.lit("someone"),
            vote=pl.Series(classes).gather(label),
            kind=pl.lit("vote"),
            term=pl.lit("votes"),
            why=pl.lit("Has no name, so is taken to be like the rest of the crowd."),
        )
    voters, voter = np.unique(ballots["assessor"].to_numpy(), return_inverse=True)
    habits = [f"says_{name}" for name in classes]
    crowd = assessors.select(pl.col(habits).dot("votes") / pl.col("votes").sum()).to_numpy()[0]
    record = assessors.select("assessor", "votes", "accuracy", "status", "voice", usual="knows")
    table = ballots.hstack(record[ballots["assessor"]].rename({"assessor": "name"})).with_columns(
        pl.col("name").cast(pl.String),
        vote=pl.Series(classes).gather(label),
        habit=assessors.select(habits)[voters].to_numpy()[voter, label],
        crowd=crowd[label],
        knows=pl.col("knows") / 100,
    )
    sides = terms.select("code", "runner_up", ours="label").with_columns(
        topic=_topics(result, terms["code"].to_list())
    )
    table = table.join(sides, on="code", maintain_order="left")

    vote, weight, n_votes = pl.col("vote"), pl.col("log_odds"), pl.col("votes")
    edge, liking = pl.col("knows") - pl.col("usual"), pl.col("habit") - pl.col("crowd")
    earned = pl.col("earned") if "earned" in table else pl.lit(0.0)
    leaning = (pl.col("label") == pl.col("ours")).cast(pl.Int8)
    leaning -= (pl.col("label") == pl.col("runner_up")).cast(pl.Int8)
    sentences = [
        pl.when(pl.col("status") == "trusted")
        .then(pl.lit("Is trusted, so the others count only as far as they foretell such votes."))
        .when(n_votes == 1)
        .then(pl.lit("Has no other vote, so is taken to be about average."))
        .otherwise(
            pl.format(
                "Right on about {} of {} votes{}.",
                _percent("accuracy"),
                count(n_votes),
                _either(pl.col("status") == "guessing", ", no better than guessing", ""),
            )
        ),
        pl.when(edge.abs() >= _NOTABLE).then(
            pl.format(
                "{} on {}: knows {} of such items, {} of all.",
                _either(edge > 0, "Stronger", "Weaker"),
                "topic",
                _percent("knows"),
                _percent("usual"),
            )
        ),
        pl.when(liking.abs() >= _NOTABLE, n_votes >= _HABIT_VOTES).then(
            pl.format(
                'Says "{}" {} than others ({} against {}), so it means {}.',
                vote,
                _either(liking > 0, "more often", "less often"),
                _percent("habit"),
                _percent("crowd"),
                _either(liking > 0, "less", "more"),
            )
        ),
        pl.when(pl.col("voice") <= 1 - _NOTABLE).then(
            pl.format("Echoes other assessors, so counts as {} of a voice.", _percent("voice"))
        ),
        pl.when(earned.abs() >= _NOTABLE).then(
            pl.format("Did {} than expected on the sample.", _either(earned > 0, "better", "worse"))
        ),
        pl.when(leaning == 0).then(pl.lit("Chose neither of the two leading labels.")),
        pl.when(leaning * weight < -_NOTABLE).then(
            pl.lit("Tends to say this when it is wrong, so it counts the other way.")
        ),
    ]
    return table.select(
        "code",
        "name",
        "vote",
        weight.cast(pl.Float64),
        kind=pl.lit("vote"),
        term=pl.lit("votes"),
        why=pl.concat_str(sentences, separator=" ", ignore_nulls=True),
    )


def _topics(result: "Result", codes: list[int]) -> pl.Series:
    """Each item's levels of the columns that expertise depends on, if they are few."""
    columns = result.summary["item_columns"]
    rows = features_of(result, codes) if len(columns) in (1, 2) else [{}] * len(codes)
    names = (" / ".join(short_name(row[name]) for name in columns if name in row) for row in rows)
    return pl.Series([name or "items like this" for name in names], dtype=pl.String)


def short_name(term: str) -> str:
    """The last part of an IRI; other text as it is."""
    if not term.startswith(("http://", "https://")) or " " in term:
        return term
    return term.rstrip("/#").replace("#", "/").rpartition("/")[2]


def reasons(result: "Result", table: pl.DataFrame) -> pl.DataFrame:
    term, cause = pl.col("term").cast(pl.String), pl.col("cause")
    table = table.cast({"cause": pl.String, "rule": pl.String})
    why = [
        pl.format("{} ({})", "statements", "rule"),
        pl.col("statements"),
        pl.format("{} {}", term, cause).replace_strict(_CAUSES, default=""),
    ]
    if len(result.sources):
        sources = result.sources.select(pl.all().gather(table["source"]))
        table = table.drop("source").hstack(sources.cast({"source": pl.String}))
        record = pl.format(
            "Claims it. Right on about {} of {} claim{} ({} to {}){}.",
            _percent("reliability"),
            count(pl.col("claims")),
            _either(pl.col("claims") > 1, "s", ""),
            _percent("reliability_low"),
            _percent("reliability_high"),
            _either(pl.col("checked") < 1, ", a mere guess, as nothing checks it", ""),
        )
        copies = pl.when(pl.col("independence") <= 1 - _NOTABLE).then(
            pl.format(
                " Echoes other sources, so counts as {} of a voice.", _percent("independence")
            )
        )
        rated = pl.format(
            "Gives it {}, weighed against the base rate and by its record.", _percent("stated")
        )
        why.insert(0, pl.coalesce(rated, record) + copies.fill_null(""))
    is_base, derived = cause == "base rate", term == "derived"
    chain = "{} ({}). Never listed, and {} likely by this chain alone."
    why.insert(0, pl.when(derived).then(pl.format(chain, "statements", "rule", _percent("stated"))))
    shown = derived | pl.col("source").is_not_null() | (pl.col("log_odds") != 0)
    return table.filter(shown).select(
        "code",
        term,
        "log_odds",
        kind=pl.when(cause.is_in(["base rate", "rivals", "trust"]))
        .then(cause)
        .when(term == "graph")
        .then(term)
        .otherwise(_either(term == "claims", "claim", "rule")),
        name=pl.when(is_base)
        .then(pl.format("base rate of the {}", term))
        .when(term == "graph")
        .then(pl.format("graph: {}", cause))
        .when(term != "claims", cause != "other rules")
        .then(pl.format("rule: {}", cause))
        .otherwise(pl.coalesce(pl.col("source").cast(pl.String), cause.replace(_NAMES))),
        why=pl.coalesce(why),
        place=pl.when(is_base)
        .then(-1)
        .when(cause == "rivals")
        .then(1)
        .when(cause == "trust")
        .then(2)
        .when(derived)  # each chain adds to those before it, so they keep their order
        .then(pl.int_range(pl.len()) - pl.len()),
    )


def remainders(result: "Result", rest: pl.DataFrame) -> pl.DataFrame:
    """For whole terms, and for what their `parts` named steps, which weigh `part`, leave over."""
    n_votes = result.items["votes"].gather(rest["code"])
    words = [
        _rest_of_votes(parts, n, -part * part <= part * left < 0, "levels" in result.summary)
        if term == "votes"
        else _TERMS.get(term, (term.removesuffix("s"), f"other {term}", "The rest of this term."))
        for (term, parts, part, left), n in zip(
            rest.select("term", "parts", "part", "log_odds").iter_rows(), n_votes, strict=True
        )
    ]
    worded = pl.DataFrame(words, dict.fromkeys(["kind", "name", "why"], pl.String), orient="row")
    if len(rows := (rest["term"] == "content").arg_true()):
        codes = rest["code"].gather(rows)
        sides = result.table("terms").select("label", "runner_up")[codes]
        found = pl.Series(content_clues(result, codes.to_numpy(), *sides.to_numpy().T))
        why = found.zip_with(found != "", worded["why"].gather(rows))
        worded = worded.with_columns(worded["why"].scatter(rows, why))
    return worded.hstack(rest.select("code", "term", "log_odds", vote=pl.lit(None, pl.String)))


def content_clues(result: "Result", codes: Ints, label: Ints, rival: Ints) -> list[str]:
    """What in each item's content speaks for `label`, and what for its `rival`."""
    from cobayes.result.explanation.clues import clues

    classes = result.summary["classes"]
    contrasts = 1.0 * (label[:, None] == range(len(classes))) - (
        rival[:, None] == range(len(classes))
    )
    sides = [(classes[one], classes[other]) for one, other in zip(label, rival, strict=True)]
    return clues(result.analysis, codes, contrasts, sides, result.items["label"])


def _rest_of_votes(named: int, n_votes: int, weakens: bool, ordinal: bool) -> tuple[str, str, str]:
    if not named:
        why = "They stayed on the cluster, so only their joint weight is known."
        return "votes", counted(n_votes, "vote"), why
    if named == 1:
        return "overlap", "a lone vote", "Allows for mistakes that anyone would make on this item."
    ending = "count for less than one by one" if weakens else "weigh differently than one by one"
    why = f"Votes on one item share guesses and errors, so together they {ending}."
    why += " A vote also counts for the levels near it." * ordinal
    return "overlap", "votes taken together", why


def _percent(column: str) -> pl.Expr:
    return pl.format("{}%", (pl.col(column) * 100).round().cast(pl.Int64))


def _either(condition: pl.Expr, yes: str, no: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(yes)).otherwise(pl.lit(no))
