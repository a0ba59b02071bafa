"""The Explore page's headline: the number of clusters and rows, and the verdict."""

from PySide6.QtCore import Qt

from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import plural
from kmeans_core.insight.verdict.structure import Verdict
from kmeans_core.present.sentences import rows_in_words
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import STRETCH, OneLine, column, row
from kmeans_gui.widgets.panel import Panel


class Headline(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.tools.hide()
        self.title, self.verdict, self.detail = (
            OneLine(role="headline"),
            OneLine(),
            OneLine(role="muted"),
        )
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self.verdict.setContentsMargins(0, 0, 0, 1)
        self.setLayout(
            column(
                STRETCH,
                row(self.title, (self.verdict, 1), spacing=8),
                self.detail,
                STRETCH,
                spacing=0,
            )
        )
        # Fix the width and reserve a notice's height, so that nothing shifts when a notice appears.
        metrics = self.fontMetrics()
        self.setFixedWidth(
            metrics.horizontalAdvance("000,000 of 000,000 rows, 00,000 left out") + 6
        )
        self.setMinimumHeight(2 * metrics.lineSpacing() + 10)

    def reset(self) -> None:
        if table := self.document.table:
            self.title.say(table.name)
            self.verdict.say("")
            self.detail.say(
                f"{plural(table.n_rows, 'row')}, {plural(len(table.columns), 'column')}"
            )

    def show_result(self, result: Result, findings: Findings) -> None:
        self.title.say(plural(result.k, "cluster"))
        self.verdict.say("")
        earlier = ", earlier settings" if self.document.outdated else ""
        self.detail.say(rows_in_words(result) + earlier)

        def judged(verdict: Verdict) -> None:
            self.verdict.say(verdict.short, verdict.text)
            if verdict.level == "none":
                self.document.messages.tell("verdict", [Notice("no-structure", verdict.text)])

        self.ask("verdict", findings.verdict, judged, slow="Judging whether the groups are real")
