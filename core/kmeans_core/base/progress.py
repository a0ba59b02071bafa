"""The line between long work and whoever waits for it: progress out, cancellation in."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Thread
from typing import TypeVar

from kmeans_core.base.arrays import Ints

Answer = TypeVar("Answer")


class Cancelled(Exception):
    """Raised inside the work once nobody wants its answer."""


@dataclass(frozen=True)
class Frame:
    """A fit in mid-flight."""

    iteration: int
    cost: float
    # Labels every row by the centres of this moment. It is a function so that frames which nobody
    # draws cost nothing, and it is valid only during `Progress.show`.
    labels: Callable[[], Ints]


class Progress:
    """Listens to nothing; front ends override what they need. Called on worker threads."""

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop. Long stages call this about every 50 ms."""

    def report(self, stage: str, fraction: float | None = None) -> None:
        """Say what is going on and, where known, how far it is. Also checks for cancellation."""
        self.check()

    def show(self, frame: Frame) -> None:
        """Offer the best clustering so far for drawing."""


SILENT = Progress()


class Unreported(Progress):
    """For side work of a job: it is cancelled with the job, but shows no stages or frames."""

    def __init__(self, job: Progress) -> None:
        self._job = job

    def check(self) -> None:
        self._job.check()


def run_cancellable(work: Callable[[], Answer], progress: Progress) -> Answer:
    """For a library call that cannot be interrupted: on Cancel it is left to finish alone."""
    future = run_in_background(work)
    while not wait([future], timeout=0.02).done:
        progress.check()
    return future.result()


def run_in_background(work: Callable[[], Answer]) -> Future[Answer]:
    """`work` on a thread of its own, which does not keep the program from ending."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
