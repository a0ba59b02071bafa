"""Backs unsaved work up, and offers it back after a crash."""

import shutil
import tempfile
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.wording import APP_NAME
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
        self._locks: dict[Path, QLockFile] = {}
        self.on_offer: Path | None = None  # a crash's backup, until it is restored or discarded
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        try:
            root = private_folder() / "recovery"
            root.mkdir(mode=0o700, exist_ok=True)
            self._offer_newest(root)
            self._folder = Path(tempfile.mkdtemp(dir=root))
        except OSError as error:
            words = (
                f"Unsaved work will not be backed up, because {error.filename} cannot be written. "
                "Save your work as you go."
            )
            document.messages.tell("backup", [Notice("no-backup", words)])
            return
        if own := _lock(self._folder):
            self._locks[self._folder] = own
        self._timer.timeout.connect(self._back_up)
        for signal in (document.edited, document.result_changed, document.undo_stack.cleanChanged):
            signal.connect(lambda *_: self._timer.start())

    def end_offer(self) -> None:
        """The backup on offer is then deleted at the next clean exit."""
        self.on_offer = None
        self._document.messages.tell("recovery")

    def discard(self) -> None:
        if self.on_offer:
            with suppress(OSError):
                self.on_offer.unlink()
        self.end_offer()

    def close(self) -> None:
        """Call this on a clean exit, once the workers have stopped. An open offer stays."""
        self._timer.stop()
        while self._locks:
            folder, lock = self._locks.popitem()
            lock.unlock()
            if self.on_offer is None or folder != self.on_offer.parent:
                shutil.rmtree(folder, ignore_errors=True)

    def _offer_newest(self, root: Path) -> None:
        # A folder whose lock can be taken belongs to no living window.
        locks = {folder: lock for folder in root.iterdir() if (lock := _lock(folder))}
        backups = [folder / _BACKUP for folder in locks if (folder / _BACKUP).exists()]
        backups.sort(key=lambda path: path.stat().st_mtime)
        for older in backups[:-1]:  # each will be offered in its turn, at a later start
            locks.pop(older.parent).unlock()
        self._locks = locks
        if not backups:
            return
        self.on_offer = backups[-1]
        when = datetime.fromtimestamp(self.on_offer.stat().st_mtime)
        words = f"{APP_NAME} stopped before your work of {when:%Y-%m-%d, %H:%M} was saved."
        restore = Fix("Restore it", "action", {"name": "recover"})
        discard = Fix("Discard it", "action", {"name": "discard"})
        self._document.messages.tell("recovery", [Notice("recovery", words, (restore, discard))])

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
