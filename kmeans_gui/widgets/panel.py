"""The base of the panels that show a result."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job, Lane

_Answer = TypeVar("_Answer")


class Panel(QFrame):
    """Works only while it is on screen, and asks a worker for anything that passes over rows."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.tools = QWidget(self)  # whoever holds the panel shows these beside its title
        self._stale = True
        self._asked: set[str] = set()
        document.opened.connect(self._start_over)
        document.result_changed.connect(self.refresh)

    def reset(self) -> None:
        """Forget the last table; the document has a new one."""

    def show_result(self, result: Result, findings: Findings) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        self._drop_questions()
        self._stale = not self.isVisible()
        if not self._stale and self.document.result and self.document.findings:
            self.show_result(self.document.result, self.document.findings)

    def ask(
        self,
        name: str,
        work: Callable[[Job], _Answer],
        done: Callable[[_Answer], None],
        slow: str = "",
    ) -> None:
        """Work that is `slow` queues behind other such work, and the status bar says so.

        The answer is dropped if the result changes first.
        """
        self._asked.add(name)
        lane: Lane = "score" if slow else "view"
        self.document.jobs.start(self._job_name(name), lane, work, done, title=slow)

    def is_asking(self, name: str) -> bool:
        return self.document.jobs.running(self._job_name(name)) is not None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.refresh()

    def _start_over(self) -> None:
        self._drop_questions()
        self.reset()

    def _drop_questions(self) -> None:
        for name in self._asked:
            self.document.jobs.cancel(self._job_name(name))

    def _job_name(self, name: str) -> str:
        return f"{type(self).__name__}.{id(self)}.{name}"  # two pages may hold the same panel
