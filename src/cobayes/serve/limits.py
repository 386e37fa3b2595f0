"""What the server takes at most, and how it says no."""

from typing import NamedTuple


class Allowance(NamedTuple):
    body: int  # bytes
    rate: float  # requests a second
    burst: int  # requests at once
    questions: int  # reserved at a time


OWNER = Allowance(16 << 20, 5_000, 20_000, 1_000)
VOTER = Allowance(1 << 20, 100, 500, 100)
STRANGER = Allowance(0, 50, 1_000, 0)  # for each address, without a valid token

HEAD = 1 << 20  # bytes of a request beside its body
ROWS = 50_000  # in one request
COLUMNS = 1_000  # of an item
NAME = 2_000  # characters of an id, a name or a label
TEXT = 100_000  # characters of the instructions
NUMBER = 1e15  # the size of a numeric vote


class Refusal(Exception):
    """An HTTP status, and a sentence for the caller."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status, self.detail = status, detail
