"""The vote to expect on a pair."""

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.comparisons.matches import LABELS
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.io.wording import listed
from cobayes.model.observe.comparisons.kernel import DOUBT, MARGIN
from cobayes.model.observe.comparisons.votes import FIRST, SECOND
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.clusters import fit_quirks
from cobayes.model.ranking.fitting import by_voice
from cobayes.model.ranking.layer import Heard, Layer, outcomes
from cobayes.pipeline.comparisons import Tournament
from cobayes.result.comparisons.model import RankingModel
from cobayes.result.comparisons.tables import as_shown, chance_columns


def predictions_table(
    tournament: Tournament, model: RankingModel, pairs: pl.DataFrame, name: str
) -> pl.DataFrame:
    """Without an assessor it is a usual judge's vote, whom neither side nor control sways."""
    ranking, beliefs, size = tournament.ranking, tournament.beliefs, len(pairs)
    ends = np.column_stack([model.rows("items", pairs[side]) for side in ("left", "right")])
    if size and (ends < 0).all():
        raise InputError(
            f"{name}: the result has none of its items ({listed(as_text(pairs['left'][:3]))}); "
            "use the names that the votes use"
        )
    match, sign = _matches(tournament, pairs, ends), np.where(ends[:, 0] > ends[:, 1], -1, 1)
    assessors = pairs.get_column("assessor", default=pl.repeat(None, size, eager=True))
    named = assessors.is_not_null().to_numpy()
    judge = model.rows("assessors", assessors) if named.any() else np.full(size, -1)
    swaying = [control.values(pairs, name) for control in model.controls]
    columns = np.column_stack([np.full(size, float(model.sided)), *swaying])
    by_topic = _topic_gaps(model, pairs, ends)

    def margins(layer: Layer, heard: Heard) -> tuple[Floats, Floats]:
        """A match that has votes is partly known."""
        gap, doubt = layer.gaps(ends)
        margin = np.where(match < 0, gap, sign * heard.matches[match, MARGIN])
        return margin, np.where(match < 0, doubt + layer.luck, heard.matches[match, DOUBT])

    def expected(
        layer: Layer, ballots: Ballots, heard: Heard, margin: Floats, doubt: Floats, shown: Floats
    ) -> Floats:
        chances = outcomes(margin, doubt, layer.band)
        if named.any():
            taste = _tastes(layer, ballots, heard, ranking.voices.tastes, judge, ends)
            chances[named] = layer.outcomes(margin + taste, doubt, judge, shown)[named]
        return chances

    panel, (margin, doubt) = ranking.panel, margins(ranking.panel, beliefs.panel)
    lead = np.column_stack([gap := panel.gaps(ends)[0], margin - gap])
    margin = margin + by_topic / panel.unit * (match < 0)
    chances = expected(panel, tournament.parts[0], beliefs.panel, margin, doubt, columns)
    if (trusted := ranking.trusted) and beliefs.trusted:
        margin, doubt = margins(trusted, beliefs.trusted)
        margin = margin + lead @ trusted.judges.centre[-2:] + by_topic / trusted.unit * (match < 0)
        theirs = ~named | (ranking.is_trusted[judge] & (judge >= 0))
        shown, votes = np.hstack([columns, 0 * lead]), tournament.parts[1]
        chances[theirs] = expected(trusted, votes, beliefs.trusted, margin, doubt, shown)[theirs]
    elif len(tournament.matches.prompts):  # the verdict, which doubts the panel as a whole
        judged = ~named & (match >= 0)
        verdicts = ranking.verdicts(beliefs, tournament.matches.ballots.ends)[match[judged]]
        chances[judged] = as_shown(verdicts, sign[judged] < 0)
    if len(ranking.pushes.item):
        chances[:, [FIRST, SECOND]] *= np.exp(ranking.pushes.leans(judge, ends))
        chances /= chances.sum(axis=1, keepdims=True)
    group = ranking.scores.group[ends]
    keys = (name for name in ("prompt", "left", "right", "assessor") if name in pairs)
    return pairs.select(keys).with_columns(
        label=pl.Series(LABELS).gather(chances.argmax(axis=1)),
        **chance_columns(chances),
        linked=(ends >= 0).all(axis=1) & (group[:, 0] == group[:, 1]),
    )


def _matches(tournament: Tournament, pairs: pl.DataFrame, ends: Ints) -> Ints:
    """[row] the fit's match, or -1."""
    matches, prompt = tournament.matches, np.full(len(pairs), -1)
    if "prompt" in pairs and len(matches.prompts):
        prompt = matches.prompt_codes(pairs["prompt"])
    found = matches.find(np.sort(ends, axis=1), prompt)
    is_one = (prompt >= 0) | (not len(matches.prompts) and not len(matches.topics))
    return np.where(is_one, found, -1)


def _topic_gaps(model: RankingModel, pairs: pl.DataFrame, ends: Ints) -> Floats:
    """[row] what its topic adds to the gap in scores."""
    if not (model.ranking.topics and model.by and model.by in pairs):
        return np.zeros(len(pairs))
    topic = model.rows("topics", pairs[model.by])[:, None]
    shifts = model.ranking.topics.mean.reshape(-1, len(model.items)) - model.scores.mean
    return np.asarray((shifts[topic, ends] * (topic >= 0) * (ends >= 0)) @ [1, -1])


def _tastes(
    layer: Layer, ballots: Ballots, heard: Heard, leader: Ints, judge: Ints, ends: Ints
) -> Floats:
    """[row] what the judge's other votes on the two items add to the gap."""
    n_items = len(layer.scores.mean)
    residuals = by_voice(ballots, heard, layer.luck, layer.judges, leader)
    cells, mean = fit_quirks(residuals, layer.tastes, n_items)
    wanted = np.append(leader, -1)[judge, None] * n_items + ends
    place = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
    found = (cells[place] == wanted) & (ends >= 0)
    return np.asarray((mean[place] * found) @ [1, -1] * residuals.gain[leader[judge]])
