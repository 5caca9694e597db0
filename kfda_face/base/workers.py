"""Run one function over many items: on threads, in processes, or on a Dask cluster."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import batched, chain, islice
from operator import length_hint
from typing import TYPE_CHECKING, Any, Self

from kfda_face.base.errors import KfdaError, SettingError

if TYPE_CHECKING:
    from concurrent.futures import Future

    from kfda_face.base.dask_client import DaskClient


TASKS_AHEAD = 4
"""Tasks handed out for each worker, which bounds the results that wait for a slow reader."""
PROGRESS_AFTER = 0.7


class Workers:
    """Where work runs. Use it in a `with` block, which holds BLAS to `jobs` threads.

    Args:
        jobs: Cores to use on this machine; None for all of them.
        scheduler: The address of a Dask scheduler, which then gets all the work.
        progress: Draw a bar on stderr for work that takes a while.
    """

    def __init__(
        self, jobs: int | None = None, scheduler: str | None = None, *, progress: bool = False
    ) -> None:
        if jobs is not None and jobs < 1:
            raise SettingError(f"'jobs' cannot be {jobs}.", "Give 1 or more.")
        self.jobs, self.scheduler, self.progress = jobs or _cores(), scheduler, progress
        self._resources = ExitStack()
        self._dask: DaskClient | None = None

    def __enter__(self) -> Self:
        if self.jobs < _cores():
            self._resources.enter_context(_blas_threads(self.jobs))
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
        self._dask = None

    def map[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        unit: str,
        processes_from: int | None = None,
    ) -> Iterator[Result]:
        """Yield function(item) for each item, in order, reading only a little ahead.

        Items run on threads. Work that holds the GIL gains nothing from those, so it gives
        `processes_from`, the number of items that repay starting processes; fewer run in turn.
        """
        total, started = length_hint(items) or None, time.monotonic()
        results = self._results(function, iter(items), processes_from)
        for done, result in enumerate(results, 1):
            yield result
            if self.progress and done != total and time.monotonic() > started + PROGRESS_AFTER:
                from tqdm import tqdm

                yield from tqdm(
                    results, total=total, initial=done, unit=unit, leave=False, file=sys.stderr
                )

    def _results[Item, Result](
        self, function: Callable[[Item], Result], items: Iterator[Item], processes_from: int | None
    ) -> Iterator[Result]:
        enough = processes_from or 2
        first = list(islice(items, enough))
        items = chain(first, items)
        if self.scheduler:
            yield from self._on_cluster(self.scheduler, function, items)
        elif self.jobs == 1 or len(first) < enough:
            yield from map(function, items)
        elif processes_from:
            yield from self._in_processes(function, items, max(enough // 50, 1))
        else:
            yield from self._on_threads(function, items)

    def _on_threads[Item, Result](
        self, function: Callable[[Item], Result], items: Iterator[Item]
    ) -> Iterator[Result]:
        from concurrent.futures import ThreadPoolExecutor

        with _blas_threads(1), ThreadPoolExecutor(self.jobs) as pool:
            yield from pool.map(function, items, buffersize=TASKS_AHEAD * self.jobs)

    def _in_processes[Item, Result](
        self, function: Callable[[Item], Result], items: Iterator[Item], batch: int
    ) -> Iterator[Result]:
        from concurrent.futures import BrokenExecutor

        from joblib.externals.loky import get_reusable_executor

        pool = get_reusable_executor(
            self.jobs,
            initializer=end_with_parent,
            initargs=(os.getpid(),),
            # Naming our own variables replaces a pool that was started under other values.
            env={name: value for name, value in os.environ.items() if name.startswith("KFDA_")}
            | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        try:
            yield from _in_order(pool.submit, function, items, batch, self.jobs)
        except BrokenExecutor:
            raise KfdaError(
                "A worker process was killed, probably for lack of memory.", "Lower --jobs."
            ) from None

    def _on_cluster[Item, Result](
        self, address: str, function: Callable[[Item], Result], items: Iterator[Item]
    ) -> Iterator[Result]:
        from kfda_face.base.dask_client import BATCH, DaskClient

        self._dask = cluster = self._dask or self._resources.enter_context(DaskClient(address))
        with cluster.explained():
            shared = cluster.share(function)
            yield from _in_order(cluster.submit, shared, items, BATCH, cluster.threads)


def _in_order(
    submit: Callable[..., Future[list[Any]]],
    function: object,
    items: Iterator[Any],
    batch: int,
    workers: int,
) -> Iterator[Any]:
    pending: deque[Future[list[Any]]] = deque()
    try:
        for part in batched(items, batch, strict=False):
            pending.append(submit(_apply, function, part))
            if len(pending) >= TASKS_AHEAD * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _apply[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    return [function(item) for item in items]


def _cores() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def _blas_threads(count: int) -> Iterator[None]:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(count):
        yield


def end_with_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop when it is gone, whatever signal ended it."""
    import signal
    import threading

    def watch() -> None:
        import psutil

        # Not `os.getppid`, which on Windows goes on naming a parent that has ended.
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
