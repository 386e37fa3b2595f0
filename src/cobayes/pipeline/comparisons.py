"""From inputs to a ranking."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cobayes.backends import Backend
from cobayes.compute import Progress
from cobayes.data.comparisons.controls import SIDES, Control
from cobayes.data.comparisons.matches import OWN, Matches, encode_matches
from cobayes.data.comparisons.merging import among, match_keys
from cobayes.data.ids.vocabulary import MISSING
from cobayes.data.sampling import not_random
from cobayes.data.tables import source
from cobayes.errors import InputError
from cobayes.inputs import BATCH, Inputs, Options
from cobayes.io.store.parts import gathered
from cobayes.io.wording import listed
from cobayes.memory import FEWER_MATCHES, require_memory
from cobayes.model.observe.comparisons.votes import TIE
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.fitting import Run
from cobayes.model.ranking.ranking import SAMPLED, Beliefs, Ranking, rank

_VOTE_BYTES = 300  # that a fit and its saving add
_CORRECTIONS = 20  # trusted votes, of which not one agreeing shows that they were picked


@dataclass(frozen=True)
class Tournament:
    """A fit of comparisons, with the data that give its codes their names."""

    inputs: Inputs
    matches: Matches
    controls: tuple[Control, ...]
    by: str | None
    ranking: Ranking
    beliefs: Beliefs

    @cached_property
    def parts(self) -> tuple[Ballots, Ballots]:
        return self.ranking.parts(self.matches.ballots)


def run_tournament(
    inputs: Inputs, options: Options, backend: Backend, progress: Progress
) -> Tournament:
    progress("Encoding", 0, 1)
    _refuse_options(inputs, options)
    inputs = whole(inputs)
    assert inputs.votes is not None
    work = f"{source(inputs, 'votes')}: a fit of {len(inputs.votes):,} comparisons"
    require_memory(len(inputs.votes) * _VOTE_BYTES, work, FEWER_MATCHES)
    named = (Control.of(name, inputs.votes, source(inputs, "votes")) for name in options.control)
    controls, by = tuple(dict.fromkeys(named)), _topic_column(inputs, options.by)
    matches = encode_matches(inputs, controls, by)
    _refuse_picked(inputs, matches)
    _refuse_corrections(inputs, matches)
    run = Run(backend.spread, options.sweeps, progress)
    return Tournament(inputs, matches, controls, by, *rank(matches.ballots, matches.trusted, run))


def whole(inputs: Inputs) -> Inputs:
    """With the votes that a cluster read in this process, which sorts them into matches."""
    return gathered(inputs) if inputs.parts else inputs


def _topic_column(inputs: Inputs, by: str | None) -> str | None:
    assert inputs.votes is not None
    if by is None:
        return None
    free = [name for name in inputs.votes.columns if name not in OWN or name == "prompt"]
    free = [name for name in free if not name.endswith(SIDES)]
    found = [name for name in free if name.lower().removesuffix(" (column)") == by.lower()]
    if not found:
        raise InputError(
            f"--by {by}: {source(inputs, 'votes')} has no such column of topics; "
            + (f"choose among {listed(free, 12)}" if free else "add one")
        )
    return by if by in found else found[0]


def _refuse_picked(inputs: Inputs, matches: Matches) -> None:
    """Corrections that were given as a sample would turn the whole ranking round."""
    sample, votes = matches.answers(SAMPLED), matches.votes
    if inputs.draws is not None and len(sample.match):
        drawn = among(match_keys(matches.names(sample.match)), inputs.draws.drop(BATCH))
        sample = sample.take(~drawn)
    if not len(sample.match):
        return
    agreed, decided = _agreement(sample, votes)
    if decided >= 5 and agreed <= (decided - 2) / 4:
        fault = f"{decided - agreed} of its {len(sample.match)} answers contradict the votes"
        raise not_random(source(inputs, "sample"), fault)


def _refuse_corrections(inputs: Inputs, matches: Matches) -> None:
    """So would those of a trusted judge. Even a contrary panel agrees with one now and then."""
    if not (matches.trusted.any() and len(matches.prompts)):
        return
    votes = matches.votes.take(matches.prompt[matches.votes.match] != MISSING)
    theirs = matches.trusted[votes.judge]
    agreed, decided = _agreement(votes.take(theirs), votes.take(~theirs))
    if decided >= _CORRECTIONS and agreed < decided / _CORRECTIONS:
        raise InputError(
            f"{source(inputs, 'votes')}: {decided - agreed} of {decided} trusted votes contradict "
            "the other judges. If they are corrections, give them with --known, and not as votes. "
            "Otherwise check that left and right mean the same in both"
        )


def _agreement(answers: Ballots, votes: Ballots) -> tuple[int, int]:
    """How many `answers` side with the `votes` on their match, and how many take a side at all."""
    lead = np.bincount(votes.match, TIE - votes.label, len(votes.prompt))
    agreement = lead[answers.match] * (TIE - answers.label)
    return int(np.count_nonzero(agreement > 0)), int(np.count_nonzero(agreement))


def _refuse_options(inputs: Inputs, options: Options) -> None:
    given = {
        name: getattr(inputs, name) is not None for name in ("prior", "claims", "graph", "rules")
    }
    plain = replace(Options(), sweeps=options.sweeps, format=options.format)
    plain = replace(plain, control=options.control, by=options.by, abstain=options.abstain)
    given |= {name: value != getattr(plain, name) for name, value in vars(options).items()}
    if stray := [name for name, is_given in given.items() if is_given]:
        raise InputError(f"--{stray[0]} is not for comparisons; leave it out")
