"""Backs up unsaved work, and offers to restore it after a crash."""

import shutil
import tempfile
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.wording import APP_NAME
from kmeans_core.store.project import PROJECT_SUFFIX, Project, save_project
from kmeans_gui.base.user_folder import private_folder
from kmeans_gui.commands.shelf import SetUpStore, ShelfLayout, layout_of
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job

QUIET_MS = 1_500


class Recovery(QObject):
    """Writes this window's crash backups, and offers those that a crashed window left.

    Each window has its own backup folder, which it keeps locked while it runs. A project holds one
    table, so each sheet with unsaved work gets a separate backup.
    """

    def __init__(self, document: Document, shelf: SetUpStore) -> None:
        super().__init__(document)
        self._document, self._shelf = document, shelf
        self._locks: dict[Path, QLockFile] = {}
        # The backup files that this window has written, by sheet and column names.
        self._backups: dict[ShelfLayout, Path] = {}
        self._offers: list[Path] = []  # backups left by a crash, not yet restored or discarded
        self._restored: list[Path] = []
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        try:
            root = private_folder() / "recovery"
            root.mkdir(mode=0o700, exist_ok=True)
            self._offer_newest(root)
            self._folder = Path(tempfile.mkdtemp(dir=root))
        except OSError as error:
            words = (
                f"Unsaved work will not be backed up, because {error.filename} cannot be written "
                f"({error.strerror}). Save your work as you go."
            )
            document.messages.tell("backup", [Notice("no-backup", words)])
            return
        if own := _lock(self._folder):
            self._locks[self._folder] = own
        self._timer.timeout.connect(self._back_up)
        document.about_to_open.connect(self._back_up_leaving_sheet)
        for signal in (document.edited, document.result_changed, document.modified_changed):
            signal.connect(lambda *_: self._timer.start())

    @property
    def on_offer(self) -> Path | None:
        return self._offers[0] if self._offers else None

    def end_offer(self) -> None:
        """Offer the next crash backup. The one just offered is deleted at the next clean exit."""
        if self._offers:
            self._restored.append(self._offers.pop(0))
        self._tell_offer()

    def discard(self) -> None:
        if self.on_offer:
            _delete(self.on_offer)
        self.end_offer()

    def close(self) -> None:
        """Delete the backups on a clean exit, except those still on offer.

        Stop the workers first.
        """
        self._timer.stop()
        for backup in self._restored:
            _delete(backup)
        while self._locks:
            folder, lock = self._locks.popitem()
            lock.unlock()
            if self.on_offer is None or folder != self.on_offer.parent:
                shutil.rmtree(folder, ignore_errors=True)

    def _offer_newest(self, root: Path) -> None:
        # If a folder's lock can be taken, the window that made the folder is no longer running.
        locks = {folder: lock for folder in root.iterdir() if (lock := _lock(folder))}
        crashes = [found for folder in locks if (found := _backups_in(folder))]
        crashes.sort(key=lambda backups: backups[-1].stat().st_mtime)
        # Offer only the newest crash's backups. Older ones are offered at later starts.
        for older in crashes[:-1]:
            locks.pop(older[0].parent).unlock()
        self._locks = locks
        self._offers = crashes[-1] if crashes else []
        self._tell_offer()

    def _tell_offer(self) -> None:
        if self.on_offer is None or not self.on_offer.exists():
            self._document.messages.tell("recovery")
            return
        when = datetime.fromtimestamp(self.on_offer.stat().st_mtime)
        work = "your other work" if self._restored else "your work"
        words = f"{APP_NAME} stopped before {work} of {when:%Y-%m-%d, %H:%M} was saved."
        if len(self._offers) > 1:
            words += " Your work on another sheet is offered next."
        restore = Fix("Restore it", "action", {"name": "recover"})
        discard = Fix("Discard it", "action", {"name": "discard"})
        self._document.messages.tell("recovery", [Notice("recovery", words, (restore, discard))])

    def _back_up_leaving_sheet(self) -> None:
        """Back up the sheet that the user is leaving, as its last backup may be outdated."""
        table = self._document.source_table
        if table and layout_of(table) in self._shelf.unsaved():
            self._write(layout_of(table), self._document.as_project())

    def _back_up(self) -> None:
        """Back up the table on screen, and delete the backups of work that is saved or given up."""
        document, unsaved = self._document, self._shelf.unsaved()
        if document.source_table and document.modified:
            unsaved.add(layout := layout_of(document.source_table))
            self._write(layout, document.as_project())
        for layout in self._backups.keys() - unsaved:
            self._write(layout, None)

    def _write(self, layout: ShelfLayout, project: Project | None) -> None:
        """Write one sheet's crash backup on a worker, or delete it if there is no `project`."""
        document = self._document
        new = self._folder / f"unsaved{len(self._backups) or ''}{PROJECT_SUFFIX}"
        path = self._backups.setdefault(layout, new)

        def work(job: Job) -> float:
            started = time.monotonic()
            if project:
                save_project(project, path, job)
            else:
                path.unlink(missing_ok=True)
            return time.monotonic() - started

        def failed(error: UserError) -> None:
            document.messages.tell_error("event", UserError(f"No crash backup was made. {error}"))

        # Wait five times as long as the backup took, so that a large table is backed up less often.
        def done(seconds: float) -> None:
            if project:
                self._timer.setInterval(max(QUIET_MS, round(5_000 * seconds)))

        document.jobs.start(f"backup {path.name}", "backup", work, done, failed=failed)


def _backups_in(folder: Path) -> list[Path]:
    """Return a window's backups, the oldest first."""
    return sorted(folder.glob(f"unsaved*{PROJECT_SUFFIX}"), key=lambda path: path.stat().st_mtime)


def _delete(backup: Path) -> None:
    with suppress(OSError):
        backup.unlink()


def _lock(folder: Path) -> QLockFile | None:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # a lock never expires by age, only when its process ends
    return lock if lock.tryLock(0) else None
