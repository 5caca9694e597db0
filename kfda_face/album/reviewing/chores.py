"""Work that goes on in the background while an album is open."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import get_context

from kfda_face.base.errors import KfdaError
from kfda_face.base.workers import end_with_parent

POLL_SECONDS = 0.1


def problem_with(work: Callable[[], object]) -> str | None:
    """Do some work that nobody waits for, and return what went wrong, in words for the user."""
    try:
        work()
    except (KfdaError, OSError) as error:
        return str(error)
    except MemoryError:
        return "Out of memory. Close other programs, or review fewer photos at once."
    except Exception as error:  # A fault of ours must not leave the page waiting for ever.
        logging.getLogger(__name__).exception("Background work failed.")
        return f"Something went wrong ({error!r}). Start kfda review again."
    return None


class Chore:
    """Does some work on a thread of its own, again whenever what it depends on has changed.

    inputs: returns a value that differs whenever the work is due.
    """

    def __init__(self, work: Callable[[], None], inputs: Callable[[], object]) -> None:
        self._work = work
        self._inputs = inputs
        self._done_for: object = object()
        self._stopping = threading.Event()
        self.problem: str | None = None

    @property
    def is_due(self) -> bool:
        """Whether the work is under way or waiting."""
        return self._inputs() != self._done_for

    def start(self) -> None:
        """Start the thread, which does not keep the program from ending."""
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        """Start no more work."""
        self._stopping.set()

    def _run(self) -> None:
        rest = POLL_SECONDS
        while not self._stopping.wait(rest):
            started = time.monotonic()
            inputs = self._inputs()
            if inputs != self._done_for:
                self.problem = problem_with(self._work)
                self._done_for = inputs
            # Resting leaves time for the scan and the user, however large the album.
            rest = max(POLL_SECONDS, (time.monotonic() - started) / 2)


class FittingProcess:
    """Fits in another process, since LAPACK can hold the interpreter's lock for seconds."""

    def __init__(self) -> None:
        self._pool = _new_pool()

    def run(self, function: Callable[..., object], *arguments: str) -> None:
        """Call a function there, after any that is under way, and wait for it."""
        try:
            self._pool.submit(_call, function, *arguments).result()
        except BrokenExecutor:
            self._pool = _new_pool()
            raise KfdaError(
                "Fitting the model was stopped, probably for lack of memory.",
                "Your answers are saved. Close other programs.",
            ) from None

    def close(self) -> None:
        """End the process."""
        self._pool.shutdown(cancel_futures=True)

    def kill(self) -> None:
        """End the process now. The model is replaced whole, so a fit can stop at any point."""
        self._pool.kill_workers()


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), _start_process, (os.getpid(),))


def _start_process(parent: int) -> None:
    end_with_parent(parent)
    if hasattr(os, "nice"):
        os.nice(5)


def _call(function: Callable[..., object], *arguments: str) -> None:
    function(*arguments)  # Its result, a whole model, is not worth sending back.
