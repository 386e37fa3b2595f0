"""How much memory this process may have, and the refusal of work that needs more."""

from collections.abc import Iterator
from pathlib import Path

from cobayes.errors import InputError

VOTE_BYTES = 80
"""The least that a vote takes at the peak of a fit."""

_SPREAD_OUT = "Give it more memory, fit the items in batches, or use --cluster with more machines."
_SMALL = 100_000_000  # bytes; work below this is not worth asking the system about
_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def require_memory(size: int, work: str, way_out: str = _SPREAD_OUT) -> None:
    """Refuse `work` if the `size` bytes that it needs are more than this process may have."""
    if size > _SMALL and size > (limit := memory_limit()):
        raise InputError(
            f"{work} needs about {size / 1e9:,.1f} GB of memory, and this process may have "
            f"{limit / 1e9:,.1f} GB. {way_out}"
        )


def require_room_for_votes(count: int, name: str) -> None:
    require_memory(count * VOTE_BYTES, f"{name}: a fit of {count:,} votes")


def memory_limit() -> int:
    """In bytes, the least of the machine's memory, a container's cap and a `ulimit`.

    What other programs hold is not taken off: it changes, and so would the refusals.
    """
    import psutil

    limits = [psutil.virtual_memory().total, *_container_limits()]
    if psutil.LINUX:  # other systems do not enforce these
        process = psutil.Process()
        held = process.memory_info()
        # A ulimit also counts what libraries and threads have reserved and never use.
        for kind, reserved in (psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                limits.append(max(cap - (reserved - held.rss), 0))
    return int(min(limits))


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
