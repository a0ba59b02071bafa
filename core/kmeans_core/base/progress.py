"""Lets long work report its progress and be cancelled."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Thread
from typing import TypeVar

from kmeans_core.base.arrays import Ints

_Answer = TypeVar("_Answer")


class Cancelled(Exception):
    """Raised inside the work once nobody wants its answer."""


@dataclass(frozen=True)
class FitSnapshot:
    """The state of a clustering that is still running, so that the window can draw it live."""

    iteration: int
    cost: float
    # Labels every row by the centres of this moment. It is a function so that frames which nobody
    # draws cost nothing, and it is valid only during `Progress.show`.
    labels: Callable[[], Ints]


class Progress:
    """Receives reports from long work, on its worker thread, and can cancel it.

    This base class ignores everything. The window and the command line override what they need.
    """

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop. Long stages call this about every 50 ms."""

    def report(self, stage: str, fraction: float | None = None) -> None:
        """Say what is going on and, where known, how far it is. Also checks for cancellation."""
        self.check()

    def show(self, frame: FitSnapshot) -> None:
        """Offer the best clustering so far for drawing."""


SILENT = Progress()


class Unreported(Progress):
    """A progress reporter for a job's side work: it shows nothing, but stops with the job."""

    def __init__(self, job: Progress) -> None:
        self._job = job

    def check(self) -> None:
        self._job.check()


def run_cancellable(work: Callable[[], _Answer], progress: Progress) -> _Answer:
    """Return `work()`, for a library call that cannot be interrupted.

    It runs on another thread. On Cancel this raises at once, and leaves that thread to finish.
    """
    future = run_in_background(work)
    while not wait([future], timeout=0.02).done:
        progress.check()
    return future.result()


def run_in_background(work: Callable[[], _Answer]) -> Future[_Answer]:
    """Start `work` on a daemon thread, and return a future for its result."""
    future: Future[_Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
