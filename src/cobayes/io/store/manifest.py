"""The one file that says which state is current. Replacing it commits a save."""

import json
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from cobayes.compute import thread_map
from cobayes.errors import InputError
from cobayes.io.write import atomic
from cobayes.io.write.files import flush

FORMAT = 5
STATE = "cobayes-state"
"""The subfolder that holds the state, and marks its parent as ours."""

_NAME = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    """Each dictionary maps a relative path to the CRC-32 of that file."""

    format: int = FORMAT
    generation: int = 0  # names the subfolder with `files`; 0 before the first save
    files: dict[str, int] = field(default_factory=dict)
    views: dict[str, int] = field(default_factory=dict)  # the files for people
    replaced: dict[str, int] = field(default_factory=dict)  # the views of the generation before
    history: list[str] = field(default_factory=list)  # names the fit, and each step after it
    previous: "Manifest | None" = None  # the state that `undo` brings back

    def home(self, folder: Path) -> Path:
        return folder / STATE / str(self.generation)

    def write(self, folder: Path) -> None:
        with atomic(folder / STATE / _NAME) as draft:
            draft.write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")
        flush(folder / STATE)


def read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads((folder / STATE / _NAME).read_bytes())
        version = content["format"]
        if not version > FORMAT:
            previous = content.get("previous") and Manifest(**content["previous"])
            manifest = Manifest(**content | {"previous": previous})
            if version == 1:  # any save after the first may have been an update
                history = ["format 1", "updates"][: manifest.generation]
                manifest = replace(manifest, history=history)
            paths = map(
                Path,
                manifest.files | manifest.views | manifest.replaced | (previous or manifest).files,
            )
            if manifest.generation < 1 or any(p.anchor or ".." in p.parts for p in paths):
                raise ValueError("a path leads out of the folder")
            return manifest
    except (FileNotFoundError, NotADirectoryError):
        return Manifest()
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"{STATE}/{_NAME} is unreadable: {error}") from error
    raise InputError(
        f"{folder}: saved in format {version} by a newer cobayes, and this one reads format "
        f"{FORMAT}; upgrade cobayes"
    )


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"{folder}: the saved state is damaged ({cause}); "
        "restore the folder from a backup, or fit again into a new folder"
    )


def checksum(path: Path) -> int | None:
    """The CRC-32 of a file, or None where there is no file."""
    if not path.is_file():
        return None
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def seal(folder: Path) -> dict[str, int]:
    """Flush everything below `folder` to the disk, and give its files' checksums."""
    paths = sorted(folder.rglob("*"))
    thread_map(flush, (*paths, folder))
    sums = zip(paths, thread_map(checksum, paths), strict=True)
    return {path.relative_to(folder).as_posix(): crc for path, crc in sums if crc is not None}
