"""CSV and its kin, as a grid of text cells."""

import csv
import io
import re
from itertools import zip_longest

import polars as pl

from cobayes.io.read import limits, names
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed
from cobayes.memory import require_memory

_SEPARATORS = "\t;,|"  # in a tie, a comma is the likelier to be part of a cell
_ANY = re.compile(f"[{_SEPARATORS}]")
_TOP = 10_000  # bytes that show how a file is written
_IN_POLARS, _IN_PYTHON = (1, 15), (6, 85)  # bytes of memory for a byte, and for a cell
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
    separator = hint[1].decode() if hint else _separator(data, sheet)
    if next(re.finditer(rb"[^\r\n]*", data))[0].count(separator.encode()) >= limits.COLUMNS:
        raise sheet.error(
            f"has more than the limit of {limits.COLUMNS:,} columns. Give a row for each vote."
        )
    quoted = not (plain_quotes and separator == "\t" and b'"' in data and not _QUOTING.search(data))
    _require_room(data, separator, _IN_POLARS, sheet)
    if (grid := _clean_cells(data, separator, quoted)) is not None:
        sheet.frame = grid
        return False
    _require_room(data, separator, _IN_PYTHON, sheet)
    rows = _rows(data.decode(), separator, quoted, separator == "\t" or plain_quotes, sheet)
    columns = (pl.Series(cells, dtype=pl.String).replace("", None) for cells in zip_longest(*rows))
    sheet.frame = pl.DataFrame({str(place): cells for place, cells in enumerate(columns)})
    return len({len(row) for row in rows if row}) > 1


def _require_room(data: bytes, separator: str, costs: tuple[int, int], sheet: Sheet) -> None:
    top, (of_byte, of_cell) = data[: 10 * _TOP], costs
    density = (top.count(separator.encode()) + top.count(b"\n")) / max(len(top), 1)
    require_memory(int(len(data) * (of_byte + of_cell * density)), f"{sheet.name}: reading it")


def _clean_cells(data: bytes, separator: str, quoted: bool) -> pl.DataFrame | None:
    """The fast path. Polars knows no title row, lone CR, stray quote or blank before a quote."""
    if re.search(rb"\r[^\n]", data[:_TOP]) or f'{separator} "'.encode() in data[:_TOP]:
        return None
    try:
        return pl.read_csv(
            data,
            has_header=False,
            infer_schema=False,
            separator=separator,
            quote_char='"' if quoted else None,
            null_values="" if b'"' in data else None,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None


def _separator(data: bytes, sheet: Sheet) -> str:
    """The one separator that the header has, or else the sniffer's choice."""
    lines = _QUOTED_CELL.sub("", data[:_TOP].decode(errors="ignore")).splitlines()[:40]
    fields = {len(line.split(" ")) for line in lines[:-1]}  # the last may be cut
    is_spaced = len(lines) > 3 and len(fields) == 1 and min(fields) > 2
    if not (lines := [line for line in lines if _ANY.search(line)]) and is_spaced:
        return " "
    named = (n for n, line in enumerate(lines) if any(map(names.roles, _ANY.split(line))))
    start = next(named, None)
    found = set(_ANY.findall("".join(lines) if start is None else lines[start]))
    if len(found) < 2:
        return found.pop() if found else "\t"
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff("\n".join(lines[start:]), "".join(found)).delimiter
    except csv.Error:
        raise sheet.error(
            f"cannot tell which of {listed(sorted(found))} parts the cells, as the rows differ. "
            "Save it again as CSV, or start it with a line such as sep=;"
        ) from None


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
