"""Run one function over many items: here, on this machine's cores, or on a Dask cluster."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from kfda_face.arrays import blocks
from kfda_face.errors import KfdaError, SettingError

Item = TypeVar("Item")
Result = TypeVar("Result")

WINDOW = 2048
"""Items handed to the pool at once, which bounds the results that wait for a slow reader."""
PROGRESS_AFTER = 0.7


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
        self, function: Callable[[Item], Result], items: Sequence[Item], unit: str
    ) -> Iterator[Result]:
        """Yield function(item) for each item, in order and as soon as it is ready."""
        results, started = self._results(function, items), time.monotonic()
        for done, result in enumerate(results, 1):
            yield result
            if self._progress and done < len(items) and time.monotonic() > started + PROGRESS_AFTER:
                from tqdm import tqdm

                yield from tqdm(
                    results, total=len(items), initial=done, unit=unit, leave=False, file=sys.stderr
                )

    def _results(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        done, spent = 0, 0.0
        while done < len(items) and not self._worth_a_pool(spent, done, len(items) - done):
            started = time.monotonic()
            result = function(items[done])
            spent += time.monotonic() - started
            done += 1
            yield result
        rest = items[done:]
        for window in blocks(len(rest), WINDOW):
            yield from self._pooled(function, rest[window])

    def _worth_a_pool(self, spent: float, done: int, left: int) -> bool:
        if self.scheduler:
            return True
        if self.jobs == 1 or left < 2 or spent < self._patience / 10:
            return False
        return spent * left >= self._patience * done

    def _pooled(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        import warnings
        from concurrent.futures import BrokenExecutor

        from joblib import Parallel, delayed, parallel_config

        backend = {"backend": "dask", "client": self._connect()} if self.scheduler else {}
        with parallel_config(**backend):
            pool = Parallel(-1 if self.scheduler else self.jobs or -1, return_as="generator")
            results = pool(delayed(function)(item) for item in items)
        try:
            for result in results:  # noqa: UP028 (`yield from` would close it before `finally`.)
                yield result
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
