"""What an item's true answer would settle: its own entropy and, through the rules, that of others.

Settling statement i removes about the share corr(i, j)² of j's entropy. Beliefs answer a small
nudge to the evidence in proportion to their covariances, so nudging all statements at once, with
random signs, gives every Σⱼ corr(i, j)² H(j) in a few solves (Hutchinson's estimator).
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.result.ask.information import entropy

if TYPE_CHECKING:
    from cobayes.graph.evidence import Logic
    from cobayes.model.logic import Program

_CERTAIN = 1e-9  # bits
_SHARPNESS = 1.5  # halfway from trust's tempering to a crowd that shares no errors
_SETTLED = 3.0  # log-odds beyond which a statement no longer ties others together
_NUDGE = 0.02  # in log-odds, about
_PROBES, _FEWEST_PROBES = 32, 6
_SWEEPS, _FEWEST_SWEEPS = 10, 3
_MESSAGES = 10_000_000  # for all probes together; a larger program gets rougher figures


class Stakes(NamedTuple):
    """Each [item]. Answers within one pool draw on the same uncertainty."""

    bits: Floats
    own: Floats  # the item's entropy
    pool: Ints

    @classmethod
    def of_table(cls, table: pl.DataFrame) -> "Stakes":
        return cls(*(column.to_numpy(writable=True) for column in table))


def stakes_of(beliefs: Floats, logic: "Logic | None") -> Stakes:
    own = entropy(beliefs.T)
    bits, pool = own.copy(), np.arange(len(own))
    if logic and len(items := logic.items):
        model = logic.model
        bits[items] += _hanging(logic, beliefs[items].prod(axis=1), own[items])
        pool[items] = len(own) + _pools(model.core, model.belief[model.nodes])[logic.node]
        bits = np.minimum(bits, np.bincount(pool, own)[pool])
    return Stakes(np.where(own > _CERTAIN, bits, 0.0), own, pool)


def reducible(beliefs: Floats, voted: Bools) -> Floats:
    """[item, class] without the doubt that comes of shared errors, which no vote removes."""
    odds = beliefs ** np.where(voted, _SHARPNESS, 1.0)[:, None]
    return np.asarray(odds / np.einsum("jt->j", odds)[:, None])


def _hanging(logic: "Logic", variance: Floats, own: Floats) -> Floats:
    """The bits of other statements that hang on each of the items that rules touch."""
    model, node = logic.model, logic.node
    sweeps = int(np.clip(_MESSAGES // (_PROBES * model.work + 1), _FEWEST_SWEEPS, _SWEEPS))
    probes = int(np.clip(_MESSAGES // (sweeps * model.work + 1), _FEWEST_PROBES, _PROBES))
    size = _NUDGE * np.sqrt(own / np.maximum(variance, 1e-12))

    def messages(nudge: Floats) -> Floats:
        belief = model.nudged(np.bincount(node, nudge, len(model.nodes)).astype(float), sweeps)
        return np.asarray(np.clip(belief[node], -1e3, 1e3) - nudge)

    random, calm = np.random.default_rng(0), messages(0 * size)
    squares = sum(
        (messages(random.choice([-1, 1], len(size)) * size) - calm) ** 2 for _ in range(probes)
    )
    return np.asarray(squares * variance / (probes * _NUDGE**2))


def _pools(program: "Program", belief: Floats) -> Ints:
    """[node] its component, once settled premises and the derivations they rule out are gone."""
    from cobayes.model.logic.topology import components
    from cobayes.model.maths.grouped import runs_of

    false = belief[program.premises] < -_SETTLED
    failing = np.bincount(runs_of(program.starts), false, len(program.head))
    program = program.take(np.flatnonzero(failing == 0))
    heads, true = program.head[runs_of(program.starts)], belief[program.premises] > _SETTLED
    return components(replace(program, premises=np.where(true, heads, program.premises)))
