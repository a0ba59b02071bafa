"""Shows the running job's stage, its progress, and a Cancel button."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import OneLine, row, tool_button


class Status(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._jobs = document.jobs
        self.stage = OneLine(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedWidth(140)
        self.cancel = tool_button("Cancel", document.cancel, role="link")
        self.setContentsMargins(12, 0, 8, 0)
        self.stage.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row((self.stage, 1), self.bar, self.cancel))
        self.setFixedSize(self.sizeHint())
        self.cancel.setStyleSheet("padding: 0 5px")
        self._jobs.ticked.connect(self._show)
        self._show()

    def sizeHint(self) -> QSize:
        """Return the same size with or without a job, since the menu bar places by this hint."""
        metrics = self.fontMetrics()
        return QSize(100 * metrics.averageCharWidth(), metrics.height() + 6)

    def _show(self) -> None:
        job = self._jobs.announced
        self.bar.setVisible(job is not None)
        self.cancel.setVisible(job is not None)
        self.stage.say(job.stage if job else "")
        if job:
            self.bar.setRange(0, 0 if job.fraction is None else 1000)
            self.bar.setValue(round(1000 * (job.fraction or 0)))
