"""What requests may hold, and how replies are written."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from fastapi import Query
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StringConstraints,
)
from pydantic_core import to_json
from starlette.responses import Response

from cobayes.serve import limits

Row = TypeVar("Row")

_NO_FIELDS = "body", "query", "path", "constrained-str", "vote", "comparison"


def _spelled(value: object) -> object:
    """As a file's ids are read: 7, 7.0 and " 7" are "7"."""
    if type(value) in (int, float) and abs(value) < 2**64:  # type: ignore[arg-type]
        return str(value).removesuffix(".0")
    return unicodedata.normalize("NFC", value.strip()) if isinstance(value, str) else value


def _printable(text: str) -> str:
    if not text.isprintable() and any(c < " " and c not in "\t\n\r" for c in text):
        raise ValueError("holds a control character")
    return text


Text = Annotated[str, StringConstraints(strict=True, max_length=limits.OWNER.body)]
Short = Annotated[str, StringConstraints(strict=True, max_length=limits.NAME)]
Id = Annotated[
    Short, StringConstraints(min_length=1), BeforeValidator(_spelled), AfterValidator(_printable)
]
Plain = Short | StrictBool | StrictInt | StrictFloat
Label = Plain | list[Plain]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Count = Annotated[int, Field(ge=1, le=10**9, strict=True)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Cells = Annotated[
    dict[Id, Text | StrictBool | StrictInt | StrictFloat | None], Field(max_length=limits.COLUMNS)
]
Rows = Annotated[list[Row], Field(max_length=limits.ROWS, fail_fast=True)]


class Strict(BaseModel):
    """A misspelled field is refused, and not dropped."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def fault(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors as a sentence."""
    steps = [] if error["type"] == "json_invalid" else error["loc"]
    named = (f"row {step + 1}" if isinstance(step, int) else step for step in steps)
    where = ", ".join(step for step in named if step not in _NO_FIELDS)
    return f"{where or 'The body':.200}: {error['msg']}."


class Reply(Response):
    """JSON, with null for a number that is none."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null", fallback=str)
