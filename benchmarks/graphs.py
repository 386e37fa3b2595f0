"""Measure closure, the logical model and rules in a fit.

Run: python benchmarks/graphs.py [closure] [exact] [cycles] [places] [codex] [scale] [large]
     python benchmarks/graphs.py owl --data FOLDER_OF_ONTOLOGIES
`closure` compares with the packages `reasonable` and `duckdb`, and `owl` with `owlrl`.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
import polars as pl

import cobayes
from cobayes.data import encode
from cobayes.graph import with_knowledge
from cobayes.graph.evidence import build_logic
from cobayes.inputs import TRIPLE, Inputs
from cobayes.model.logic import Program, exact, infer
from cobayes.model.maths.logodds import sigmoid
from cobayes.rdf import OWL, RDF, RDFS, XSD, rdf_suffix

# Only the two rules that the file needs, which favours DuckDB.
CLOSURE_SQL = f"""
WITH RECURSIVE
step AS (SELECT s, o FROM triples WHERE p = '{RDFS}subClassOf'),
path AS (SELECT * FROM step UNION SELECT path.s, step.o FROM path JOIN step ON path.o = step.s)
SELECT s, '{RDFS}subClassOf', o FROM path
UNION SELECT t.s, t.p, path.o FROM triples t JOIN path ON t.o = path.s WHERE t.p = '{RDF}type'
UNION SELECT * FROM triples"""


def with_duckdb(path):
    import duckdb
    import pyoxigraph

    rows = [
        (q.subject.value, q.predicate.value, q.object.value) for q in pyoxigraph.parse(path=path)
    ]
    database = duckdb.connect()
    database.register("triples", pl.DataFrame(rows, ["s", "p", "o"], orient="row"))
    return database.sql(CLOSURE_SQL).pl()


def with_reasonable(path):
    import reasonable

    reasoner = reasonable.PyReasoner()
    reasoner.load_file(str(path))
    return reasoner.reason()


def closure(data):
    """From the file to the triples in memory, best of three."""
    tools = {"cobayes": cobayes.closure, "DuckDB": with_duckdb, "reasonable": with_reasonable}
    for name, close in tools.items():
        times = []
        for _ in range(3):
            wall, cpu = time.perf_counter(), time.process_time()
            size = len(close(data / "wordnet/nouns.ttl"))
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        print(f"{name:11} {size:9,} triples {min(times)[0]:6.2f} s, {min(times)[1]:6.2f} s of CPU")


def exact_posteriors(data):
    """The error against ProbLog's posteriors."""
    for path in sorted((data / "exact").glob("*.csv")):
        table = pl.read_csv(path)
        node = {edge: i for i, edge in enumerate(table.select("subclass", "superclass").rows())}
        rules = [
            (node[a, d], [i, j], 1.0)
            for (a, b), i in node.items()
            for (c, d), j in node.items()
            if b == c
        ]
        splits = Program.of(len(node), rules)
        once = replace(splits, chained=~splits.chained, direct=np.tile([False, True], len(rules)))
        evidence = np.log(3) * (2 * table.select("vote_1", "vote_2").to_numpy() - 1).sum(axis=1)
        ours, plain = (
            (infer(p, table["prior"], evidence) - table["exact"].to_numpy()) for p in (once, splits)
        )
        print(
            f"{path.stem} {len(node):4} statements: mean {abs(ours).mean():.4f}, worst "
            f"{abs(ours).max():.3f}; counting every split, mean {abs(plain).mean():.4f}"
        )


def logic_of(items, graph=None):
    inputs = with_knowledge(Inputs(items=items), graph=graph)
    return build_logic(inputs, encode(inputs))


