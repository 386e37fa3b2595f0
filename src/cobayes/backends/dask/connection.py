"""A Dask client, and the folder that it shares with its workers."""

import importlib.metadata
import logging
import os
import shutil
import socket
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from cobayes.compute import thread_count
from cobayes.errors import InputError
from cobayes.io.write.files import writing
from cobayes.model.shard import Shard

try:
    dask: Any = importlib.import_module("dask")  # as Any, since most of it has no annotations
    distributed: Any = importlib.import_module("distributed")
    sizeof: Any = importlib.import_module("dask.sizeof").sizeof
except ImportError:
    raise InputError("a cluster needs Dask; run: pip install 'cobayes[dask]'") from None

Future: TypeAlias = Any
"""A value on a worker. As an argument of `Cluster.submit`, it stands for that value."""

FAN = 32
"""The most inputs or outputs of one task."""

_CONNECT_SECONDS, _WORKER_SECONDS = 5, 60
_LOCAL_WORKERS = 4  # as many as the fewest shards; they share out the cores

# Nobody watches our own cluster, whose profiler and monitors would take a tenth of each core.
_UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.disk": False,
}

# Dask moves what it takes to be small, and spills what it knows to be large.
sizeof.register(pl.DataFrame, pl.DataFrame.estimated_size)
sizeof.register(Shard, lambda shard: sizeof([*vars(shard.votes).values(), *(shard.marks or ())]))


class Cluster:
    """Whatever it started or wrote is removed once nothing refers to it, or by `close`."""

    def __init__(self, where: object = None) -> None:
        """`where` is a client, a Dask cluster, an address or "local".

        None stands for the current client, or "local" if there is none.
        """
        owned = ExitStack()
        self.close = weakref.finalize(self, owned.close)
        try:
            self.client: Any = _client(where, owned)
            home = Path(os.environ.get("COBAYES_SCRATCH") or tempfile.gettempdir()).absolute()
            with writing(home):
                self.scratch = Path(tempfile.mkdtemp(prefix="cobayes-", dir=home))
            owned.callback(shutil.rmtree, self.scratch, ignore_errors=True)
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def new_file(self, suffix: str) -> Path:
        return self.scratch / f"{uuid.uuid4().hex}{suffix}"

    def submit(self, work: Callable[..., Any], *futures: Future) -> Future:
        """Start `work(*futures)`, which must be pure. Bind other arguments with `partial`.

        No task names its worker: Dask leaves such tasks waiting for good once all workers die.
        """
        name = getattr(getattr(work, "func", work), "__name__", "task").strip("_")
        quiet = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
        with self._connected(), dask.config.set(quiet):
            key = f"{name}-{uuid.uuid4().hex}"
            return self.client.submit(partial(_run, work), *futures, key=key)

    def send(self, value: object) -> Future:
        """`value` on a worker. Unlike scattered data, it outlives the worker, on the scheduler."""
        return self.submit(partial(_given, value))

    def on_partitions(self, frame: Any, works: Iterable[Callable[..., Any]]) -> list[Future]:
        """Start one of `works` on each partition of a Dask data frame."""
        calls = zip(works, frame.to_delayed(), strict=True)
        with self._connected():
            return list(self.client.compute([dask.delayed(w, pure=False)(p) for w, p in calls]))

    def gather(self, futures: Iterable[Future]) -> list[Any]:
        with self._connected():
            return list(self.client.gather(list(futures)))

    def reduce(self, combine: Callable[..., Any], futures: Sequence[Future]) -> Any:
        """`combine(*futures)`, by a fixed tree, so that no process meets more than a few."""
        while len(futures) > 1:
            futures = [self.submit(combine, *group) for group in in_groups(futures)]
        return self.gather(futures)[0]

    @contextmanager
    def _connected(self) -> Iterator[None]:
        gone = InputError(
            "the cluster that held the votes is closed or out of reach; keep it running while "
            "the result is in use, or save the result and load it"
        )
        if self.client.status != "running":
            raise gone
        try:
            yield
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise gone from error
        except distributed.KilledWorker as error:
            raise InputError(
                f"the task {error.task} ended one worker after another; give each more memory"
            ) from error

    def _check_workers(self) -> None:
        wake = self.client.submit(int, pure=False)  # an adaptive cluster starts workers for it
        try:
            self.client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"the cluster had no worker within {_WORKER_SECONDS} s; start some with "
                "`dask worker ADDRESS`"
            ) from None
        finally:
            wake.release()
        # Both questions use only the standard library, which a worker without cobayes has too.
        version = partial(importlib.metadata.version, "cobayes")
        for worker, theirs in self.client.run(version, on_error="return").items():
            if theirs != version() and not isinstance(theirs, OSError):  # that one has just died
                raise InputError(
                    f"the worker {worker} lacks cobayes {version()}; install it on the "
                    "scheduler and on every worker"
                )
        answers = self.client.run(os.access, self.scratch, os.W_OK, on_error="ignore")
        if blind := [worker for worker, sees in answers.items() if not sees]:
            raise InputError(
                f"the worker {blind[0]} cannot write to {self.scratch}; set COBAYES_SCRATCH to a "
                "folder that all machines share, and run the workers as the same user"
            )


def in_groups(futures: Sequence[Future]) -> list[Sequence[Future]]:
    return [futures[start : start + FAN] for start in range(0, len(futures), FAN)]


def _client(where: object, owned: ExitStack) -> Any:
    if where is None:
        try:
            return distributed.default_client()
        except ValueError:
            where = "local"
    if isinstance(where, distributed.Client):
        if where.status != "running":
            raise InputError("the Dask client is closed; give one that is running")
        return where
    if where == "local":
        workers = min(max(2, thread_count()), _LOCAL_WORKERS)
        threads = str(-(-thread_count() // workers))
        owned.enter_context(dask.config.set(_UNWATCHED))
        where = owned.enter_context(
            distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
                env={"COBAYES_THREADS": threads, "POLARS_MAX_THREADS": threads},
            )
        )
    try:
        if isinstance(where, str):  # Dask would keep trying a closed port for half a minute
            host, port = distributed.comm.get_address_host_port(where)
            if not 0 < port < 2**16:  # the system would wrap it around to another
                raise ValueError("no such port")
            socket.create_connection((host, port), _CONNECT_SECONDS).close()
        client = distributed.Client(where, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{where}: cannot reach a Dask scheduler there ({error}); give the address that "
            "`dask scheduler` printed, such as tcp://HOST:8786, or local to start one"
        ) from None
    owned.callback(client.close)
    return client


def _run(work: Callable[..., Any], *values: object) -> Any:
    """Going through this module has each worker register the sizes above."""
    return work(*values)


def _given(value: object) -> object:
    return value
