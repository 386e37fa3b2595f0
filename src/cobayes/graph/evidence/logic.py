"""Rules as evidence on the items of a dataset."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints, Progress, silent
from cobayes.data.dataset import Dataset
from cobayes.data.statements import has_triples
from cobayes.errors import InputError
from cobayes.graph.evidence.coded import Coded, is_claimed
from cobayes.graph.evidence.conflicts import asserters, conflicts
from cobayes.graph.evidence.grounding import Grounding, ground
from cobayes.graph.evidence.reasons import chains, ranked_shares, reasons
from cobayes.graph.knowledge import graph_of
from cobayes.graph.reasoning.constraints import exclusions
from cobayes.graph.reasoning.faults import Faults
from cobayes.graph.reasoning.reasoner import Reasoner
from cobayes.graph.terms.coding import codes
from cobayes.graph.terms.spelling import BARE
from cobayes.inputs import TRIPLE, Inputs
from cobayes.io.read import read_numbers
from cobayes.model.evidence import CERTAIN
from cobayes.model.logic import LogicModel
from cobayes.model.logic.program import NONE
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.votes import UNKNOWN

_SCHEMA_WORD = "|".join(sorted({*BARE, "domain", "range"} - {"type"}))
_EVEN = 1e-6  # log-odds below which evidence takes no side
_BLOCKS, _LEAST_BLOCK = 8, 30_000  # items are worded in blocks, which bounds the joins' memory


def build_logic(
    inputs: Inputs,
    dataset: Dataset,
    *,
    derive: bool = False,
    progress: Progress = silent,
    coded: Coded | None = None,
) -> "Logic | None":
    """Ground the rules on the items. None if no rule touches one and nothing is to be derived."""
    given = inputs.graph is not None or inputs.rules is not None
    items = dataset.items
    if not has_triples(items) or items["subject"].null_count() == len(items):
        if given:
            raise InputError(
                "a graph or rules were given, but no item is a statement; give the votes or "
                "--items the columns subject, relation and object"
            )
        return None
    statements = items.select(TRIPLE).with_row_index("code").drop_nulls()
    words = pl.col("relation", "object").unique().str.contains(f"({_SCHEMA_WORD})>?$").any()
    if not given and not any(statements.select(words).row(0)):
        return None
    if dataset.true_class is None or len(dataset.labels) != 2:
        if given:
            raise InputError(
                "rules need two labels, one of which means true, but the labels are "
                f"{', '.join(map(str, dataset.labels[:10]))}; name the true one with --true, "
                "and any third with --abstain"
            )
        return None

    progress("Grounding rules", 0, 1)
    reasoner = Reasoner((coded or Coded(inputs, items)).terms, graph_of(inputs), inputs.rules)
    _refuse_contradictions(reasoner, inputs.names.get("graph", "the graph"))
    fact = np.full(len(items), NONE)
    fact[statements["code"].to_numpy()] = reasoner.assume(statements)
    grounding = ground(reasoner, fact[fact != NONE], exclusions(reasoner))
    progress("Grounding rules", 1, 1)
    leak = np.full(len(items), np.nan)
    if "prior" in items:
        name = inputs.names.get("items", "items")
        leak = read_numbers(items["prior"], name, between=(0, 1)).to_numpy()
    logic = Logic(reasoner, grounding, fact, leak, inputs, dataset)
    return logic if derive or logic.matters else None


def _refuse_contradictions(reasoner: Reasoner, name: str) -> None:
    if len(found := Faults.among(reasoner, exclusions(reasoner)).worded(reasoner)):
        kind, conflict, because = found.row(0)
        raise InputError(
            f"{name}: trusted statements contradict each other ({kind}): "
            f"{' and '.join(conflict[:5])}, because of {'; '.join(because[:10])}. Remove one, or "
            f"move it to --items; `cobayes check` lists every such conflict ({len(found):,})."
        )


def _mirrors(triples: pl.DataFrame, symmetric: pl.Series) -> Ints:
    """For each row, the one that says the same the other way round, or else itself."""
    rows = triples.with_row_index("row").filter(pl.col("relation").is_in(symmetric.implode()))
    pairs = rows.join(rows, left_on=TRIPLE, right_on=TRIPLE[::-1])
    mirror = np.arange(len(triples))
    mirror[codes(pairs["row"])] = codes(pairs["row_right"])
    return mirror


class Logic:
    """The `Evidence` of the rules. Statements that follow but were never listed stay inside it.

    `items` are the codes of those that a rule touches, and `node` is the place of each in `model`.
    """

    name, echoes = "rules", True

    def __init__(
        self,
        reasoner: Reasoner,
        grounding: Grounding,
        fact: Ints,
        leak: Floats,
        inputs: Inputs,
        dataset: Dataset,
    ) -> None:
        self._reasoner, self._grounding, self._fact = reasoner, grounding, fact
        self._claims, self._dataset, self._known = inputs.claims, dataset, dataset.known != UNKNOWN
        listed = grounding.fact[: grounding.n_listed]  # rising
        self._trusted = (fact != NONE) & (fact < reasoner.n_certain)
        # Two items may be one statement; they share a node, and the first gives it its prior.
        self.items = np.flatnonzero(np.isin(fact, listed))
        self.node = np.searchsorted(listed, fact[self.items])
        self._first = self.items[np.unique(self.node, return_index=True)[1]]
        triples = reasoner.facts.triples()[listed]
        self._mirror = _mirrors(triples, self._declared("SymmetricProperty"))
        # Claims have a calibration of their own, which a shift of the leaks would undo.
        shifted, kind = ~is_claimed(dataset)[self._first], codes(triples["relation"])
        teaches = (dataset.sampled | ~self._known)[self._first]
        self.model = LogicModel(grounding.program, leak[self._first], kind, shifted, teaches)
        self._prior: Floats = np.zeros(len(fact))
        self._pooled: Floats = np.zeros(len(listed))
        self._term: Floats = np.zeros(len(fact))

    @property
    def matters(self) -> bool:
        """Whether the rules could move any item."""
        return bool(self._trusted.any() or self.model.is_involved.any())

    @property
    def functional(self) -> list[str]:
        """The relations, as the items spell them, that are trusted to have one object."""
        return self._reasoner.terms.spelling.gather(self._declared("FunctionalProperty")).to_list()

    def update(self, prior: Floats, others: Floats) -> Floats:
        items, node = self.items, self.node
        self._prior = prior
        self._pooled = np.bincount(node, others[items], len(self._first)).astype(np.float64)
        message = self.model.update(prior[self._first], self._pooled) + prior[self._first]
        belief, term = message + self._pooled, np.zeros(len(prior))
        belief = (belief + belief[self._mirror]) / 2  # in a large cycle, propagation's two differ
        term[items] = belief[node] - others[items] - prior[items]
        term[self._trusted] = CERTAIN + np.maximum(-prior - others, 0)[self._trusted]
        # A known answer stands even where the rules rule it out; `conflicts` reports that.
        self._term = np.where(self._known, np.clip(term, -CERTAIN / 2, CERTAIN / 2), term)
        self.__dict__.pop("_chances", None)
        return self._term

    def derived(self) -> pl.DataFrame:
        """`subject, relation, object, probability` of what follows but is not listed or given."""
        facts = self._unlisted()
        table = self._reasoner.facts.triples()[facts]
        return self._reasoner.terms.spelled(table.with_columns(probability=self._chances[facts]))

    def chains(self) -> pl.DataFrame:
        """`code, kind, rule, statements, stated, log_odds`: how the rows of `derived` follow.

        Their codes come after those of the items.
        """
        table = chains(self._reasoner, self._unlisted(), self._chances)
        return table.with_columns(pl.col("code") + len(self._fact))

    def conflicts(self) -> pl.DataFrame:
        """Statements that are asserted, but that cannot all be true.

        A row for each: `conflict` (a number they share), `kind`, `item` (null if not listed),
        `subject, relation, object`, the `probability` that it is left with, its `sources`, and
        for one that only follows, the statements `because` of which it does.
        """
        favoured = np.zeros(len(self._fact), np.bool_)
        favoured[self.items] = self._pooled[self.node] > _EVEN
        listed = asserters(self._claims, self._dataset, favoured).with_columns(fact=self._fact)
        probability = self._by_fact(sigmoid(self.model.belief))
        return conflicts(self._reasoner, self._grounding, listed, probability)

    def reasons(self, items: Sequence[int] | None = None) -> pl.DataFrame:
        """`code, kind, rule, statements, log_odds`: an item's rows add up to its term.

        `items` are item codes; by default, all that a rule touches.
        """
        leak = np.zeros(len(self._fact))
        leak[self.items] = self.model.leak[self.node] - self._prior[self.items]
        wanted = np.union1d(self.items, np.flatnonzero(self._trusted))
        wanted = wanted if items is None else np.intersect1d(wanted, items)
        totals = pl.DataFrame({"fact": self._fact, "term": self._term, "leak": leak})
        totals = totals.with_row_index("code")[wanted]
        ranked = ranked_shares(self.model, self._grounding)
        members, size = self._grounding.members, max(len(totals) // _BLOCKS + 1, _LEAST_BLOCK)
        blocks = (totals.slice(start, size) for start in range(0, max(len(totals), 1), size))
        chances = self._by_fact(sigmoid(self.model.belief))
        return pl.concat(reasons(self._reasoner, members, ranked, b, chances) for b in blocks)

    def _declared(self, kind: str) -> pl.Series:
        """The relations that are of a `kind` for certain."""
        reasoner, term = self._reasoner, self._reasoner.terms.standard
        certain = reasoner.facts.triples()[: reasoner.n_certain]
        return certain.filter(relation=term["type"], object=term[kind])["subject"]

    def _unlisted(self) -> Ints:
        triples = self._reasoner.facts.triples().with_row_index("fact")
        unlisted = np.arange(len(triples)) >= self._reasoner.n_given
        unlisted[self._fact[self._fact != NONE]] = False
        triples = triples.filter(unlisted).filter(pl.col("subject") != pl.col("object"))
        return codes(triples.sort(TRIPLE)["fact"])

    def _by_fact(self, by_node: Floats) -> Floats:
        """The nodes' probabilities as those of the facts. Certain facts have 1."""
        facts = self._grounding.fact[: self._grounding.n_facts]
        values = (np.arange(len(self._reasoner.facts)) < self._reasoner.n_certain).astype(float)
        values[facts] = by_node[: len(facts)]
        return values

    @cached_property
    def _chances(self) -> Floats:
        """The probability of every fact, which takes an inference of its own."""
        return self._by_fact(sigmoid(self.model.all_beliefs()))
