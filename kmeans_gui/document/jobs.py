"""Runs slow work on worker threads, and delivers its answers on the GUI thread."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Cancelled, FitSnapshot, Progress
from kmeans_core.base.wording import shortened

_Answer = TypeVar("_Answer")

# Each kind of job (lane) has its own threads, so that a slow score never holds up a fit, nor a fit
# an export.
Lane = Literal["file", "fit", "score", "view", "backup"]
_THREADS: dict[Lane, int] = {"file": 1, "fit": 2, "score": 1, "view": 2, "backup": 1}
# The status bar shows the first of these kinds of job that is running.
_ANNOUNCED: tuple[Lane, ...] = ("file", "fit", "score")
_TICK_MS = 40
# The least time between two redraws of an unfinished fit. Drawing holds the GIL, which slows the
# fit.
_FRAME_SECONDS = 0.25
_OUT_OF_MEMORY = "There is not enough memory for this. Close other programs, or use fewer columns."


class Job(Progress):
    """Holds the progress of one piece of work, which its worker writes and the GUI polls."""

    def __init__(self, lane: Lane, title: str, send: Callable[[Callable[[], None]], None]) -> None:
        self.lane = lane
        self.stage = title
        self.fraction: float | None = None
        self.cancelled = False
        self.wants_frames = False
        self.frame: Ints | None = None  # the latest labels of an unfinished fit
        self._next_frame_at = 0.0
        self._send = send

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, stage: str, fraction: float | None = None) -> None:
        self.check()
        self.stage, self.fraction = stage, fraction

    def show(self, frame: FitSnapshot) -> None:
        started = time.monotonic()
        self._next_frame_at = self._next_frame_at or started + _FRAME_SECONDS
        if self.wants_frames and self.frame is None and started >= self._next_frame_at:
            self.frame = frame.labels()
            # Delay the next redraw, so that labelling all rows for redraws takes at most a fifth of
            # the fit's time.
            self._next_frame_at = started + max(_FRAME_SECONDS, 5 * (time.monotonic() - started))

    def post(self, receive: Callable[[_Answer], None], answer: _Answer) -> None:
        """Have the GUI thread call `receive(answer)`, unless the job is cancelled by then."""
        self._send(lambda: None if self.cancelled else receive(answer))


class Jobs(QObject):
    """Starts and cancels jobs from the GUI thread. A job cancels any older one of its name."""

    ticked = Signal()  # emitted often while any job runs, and once when the last has ended
    refused = Signal(object)  # emitted with a UserError that its job did not handle
    _sent = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pools = {lane: ThreadPoolExecutor(n, f"job-{lane}") for lane, n in _THREADS.items()}
        self._running: dict[str, Job] = {}
        self._closed = False
        self._sent.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)

    def start(
        self,
        name: str,
        lane: Lane,
        work: Callable[[Job], _Answer],
        done: Callable[[_Answer], None],
        *,
        title: str = "",
        failed: Callable[[UserError], None] | None = None,
        frames: bool = False,
    ) -> None:
        """Run `work` on a worker, then call `done` or `failed` here, unless it was cancelled.

        A `UserError` goes to `failed`, or becomes a notice. Any other error is reported in the same
        way, and raised again for the app's error hook.
        """
        if self._closed:
            return
        self.cancel(name)
        job = self._running[name] = Job(lane, title, self._sent.emit)
        job.wants_frames = frames

        def end(ending: tuple[Callable[[Any], None], object]) -> None:
            del self._running[name]
            ending[0](ending[1])

        def fail(error: BaseException) -> None:
            tell = failed or self.refused.emit
            if isinstance(error, UserError):
                tell(error)
                return
            cause = shortened(f"{type(error).__name__}: {error}".splitlines()[0], 200)
            tell(UserError(f"This failed for an unexpected reason ({cause})."))
            if isinstance(error, Exception):
                raise error
            # Wrap a library's SystemExit or KeyboardInterrupt, which would otherwise close the
            # window.
            raise RuntimeError(f"The job {name} was stopped by {error!r}") from error

        def run() -> None:
            try:
                job.check()
                job.post(end, (done, work(job)))
            except MemoryError:
                job.post(end, (fail, UserError(_OUT_OF_MEMORY)))
            except BaseException as error:
                # Catch BaseException, since a panic in a Rust library is not an Exception.
                job.post(end, (fail, error))

        self._pools[lane].submit(run)
        self._timer.start()

    def running(self, name: str) -> Job | None:
        return self._running.get(name)

    def busy(self, *lanes: Lane) -> bool:
        return any(not lanes or job.lane in lanes for job in self._running.values())

    @property
    def announced(self) -> Job | None:
        """Return the job that the status bar shows: the one the user most likely waits for."""
        jobs = self._running.values()
        return next((job for lane in _ANNOUNCED for job in jobs if job.lane == lane), None)

    def cancel(self, name: str) -> None:
        if job := self._running.pop(name, None):
            job.cancelled = True

    def cancel_lanes(self, *lanes: Lane) -> None:
        for name in [name for name, job in self._running.items() if job.lane in lanes]:
            self.cancel(name)

    def close(self) -> None:
        """Cancel everything and wait for the threads."""
        self._closed = True
        self.cancel_lanes(*_THREADS)
        self._timer.stop()
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)

    def _receive(self, call: Callable[[], None]) -> None:
        call()

    def _tick(self) -> None:
        if not self._running:
            self._timer.stop()
        self.ticked.emit()
