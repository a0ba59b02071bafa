"""The line between long work and whoever waits for it: progress out, cancellation in."""

from collections.abc import Callable
from dataclasses import dataclass

from kmeans_core.arrays import Ints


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
