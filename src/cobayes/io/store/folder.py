"""Saving and loading so that a failure at any moment leaves the old state or the new.

A save writes a new generation beside the current one, views included, and commits it by replacing
the manifest. Only renames and deletions follow; after a kill, the next load or save finishes them.
"""

import itertools
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from cobayes.errors import InputError
from cobayes.io.store.manifest import STATE, Manifest, checksum, damaged, read_manifest, seal
from cobayes.io.store.migrations import from_format_1
from cobayes.io.store.parts import PARTS, read_frame
from cobayes.io.store.state import (
    SETTINGS,
    SavedState,
    read_arrays,
    read_settings,
    read_state,
    write_state,
)
from cobayes.io.write.files import writing

Folder = str | os.PathLike[str]
Loaded = TypeVar("Loaded")
Reader = Callable[[Path, Manifest], Loaded]

_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", "lost+found"}


def check_target(folder: Folder) -> None:
    """Refuse a folder that `save` would refuse. Changes nothing."""
    folder = Path(folder)
    with writing(folder):
        nearest = next(p for p in (folder, *folder.absolute().parents) if p.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest}: is a file; name a new or empty folder for the results")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{nearest}: no permission to write here; choose another folder")
        names = {path.name for path in folder.iterdir()} if nearest == folder else set()
    if names - _CLUTTER and STATE not in names:
        raise InputError(
            f"{folder}: holds files that cobayes did not write; name a new or empty folder"
        )
    read_manifest(folder)


@contextmanager
def locked(folder: Folder) -> Iterator[None]:
    """Keep other writers waiting. Hold it from `load` to `save`, or their votes may be lost."""
    check_target(folder)
    home = Path(os.path.realpath(folder), STATE)
    created = [path for path in (home, *home.parents) if not path.exists()]
    lock = FileLock(home / "lock", is_singleton=True)  # so that a thread can take it again
    with writing(Path(folder)):
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):
            if created and [path.name for path in home.iterdir()] == ["lock"]:  # nothing was saved
                (home / "lock").unlink()
                for path in created:
                    path.rmdir()
        lock.release()


@contextmanager
def opened(folder: Folder) -> Iterator[None]:
    """`locked`, for a folder that must hold something already."""
    _current(Path(folder))
    with locked(folder):
        yield


def save(
    folder: Folder,
    state: SavedState,
    write_views: Callable[[Path], object],
    *,
    undoable: bool | None = False,
) -> None:
    """Save `state`, and the files for people that `write_views` writes into the path it gets.

    If it is `undoable`, the state before it is kept. None keeps the one that is kept now.
    """
    folder = Path(folder)
    with locked(folder), writing(folder):
        old = read_manifest(folder)
        _finish(folder, old)
        # A view that is still waiting to be replaced is that of an even earlier save.
        shown = old.views | {n: old.replaced[n] for n in stale_views(folder) if n in old.replaced}
        previous = replace(old, previous=None) if undoable and old.generation else None
        new = Manifest(
            generation=old.generation + 1,
            replaced=shown,
            history=list(state.history),
            previous=old.previous if undoable is None else previous,
        )
        home = new.home(folder)
        try:
            home.mkdir()
            write_state(state, home)
            files = seal(home)
            (home / "views").mkdir()
            write_views(home / "views")
            replace(new, files=files, views=seal(home / "views")).write(folder)
        finally:
            _finish(folder, read_manifest(folder))


def holds(folder: Folder) -> str | None:
    """What kind of thing is saved in `folder`, if any."""
    files = read_manifest(Path(folder)).files
    kinds = {"tables/assessors.parquet": "result", "tables/facts.parquet": "scorer"}
    return next((kinds[name] for name in kinds if name in files), "model" if files else None)


def history(folder: Folder) -> tuple[str, ...]:
    return tuple(read_manifest(Path(folder)).history)


def input_files(folder: Folder) -> list[str]:
    """The full paths of the files that the saved result was made from."""
    return list(remarks(folder).get("files", ()))


def remarks(folder: Folder) -> dict[str, Any]:
    """Those fields of the saved `Inputs` that are no tables."""
    settings = _load(Path(folder), (SETTINGS,), lambda home, manifest: read_settings(home))
    return dict(settings["inputs"])


