"""The regressions and the sketches, against brute force."""

import numpy as np
import polars as pl
import pytest

from cobayes.model.content import Origin
from cobayes.model.content.duplicates import groups_of, originals
from cobayes.model.content.numbers import Numbers
from cobayes.model.content.reading import learn, read
from cobayes.model.content.words import Words, _squares
from cobayes.pipeline.content import texts_of

TEXT = Origin("text", ("text",))


def words_of(texts):
    return Words.of(texts_of(pl.Series(texts)), 5)


def kernel_of(coded):
    if isinstance(coded, Numbers):
        return coded.features(slice(None)) @ coded.features(slice(None)).T
    dense = coded.times(np.eye(len(coded.coding.texts), dtype=np.float32))
    products = dense * _squares(coded.coding) @ dense.T
    np.fill_diagonal(products, 1)
    return products


@pytest.mark.parametrize("kind", ["words", "numbers"])
def test_each_fold_is_the_ridge_regression_without_it(corpus, kind):
    rng, rows = np.random.default_rng(0), np.arange(40)
    numbers = rng.normal(size=(40, 9))
    coded = words_of(corpus(40).items["text"]) if kind == "words" else Numbers.of(numbers)
    targets, folds, products = (
        rng.normal(size=(40, 2)),
        (rows % 3).astype(np.int8),
        kernel_of(coded),
    )
    weights = coded.ridge(rows, targets, folds, 3, 3.0)
    for fold in range(3):
        rest, own = folds != fold, folds == fold
        duals = np.linalg.solve(products[rest][:, rest] + 3 * np.eye(rest.sum()), targets[rest])
        found = coded.times(np.ascontiguousarray(weights[:, fold]))[own]
        assert found == pytest.approx(products[own][:, rest] @ duals, abs=1e-3)


def test_no_target_reaches_its_own_score_or_its_near_duplicates(reviews):
    texts = reviews.items["text"]
    material = {TEXT: texts_of(pl.concat([texts, texts.head(50).str.to_uppercase() + " (copy)"]))}
    truth = np.append(reviews.truth, reviews.truth[:50])
    swapped = truth.copy()
    one, other = 0, int(np.argmax(truth != truth[0]))
    swapped[[one, other + 600]] = truth[[other + 600, one]]  # the mean stays as it is
    reader, before = learn(material, np.arange(650), np.eye(3)[truth])
    after = learn(material, np.arange(650), np.eye(3)[swapped])[1]
    moved = np.abs(after.blocks - before.blocks)[0].max(axis=1)
    assert (reader.folds[:50] == reader.folds[600:]).all()
    assert moved[[one, other, one + 600, other + 600]].max() < 0.03
    assert read(reader, material, np.ones(650, bool)).blocks == pytest.approx(before.blocks)


def test_sketches_find_copies_and_ignore_a_shared_template(corpus):
    texts = corpus(200, telling=0).items["text"]
    template = "Read the following review with care, and say whether it is good or bad. " * 3
    sketches = words_of(template + pl.concat([texts, texts.head(20) + " again"])).sketches
    assert groups_of([sketches]).tolist() == [*range(200), *range(20)]
    assert originals(sketches[200:].copy(), sketches[10:200].copy()).tolist() == [-1] * 10 + [
        *range(10)
    ]


def test_equal_texts_are_one_group_however_many_and_empty_ones_are_none():
    sketches = words_of(["the same thing"] * 90 + ["", " "]).sketches
    assert groups_of([sketches]).tolist() == [0] * 90 + [90, 91]


def test_rows_of_numbers_are_copies_only_if_very_close():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(100, 30))
    near, far = (rows[:10] + noise * rng.normal(size=(10, 30)) for noise in (0.03, 0.8))
    groups = groups_of([Numbers.of(np.vstack([rows, near, far])).sketches])
    assert groups.tolist() == [*range(100), *range(10), *range(110, 120)]
