"""CSV and its kin, as a grid of text cells."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import zip_longest

import polars as pl

from cobayes.read import limits
from cobayes.read.sheet import Sheet

_SEPARATORS = "\t;,|"  # in a tie, a comma is the likelier to be part of a cell
_QUOTED_CELL = re.compile(r'"(?<![^\t;,|\r\n ]")(?:[^"]++|"")*+(?:"(?![^\t;,|\r\n])|\Z)')

# Only a writer that quotes leaves a doubled quote inside a word, or quotes a whole row.
_QUOTING = re.compile(rb'[^\t\n]""|""[^\t\r\n]|\A"[^\t]*"\t"')


def read_cells(data: bytes, sheet: Sheet, *, plain_quotes: bool) -> bool:
    """Set `sheet.frame` to the cells, header included; return whether the rows' lengths differ.

    With `plain_quotes`, quotes between tabs are part of the text, unless a writer added them.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
    if hint := re.match(rb'"?sep=([\t -~])"?[\t;,]*\r?\n', data):
        data = data[hint.end() :]
    sample = data[:30_000].decode(errors="ignore")
    separator = hint[1].decode() if hint else _separator(sample)
    quoted = not (plain_quotes and separator == "\t" and b'"' in data and not _QUOTING.search(data))

    # Polars is ten times quicker, but knows neither a lone CR nor a blank before a quote.
    if not re.search(r"\r[^\n]", sample) and f'{separator} "' not in sample:
        with suppress(pl.exceptions.PolarsError, OSError):
            sheet.frame = pl.read_csv(
                data,
                has_header=False,
                infer_schema=False,
                separator=separator,
                quote_char='"' if quoted else None,
                null_values="" if b'"' in data else None,
            )
            return False
    rows = _rows(data.decode(), separator, quoted, separator == "\t" or plain_quotes, sheet)
    columns = (pl.Series(cells, dtype=pl.String).replace("", None) for cells in zip_longest(*rows))
    sheet.frame = pl.DataFrame({str(place): cells for place, cells in enumerate(columns)})
    return True


def _separator(sample: str) -> str:
    """The separator that most of the first rows have outside quotes, and most regularly.

    `csv.Sniffer` gives up on a title row, and takes decimal commas for separators.
    """
    lines = _QUOTED_CELL.sub("", sample).splitlines()[:40]

    def fit(separator: str) -> tuple[int, int]:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return counts.total(), max(counts.values(), default=0)

    return max(_SEPARATORS, key=fit)


def _rows(
    text: str, separator: str, quoted: bool, may_be_plain: bool, sheet: Sheet
) -> list[list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator != " ",
        strict=True,
    )
    rows: list[list[str]] = []
    line = 0
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise sheet.error(
                f"a cell on line {line + 1} is longer than the limit of "
                f"{limits.CELL_BYTES // 10**6} MB. Shorten it, or close its quote."
            ) from None
        if quoted and may_be_plain:
            return _rows(text, separator, False, False, sheet)
        raise sheet.error(
            f"a quote on line {line + 1} does not close at the end of its cell. "
            'Close it, and write a quote inside a quoted cell as "".'
        ) from None
    if len(rows) * max(map(len, rows), default=0) > max(limits.SHEET_CELLS, len(text)):
        raise sheet.error("one row is far longer than the rest. Check its separators.")
    return rows