def stale_views(folder: Folder) -> list[str]:
    """The files for people that the last save could not replace, as another program held them."""
    waiting = read_manifest(Path(folder)).home(Path(folder)) / "views"
    return sorted(path.name for path in waiting.glob("*"))


def table_file(views: Path, name: str) -> Path:
    """For `write_views`: the Parquet file in which the same save has just put a table."""
    return views.parent / "tables" / f"{name}.parquet"


def load(folder: Folder) -> SavedState:
    """The state that was last saved in `folder`, which may be read-only."""
    return _load(Path(folder), ("",), _read_state)


def load_previous(folder: Folder) -> SavedState:
    """The state before the last fit or update. Hold the lock."""
    if not (previous := _current(Path(folder)).previous):
        raise InputError(f"{folder}: nothing to undo; only the last fit or update is kept for that")
    return _read(Path(folder), previous, ("",), _read_state)


def load_arrays(folder: Folder, prefix: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The `options` of `load(folder)`, and those of its `arrays` that start with `prefix`."""
    files = SETTINGS, "arrays.npz"
    return _load(
        Path(folder),
        files,
        lambda home, _: (read_settings(home)["options"], read_arrays(home, prefix)),
    )


def load_table(folder: Folder, name: str) -> pl.DataFrame:
    """`load(folder).tables[name]`, or `.inputs.<name>` for "inputs/<name>"; empty if not saved."""
    file = f"{name}.parquet" if "/" in name else f"tables/{name}.parquet"
    return _load(
        Path(folder),
        (file,),
        lambda home, manifest: (
            read_frame(home / file) if file in manifest.files else pl.DataFrame()
        ),
    )


def _current(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    if not manifest.generation:
        cause = "holds no saved result" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {cause}; give a folder that `cobayes fit` wrote")
    return manifest


def _read_state(home: Path, manifest: Manifest) -> SavedState:
    state = replace(read_state(home, manifest.files), history=tuple(manifest.history))
    return from_format_1(state) if manifest.format == 1 else state


def _load(folder: Path, prefixes: tuple[str, ...], read: Reader[Loaded]) -> Loaded:
    manifest = _current(folder)
    if (manifest.home(folder) / "views").exists():
        with suppress(InputError, OSError), locked(folder):
            _finish(folder, read_manifest(folder))
    try:
        return _read(folder, manifest, prefixes, read)
    except InputError:
        if read_manifest(folder) != manifest:  # a save overtook us
            return _load(folder, prefixes, read)
        raise


def _read(
    folder: Path, manifest: Manifest, prefixes: tuple[str, ...], read: Reader[Loaded]
) -> Loaded:
    """Check the files that start with one of `prefixes`, and `read`."""
    home = manifest.home(folder)
    try:
        for name, expected in manifest.files.items():
            wanted = name.startswith(prefixes) and not name.startswith(PARTS)
            if wanted and checksum(home / name) != expected:
                raise ValueError(f"{(home / name).relative_to(folder)} is missing or changed")
        return read(home, manifest)
    except (OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError) as error:
        raise damaged(folder, str(error)) from error


def _finish(folder: Path, manifest: Manifest) -> None:
    """Move the current generation's views into place and remove all else. Safe to repeat."""
    home = manifest.home(folder)
    if (home / "views").exists():
        for name in sorted(manifest.views.keys() | manifest.replaced.keys()):
            with suppress(PermissionError):  # Excel has it open; its draft waits for the next time
                _show(home / "views" / name, folder / name, name, manifest)
        if not any(path.is_file() for path in (home / "views").rglob("*")):
            shutil.rmtree(home / "views")
    kept = home, (manifest.previous or manifest).home(folder)
    for path in (folder / STATE).iterdir():
        if path.name.isdecimal() and path not in kept:
            shutil.rmtree(path)
        elif path.suffix == ".tmp":
            path.unlink()


def _show(draft: Path, view: Path, name: str, manifest: Manifest) -> None:
    ours = name in manifest.replaced and checksum(view) == manifest.replaced[name]
    if draft.exists():
        if os.path.lexists(view) and not ours:
            _set_aside(view)
        view.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(view)
    elif ours and name not in manifest.views:
        view.unlink()


def _set_aside(path: Path) -> None:
    """Keep a file that the user wrote or edited, whose name a view needs."""
    names = (path.with_stem(f"{path.stem}.yours-{number}") for number in itertools.count(1))
    path.rename(next(name for name in names if not os.path.lexists(name)))
