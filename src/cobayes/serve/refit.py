"""One full fit of a served folder. A large one runs as `python -m cobayes.serve.refit`."""

import os
import subprocess
import sys
from pathlib import Path

from cobayes.errors import InputError
from cobayes.io import store
from cobayes.io.store.manifest import read_manifest
from cobayes.result.loading import load, restored
from cobayes.result.result import Result

_REFUSED = 2  # the exit status after an `InputError`, whose message is then the output


def fitted(folder: Path, audit: int = 0, *, is_saved: bool = False) -> tuple[int, Result]:
    """The folder's generation and its result, after a `refit` unless that `is_saved` already."""
    with store.opened(folder):
        result = restored(store.load(folder), folder) if is_saved else refit(folder, audit)
        return read_manifest(folder).generation, result


def refit(folder: Path, audit: int) -> Result:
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


def refit_apart(folder: Path, audit: int) -> None:
    """In a new process, whose Python code holds no lock that requests need."""
    command = [sys.executable, "-P", "-m", __name__, str(folder), str(audit)]
    # In its own session, Ctrl+C stops the server and lets the fit end.
    done = subprocess.run(command, input=b"", stdout=subprocess.PIPE, start_new_session=True)
    if done.returncode == _REFUSED:
        raise InputError(done.stdout.decode())
    done.check_returncode()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # voters come first
    try:
        refit(Path(sys.argv[1]), int(sys.argv[2]))
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(_REFUSED)
