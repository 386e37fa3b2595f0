"""A posted vote or comparison, and who may cast it."""

import json
from typing import Annotated, NamedTuple

from fastapi import Request
from pydantic import AliasChoices, BaseModel, ConfigDict, Discriminator, Field, Tag

from cobayes.data.comparisons.matches import OWN
from cobayes.serve import limits
from cobayes.serve.limits import Refusal
from cobayes.serve.owner import people
from cobayes.serve.routes.bodies import Id, Label, Share, Strict
from cobayes.serve.snapshots import Snapshot
from cobayes.serve.snapshots.comparisons import Preferences, subject_of


class Vote(Strict):
    item: Id
    assessor: Id | None = Field(None, description="A voter may leave out their own name.")
    label: Label
    confidence: Share | None = None


class Comparison(BaseModel):
    """It may also have the other columns of the result's votes, such as a topic."""

    model_config = ConfigDict(extra="allow")

    left: Id = Field(validation_alias=AliasChoices("left", "model_a"))
    right: Id = Field(validation_alias=AliasChoices("right", "model_b"))
    assessor: Id | None = None
    winner: Id = Field(description="left, right, tie, neither, or one of the two items.")
    prompt: Id | None = None


def _shape(row: object) -> str:
    return "comparison" if isinstance(row, dict) and "winner" in row else "vote"


Ballot = Annotated[
    Annotated[Vote, Tag("vote")] | Annotated[Comparison, Tag("comparison")], Discriminator(_shape)
]


class Entry(NamedTuple):
    assessor: str
    subject: str
    answer: object
    confidence: float | None = None
    details: str | None = None


def entry_of(request: Request, snapshot: Snapshot, vote: Vote | Comparison, occasion: str) -> Entry:
    """Comparisons without a prompt may well repeat, so each `occasion` is a vote of its own."""
    name, form = assessor_of(request, vote.assessor), snapshot.form
    takes_pairs = isinstance(form, Preferences) and request.user == people.OWNER
    if isinstance(vote, Comparison) != takes_pairs:
        fields = "left, right, assessor and winner" if takes_pairs else "item, assessor and label"
        raise Refusal(422, f"A vote here has {fields}.")
    if isinstance(vote, Vote):
        return Entry(name, vote.item, vote.label, vote.confidence)
    if vote.left == vote.right:
        raise Refusal(422, f"{vote.left!r:.80} is compared with itself.")
    votes, more = snapshot.result.inputs.votes, vote.model_extra or {}
    for column, cell in more.items():
        if votes is None or column not in votes or column in OWN:
            raise Refusal(422, f"The result's votes have no column {column!r:.80}.")
        is_number = type(cell) in (int, float) and abs(cell) <= limits.NUMBER
        is_text = isinstance(cell, str) and len(cell) <= limits.NAME
        if not (is_number if votes.schema[column].is_numeric() else is_text):
            raise Refusal(422, f"{cell!r:.80} does not suit the column {column}.")
    subject = subject_of(vote.left, vote.right, vote.prompt, *[occasion] * (vote.prompt is None))
    winner = Preferences.verdict(vote.winner, vote.left, vote.right)
    return Entry(name, subject, winner, None, json.dumps(more) if more else None)


def assessor_of(request: Request, name: str | None) -> str:
    if request.user != people.OWNER and name not in (None, request.user):
        raise Refusal(403, f"You can only vote as {request.user}.")
    if request.user == people.OWNER and name is None:
        raise Refusal(422, "Name the assessor.")
    return str(name or request.user)
