import numpy as np
import polars as pl
import pytest

GENRES = {
    "Western": "cowboy sheriff frontier saloon",
    "Horror": "ghost terror haunted scream",
    "Science fiction": "robot planet spaceship alien",
    "Comedy": "joke farce laughter prank",
    "Musical": "song dance chorus melody",
}


@pytest.fixture(scope="session")
def films(tmp_path_factory):
    """Made-up films in the Cup's files. The text tells a film's main genre from its minor one."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("films")
    kb, gold, sentences, descriptions = [], [], [], []
    for number in range(220):
        film = f"Fílm {number}"
        main, minor = map(str, rng.choice(list(GENRES), 2, replace=False))
        words = " and a ".join(rng.choice(GENRES[main].split(), 3))
        text = [f"{{}} (1990) is a {main} film about a {words}."]
        if number < 100:
            kb.append((film, main))
        else:
            text.append(f"Some have called {{}} a {minor}.")
            scores = {main: rng.binomial(7, 0.9), minor: rng.binomial(7, 0.15)}
            gold += [(film, genre, int(scores[genre])) for genre in sorted(scores)]
        sentences += [line.format(f"[{film.replace(' ', '_')}|it]") for line in text]
        descriptions.append((film, " ".join(text).format(film, "it")))

    files = {
        "genre.kb": kb + [row[:2] for row in gold],
        "genre.train": gold[:160],
        "genre.gold": gold[160:],
        "genre.pairs": [row[:2] for row in gold[160:]],
        "sentences": [[line] for line in sentences],
    }
    for name, rows in files.items():
        lines = ("\t".join(map(str, row)) + "\n" for row in rows)
        (folder / name).write_text("".join(lines), encoding="utf-8")
    table = pl.DataFrame(descriptions, schema=["subject", "text"], orient="row")
    table.write_csv(folder / "descriptions.csv")
    return folder


@pytest.fixture(scope="session")
def inputs(films):
    return {
        "train": films / "genre.train",
        "kb": films / "genre.kb",
        "sentences": films / "sentences",
    }
