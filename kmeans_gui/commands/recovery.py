"""Backs unsaved work up, so that it can be offered back after a crash."""

import shutil
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from kmeans_core.base.notices import UserError
from kmeans_core.store.project import PROJECT_SUFFIX, save_project
from kmeans_gui.base.user_folder import private_folder
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job

QUIET_MS = 1_500
_BACKUP = f"unsaved{PROJECT_SUFFIX}"


class Recovery(QObject):
    """Each window has a folder of its own, and holds its lock for as long as it lives."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        root = private_folder() / "recovery"
        root.mkdir(mode=0o700, exist_ok=True)
        # A folder whose lock can be taken belongs to no living window.
        self._locks = {folder: lock for folder in root.iterdir() if (lock := _lock(folder))}
        backups = [folder / _BACKUP for folder in self._locks if (folder / _BACKUP).exists()]
        self.left_by_crash = max(backups, key=lambda path: path.stat().st_mtime, default=None)
        for older in backups:  # each will be offered in its turn, at a later start
            if older != self.left_by_crash:
                self._locks.pop(older.parent).unlock()
        self._folder = Path(tempfile.mkdtemp(dir=root))
        if own := _lock(self._folder):
            self._locks[self._folder] = own
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._back_up)
        for signal in (document.edited, document.result_changed, document.undo_stack.cleanChanged):
            signal.connect(lambda *_: self._timer.start())

    def close(self, *, keep_offer: bool) -> None:
        """Call this on a clean exit, once the workers have stopped.

        With `keep_offer`, the work from before a crash stays, to be offered again.
        """
        self._timer.stop()
        if keep_offer and self.left_by_crash and self._locks:
            self._locks.pop(self.left_by_crash.parent).unlock()
        while self._locks:
            folder, lock = self._locks.popitem()
            lock.unlock()
            shutil.rmtree(folder, ignore_errors=True)

    def _back_up(self) -> None:
        document, path = self._document, self._folder / _BACKUP
        project = document.as_project() if document.modified else None

        def work(job: Job) -> float:
            started = time.monotonic()
            if project:
                save_project(project, path, job)
            else:
                path.unlink(missing_ok=True)
            return time.monotonic() - started

        def failed(error: UserError) -> None:
            document.messages.tell_error("event", UserError(f"No crash backup was made. {error}"))

        def done(seconds: float) -> None:  # a large table is backed up less often
            self._timer.setInterval(max(QUIET_MS, round(5_000 * seconds)))

        document.jobs.start("backup", "backup", work, done, failed=failed)


def _lock(folder: Path) -> QLockFile | None:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # stale only when its process has gone, however old it is
    return lock if lock.tryLock(0) else None
