"""Runs a compiled library in another process, where a damaged file cannot harm this one.

Such a library may crash, panic, loop for ever or take all memory, and a busy call cannot be stopped
from a thread. A process can be killed. This module is also that process's program, so it imports
nothing heavy; `packaging/launch.py` starts it in the bundle.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from kmeans_core.base.progress import Progress

_Answer = TypeVar("_Answer")

ARGUMENTS = ["-P", "-m", "kmeans_core.tables.formats.isolated"]
# The CPU time and memory that one call may use before it counts as stuck. The libraries read over
# 10 MB a second, and the fixed part covers their imports. CPU time is used because a busy machine
# or a slow network drive does not add to it.
LEAST_SECONDS, _SECONDS_A_BYTE = 5.0, 1e-6
_LEAST_MEMORY, _MEMORY_A_BYTE = 1 << 30, 50
# A child process exits by itself after this many times its allowed time, in case its parent has
# died.
_ORPHAN_FACTOR = 100
# A child process that has read more bytes than this is not reused, to free its memory.
_IDLE_BYTES = 64 << 20


class LibraryFailed(Exception):
    """Says that the library crashed, or took more time or memory than it was allowed."""


class AllowancePassed(LibraryFailed):
    """Says that the library used far more time or memory than the file's size explains."""


class Child:
    """Runs functions in another process. They, their arguments and results travel by pickle."""

    def __init__(self) -> None:
        program, environment = sys.executable, dict(os.environ)
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, map(str, sys.path)))
        if os.name == "nt" and sys.prefix != sys.base_prefix:
            # On Windows, a virtual environment's python.exe is only a launcher, and killing it can
            # leave the real Python running. Start the real one directly, as multiprocessing does.
            program, environment["__PYVENV_LAUNCHER__"] = vars(sys)["_base_executable"], program
        self._process = subprocess.Popen(
            [program, *ARGUMENTS],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._pid = 0
        self._last: Future[Any] | None = None
        self.parent, self.size = os.getpid(), 0
        self.progress: Progress

    def call(self, function: Callable[..., _Answer], *arguments: Any) -> _Answer:
        return self.start(function, *arguments)()

    def start(self, function: Callable[..., _Answer], *arguments: Any) -> Callable[[], _Answer]:
        """Begin a call, and return a function that waits for its result."""
        seconds = LEAST_SECONDS + self.size * _SECONDS_A_BYTE
        future = self._in_turn(partial(self._exchange, (function, arguments, seconds)))

        def answer() -> _Answer:
            began = None
            self.progress.check()
            while not wait([future], timeout=0.02).done:
                self.progress.check()
                if self._pid:
                    used, memory = self._usage()
                    began = used if began is None else began
                    most_memory = _LEAST_MEMORY + self.size * _MEMORY_A_BYTE
                    if used - began > seconds or memory > most_memory:
                        raise AllowancePassed
            result, error = future.result()
            if error is not None:
                raise error
            return result

        return answer

    @property
    def is_idle(self) -> bool:
        return self._process.poll() is None and (self._last is None or self._last.done())

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def end(self) -> None:
        self.kill()
        self._in_turn(self._close_pipes)

    def _in_turn(self, work: Callable[[], _Answer]) -> "Future[_Answer]":
        """Run `work` on a background thread, once all earlier work on the pipes has ended.

        Nobody joins that thread: if another process inherits a pipe, a read can outlast the child.
        """
        # Import the progress module only here, so that the child process need not load it.
        from kmeans_core.base.progress import run_in_background

        earlier = [self._last] if self._last else []

        def after_earlier() -> _Answer:
            wait(earlier)
            earlier.clear()  # drop the reference, or all earlier results would stay in memory
            return work()

        self._last = future = run_in_background(after_earlier)
        return future

    def _close_pipes(self) -> None:
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

    def _exchange(self, request: object) -> tuple[Any, Exception | None]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        try:
            self._pid = self._pid or pickle.load(answers)  # the child first sends its process id
            pickle.dump(request, requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
            return pickle.load(answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            if not self._pid:
                raise OSError("the program that handles this format did not start") from None
            raise LibraryFailed from None

    def _usage(self) -> tuple[float, int]:
        import psutil

        try:
            process = psutil.Process(self._pid)
            return sum(process.cpu_times()[:2]), process.memory_info().rss
        except psutil.Error:  # the child has just exited; the reading thread will report that
            return 0, 0


_idle: list[Child] = []  # one child is kept for reuse, since starting Python is slow


@contextmanager
def run_isolated(size: int, progress: "Progress") -> Iterator[Child]:
    """Yield a child process in which to read a file, and kill it on Cancel or any error."""
    try:
        child = _idle.pop()
    except IndexError:
        child = Child()
    if child.parent != os.getpid() or not child.is_idle:
        child = Child()
    child.size, child.progress = size, progress
    try:
        yield child
    except BaseException:
        child.end()
        raise
    del child.progress
    if child.is_idle and child.size < _IDLE_BYTES and not _idle:
        _idle.append(child)
    else:
        child.end()


@atexit.register
def _end_idle() -> None:
    for child in _idle:
        if child.parent == os.getpid():
            child.kill()


def serve() -> None:
    """Answer calls in the child process until the parent closes the pipe."""
    os.chdir(os.sep)  # leave the user's folder, which Windows would keep locked
    nowhere = os.open(os.devnull, os.O_WRONLY)
    with os.fdopen(0, "rb") as requests, os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(nowhere, 1)  # discard what libraries print, which would corrupt the replies
        reply: object = os.getpid()
        while True:
            pickle.dump(reply, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
            reply = None
            faulthandler.cancel_dump_traceback_later()
            try:
                function, arguments, seconds = pickle.load(requests)
            except EOFError:
                return
            faulthandler.dump_traceback_later(seconds * _ORPHAN_FACTOR, file=nowhere, exit=True)
            try:
                reply = function(*arguments), None
            except Exception as error:  # a Rust panic is not caught, and ends this process
                reply = None, error
            del arguments


if __name__ == "__main__":
    serve()