def cycles(data):
    """Propagation, forced on dense random graphs that are small enough to solve exactly."""
    schemas = [
        ["FunctionalProperty", "InverseFunctionalProperty"],
        ["FunctionalProperty", "SymmetricProperty"],
        ["TransitiveProperty"],
        ["TransitiveProperty", "AsymmetricProperty"],
        ["TransitiveProperty", "SymmetricProperty"],
    ]
    for kinds in schemas:
        graph = pl.DataFrame({"subject": "p", "relation": "type", "object": kinds})
        errors = []
        for random in map(np.random.default_rng, range(20)):
            edges = {(f"n{a}", "p", f"n{b}") for a, b in random.integers(6, size=(17, 2)) if a != b}
            items = pl.DataFrame(list(edges), TRIPLE, orient="row").with_columns(prior=0.4)
            others, prior = (
                random.normal(0.5, 2, len(edges)),
                np.full(len(edges), np.log(0.4 / 0.6)),
            )
            truth = sigmoid(prior + others + logic_of(items, graph).update(prior, others))
            with patch.object(exact, "BITS", 0):
                term = logic_of(items, graph).update(prior, others)
            errors.append([abs(sigmoid(prior + others + t) - truth).mean() for t in (term, 0)])
        print(" and ".join(kinds), "{:.3f}; ignoring the rules {:.3f}".format(*np.mean(errors, 0)))


def scored(result, gold):
    """The probability of true and the truth, for each item."""
    items = result.items.join(pl.read_csv(gold).rename({"label": "truth"}), on="item")
    return items["p_true"].to_numpy(), items["truth"].to_numpy()


def owl(data):
    """owlrl's inferences on named terms, alone and with individuals of random types and links."""
    import owlrl
    import rdflib

    def named(triples):
        """Less the trivial: x R x, and what is said of or with the vocabularies' own terms."""
        own = ("_:", '"', OWL, RDF, RDFS, XSD)
        return {
            (s, r, o)
            for s, r, o in triples
            if s != o and not (s.startswith(own) or o.startswith(own))
        }

    def text(graph):
        kept = (t for t in graph if all(isinstance(term, rdflib.URIRef) for term in t))
        return {tuple(map(str, triple)) for triple in kept}

    for path, size in product(sorted(filter(rdf_suffix, data.iterdir())), (0, 40)):
        graph, draw = rdflib.Graph(), Random(0)
        for quad in (
            rdflib.Dataset().parse(path).quads()
            if path.suffix == ".nq"
            else rdflib.Graph().parse(path)
        ):
            graph.add(quad[:3])
        classes, links = (
            sorted(t for t in graph.subjects(rdflib.RDF.type, kind) if isinstance(t, rdflib.URIRef))
            for kind in (rdflib.OWL.Class, rdflib.OWL.ObjectProperty)
        )
        things = [rdflib.URIRef(f"urn:thing:{number}") for number in range(size)]
        for thing in things:
            graph.add((thing, rdflib.RDF.type, draw.choice(classes)))
            graph.add((thing, draw.choice(links), draw.choice(things)))
        with tempfile.TemporaryDirectory() as scratch:
            graph.serialize(file := Path(scratch, "graph.nt"), "nt", encoding="utf-8")
            ours = named(cobayes.closure(file).filter("derived").select(TRIPLE).rows())
        given = text(graph)
        owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
        theirs = named(text(graph) - given)
        print(
            f"{path.stem:12}{size:3} individuals: {len(ours & theirs):5,} of {len(theirs):5,}, "
            f"and {len(ours - theirs)} that owlrl lacks"
        )


def bits(p, truth):
    return -np.log2(np.where(truth, p, 1 - p).clip(1e-6)).mean()


def places(data):
    """Log loss in bits by the share of the votes, as the mean of three crowds."""
    shares = (0, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1)
    print(" " * 28, *(f"{share:5.0%}" for share in shares))
    for model, rules in product(("MB2", "default"), ("no rules", "subclasses only", "schema.ttl")):
        losses = []
        for folder in sorted(data.glob("places-*")):
            votes = pl.read_csv(folder / "votes.csv", infer_schema=False)
            items = pl.read_csv(folder / "items.csv")
            if rules == "no rules":  # subclass statements among the items bring their rules along
                items = items.select("item", "topic", kind="relation")
            graph = folder / rules if rules == "schema.ttl" else None
            for share in shares:
                cast = votes[: int(share * len(votes))] if share else None
                result = cobayes.fit(cast, items=items, graph=graph, model=model)
                losses.append(bits(*scored(result, folder / "gold.csv")))
        means = np.reshape(losses, (-1, len(shares))).mean(axis=0)
        print(f"{model:8}{rules:20}", *(f"{loss:5.3f}" for loss in means))


