"""One full fit of a served folder. A large one runs as `python -m cobayes.serve.refit`."""

import os
import sys

from cobayes.errors import InputError
from cobayes.io import store
from cobayes.io.store import Folder
from cobayes.result.loading import load
from cobayes.result.result import Result

REFUSED = 2
"""The exit status after an `InputError`, whose message is then the output."""


def refit(folder: Folder, audit: int = 0) -> Result:
    """Take in what has arrived, and draw items until `audit` of them await an answer.

    `undo` still takes back the last command, and not this.
    """
    with store.opened(folder):
        result = load(folder)
        if audit:
            result.audit(audit)
        if audit or result.inputs.arrived != store.remarks(folder).get("arrived", {}):
            result.write(folder, undoable=None)
    return result


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # voters come first
    try:
        refit(sys.argv[1], int(sys.argv[2]))
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(REFUSED)
