"""A file's bytes: unpacked, and as UTF-8."""

import codecs
import gzip
import io
import re
import sys
import zipfile
import zlib
from pathlib import Path

from cobayes.errors import InputError
from cobayes.io.read import limits
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed
from cobayes.memory import require_memory

# What Windows and Excel save. More candidates only make a short file's guess worse.
_ENCODINGS = ("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "utf-16", "utf-16-le")

_GROWTH = 2  # a file's bytes and their table are held at once; each format asks for the rest

DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile)
"""What unpacking a damaged file raises."""


def read_bytes(path: str, name: str) -> bytes:
    """The content of a file, or of the one file that it packs."""
    members = read_members(path, name)
    if len(members) != 1:
        raise InputError(
            f"{name}: the archive holds {len(members)} files ({listed(members)}). "
            "Unpack it and give the files themselves."
        )
    return next(iter(members.values()))


def read_members(path: str, name: str) -> dict[str, bytes]:
    """The content of a file, or of each file that it packs."""
    try:
        if path == "-":
            data = sys.stdin.buffer.read()
        else:
            file = Path(path).expanduser()
            require_memory(_GROWTH * file.stat().st_size, f"{name}: reading it")
            data = file.read_bytes()
    except OSError as error:
        raise InputError(
            f"{name}: cannot be read ({error.strerror}). Give the path of a table file."
        ) from None
    limit = limits.unpacked_bytes(len(data))
    try:
        if data.startswith(b"\x1f\x8b"):
            data = _gunzip(data, limit, name)
        return _unzip(data, limit, name) if data.startswith(b"PK\x03\x04") else {name: data}
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{name}: cannot be unpacked ({error}). Save or fetch it again.") from None


def _gunzip(data: bytes, limit: int, name: str) -> bytes:
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as stream:
        while chunk := stream.read(2**22):
            unpacked.write(chunk)
            _check_size(unpacked.tell(), limit, name)
    return unpacked.getvalue()


def _unzip(data: bytes, limit: int, name: str) -> dict[str, bytes]:
    """An archive's files. A workbook is an archive too, and stays as it is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        _check_size(size, limit, name)
        members = [m for m in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", m)]
        if {"[Content_Types].xml", "mimetype"} & set(members):
            return {name: data}
        if "_journal/start.json" in members:
            raise InputError(
                f"{name}: is Inspect's packed log. Unpack it with `inspect log convert --to json`."
            )
        files = {member: archive.read(member) for member in sorted(members)}
    for inner in files.values():
        if inner.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(inner)) as book:
                size += sum(member.file_size for member in book.infolist())
            _check_size(size, limit, name)
    return files


def _check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise InputError(
            f"{name}: unpacks to more than {limit // 10**6:,} MB, the limit for a compressed file "
            "of its size. If that is right, give it unpacked, as CSV or Parquet."
        )
    require_memory(_GROWTH * size, f"{name}: reading it")


def to_utf8(data: bytes, sheet: Sheet) -> bytes:
    """Text as UTF-8, without a byte-order mark or the fence of a Markdown code block."""
    if not _is_utf8(data):
        data = _decode(data, sheet).encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.startswith(b"```"):
        data = re.sub(rb"\A.*?[\r\n]", b"", data).rstrip().removesuffix(b"```")
    return data


def _is_utf8(data: bytes) -> bool:
    try:
        return b"\0" not in data[:4] and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def _decode(data: bytes, sheet: Sheet) -> str:
    import chardet

    encoding = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, prefer_superset=True
    )["encoding"]
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = "\0"
    if re.search(r"[\0-\x08]", text[:100]):
        raise sheet.error(
            "is not text in a usual encoding, Excel or Parquet. Save it as CSV in UTF-8."
        )
    if b"\0" not in data[:100] and (word := re.search(r"\w{0,20}[^\0-\x7f]+\w*", text)):
        sheet.note(f"read as {encoding} text; if {listed([word[0]])} looks wrong, save it as UTF-8")
    return text
