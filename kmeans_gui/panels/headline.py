"""The result in a few words, and the verdict on whether its groups are real."""

from kmeans_core.findings import Findings
from kmeans_core.insight.structure import Verdict
from kmeans_core.notices import Notice
from kmeans_core.result import Result
from kmeans_core.wording import counted
from kmeans_gui.document import Document
from kmeans_gui.grids import VERDICT_WORDS, rows_in_words
from kmeans_gui.widgets.controls import OneLine, column
from kmeans_gui.widgets.panel import Panel


class Headline(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.tools.hide()
        self.title, self.detail = OneLine(role="headline"), OneLine(role="muted")
        self.setLayout(column(self.title, self.detail, margin=2, spacing=0))
        self.setFixedWidth(
            self.fontMetrics().horizontalAdvance("00 clusters · overlapping groups") * 4 // 3
        )

    def reset(self) -> None:
        if table := self.document.table:
            self.title.say(table.name)
            self.detail.say(
                f"{counted(table.n_rows, 'row')}, {counted(len(table.columns), 'column')}"
            )

    def show_result(self, result: Result, findings: Findings) -> None:
        clusters = counted(result.k, "cluster")
        self.title.say(clusters)
        earlier = "" if result.recipe == self.document.recipe else ", earlier settings"
        self.detail.say(rows_in_words(result) + earlier)

        def judged(verdict: Verdict) -> None:
            self.title.say(f"{clusters} · {VERDICT_WORDS[verdict.level]}", verdict.text)
            if verdict.level == "none":
                self.document.messages.tell("verdict", [Notice("no-structure", verdict.text)])
            self.ask("remedy", findings.remedy, advised, slow="Trying other shapes of cluster")

        def advised(remedy: Notice | None) -> None:
            self.document.messages.tell("advice", [remedy] if remedy else [])

        self.ask("verdict", findings.verdict, judged, slow="Judging whether the groups are real")
