"""Tables and tools' exports in, tidy frames out.

`formats` turns a source into sheets. `exports` and `guess` say where a sheet's votes are, as a
`layout`; `take` takes them out; `sense` and `labels` test them, and `hints` words a refusal.
`memory` carries what one table showed to the next. `beside` reads the other tables, and `assemble`
puts it all into `Inputs`.
"""

from cobayes.io.read.assemble import read_inputs
from cobayes.io.read.beside import read_labels
from cobayes.io.read.comparisons.answers import read_pairs, read_verdicts
from cobayes.io.read.formats import Source, source_name
from cobayes.io.read.numbers import read_numbers
from cobayes.io.read.table import read_table

__all__ = [
    "Source",
    "read_inputs",
    "read_labels",
    "read_numbers",
    "read_pairs",
    "read_table",
    "read_verdicts",
    "source_name",
]
