import csv
import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobayes.model.logic import LogicModel, Program, exact, infer
from cobayes.model.logic.shares import shares
from cobayes.model.maths.logodds import sigmoid


def brute_force(program, leak, evidence):
    """Sum over every outcome of every leak and derivation."""
    bodies = np.split(program.premises, program.starts[1:-1])
    rules = list(zip(program.head, bodies, program.chance, strict=False))
    rules += [(node, np.zeros(0, int), chance) for node, chance in enumerate(leak)]
    mass, total = np.zeros(program.n_nodes), 0.0
    for fired in itertools.product(*[[True] if c == 1 else [True, False] for *_, c in rules]):
        true = np.zeros(program.n_nodes, bool)
        for _ in range(program.n_nodes):
            for head, body, _ in itertools.compress(rules, fired):
                true[head] |= true[body].all()
        if not program.groups.broken(true).any():
            weight = np.prod([c if on else 1 - c for (*_, c), on in zip(rules, fired, strict=True)])
            weight *= np.exp(true[: len(leak)] @ evidence)
            mass, total = mass + weight * true, total + weight
    return mass / total


@pytest.fixture
def propagating(monkeypatch):
    """No component is small enough to be solved exactly."""
    monkeypatch.setattr(exact, "BITS", 0)


@st.composite
def programs(draw):
    n = draw(st.integers(2, 6))
    node = st.integers(0, n - 1)
    body = st.lists(node, min_size=1, max_size=3, unique=True)
    rules = draw(st.lists(st.tuples(node, body, st.sampled_from([1.0, 1.0, 0.6])), max_size=5))
    exclusive = st.lists(st.lists(node, min_size=2, unique=True), max_size=2)
    listed = draw(st.integers(1, n))
    leak = draw(st.lists(st.floats(0.05, 0.95), min_size=listed, max_size=listed))
    evidence = draw(st.lists(st.floats(-4, 4), min_size=listed, max_size=listed))
    return Program.of(n, rules, draw(exclusive)), leak, np.array(evidence)


def paths(edges):
    """Transitivity over these edges, which include their own closure."""
    node = {edge: i for i, edge in enumerate(edges)}
    rules = [
        (node[a, d], [node[a, b], node[c, d]], 1.0)
        for a, b in edges
        for c, d in edges
        if b == c and a != d
    ]
    program = Program.of(len(edges), rules)
    return replace(program, chained=~program.chained, direct=np.tile([False, True], len(rules)))


@settings(max_examples=60)
@given(programs())
def test_small_programs_are_exact(case):
    assert infer(*case) == pytest.approx(brute_force(*case), abs=1e-9)


