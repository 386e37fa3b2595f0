"""What the sources are worth, learned from the current belief in each candidate."""

from dataclasses import replace

import numpy as np

from cobayes.compute import Floats
from cobayes.model.claims.confidences import Confidences
from cobayes.model.claims.copies import Comparison
from cobayes.model.claims.nesting import answered, find_nesting
from cobayes.model.claims.pairs import Terms
from cobayes.model.claims.quantities import Quantities
from cobayes.model.claims.table import ClaimTable
from cobayes.model.evidence import CERTAIN
from cobayes.model.maths.grouped import shrunk, total
from cobayes.model.maths.logodds import logit, sigmoid

PRECISION = 0.8
"""Where the share of true claims starts, among those that other sources can check."""

UNCHECKED = 0.55
"""The precision of a source that nothing checks: to assert says little, but not nothing."""

LIFT, GREATEST_LIFT = 10.0, 50.0
"""How many times likelier a true claim is repeated than a false one: at first, and at most."""

WEAK, STRONG = 4.0, 20.0
"""The pseudo-claims that hold a source to its peers, and a record or a relation to the whole."""

NOISE, BLOC_NOISE = 0.3, 15.0
"""A record is believed once it departs from its source by the first plus the second times
`blocs`, in log-odds: on one relation, a bloc can vote itself into the right."""

DOUBT = 0.05
"""The share of any source's claims that may be false in ways that no other source shows."""

SHARED = 0.1
"""The correlation of errors that is assumed among all sources of a pair."""

OVERLAP = 0.1
"""Lists check each other in full once this share of their objects is repeated."""

SUREST_CASE = 6.0
"""The lengths of reports alone never make one object, or several, surer than these log-odds."""


