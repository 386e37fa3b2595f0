"""From inputs to a ranking."""

from dataclasses import dataclass, replace
from functools import cached_property

from cobayes.backends import Backend
from cobayes.compute import Progress
from cobayes.data.comparisons.controls import Control
from cobayes.data.comparisons.matches import OWN, Matches, encode_matches
from cobayes.data.tables import source
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.io.read.sheet import listed
from cobayes.io.store.parts import gathered
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.fitting import Run
from cobayes.model.ranking.ranking import Beliefs, Ranking, rank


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
    named = (Control.of(name, inputs.votes, source(inputs, "votes")) for name in options.control)
    controls, by = tuple(dict.fromkeys(named)), _topic_column(inputs, options.by)
    matches = encode_matches(inputs, controls, by)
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
    found = [name for name in free if name.lower().removesuffix(" (column)") == by.lower()]
    if not found:
        raise InputError(
            f"--by {by}: {source(inputs, 'votes')} has no such column of topics; "
            + (f"choose among {listed(free, 12)}" if free else "add one")
        )
    return by if by in found else found[0]


def _refuse_options(inputs: Inputs, options: Options) -> None:
    given = {
        name: getattr(inputs, name) is not None for name in ("prior", "claims", "graph", "rules")
    }
    plain = replace(Options(), sweeps=options.sweeps, format=options.format)
    plain = replace(plain, control=options.control, by=options.by, abstain=options.abstain)
    given |= {name: value != getattr(plain, name) for name, value in vars(options).items()}
    if stray := [name for name, is_given in given.items() if is_given]:
        raise InputError(f"--{stray[0]} is not for comparisons; leave it out")
