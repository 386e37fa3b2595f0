"""Knowledge graphs: what follows from statements, and what they rule out.

Three folders, each of which builds on those before it:

- `terms`: which spellings mean the same thing, and an integer code for each thing
- `reasoning`: rules and constraints, applied to coded statements
- `evidence`: claims, rules and the graph's patterns as terms of a fit

`entailment` is `closure` and `check`, `knowledge` adds a graph and rules to a fit's inputs, and
`publishing` is `export`.
"""

from cobayes.graph.entailment import check, closure, examine
from cobayes.graph.knowledge import in_full, prefixes_of, spelled_as, with_knowledge
from cobayes.graph.terms.identity import unmistakable
from cobayes.io.read.rdf import read_aliases

__all__ = [
    "check",
    "closure",
    "examine",
    "in_full",
    "prefixes_of",
    "read_aliases",
    "spelled_as",
    "unmistakable",
    "with_knowledge",
]
