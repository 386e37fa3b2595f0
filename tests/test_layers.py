"""The architecture: imports only lead down, and never in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import cobayes

ROOT = Path(cobayes.__file__).parent
LAYERS = [
    {"errors", "memory", "compute", "inputs", "rdf"},
    {"model"},
    {"io", "data"},
    {"graph"},
    {"backends"},
    {"pipeline", "simulation"},
    {"result", "evaluation", "relevance"},
    {"api", "demo"},
    {"serve"},
    {"", "crowdkit"},
    {"cli", "__main__"},
]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    .removesuffix("__init__")
    .rstrip("."): path
    for path in ROOT.rglob("*.py")
}


def imports(node):
    """The package's modules that `node` imports when it runs, inside functions too."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "cobayes":
        package = node.module.removeprefix("cobayes").lstrip(".")
        for name in (f"{package}.{alias.name}".lstrip(".") for alias in node.names):
            yield name if name in FILES else package
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


GRAPH = {name: set(imports(ast.parse(path.read_text("utf-8")))) for name, path in FILES.items()}


def layer(module):
    return next(n for n, names in enumerate(LAYERS) if module.split(".")[0] in names)


def test_imports_only_lead_down():
    assert not [(a, b) for a, needs in GRAPH.items() for b in needs if layer(b) > layer(a)]


def test_there_is_no_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(FILES)


def test_files_know_nothing_of_the_model():
    assert not [(a, b) for a in GRAPH for b in GRAPH[a] if a[:3] == "io." and b[:5] == "model"]


def test_no_two_saved_classes_share_a_name():
    nodes = (node for path in FILES.values() for node in ast.parse(path.read_text("utf-8")).body)
    classes = (node for node in nodes if isinstance(node, ast.ClassDef))
    names = [each.name for each in classes if "saved" in map(ast.unparse, each.decorator_list)]
    assert "Fit" in names
    assert len(set(names)) == len(names)
