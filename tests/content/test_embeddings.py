"""The extra `embeddings`, with a real sentence model."""

import shutil
from itertools import product

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.io import sentences

MODEL = "Xenova/all-MiniLM-L6-v2"
THINGS = {
    "animal": "dog cat horse cow sheep goat tiger lion wolf bear rabbit monkey zebra deer",
    "vehicle": "car bus truck train tram taxi van tractor scooter jeep ferry limo moped jet",
}


@pytest.fixture(scope="module")
def folder():
    try:
        sentences.fetch(MODEL)
    except cobayes.InputError as error:
        pytest.skip(str(error))
    return sentences._from_hub(MODEL)


@pytest.fixture(scope="module")
def things():
    """The last three of each kind have no vote, so only their meaning can tell."""
    rows = [
        (f"{name} {n}", phrase.format(name), label, place < 11)
        for label, names in THINGS.items()
        for (place, name), (n, phrase) in product(
            enumerate(names.split()), enumerate(["a {}", "one {} went by", "the big {}", "my {}!"])
        )
    ]
    return pl.DataFrame(rows, ["item", "text", "label", "voted"], orient="row")


def votes_on(things):
    voted = things.filter("voted").select("item", "label")
    return pl.concat(voted.with_columns(assessor=name) for name in (1, 2))


def test_vectors_are_the_same_alone_and_in_a_padded_batch(folder):
    model = sentences.load(MODEL)
    together = model.embed(["A puppy.", "The interest rate rose sharply again " * 3, "A dog."])
    assert together[0] == pytest.approx(model.embed(["A puppy."])[0], abs=1e-5)
    assert together[0] @ together[2] > 0.7 > 0.2 > together[0] @ together[1]


def test_meaning_labels_unseen_words_and_each_text_is_embedded_once(
    folder, things, tmp_path, monkeypatch
):
    items, unvoted = things.select("item", "text"), things.filter(~pl.col("voted"))
    cobayes.fit(votes_on(things), items=items, embeddings=MODEL).save(tmp_path)
    applied = cobayes.apply(tmp_path, items=unvoted.select("item", "text"))
    assert np.mean((applied["label"] == unvoted["label"]).to_numpy()) > 0.9

    embedded, embed = [], sentences.SentenceModel.embed
    monkeypatch.setattr(
        sentences.SentenceModel,
        "embed",
        lambda model, texts, progress: embedded.extend(texts) or embed(model, texts, progress),
    )
    new = pl.DataFrame({"item": ["new", "blank"], "text": ["a camel", None]})
    result = cobayes.update(tmp_path, items=new)
    assert embedded == ["a camel"]
    assert result.items.filter(item="new")["label"].item() == "animal"
    assert "the embeddings of text" in result.summary["content"]


def test_a_folder_serves_until_it_is_gone(folder, things, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "model")
    result = cobayes.fit(votes_on(things), items=things.select("item", "text"), embeddings=copy)
    shutil.rmtree(copy)
    sentences.load.cache_clear()
    with pytest.raises(cobayes.InputError, match="not on this machine; put its folder back"):
        result.model.apply(items=pl.DataFrame({"item": [1], "text": ["a camel"]}))


def test_mistakes_are_named(folder, things, tmp_path):
    with pytest.raises(cobayes.InputError, match=r"needs tokenizer\.json"):
        cobayes.fit(votes_on(things), items=things.select("item", "text"), embeddings=tmp_path)
    with pytest.raises(cobayes.InputError, match="needs texts"):
        cobayes.fit(votes_on(things), embeddings=MODEL)
