"""The base class of the panels that show a result."""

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
    """A view of the result that updates only while visible. Subclasses implement `show_result`.

    Any calculation over all rows goes to a worker thread, through `ask`.
    """

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.tools = QWidget(self)  # the panel's buttons, which its container shows by the title
        self._stale = True
        self._asked: set[str] = set()
        document.opened.connect(self._start_over)
        document.result_changed.connect(self.refresh)

    def reset(self) -> None:
        """Clear the panel's state. This is called when the document opens another table."""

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
        """Run `work` on a worker and pass its answer to `done`, unless the result changes first.

        If `slow` is given, the work queues behind other slow work and the status bar shows that
        text.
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
        # The object's id keeps apart the jobs of two panels of one class, on different pages.
        return f"{type(self).__name__}.{id(self)}.{name}"
