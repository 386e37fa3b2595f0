"""Saving and loading so that a failure at any moment leaves the old state or the new.

A save writes a new generation beside the current one, views included, and commits it by replacing
the manifest. Only renames and deletions follow; after a kill, the next load or save finishes them.
"""

import itertools
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import polars as pl
from filelock import FileLock

from cobayes.errors import InputError
from cobayes.store.manifest import STATE, Manifest, checksum, damaged, read_manifest, seal
from cobayes.store.parts import PARTS, read_frame
from cobayes.store.state import SavedState, read_state, write_state
from cobayes.write.files import writing

Folder = str | os.PathLike[str]
Loaded = TypeVar("Loaded")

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


def save(folder: Folder, state: SavedState, write_views: Callable[[Path], object]) -> None:
    """Save `state`, and the files for people that `write_views` writes into the path it gets."""
    folder = Path(folder)
    with locked(folder), writing(folder):
        old = read_manifest(folder)
        _finish(folder, old)
        generation = old.generation + 1
        home = Manifest(generation=generation).home(folder)
        try:
            home.mkdir()
            write_state(state, home)
            files = seal(home)
            (home / "views").mkdir()
            write_views(home / "views")
            views = seal(home / "views")
            Manifest(generation=generation, files=files, views=views, replaced=old.views).write(
                folder
            )
        finally:
            _finish(folder, read_manifest(folder))


def table_file(views: Path, name: str) -> Path:
    """For `write_views`: the Parquet file in which the same save has just put a table."""
    return views.parent / "tables" / f"{name}.parquet"


def load(folder: Folder) -> SavedState:
    """The state that was last saved in `folder`, which may be read-only."""
    return _load(Path(folder), "", read_state)


def load_table(folder: Folder, name: str) -> pl.DataFrame:
    """`load(folder).tables[name]`, or `.inputs.<name>` for "inputs/<name>"; empty if not saved."""
    file = f"{name}.parquet" if "/" in name else f"tables/{name}.parquet"
    return _load(
        Path(folder), file, lambda home, files: read_frame(home / file) if files else pl.DataFrame()
    )


def _load(folder: Path, prefix: str, read: Callable[[Path, dict[str, int]], Loaded]) -> Loaded:
    manifest = read_manifest(folder)
    if not manifest.generation:
        cause = "holds no saved result" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {cause}; give a folder that `cobayes fit` wrote")
    home = manifest.home(folder)
    if (home / "views").exists():
        with suppress(InputError, OSError), locked(folder):
            _finish(folder, read_manifest(folder))
    files = {name: crc for name, crc in manifest.files.items() if name.startswith(prefix)}
    try:
        for name in files:
            if not name.startswith(PARTS) and checksum(home / name) != files[name]:
                raise ValueError(f"{(home / name).relative_to(folder)} is missing or changed")
        return read(home, files)
    except (OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError) as error:
        if read_manifest(folder) != manifest:  # a save overtook us
            return _load(folder, prefix, read)
        raise damaged(folder, str(error)) from error


def _finish(folder: Path, manifest: Manifest) -> None:
    """Move the current generation's views into place and remove all else. Safe to repeat."""
    home = manifest.home(folder)
    if (home / "views").exists():
        for name in sorted(manifest.views.keys() | manifest.replaced.keys()):
            draft, view = home / "views" / name, folder / name
            ours = name in manifest.replaced and checksum(view) == manifest.replaced[name]
            if draft.exists():
                if os.path.lexists(view) and not ours:
                    _set_aside(view)
                view.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(view)
            elif ours and name not in manifest.views:
                view.unlink()
        shutil.rmtree(home / "views")
    for path in (folder / STATE).iterdir():
        if path.name.isdecimal() and path != home:
            shutil.rmtree(path)
        elif path.suffix == ".tmp":
            path.unlink()


def _set_aside(path: Path) -> None:
    """Keep a file that the user wrote or edited, whose name a view needs."""
    names = (path.with_stem(f"{path.stem}.yours-{number}") for number in itertools.count(1))
    path.rename(next(name for name in names if not os.path.lexists(name)))
