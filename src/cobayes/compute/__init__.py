"""Array types, the kernel decorator and the thread pool that all numeric code shares."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from operator import call
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cobayes.compute.kernels import always_compile as always_compile
from cobayes.compute.kernels import kernel as kernel
from cobayes.compute.primitives import prefetch as prefetch
from cobayes.compute.primitives import unsigned as unsigned
from cobayes.errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, its steps done and its steps in all."""

_FIRST_USED: dict[str, int] = {}

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def thread_count() -> int:
    """The cores to use: `COBAYES_THREADS`, or all that this process may run on."""
    if given := os.environ.get("COBAYES_THREADS", "").strip():
        if not given.isdecimal() or int(given) < 1:
            raise InputError(f"COBAYES_THREADS is {given!r}; set it to 1 or more, or unset it")
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> list[Outcome]:
    """Run `work` on each task on all cores; the outcomes keep the tasks' order."""
    tasks = list(tasks)
    if len(tasks) <= 1 or (threads := min(thread_count(), len(tasks))) == 1:
        return [work(task) for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))


def at_once(first: Callable[[], Task], second: Callable[[], Outcome]) -> tuple[Task, Outcome]:
    """The outcomes of two jobs, each on a core."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = thread_map(call, jobs)
    return one, other


def refuse_fork() -> None:
    """Polars's threads do not survive a fork, and its next call in the child would hang."""
    if _FIRST_USED.setdefault("process", os.getpid()) != os.getpid():
        raise RuntimeError(
            "cobayes cannot run in a process that was forked after it was used; "
            'start workers with multiprocessing.get_context("spawn")'
        )


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""
