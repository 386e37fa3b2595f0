"""Apply rules until nothing new follows, and remember why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cobayes.graph.reasoning.facts import Facts
from cobayes.graph.reasoning.joins import Atom, Mark, Matcher, Pattern, Term, check_size
from cobayes.graph.reasoning.owl import Lists, beyond_the_profile, owl_rules, restatements
from cobayes.graph.reasoning.rules import own_rules, standard_rules
from cobayes.graph.terms.coding import Codes, Terms, codes
from cobayes.inputs import TRIPLE

MAX_FACTS = 50_000_000
"""The most statements that a closure may hold."""

MAX_DERIVATIONS = 20_000_000
"""The most derivations of uncertain statements, each of which inference must visit."""

# What a statement and a derivation take once stored, and what they add at the peak of the work.
_STORED_BYTES, _FACT_BYTES, _DERIVATION_BYTES = 50, 50, 500

# A closure is forecast once it has this share of a limit, and again at each threefold size. A long
# chain grows too slowly for that, so there is also one after more rounds than a taxonomy takes.
_FORECAST_SHARE, _GROWTH, _DEEP = 0.03, 3, 25


@dataclass(frozen=True)
class Derivations:
    """Uses of one rule."""

    rule: int
    head: Codes  # (uses,) fact ids
    premises: Codes  # (uses, atoms)


class Reasoner:
    """Closes the trusted graph on creation. Facts below `n_certain` follow from it for certain.

    Unless `checking`, it keeps no proofs and stays within OWL 2 RL.
    """

    def __init__(
        self,
        terms: Terms,
        graph: pl.DataFrame,
        rules: pl.DataFrame | None,
        *,
        checking: bool = True,
    ) -> None:
        self.terms, self.facts = terms, Facts()
        self._matcher = Matcher(self.facts)
        subject, relation, object = (terms.code(graph[column]) for column in TRIPLE)
        self.given = self.facts.add(subject, relation, object)  # the fact of each row
        self.lists, standard = Lists(self.facts, terms), terms.standard
        declared = (relation == standard["type"]) & (object == standard["TransitiveProperty"])
        self.rules = [
            *standard_rules(terms, subject[declared].tolist()),
            *owl_rules(terms, self.lists),
            *restatements(terms),
            *(beyond_the_profile(terms, self.lists) if checking else ()),
            *own_rules(rules, terms),
        ]
        self.derivations: list[Derivations] = []  # all those of uncertain facts
        self.proofs: list[Derivations] | None = [] if checking else None  # the first of each fact
        self._seen: list[Mark] = [{} for _ in self.rules]

        self.n_given, self.n_certain = len(self.facts), MAX_FACTS
        self._saturate([i for i, rule in enumerate(self.rules) if rule.confidence == 1])
        self.n_certain = len(self.facts)

    def assume(self, statements: pl.DataFrame) -> Codes:
        """Add uncertain statements, ground every rule, and return the statements' fact ids."""
        ids = self.facts.add(*(self.terms.code(statements[column]) for column in TRIPLE))
        self._saturate([i for i, rule in enumerate(self.rules) if not rule.certain_only])
        return ids

    def match(
        self,
        name: str,
        *body: Atom,
        where: tuple[pl.Expr, ...] = (),
        given: pl.DataFrame | None = None,
    ) -> pl.DataFrame:
        """Every match of a `Pattern` among the facts."""
        return self._matcher.all(Pattern(name, body, where, given))

    def grounds(self, uses: pl.DataFrame) -> pl.DataFrame:
        """Replace each derived `fact` by the stated facts that prove it. Other columns are kept."""
        steps = [
            pl.DataFrame({"fact": proofs.head, "premise": premise})
            for proofs in self.proofs or []
            for premise in proofs.premises.T
        ]
        done = [uses.clear()]
        table = pl.concat(steps, rechunk=True).sort("fact") if steps else None
        while table is not None and len(uses):
            first = table["fact"].search_sorted(uses["fact"], "left")
            last = table["fact"].search_sorted(uses["fact"], "right")
            done.append(uses.filter(first == last))
            uses = uses.with_columns(fact=pl.int_ranges(first, last)).filter(first < last)
            uses = uses.explode("fact")
            uses = uses.with_columns(fact=table["premise"].gather(uses["fact"])).unique()
        return pl.concat([*done, uses]).unique().sort(uses.columns)

    def _saturate(self, active: Sequence[int]) -> None:
        before, kept, rounds = None, 0, 0
        limit = MAX_DERIVATIONS if self._assuming else MAX_FACTS
        due = len(self.facts) + _FORECAST_SHARE * limit
        while (now := self.facts.mark()) != before:
            for index in active:
                rule = self.rules[index]
                for matches in self._matcher.new(rule, self._seen[index], now):
                    if (size := max(len(self.facts), kept) + len(matches)) > due:
                        self._look_ahead(active, kept)
                        due = size * _GROWTH
                    kept += self._conclude(index, matches)
                    _check_size(rule.name, len(self.facts), 0, kept)
                self._seen[index] = now
            before, rounds = now, rounds + 1
            if rounds == _DEEP and len(self.facts) ** 2 > limit:
                self._look_ahead(active, kept)

    @property
    def _assuming(self) -> bool:
        return self.n_certain < MAX_FACTS

    def _look_ahead(self, active: Sequence[int], kept: int) -> None:
        """Refuse now what is bound to pass a limit later."""
        from cobayes.graph.reasoning.forecast import forecast

        rules = [self.rules[index] for index in active]
        more = forecast(rules, self.facts, self.terms, uncertain=self._assuming)
        if more.facts:
            derivations = kept + more.derivations * self._assuming
            _check_size(more.rule, len(self.facts), more.facts, derivations)

    def _conclude(self, index: int, matches: pl.DataFrame) -> int:
        """Add the heads of these matches; return how many derivations were kept."""
        rule, ids = self.rules[index], [f"#{i}" for i in range(len(self.rules[index].body))]
        if self.proofs is not None:
            listed = [] if rule.given is None else rule.given.columns
            matches = matches.sort(ids + listed)  # a join's order varies from run to run
        subject, relation, object = (_values(matches, term) for term in rule.head.terms)
        legal = self.terms.can_be_subject[subject] & self.terms.can_be_relation[relation]
        known = len(self.facts)
        head = self.facts.add(
            subject[legal], relation[legal], object[legal], direct=not rule.chains
        )
        if self.proofs is None:
            return 0
        premises = matches.select(ids).to_numpy()[legal].astype(np.int64)
        new = np.flatnonzero(head >= known)
        first = new[np.unique(head[new], return_index=True)[1]]
        self.proofs.append(Derivations(index, head[first], premises[first]))
        if len(uncertain := np.flatnonzero(head >= self.n_certain)):
            self.derivations.append(Derivations(index, head[uncertain], premises[uncertain]))
        return len(uncertain)


def _check_size(rule: str, stored: int, coming: int, derivations: int) -> None:
    facts = stored + coming
    size = coming * _STORED_BYTES + facts * _FACT_BYTES + derivations * _DERIVATION_BYTES
    if derivations > MAX_DERIVATIONS:
        check_size(rule, derivations, "derivations", MAX_DERIVATIONS, size)
    check_size(rule, facts, "statements", MAX_FACTS, size)


def _values(matches: pl.DataFrame, term: Term) -> Codes:
    return codes(matches[term]) if isinstance(term, str) else np.full(len(matches), term)