@pytest.mark.parametrize("taken", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_propagation_is_exact_on_a_tree(propagating, seed, taken):
    rules = [(3, [0, 1], 0.8), (3, [2], 1.0), (4, [3], 0.5)]
    program = Program.of(9, rules, [[4, 5, 6], [0, 7]])
    groups = replace(program.groups, guard=np.array([8, -1]), taken=np.array([taken, False]))
    program, random = replace(program, groups=groups), np.random.default_rng(seed)
    leak, evidence = random.uniform(0.1, 0.9, 9), random.normal(0, 2, 9)
    model = LogicModel(program, leak)
    model.update(np.zeros(9), evidence)
    assert model.n_exact == 0
    expected = brute_force(program, leak, model.evidence)
    assert sigmoid(model.belief) == pytest.approx(expected, abs=1e-5)


def test_on_a_tree_the_shares_add_up_to_the_message():
    program = Program.of(6, [(3, [0, 1], 0.8), (3, [2], 0.4)], [[3, 4, 5]])
    model = LogicModel(program, np.full(6, 0.3))
    message = model.update(np.zeros(6), np.array([1.0, 2, -1, 0.5, 1, -2]))
    found = shares(model)
    assert model.leak + np.bincount(found.node, found.log_odds) == pytest.approx(message, abs=1e-5)


@pytest.mark.parametrize(("nodes", "expected"), [(3, 0.363), (4, 0.438852)])
def test_reachability_in_a_complete_graph(nodes, expected):
    edges = list(itertools.permutations(range(nodes), 2))
    assert infer(paths(edges), [0.3] * len(edges)) == pytest.approx(expected, abs=1e-6)


def test_a_large_complete_graph_does_not_prove_itself():
    edges = list(itertools.permutations(range(8), 2))
    # A path needs one of the 7 edges out of its start, so its probability is below this.
    reached = infer(paths(edges), [0.1] * 56)
    assert np.ptp(reached) < 1e-9
    assert 0.15 < reached[0] < 1 - 0.9**7


@pytest.mark.parametrize("chance", [1.0, 0.9])
def test_a_long_ring_with_one_entry_gains_nothing(chance):
    ring = Program.of(200, [((i + 1) % 200, [i], chance) for i in range(200)])
    assert infer(ring, [0.2])[:3] == pytest.approx([0.2, 0.2 * chance, 0.2 * chance**2])


def test_a_long_path_counts_once():
    edges = sorted(itertools.combinations(range(15), 2), key=lambda edge: edge[1] - edge[0])
    assert infer(paths(edges), [0.9] * 14)[-1] == pytest.approx(0.9**14)


def test_statements_that_imply_each_other_agree(propagating):
    program = Program.of(2, [(0, [1], 1.0), (1, [0], 1.0)])
    case = program, [0.3, 0.4], np.array([3.0, -2.0])
    assert infer(*case) == pytest.approx(brute_force(*case))


def test_a_group_of_thousands_is_exact():
    evidence = np.random.default_rng(0).normal(0, 3, 5000)
    odds = np.exp(evidence)
    found = infer(Program.of(5000, at_most_one=[range(5000)]), [0.5] * 5000, evidence)
    assert found == pytest.approx(odds / (1 + odds.sum()), abs=1e-9)


@pytest.mark.parametrize("bits", [0, exact.BITS])
@pytest.mark.parametrize("evidence", [(60, 30), (1000, 90), (5000, 5000), (-900, 40)])
def test_overwhelming_evidence_still_obeys_a_group(monkeypatch, bits, evidence):
    monkeypatch.setattr(exact, "BITS", bits)
    model, others = (
        LogicModel(Program.of(2, at_most_one=[[0, 1]]), np.full(2, 0.5)),
        np.array(evidence),
    )
    term = model.update(np.zeros(2), others.astype(float))
    assert np.isfinite(term).all()
    assert sigmoid(others + term).sum() == pytest.approx(1)


@pytest.mark.parametrize("size", [2, 100])
def test_the_leak_is_learned_though_groups_make_truth_rare(size):
    random, groups, leak = np.random.default_rng(1), 40_000 // size, 0.7 / size
    odds = np.r_[1, np.full(size, leak / (1 - leak))]
    winner = random.choice(size + 1, groups, p=odds / odds.sum()) - 1
    true = (winner[:, None] == np.arange(size)).ravel()
    others = 3 * random.normal(np.where(true, 1.5, -1.5), 1)
    program = Program.of(len(true), at_most_one=np.arange(len(true)).reshape(groups, size).tolist())
    model = LogicModel(program, np.full(len(true), np.nan))
    for _ in range(15):
        model.update(np.full(len(true), -2.0), others)
    grid = np.linspace(-7, 1, 801)
    ratios = np.exp(others).reshape(groups, size).sum(axis=1)
    fit = np.log1p(np.outer(np.exp(grid), ratios)).sum(axis=1) - groups * np.log1p(
        size * np.exp(grid)
    )
    assert model.leak[0] == pytest.approx(grid[np.argmax(fit - (grid + 2) ** 2 / 2.5)], abs=0.03)


def test_without_evidence_the_leak_stays_at_the_class_prior():
    model = LogicModel(Program.of(4, [(2, [0, 1], 1.0)], [[2, 3]]), np.full(4, np.nan))
    for _ in range(5):
        model.update(np.full(4, 0.7), np.zeros(4))
    assert model.leak == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("size", "bound"), [(10, 1e-7), (15, 0.02), (20, 0.02), (30, 0.02), (50, 0.02)]
)
def test_close_to_problog(shared, size, bound):
    with (shared / f"data/graphs/exact/animals-{size}.csv").open() as file:
        rows = list(csv.DictReader(file))
    votes = np.array([[row["vote_1"], row["vote_2"]] for row in rows]) == "true"
    program = paths([(row["subclass"], row["superclass"]) for row in rows])
    leak, evidence = [float(row["prior"]) for row in rows], np.log(3) * (2 * votes - 1).sum(axis=1)
    error = infer(program, leak, evidence) - [float(row["exact"]) for row in rows]
    assert np.abs(error).mean() < bound
