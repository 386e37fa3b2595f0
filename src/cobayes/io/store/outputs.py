"""Where a command's output may not be written."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from cobayes.errors import InputError
from cobayes.io.store.folder import Folder
from cobayes.io.store.manifest import STATE, read_manifest


def check_output(path: Folder, inputs: Iterable[object], *, replaces: str = "") -> None:
    """Refuse one of the `inputs`, any saved state, and any folder's view but that it `replaces`."""
    target = Path(os.path.realpath(path))
    given = (source for source in inputs if isinstance(source, str | os.PathLike))
    if target.exists() and any(os.path.exists(s) and target.samefile(s) for s in given):  # noqa: PTH110
        raise InputError(f"{path}: is an input, which would be lost. Name a new file.")
    views = read_manifest(target.parent).views.keys() - {replaces}
    if STATE in target.parts or target.name in views:
        raise InputError(f"{path}: is a part of a saved result. Name a new file.")


def check_outputs(paths: Iterable[Path | None], inputs: Sequence[object]) -> None:
    """`check_output` for each, and that no two are the same."""
    taken = set()
    for path in filter(None, paths):
        check_output(path, inputs)
        if path.resolve() in taken or path.is_dir():
            raise InputError(f"{path}: is a folder or another output. Name a new file.")
        taken.add(path.resolve())
