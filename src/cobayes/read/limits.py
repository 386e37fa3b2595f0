"""What reading refuses, set well above what real exports hold."""

CELL_BYTES = 10_000_000
NESTING = 100
OPTIONS = 1000  # of a multi-select question
SHEET_CELLS = 200_000_000  # a sheet is read as a full rectangle


def unpacked_bytes(packed: int) -> int:
    """The most that a compressed file of `packed` bytes may unpack to."""
    return min(max(100 * packed, 250_000_000), 4_000_000_000)
