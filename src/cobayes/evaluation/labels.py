"""Scoring a table of items against gold labels."""

import numpy as np
import polars as pl

from cobayes.data.labels.classes import Classes, spellings
from cobayes.data.tables import class_codes, known_answers
from cobayes.errors import InputError
from cobayes.evaluation.matching import Match
from cobayes.io.read import read_numbers
from cobayes.io.wording import listed
from cobayes.model.maths.measures import average_precision, measure


def probability_columns(items: pl.DataFrame) -> list[str]:
    return [name for name in items.columns if name.startswith(("p_", "P_", "p ", "P "))]


def evaluate_labels(match: Match) -> dict[str, float | None]:
    items, name, gold_name = match.items, match.name, match.gold_name
    columns = probability_columns(items)
    classes, labels = Classes(tuple(column[2:] for column in columns)), spellings(match.labels)
    if all(classes.find(label) is None for label in labels):
        raise InputError(
            f"{gold_name}: none of its labels ({listed(labels) or 'it has none'}) is among the "
            f"classes {classes}; spell the labels as the votes do"
        )
    every = classes.including(labels)  # a label that is no class has probability 0
    truth, _ = known_answers(match.labels, match.answered, match.ids, every, gold_name)
    scored, counts = match.scored(truth >= 0)

    numbers = [read_numbers(items[column], name).to_numpy()[scored] for column in columns]
    probabilities = np.column_stack([*numbers, np.zeros(scored.sum())])
    if not ((probabilities >= 0).all() and np.allclose(probabilities.sum(axis=1), 1, atol=0.05)):
        raise InputError(f"{name}: {listed(columns)} must hold probabilities that add up to 1")
    place = class_codes(pl.Series(every.names), classes)
    place[place < 0] = len(columns)
    answers = place[truth[match.item[scored]]]
    figures = measure(probabilities, answers)
    if classes.are_truth_values and (true := classes.true_class()) is not None:
        figures["average_precision"] = average_precision(probabilities[:, true], answers == true)
    return figures | counts
