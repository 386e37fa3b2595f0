"""What is saved, and its files: Parquet, NumPy arrays and JSON, none of which can hold code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cobayes.compute import at_once, thread_map
from cobayes.inputs import Inputs, Part
from cobayes.io.store.parts import PARTS, place, read_frame
from cobayes.io.write import write_table

SETTINGS = "settings.json"


@dataclass(frozen=True)
class SavedState:
    """All that a later run needs. The keys of `tables` become file names."""

    inputs: Inputs
    options: dict[str, Any] = field(default_factory=dict)  # anything JSON can hold
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    history: tuple[str, ...] = ()  # kept in the manifest


def write_state(state: SavedState, folder: Path) -> None:
    given, frames = vars(state.inputs), state.inputs.tables
    files = [
        (table, folder / kind / f"{name}.parquet")
        for kind, tables in (("inputs", frames), ("tables", state.tables))
        for name, table in tables.items()
    ]
    at_once(
        lambda: thread_map(lambda file: write_table(*file), files),
        lambda: np.savez(folder / "arrays.npz", allow_pickle=False, **state.arrays),
    )
    remarks = {k: value for k, value in given.items() if k not in frames and value is not None}
    for number, part in enumerate(remarks.pop("parts")):
        place(part, folder / _part_file(number))
        remarks.setdefault("parts", []).append({"rows": part.rows, "update": part.update})
    text = json.dumps({"options": state.options, "inputs": remarks})
    (folder / SETTINGS).write_text(text, encoding="utf-8")


def read_state(folder: Path, files: dict[str, int]) -> SavedState:
    """`files` have their checksums."""
    frames: dict[str, dict[str, Any]] = {"inputs": {}, "tables": {}}
    for file in map(Path, files):
        if file.parent.name in frames:
            frames[file.parent.name][file.stem] = read_frame(folder / file)
    settings = read_settings(folder)
    remarks = settings["inputs"]
    remarks |= {name: tuple(remarks.get(name, ())) for name in ("notes", "files")}
    remarks["parts"] = tuple(
        Part(folder.absolute() / _part_file(number), **part, checksum=files[_part_file(number)])
        for number, part in enumerate(remarks.get("parts", ()))
    )
    inputs = Inputs(**frames["inputs"], **remarks)
    return SavedState(inputs, settings["options"], read_arrays(folder), frames["tables"])


def read_settings(folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = json.loads((folder / SETTINGS).read_bytes())
    return settings


def read_arrays(folder: Path, prefix: str = "") -> dict[str, NDArray[Any]]:
    with np.load(folder / "arrays.npz", allow_pickle=False) as archive:
        return {name: archive[name] for name in archive if name.startswith(prefix)}


def _part_file(number: int) -> str:
    return f"{PARTS}/{number:06}.parquet"
