"""Many independent jobs: in this process, in several, or on a Dask cluster, with the same numbers each way."""

import hashlib
import logging
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gearwise.arrays import Array
from gearwise.errors import GearwiseError, needs_extra
from gearwise.progress import track

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CONNECT_S = 10
QUEUED_PER_WORKER = 3


def run_jobs(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    portable: Callable[[Item], Item] | None = None,
    in_order: bool = True,
    description: str = "Working",
) -> Iterator[Outcome]:
    """Yield `function(item)` for each item: in order, or else each as soon as it is done.

    Items are drawn only a few ahead of the workers. `function` reaches each worker once, so it may be a bound method
    or a `partial` that holds something large. A cluster's workers may not see this machine's files, so each item
    passes through `portable` on its way there. The first error ends the run.
    """
    if jobs < 1:
        raise GearwiseError(f"jobs cannot be {jobs}; give 1 or more")
    total = len(items) if isinstance(items, Sized) else None
    if total == 0:
        return iter(())
    if scheduler:
        outcomes = _on_cluster(function, map(portable, items) if portable else iter(items), scheduler, in_order)
    elif jobs > 1 and total != 1:
        outcomes = _in_processes(function, items, min(jobs, total or jobs), in_order)
    else:
        outcomes = _here(function, items)
    return track(outcomes, description, total)


@cache
def code_digest() -> str:
    """A hash of this package's source, on which every result depends."""
    sources = sorted(Path(__file__).parent.rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("\0".join(path.read_text(encoding="utf-8") for path in sources).encode()).hexdigest()


@contextmanager
def silenced(logger_name: str) -> Iterator[None]:
    """Drop one logger's messages inside the block."""
    logger = logging.getLogger(logger_name)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


class _Parcel(NamedTuple):
    """A pickled object on its way to the workers. As an array, joblib maps it into each of them once."""

    digest: str
    pickled: Array

    @classmethod
    def of(cls, content: object) -> "_Parcel":
        import cloudpickle

        pickled = cloudpickle.dumps(content)
        return cls(hashlib.sha256(pickled).hexdigest(), np.frombuffer(pickled, np.uint8))


_opened: dict[str, Callable[..., Any]] = {}
_one_at_a_time = threading.Lock()


def _work(parcel: _Parcel, item: object) -> Any:
    """One job, in a worker. Jobs take turns within a process, since thread counts and seeds belong to all of it."""
    with _one_at_a_time:
        if parcel.digest not in _opened:
            _opened.clear()
            _opened[parcel.digest] = pickle.loads(parcel.pickled.data)
        with _one_thread():
            return _opened[parcel.digest](item)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums are rounded differently when they are shared among threads, and training magnifies the difference."""
    torch = sys.modules.get("torch")
    threads = torch.get_num_threads() if torch else 1
    with _thread_pools(len(sys.modules)).limit(limits=1):
        if torch:
            torch.set_num_threads(1)
        try:
            yield
        finally:
            if torch:
                torch.set_num_threads(threads)


@cache
def _thread_pools(_modules_loaded: int) -> Any:
    """Finding the pools takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _here(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    for item in items:
        with _one_thread():
            outcome = function(item)
        yield outcome


def _in_processes(
    function: Callable[[Item], Outcome], items: Iterable[Item], jobs: int, in_order: bool
) -> Iterator[Outcome]:
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed, parallel_config

    # A worker that has grown by 300 MB, as it does when it starts to train, is replaced between jobs. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning, "joblib")
    parcel = _Parcel.of(function)
    with parallel_config("loky", inner_max_num_threads=1):
        parallel = Parallel(jobs, return_as="generator" if in_order else "generator_unordered", mmap_mode="c")
    try:
        yield from parallel(delayed(_work)(parcel, item) for item in items)
    except BrokenExecutor as error:
        raise GearwiseError("a worker process died, perhaps for lack of memory; try fewer jobs") from error


def _on_cluster(
    function: Callable[[Item], Outcome], items: Iterator[Item], scheduler: str, in_order: bool
) -> Iterator[Outcome]:
    with _connected(scheduler) as client:
        # Submitted and not scattered: the scheduler then keeps a copy, which outlives any worker.
        parcel = client.submit(_Parcel, *_Parcel.of(function), pure=False)
        pending: list[Any] = []
        while True:
            room = QUEUED_PER_WORKER * max(len(client.nthreads()), 1) - len(pending)
            pending += [
                client.submit(_work_remotely, parcel, _Parcel.of(item), code_digest(), pure=False)
                for item in islice(items, max(room, 0))
            ]
            if not pending:
                return
            yield _next_done(pending, in_order).result()


def _work_remotely(parcel: _Parcel, item: _Parcel, code: str) -> Any:
    """The item comes pickled: Dask would take a bare one apart, looking for tasks of its own."""
    if code != code_digest():
        raise GearwiseError("a worker runs another version of gearwise; install the same one everywhere")
    return _work(parcel, pickle.loads(item.pickled.data))


def _next_done(pending: list[Any], in_order: bool) -> Any:
    from distributed import as_completed

    future = pending[0] if in_order else next(as_completed(pending, loop=pending[0].client.loop))
    pending.remove(future)
    return future


@contextmanager
def _connected(scheduler: str) -> Iterator[Any]:
    from concurrent.futures import CancelledError

    with needs_extra("cluster", "--scheduler"):
        import dask.config
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError, resolve_address

    try:
        resolve_address(scheduler)  # a client that fails on the address itself hangs when it is closed
        client = Client(scheduler, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GearwiseError(
            f"{scheduler}: no Dask scheduler answers there; start one with `dask scheduler`, and give tcp://HOST:PORT"
        ) from error
    large_jobs = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    try:
        with silenced("distributed.client"), client, dask.config.set(large_jobs):
            if not client.nthreads():
                log.warning("%s has no workers yet; waiting for `dask worker %s`", scheduler, scheduler)
            yield client
    except KilledWorker as error:
        raise GearwiseError(f"{scheduler}: a job killed each worker that tried it; give them more memory") from error
    except (CancelledError, CommClosedError) as error:
        raise GearwiseError(f"{scheduler}: the scheduler went away; start it and run the command again") from error
