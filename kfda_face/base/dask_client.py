"""A connection to a Dask scheduler, whose failures become errors that a user can act on."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, Self

from kfda_face.base.errors import KfdaError, SettingError
from kfda_face.base.extras import how_to_install

BATCH = 8
"""Items in one task, so that quick ones are not lost in the scheduler's overhead."""
PATIENCE = 10
"""Seconds to wait for the scheduler, and for its first worker."""


class DaskClient:
    """Use it in a `with` block, which closes the connection."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            remedy = how_to_install("dask")
            raise SettingError("A scheduler needs the dask extra.", remedy) from None
        try:
            self._client: Any = Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise KfdaError(
                f"Cannot reach a Dask scheduler at {address}: {error}.",
                "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786.",
            ) from None
        self._address = address

    def __enter__(self) -> Self:
        try:
            self._client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            self._client.close()
            raise KfdaError(
                f"The Dask scheduler at {self._address} has no workers.",
                f"Start some, as in: dask worker {self._address}",
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    @property
    def threads(self) -> int:
        """How many tasks the workers can run at once."""
        return max(int(sum(self._client.nthreads().values())), 1)

    def share(self, function: Callable[..., Any]) -> object:
        """Send a function once, as a task that the scheduler can repeat if a worker is lost."""
        return self.submit(lambda: function)

    def submit(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Start a task, and return its future."""
        return self._client.submit(function, *arguments, pure=False)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a task that kills its workers, or a lost scheduler, into a `KfdaError`."""
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        try:
            yield
        except KilledWorker:
            raise KfdaError(
                "A task killed every Dask worker that tried it, probably for lack of memory.",
                "Give the workers more memory, or run without --scheduler.",
            ) from None
        except Exception as error:
            lost = isinstance(error, CancelledError | CommClosedError)
            if not lost and self._client.status == "running":
                raise
            raise KfdaError(
                f"The connection to the Dask scheduler at {self._address} was lost.",
                "Start it again, or run without --scheduler.",
            ) from None
