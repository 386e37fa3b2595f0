"""Scoring a table of items against gold labels."""

import numpy as np
import polars as pl

from cobayes.data.classes import Classes, spellings
from cobayes.data.statements import has_triples, name_items
from cobayes.data.tables import class_codes, known_answers
from cobayes.data.twins import twins_across
from cobayes.data.vocabulary import Vocabulary
from cobayes.errors import InputError
from cobayes.graph import unmistakable
from cobayes.io.read import read_numbers
from cobayes.io.read.sheet import listed
from cobayes.model.measures import average_precision, measure


def probability_columns(items: pl.DataFrame) -> list[str]:
    return [name for name in items.columns if name.startswith(("p_", "P_", "p ", "P "))]


def evaluate_labels(
    items: pl.DataFrame, gold: pl.DataFrame, known: pl.DataFrame | None, name: str, gold_name: str
) -> dict[str, float | None]:
    """The measures on the gold items that `items` has and `known` does not answer."""
    columns = probability_columns(items)
    classes = Classes(tuple(column[2:] for column in columns))
    tables = {"items": items, "gold": gold} | ({} if known is None else {"known": known})
    beside = [items] * has_triples(items)
    naming = name_items({role: unmistakable(table, beside) for role, table in tables.items()})
    named = [naming.items[table] for table in tables]
    vocabulary, codes, _ = Vocabulary().add(named)
    if naming.statements is None and (aliases := twins_across(vocabulary, codes).aliases):
        vocabulary, codes, _ = Vocabulary(aliases=aliases).add(named)
    ids, item = vocabulary.ids, codes[0]
    if (item < 0).any() or np.bincount(item).max(initial=0) > 1:
        raise InputError(f"{name}: an item is empty or repeated; give one row for each item")

    labels = spellings(gold["label"])
    if all(classes.find(label) is None for label in labels):
        raise InputError(
            f"{gold_name}: none of its labels ({listed(labels) or 'it has none'}) is among the "
            f"classes {classes}; spell the labels as the votes do"
        )
    every = classes.including(labels)  # a label that is no class has probability 0
    truth, _ = known_answers(gold["label"], codes[1], ids, every, gold_name)
    place = class_codes(pl.Series(every.names), classes)
    has_gold, given = truth >= 0, np.zeros(len(ids), bool)
    if known is not None:
        given[codes[2][(codes[2] >= 0) & (class_codes(known["label"], classes) >= 0)]] = True
    scored = (has_gold & ~given)[item]
    found = int(has_gold[item].sum())
    if not found:
        raise InputError(
            f"{gold_name}: none of its items ({listed(ids.filter(has_gold).head(3))}) is in "
            f"{name}; use the ids that the votes use"
        )
    if not scored.any():
        raise InputError(
            f"{gold_name}: all of its items were given as known answers; score on other items"
        )

    numbers = [read_numbers(items[column], name).to_numpy()[scored] for column in columns]
    probabilities = np.column_stack([*numbers, np.zeros(scored.sum())])
    if not ((probabilities >= 0).all() and np.allclose(probabilities.sum(axis=1), 1, atol=0.05)):
        raise InputError(f"{name}: {listed(columns)} must hold probabilities that add up to 1")
    place[place < 0] = len(columns)
    answers = place[truth[item[scored]]]
    figures = measure(probabilities, answers)
    if classes.are_truth_values and (true := classes.true_class()) is not None:
        figures["average_precision"] = average_precision(probabilities[:, true], answers == true)
    return figures | {
        "items": int(scored.sum()),
        "not_found": int(has_gold.sum()) - found,
        "known": found - int(scored.sum()),
    }
