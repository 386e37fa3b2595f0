"""How much memory this process may have, and the refusal of work that needs more.

Each step asks for what it will add, and what the process holds already is measured. So long ids,
wide tables and the caller's own data count without any estimate. `benchmarks/memory.py` sets the
estimates beside the real peaks.
"""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cobayes.errors import InputError

VOTE_BYTES = 60
"""The least that a vote takes at the peak of a fit."""

IN_PARTS = (
    "Give it more memory, or split the items over several files and fit one; `cobayes apply` then "
    "labels or rates each of the others. Votes in Parquet can also go to a cluster."
)
BY_SUBJECT = "Give it more memory, or split the statements by subject and give each part alone."
FEWER_MATCHES = "Give it more memory, or fit a random share of the comparisons."
NO_TABLE = "There is no table of votes, as it would not fit this machine's memory."

_SMALL = 100_000_000  # bytes; work below this is not worth asking the system about
# For `watching`: a share of the limit, two times in seconds, and the bytes that a second may add.
_NEARLY, _FIRST_LOOK, _PAUSE, _FASTEST = 0.97, 1.0, 0.01, 5e9
_DECAY = 2.0  # seconds, in which Polars' allocator hands back its free pages
_RESERVED = 300_000_000  # bytes of addresses that later threads and libraries take
_M_ARENA_MAX = -8  # as in malloc.h
_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def has_room_now(size: int) -> bool:
    """Whether this process may take `size` bytes more."""
    return size <= _SMALL or _needed(size) <= memory_limit()


def has_room(size: int) -> bool:
    """The same, but before it says no, it waits for freed memory to be handed back."""
    if has_room_now(size):
        return True
    if size < memory_limit():
        settle()
    return has_room_now(size)


def settle() -> None:
    """Wait until what earlier steps have freed is no longer held."""
    release_memory()
    time.sleep(_DECAY)


def release_memory() -> None:
    """Hand back what threads have freed. glibc would keep it, and Polars could not use it."""
    _tell_glibc("malloc_trim", 0)


def share_heaps() -> None:
    """One heap a core, for the whole process. glibc allows eight, and each may hoard 64 MB."""
    _tell_glibc("mallopt", _M_ARENA_MAX, os.cpu_count() or 1)


def _tell_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def require_memory(size: int, work: str, way_out: str = IN_PARTS) -> None:
    """Refuse `work` if this process may not take the `size` bytes more that it needs."""
    if not has_room(size):
        raise InputError(
            f"{work} needs about {_needed(size) / 1e9:,.2f} GB of memory, and this "
            f"process may have {memory_limit() / 1e9:,.2f} GB. {way_out}"
        )


def require_room_for_votes(count: int, name: str, each: int = VOTE_BYTES) -> None:
    require_memory(count * each, f"{name}: a fit of {count:,} votes")


@contextmanager
def watching(stop: Callable[[], object]) -> Iterator[None]:
    """Call `stop` from another thread if memory runs out all the same, before the system kills."""
    done = threading.Event()

    def look() -> None:
        pause = _FIRST_LOOK
        while not done.wait(pause):
            if (left := _NEARLY * memory_limit() - memory_held()) <= 0:
                stop()
                return
            pause = left / _FASTEST + _PAUSE

    threading.Thread(target=look, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def memory_held() -> int:
    import psutil

    return int(psutil.Process().memory_info().rss)


def _needed(size: int) -> int:
    """All that the process will hold. Under a ulimit, it will also reserve more than it uses."""
    return memory_held() + size + (_RESERVED + size // 5) * any(_ulimits())


def memory_limit() -> int:
    """In bytes, the least of the machine's memory, a container's cap and a `ulimit`.

    What other programs hold is not taken off: it changes, and so would the refusals.
    """
    import psutil

    return int(min([psutil.virtual_memory().total, *_container_limits(), *_ulimits()]))


def _ulimits() -> Iterator[int]:
    """Less what libraries and threads have reserved and never use, which a ulimit counts too."""
    import psutil

    if psutil.LINUX:  # other systems do not enforce these
        process = psutil.Process()
        held = process.memory_info()
        for kind, reserved in (psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield max(cap - (reserved - held.rss), 1)


def _container_limits() -> Iterator[int]:
    """The caps of this process's control group and of those above it, in cgroup v2 or v1."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            file = "memory.limit_in_bytes" if controllers else "memory.max"
            group = Path(name.lstrip("/"))
            caps = (_text(_GROUPS / controllers / each / file) for each in (group, *group.parents))
            yield from (int(cap) for cap in caps if cap.isdecimal())


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8").strip()
    except OSError:
        return ""
