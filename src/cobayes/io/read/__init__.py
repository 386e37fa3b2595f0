"""Tables and tools' exports in, tidy frames out. Start reading at `inputs`.

`votes` leads each table of votes through four stages:

1. `formats` turns a file or a data frame into a `Sheet`.
2. `exports` knows a tool's `Layout`, which says where the votes are. `detect` finds any other.
3. `extract` takes the votes out.
4. `checks` tests that they make sense. A `Doubt` becomes a refusal, with the options that work.

`comparisons` does the last three for pairs and rankings. All stages judge a column by its header
with `names`, and by its values with `cells`. `memory` carries what one table showed to the next.
`side_tables` reads features and known answers, and `table` any table with given columns.
"""

from cobayes.io.read.cells.numbers import read_numbers
from cobayes.io.read.comparisons.answers import read_pairs, read_verdicts
from cobayes.io.read.formats import Source, source_name
from cobayes.io.read.inputs import read_inputs
from cobayes.io.read.side_tables import read_labels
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
