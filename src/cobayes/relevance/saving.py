"""A trained scorer, in the folder format that `fit` also uses."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io import store
from cobayes.io.store.manifest import read_manifest
from cobayes.relevance.candidates import KnowledgeBase
from cobayes.relevance.scorer import Arrays, Tables

Folder = str | os.PathLike[str]

FORMAT = 1
"""Raise it with any change to word hashes, features or the meaning of the fitted arrays."""


@dataclass(frozen=True)
class Trained:
    model: str
    used_text: bool
    kb: KnowledgeBase
    learned: Tables  # from the text and the knowledge base
    fitted: Arrays  # from the scores

    def save(self, folder: Folder) -> None:
        options = {"scorer": self.model, "used_text": self.used_text, "scorer_format": FORMAT}
        state = store.SavedState(Inputs(), options, self.fitted, self.learned | vars(self.kb))
        with store.locked(folder):
            check_target(folder)
            store.save(folder, state, lambda views: None)

    @classmethod
    def load(cls, folder: Folder) -> Self:
        state = store.load(folder) if read_manifest(Path(folder)).generation else None
        if state is None or "scorer" not in state.options:
            raise InputError(f"{folder}: holds no scorer. Give a folder that `score --save` wrote.")
        if state.options["scorer_format"] > FORMAT:
            raise InputError(f"{folder}: saved by a newer cobayes. Upgrade cobayes.")
        learned = dict(state.tables)
        kb = KnowledgeBase(*map(learned.pop, ("facts", "types", "aliases")))
        return cls(state.options["scorer"], state.options["used_text"], kb, learned, state.arrays)


def check_target(folder: Folder) -> None:
    """Refuse a folder that holds anything but an earlier scorer."""
    store.check_target(folder)
    if read_manifest(Path(folder)).generation and "scorer" not in store.load(folder).options:
        raise InputError(f"{folder}: holds the result of `fit`. Save the scorer in another folder.")