class Reliability:
    """The M-step: from the probabilities of the candidates to the terms of their log-odds."""

    def __init__(self, table: ClaimTable) -> None:
        self._table = table
        reports = table.reports
        self._comparison = Comparison(table)
        self.independence = self._comparison.independence()  # (claims,)
        self._length = total(reports.of, None, len(reports))
        self._voice = total(reports.of, self.independence, len(reports)) / self._length
        self.voices = total(reports.first, self._voice, table.n_pairs)
        self._accompanied = np.clip(self.voices[reports.first] - self._voice, 0, 1)
        self._support = total(table.candidate, self.independence, table.n_candidates)
        self._heard = self._support * np.clip(self._rest(), 0, 1)
        self.confidences = Confidences(table)
        self._quantities = Quantities(table, self._support)
        self._lift = self._find_lift()
        self.nesting = self._guessed = find_nesting(table)
        repeated = table.n_claims > 1
        # Sources that never repeat each other's lists cannot check each other by their silence.
        relation, met = table.candidate_relation, self._heard > 0
        overlap = shrunk(relation, repeated * 1.0, met * 1.0, np.zeros(table.n_relations), 1e-9)
        self._telling = np.minimum(overlap / OVERLAP, 1)[table.relation]

        self.precision: Floats = np.full(table.n_sources, PRECISION)
        self.checked: Floats = np.zeros(table.n_sources)  # the claims that `precision` rests on

    def check_nesting(self, belief: Floats, teaching: Floats, others: Floats) -> None:
        self.nesting = answered(self._guessed, self._table, belief, teaching, others)

    def first_belief(self) -> tuple[Floats, Floats]:
        """As `_shares`, where objects that contain one another add up their voices."""
        (share, several), nesting = self._shares(), self.nesting
        lent = total(nesting.specific, nesting.support * share[nesting.general], len(share))
        lent += total(nesting.general, nesting.chance * share[nesting.specific], len(share))
        return np.minimum(share + lent, 1), several

    def _shares(self) -> tuple[Floats, Floats]:
        """Each candidate's share of its pair's voices; each pair's chance of several objects."""
        table = self._table
        strength = self.independence * np.nan_to_num(table.confidence, nan=1.0)
        share = total(table.candidate, strength, table.n_candidates) / self.voices[table.pair]
        long = total(table.reports.first, self._voice * (self._length > 1), table.n_pairs)
        several = np.minimum(2 * long / self.voices, 1) * ~table.functional[table.relation]
        return np.minimum(share, 1), np.maximum(several, table.many[table.relation])

    def learn(self, belief: Floats, several: Floats, judged: Floats) -> Terms:
        """`judged` tells, from 0 to 1, how far evidence other than claims checks each pair."""
        table, confidences = self._table, self.confidences
        records = table.records
        checked = self._accompanied * (1 - several * (1 - self._telling))[table.reports.first]
        checked = np.maximum(checked, judged[table.reports.first])
        # Who names a town is right as far as can be checked, if the others' state holds it.
        nesting, credit = self.nesting, belief.copy()
        held = (belief * (1 - several[table.pair]))[nesting.general]
        np.maximum.at(credit, nesting.specific, nesting.chance * held)
        right = total(table.reports.of, credit[table.candidate], len(checked))
        blocs = self._comparison.blocs(belief) if table.n_relations > 1 else 0
        noise = NOISE + BLOC_NOISE * blocs
        precision = self._learn_precision(right - confidences.excess, checked, noise)
        overall = self._by_relation(belief * self._heard, self._heard, PRECISION)
        chance = logit(overall * (1 - DOUBT)) - self._lift

        # To assert something is never evidence against it; to give a low confidence is.
        weight = logit(precision * (1 - DOUBT)) - chance[records.second]
        weight = np.where(confidences.is_rated[records.first], weight, np.maximum(weight, 0))
        claim = weight[table.record]
        claim[confidences.claims] += confidences.learn(belief, checked, self.precision)
        base = chance[table.candidate_relation] + confidences.base()
        if len(confidences.claims) < len(claim):
            base += self._object_effect(credit, precision, checked)

        # Each rival uses up one of the exp(-chance) wrong objects that nobody might have named.
        unnamed = 1 - (np.diff(table.starts) - 1) * np.exp(chance)[table.relation]
        rivalry = self._quantities.terms(belief) - np.log(np.maximum(unnamed, 0.2))[table.pair]
        omitted = self._omitted(belief, several, np.maximum(weight, 0))
        omitted *= self._telling[table.pair]
        omitted[table.nesting.general] = 0  # who names a part has not left out the whole
        # What nobody claimed was proposed elsewhere, and takes its base rate from there.
        omitted -= base * ~table.claimed
        return Terms(base, claim * self.independence, rivalry, omitted, self._several(several))

    def tempered(self, terms: Terms) -> Terms:
        """Allow for errors that all of a pair's sources share, which no comparison can reveal."""
        table = self._table
        scale = 1 / (1 + SHARED * np.maximum(self.voices - 1, 0))[table.pair]
        withheld = terms.base * ~table.claimed
        return replace(
            terms,
            claim=terms.claim * scale[table.candidate],
            rivalry=terms.rivalry * scale,
            omitted=(terms.omitted + withheld) * scale - withheld,
        )

    def _rest(self) -> Floats:
        """The voices that could repeat a candidate once one has claimed it."""
        return self.voices[self._table.pair] - np.minimum(self._support, 1)

    def _by_relation(self, hits: Floats, trials: Floats, prior: float) -> Floats:
        table = self._table
        pooled = np.full(table.n_relations, (hits.sum() + WEAK * prior) / (trials.sum() + WEAK))
        return shrunk(table.candidate_relation, hits, trials, pooled, STRONG)

    def _find_lift(self) -> Floats:
        """By relation, the log of how much more often true claims are repeated than false ones.

        Counts stand in for the truth, once and for all: relearned in each sweep, the lift lets
        the fit slide towards "everybody is wrong together".
        """
        table, heard = self._table, self._heard
        share, several = self._shares()
        lead = np.exp(self._support - table.most(self._support))
        lead /= total(table.pair, lead, table.n_pairs)[table.pair]
        belief = lead + several[table.pair] * ((share > 1 / 3) - lead)
        own = total(table.candidate, self.independence**2, table.n_candidates)
        repeated = np.clip((self._support**2 - own) / np.maximum(self._rest(), 1e-9), 0, heard)
        true = self._by_relation(belief * repeated, belief * heard, PRECISION)
        false = self._by_relation((1 - belief) * repeated, (1 - belief) * heard, PRECISION / LIFT)
        return np.asarray(np.log(np.clip(true / false, 1, GREATEST_LIFT)))

    def _learn_precision(self, right: Floats, checked: Floats, noise: float) -> Floats:
        """The share of true claims in each record, given the true claims of each report."""
        table, records, rated = self._table, self._table.records, self.confidences.is_rated
        source, relation = records.first, records.second
        trials = total(records.of, checked * self._length, len(records))
        hits = np.clip(total(records.of, checked * right, len(records)), 0, trials)
        self.checked = total(source, trials, table.n_sources)

        # Peers are sources with about as many claims, and each counts at most once among them.
        size = total(table.reports.second, self._length, table.n_sources)
        peers = np.minimum(np.log2(size), 4).astype(np.int64)
        once = ~rated / (self.checked + WEAK)
        peer_hits, peer_trials = total(source, hits, table.n_sources) * once, self.checked * once
        everyone = np.full(5, (peer_hits.sum() + UNCHECKED) / (peer_trials.sum() + 1))
        prior = shrunk(peers, peer_hits, peer_trials, everyone, WEAK)[peers]
        prior = np.where(rated, self.confidences.mean, prior)
        self.precision = shrunk(source, hits, trials, prior, WEAK)

        # A source gets no credit for keeping to easy relations.
        pooled = (hits.sum() + UNCHECKED) / (trials.sum() + 1)
        ease = shrunk(relation, hits, trials, np.full(table.n_relations, pooled), STRONG)[relation]
        met = shrunk(source, trials * ease, trials, np.full(table.n_sources, pooled), WEAK)
        expected = np.clip(
            logit(self.precision)[source] + logit(ease) - logit(met)[source], -20, 20
        )
        gap = logit((hits + STRONG * sigmoid(expected)) / (trials + STRONG)) - expected
        return sigmoid(expected + gap**3 / (gap**2 + noise**2))

    def _object_effect(self, belief: Floats, precision: Floats, checked: Floats) -> Floats:
        """How far an object's claims about other subjects beat their sources' precision.

        Half of it counts, since those beliefs already hold the effect.
        """
        table, n = self._table, self._table.n_candidates
        weight = checked[table.reports.of] / table.n_claims[table.candidate]
        weight[self.confidences.claims] = 0
        expected = precision[table.record]
        excess = total(table.candidate, weight * (belief[table.candidate] - expected), n)
        variance = total(table.candidate, weight * expected * (1 - expected), n)
        relation, value = table.candidate_relation, table.value
        usual = shrunk(relation, excess, variance, np.zeros(table.n_relations), 1e-9)
        excess -= variance * usual[relation]
        elsewhere = np.bincount(value, excess)[value] - excess
        effect = elsewhere / (np.bincount(value, variance)[value] - variance + 1)
        return np.asarray(effect * ~self._quantities.measured / 2)

    def _omitted(self, belief: Floats, several: Floats, weight: Floats) -> Floats:
        """The evidence against each candidate from the reports of its pair that leave it out."""
        table, reports, records = self._table, self._table.reports, self._table.records
        counted = self._accompanied * several[reports.first]
        hits = counted * total(reports.of, belief[table.candidate], len(reports))
        trials = counted * total(table.pair, belief, table.n_pairs)[reports.first]
        recall = np.full(table.n_sources, (hits.sum() + 0.5) / (trials.sum() + 1))
        recall = shrunk(reports.second, hits, trials, recall, WEAK)
        recall = shrunk(records.of, hits, trials, recall[records.first], STRONG) * (1 - DOUBT)
        silence = self._voice * np.log((1 - recall) / (1 - recall * np.exp(-weight)))[records.of]
        everyone = total(reports.first, silence, table.n_pairs)[table.pair]
        return everyone - total(table.candidate, silence[reports.of], table.n_candidates)

    def _several(self, several: Floats) -> Floats:
        """The log-odds that each pair has several objects, from which reports list several."""
        table, reports = self._table, self._table.reports
        long, source = self._length > 1, reports.second

        def likelihood(case: Floats, prior: float) -> Floats:
            trials = case[reports.first]
            pooled = ((trials * long).sum() + STRONG * prior) / (trials.sum() + STRONG)
            rate = shrunk(source, trials * long, trials, np.full(table.n_sources, pooled), STRONG)
            return np.where(long, np.log(rate)[source], np.log1p(-rate)[source])

        told = likelihood(several, 0.6) - likelihood(1 - several, 0.05)
        pooled = np.full(table.n_relations, (several.sum() + 0.1) / (table.n_pairs + 1))
        share = shrunk(table.relation, several, np.ones(table.n_pairs), pooled, 1.0)
        odds = logit(share)[table.relation] + total(reports.first, self._voice * told, len(several))
        odds = np.clip(odds, -SUREST_CASE, SUREST_CASE)
        odds[table.many[table.relation]] = CERTAIN
        return np.where(table.functional[table.relation], -np.inf, odds)
