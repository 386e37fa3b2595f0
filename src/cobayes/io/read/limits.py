"""What reading refuses, set well above what real exports hold."""

CELL_BYTES = 10_000_000
COLUMNS = 200_000
COUNTED = 20_000_000  # votes that one column of counts stands for
NESTING = 100
OPTIONS = 1000  # of a multi-select question
SHEET_CELLS = 200_000_000  # a sheet is read as a full rectangle


def sheet_cells(size: int) -> int:
    """The most cells, empty ones included, of a worksheet whose XML takes `size` bytes."""
    return min(max(20 * size, 10_000_000), SHEET_CELLS)


def unpacked_bytes(packed: int) -> int:
    """The most that a compressed file of `packed` bytes may unpack to."""
    return min(max(100 * packed, 250_000_000), 4_000_000_000)