def codex(data):
    """The trusted graph as the only evidence; then with mined rules, and with samples of 100."""
    folder = data / "codex-s"
    given = {"items": folder / "items.csv", "graph": folder / "train.tsv"}
    gold = pl.read_csv(folder / "gold.csv", infer_schema=False)
    runs = {
        "the graph": [{}],
        "and rules": [{"rules": folder / "horn.tsv"}],
        "a sample of 100": [{"sample": gold.sample(100, seed=seed)} for seed in range(10)],
    }
    for name, options in runs.items():
        figures = pl.DataFrame(
            cobayes.evaluate(cobayes.fit(**given, **more), gold) for more in options
        )
        means = (
            figures.select("average_precision", "accuracy", "log_loss").mean().row(0, named=True)
        )
        print(f"{name:16}", *(f"{measure} {value:.3f}" for measure, value in means.items()))


def large(data):
    """The command on 10,000 statements, with a trusted graph of people in communities."""
    random = np.random.default_rng(0)
    for size in (1_000_000, 10_000_000):
        person, relation = random.integers(size // 10, size=size), random.integers(50, size=size)
        thing = (person % (size // 1000) * (relation + 1) + random.zipf(2, size) % 99) % (
            size // 50
        )
        rows = pl.DataFrame({"subject": person, "relation": relation, "object": thing})
        rows = rows.select(
            pl.format(f"http://example.org/{name[0]}{{}}", name).alias(name) for name in TRIPLE
        )
        with tempfile.TemporaryDirectory() as scratch:
            rows[:10_000].write_parquet(f"{scratch}/items.parquet")
            rows[10_000:].write_parquet(f"{scratch}/graph.parquet")
            command = ["fit", "--items", "items.parquet", "--graph", "graph.parquet", "-o", "out"]
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "cobayes", *command],
                cwd=scratch,
                check=True,
                capture_output=True,
            )
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
        print(f"{size:10,} triples: {time.perf_counter() - start:5.1f} s, peak {peak:.1f} GB")


def scale(data):
    """A taxonomy of uncertain statements: each class's parent, third ancestor and root."""
    for classes in (25_000, 170_000, 650_000):
        child = ancestor = np.arange(1, classes)
        pairs = []
        while len(child):
            ancestor = (ancestor - 1) // 5
            pairs.append(pl.DataFrame({"subject": child, "object": ancestor}))
            child, ancestor = child[ancestor > 0], ancestor[ancestor > 0]
        pairs = [pairs[0], pairs[2], pl.concat(pairs[3:]).filter(object=0)]
        items = pl.concat(pairs).cast(pl.String).with_columns(relation=pl.lit("subClassOf"))
        others = np.random.default_rng(0).normal(1, 2, len(items))
        start = time.process_time()
        logic = logic_of(items)
        built = time.process_time()
        logic.update(np.zeros(len(items)), others)
        derivations = len(logic.model.program.head) - len(logic.model.leak)
        print(
            f"{len(items):9,} statements, {derivations:10,} derivations: grounding "
            f"{built - start:5.1f} s, a sweep {time.process_time() - built:5.2f} s of CPU, peak "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"
        )


if __name__ == "__main__":
    parts = {
        "closure": closure,
        "exact": exact_posteriors,
        "cycles": cycles,
        "places": places,
        "codex": codex,
        "scale": scale,
        "large": large,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parts["owl"] = owl
    parser.add_argument("--data", type=Path, default=Path("../shared/data/graphs"))
    arguments = parser.parse_args()
    for part in arguments.parts:
        print(f"\n{part}: {parts[part].__doc__}")
        parts[part](arguments.data)
