"""Run one function over many items: here, on this machine's cores, or on a Dask cluster."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from kfda_face.arrays import blocks
from kfda_face.errors import KfdaError, SettingError

Item = TypeVar("Item")
Result = TypeVar("Result")

TASK_SECONDS, LARGEST_TASK = 0.03, 32
"""Quick items go to the pool in tasks of about this length, and of no more items than this."""
WINDOW = 2048
"""Items handed to the pool at once, which bounds the results that wait for a slow reader."""
LONG_RUN = 1500
"""After this many items, even quick ones that come a few hundred at a time repay a pool."""
PROGRESS_AFTER = 0.7


@dataclass(frozen=True, eq=False)
class _Task(Generic[Item, Result]):
    """Some items with their function, which Dask can send again if a worker is lost."""

    function: Callable[[Item], Result]
    items: Sequence[Item]

    def run(self) -> list[Result]:
        """Apply the function to each item."""
        return [self.function(item) for item in self.items]


class Workers:
    """Where work runs. Use it in a `with` block, which holds BLAS to `jobs` threads.

    jobs: processes on this machine; None for one on each core.
    scheduler: the address of a Dask scheduler, which then gets all the work.
    progress: draw a bar on stderr for work that takes a while.
    patience: a pool starts only for work that would take more seconds than this.
    """

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        *,
        progress: bool = False,
        patience: float = 1.5,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise SettingError(f"'jobs' cannot be {jobs}.", "Give 1 or more.")
        self.jobs, self.scheduler = jobs, scheduler
        self._progress, self._patience = progress, patience
        self._resources = ExitStack()
        self._client: Any = None
        self._seen = 0

    def __enter__(self) -> Self:
        if self.jobs and self.jobs < (os.cpu_count() or 1):
            from threadpoolctl import threadpool_limits

            self._resources.enter_context(threadpool_limits(self.jobs))
            if "OPENBLAS_NUM_THREADS" not in os.environ:  # For scipy's BLAS, which loads later.
                os.environ["OPENBLAS_NUM_THREADS"] = str(self.jobs)
                self._resources.callback(os.environ.pop, "OPENBLAS_NUM_THREADS")
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
        self._client = None

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        unit: str,
        seconds_each: float = 0,
    ) -> Iterator[Result]:
        """Yield function(item) for each item, in order and as soon as it is ready.

        seconds_each: the least that an item takes, if known. Otherwise the first few are timed.
        """
        self._seen += len(items)
        results, started = self._results(function, items, seconds_each), time.monotonic()
        for done, result in enumerate(results, 1):
            yield result
            if self._progress and done < len(items) and time.monotonic() > started + PROGRESS_AFTER:
                from tqdm import tqdm

                yield from tqdm(
                    results, total=len(items), initial=done, unit=unit, leave=False, file=sys.stderr
                )

    def _results(
        self, function: Callable[[Item], Result], items: Sequence[Item], each: float
    ) -> Iterator[Result]:
        done, spent = 0, 0.0
        while done < len(items) and not self._worth_a_pool(each, len(items) - done):
            started = time.monotonic()
            result = function(items[done])
            spent += time.monotonic() - started
            done += 1
            each = spent / done if spent >= self._patience / 10 else 0
            yield result
        size = min(max(int(TASK_SECONDS / each), 1), LARGEST_TASK) if each else 1
        starts = range(done, len(items), size)
        for window in blocks(len(starts), WINDOW // size):
            yield from self._pooled([_Task(function, items[i : i + size]) for i in starts[window]])

    def _worth_a_pool(self, each: float, left: int) -> bool:
        if self.scheduler:
            return True
        if self.jobs == 1 or left < 2:
            return False
        long_run = self._seen >= LONG_RUN and left > 100 and each > 0
        return long_run or each * left >= self._patience

    def _pooled(self, tasks: Sequence[_Task[Item, Result]]) -> Iterator[Result]:
        import warnings
        from concurrent.futures import BrokenExecutor

        from joblib import Parallel, delayed, parallel_config

        backend = {"backend": "dask", "client": self._connect()} if self.scheduler else {}
        with parallel_config(**backend):
            jobs = -1 if self.scheduler else self.jobs or -1
            pool = Parallel(jobs, return_as="generator", batch_size="auto" if self.scheduler else 1)
            results = pool(delayed(_Task.run)(task) for task in tasks)
        try:
            for part in results:
                yield from part
        except BrokenExecutor:
            raise KfdaError(
                "A worker process was killed, probably for lack of memory.", "Lower --jobs."
            ) from None
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of a reader that left.
                results.close()

    def _connect(self) -> Any:
        if self._client is None:
            try:
                from distributed import Client

                client = Client(self.scheduler, timeout=10, set_as_default=False)
            except ImportError:
                remedy = 'In the project\'s folder, run: pip install ".[dask]"'
                raise SettingError("A scheduler needs the dask extra.", remedy) from None
            except (OSError, ValueError) as error:
                raise KfdaError(
                    f"Cannot reach a Dask scheduler at {self.scheduler}: {error}.",
                    "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786.",
                ) from None
            self._client = self._resources.enter_context(client)
        return self._client
