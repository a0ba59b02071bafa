"""The Summary page's layout: the headline, the outcome, the cards, the charts and the table."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QScrollArea, QWidget

from kmeans_core.present.sentences import trust_in_words
from kmeans_core.present.summary.content import Summary, summarise
from kmeans_core.present.summary.curves import Curves
from kmeans_core.recipe.choices import SERIES_BY
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import ViewState
from kmeans_gui.dialogs.cluster_menu import ClusterMenu, ask_name
from kmeans_gui.document.document import Document
from kmeans_gui.panels.notices import NoticeBar
from kmeans_gui.plots.drawing import Drawing
from kmeans_gui.plots.summary.answers import AnswersDrawing
from kmeans_gui.plots.summary.bars import OutcomeChart, SharesChart
from kmeans_gui.plots.summary.curves import CurvesDrawing
from kmeans_gui.plots.summary.profile_chart import ProfileDrawing
from kmeans_gui.summary.cards import CardGrid
from kmeans_gui.summary.table import TableCard
from kmeans_gui.widgets.controls import STRETCH, Choice, OneLine, column, label, row, tool_button
from kmeans_gui.widgets.panel import Panel

MOST_CARDS = 40  # with more clusters than this, the page shows only the table
_MOST_IN_HALF_THE_WIDTH = 6  # with more clusters than this, the profile chart takes the full width
_OUTCOME_TIP = "A column to test the clusters against, such as churn or a diagnosis."
_AMOUNT_TIP = "An amount whose total is shared out among the clusters, such as spend."


class _ChartCard(QFrame):
    def __init__(self, chart: Drawing, *tools: QWidget) -> None:
        super().__init__()
        self.setProperty("card", True)
        self._chart, self._title = chart, OneLine(role="heading")
        self._caveat = label(role="muted", wrap=True)
        head = row((self._title, 1), *tools, chart.menu_button())
        head.setContentsMargins(6, 0, 0, 0)
        self._caveat.setContentsMargins(6, 0, 0, 0)
        self.setLayout(column(head, self._caveat, (chart, 1), margin=10, spacing=2))

    def present(self, shown: bool, caveat: str = "") -> None:
        self._title.say(self._chart.title)
        self._caveat.setText(caveat)
        self._caveat.setVisible(bool(caveat))
        self.setVisible(shown)


class _CurvesCard(_ChartCard):
    """Shows the clusters' curves, with a link to cluster by their level or by their shape."""

    def __init__(self, document: Document) -> None:
        self.drawing, self._document = CurvesDrawing(), document
        self._by = label(role="muted")
        self.switch = tool_button("Cluster by shape", self._switch, role="link")
        super().__init__(self.drawing, self._by, self.switch)

    def show_curves(self, curves: Curves, names: Sequence[str]) -> None:
        recipe = self._document.recipe
        self._other = "level" if recipe.series_by == "shape" else "shape"
        self._by.setText(f"Clustered by {recipe.series_by}.")
        self.switch.setText(words := f"Cluster by {self._other}")
        self.switch.setAccessibleName(words)
        self.switch.setToolTip(SERIES_BY[self._other].when_to_use)
        is_used = any(recipe.choice(name).used for name in curves.columns)
        self._by.setVisible(is_used)
        self.switch.setVisible(is_used and not recipe.kept_from)
        self.drawing.show_curves(curves, names)
        self.present(True)

    def _switch(self) -> None:
        self._document.edit_recipe(f"Cluster by {self._other}", series_by=self._other)


class SummaryPage(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.tools.hide()
        self.summary: Summary | None = None
        self._shown_for: ViewState | None = None
        self.headline, self.overview = OneLine(role="figure"), OneLine(role="muted")
        self.outcome = Choice(
            "Outcome", lambda name: self._change(outcome=name), tip=_OUTCOME_TIP, width=16
        )
        self.amount = Choice(
            "Total", lambda name: self._change(amount=name), tip=_AMOUNT_TIP, width=12
        )
        self._amount_label = label("  Total", "muted")
        # This page shows notices about events only. Advice on settings appears on Explore.
        # The bar lies below the cards, so that they stay in place when it appears.
        self.notices = NoticeBar(document, ("event", "fit", "backup"), keeps_room=False)
        self.cards = CardGrid()
        self.outcome_chart, self.shares, self.profile = (
            OutcomeChart(),
            SharesChart(),
            ProfileDrawing(),
        )
        self._frames = [_ChartCard(c) for c in (self.outcome_chart, self.profile, self.shares)]
        self.answers = AnswersDrawing()
        self._answers_card = _ChartCard(self.answers)
        self.area = QScrollArea(widgetResizable=True)
        self.area.setAccessibleName("Summary")
        self.area.setProperty("role", "page")
        self.table = TableCard(self.area.verticalScrollBar(), self._change)

        self._charts = charts = row((self._frames[1], 3), (self._frames[2], 2), spacing=10)
        body = QWidget()
        self.curves: list[_CurvesCard] = []
        self._curves = column(spacing=10)
        parts = self._frames[0], self.cards, self._answers_card, self._curves, charts, self.table
        body.setLayout(column(*parts, STRETCH, spacing=10))
        self.area.setWidget(body)
        self.area.viewport().installEventFilter(self)
        self.setFocusProxy(self.area)
        top = row(
            (column(self.headline, self.overview, spacing=0), 1),
            label("Outcome", "muted"), self.outcome, self._amount_label, self.amount,
        )  # fmt: skip
        top.setContentsMargins(4, 0, 0, 2)
        self.setLayout(column(top, (self.area, 1), self.notices))
        self.setContentsMargins(8, 2, 8, 0)
        self.cards.menu_requested.connect(self._show_menu)
        self.cards.rename_requested.connect(lambda cluster: ask_name(document, cluster, self))
        self._show(None)

    def reset(self) -> None:
        self._show(None)
        self.area.verticalScrollBar().setValue(0)

    def show_result(self, result: Result, findings: Findings) -> None:
        view = self._shown_for = self.document.view
        earlier = ", from earlier settings" if self.document.outdated else ""

        def shown(summary: Summary) -> None:
            self._show(summary)
            self.headline.say(summary.headline or summary.overview + earlier)
            self.overview.say(opening := f"{summary.overview}{earlier}. " * bool(summary.headline))
            self.ask(
                "verdict",
                partial(trust_in_words, findings),
                lambda words: self.overview.say(opening + words),
                slow="Judging whether the groups are real",
            )

        self.ask("summary", lambda job: summarise(result, findings, view, job), shown)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.setFocus()
        if self._shown_for and self._shown_for.outcome != self.document.view.outcome:
            self.refresh()  # refresh, since the outcome column was changed on the Explore page

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.table.fit_into(self.area.viewport().size())
        return False

    def _change(self, **changes: Any) -> None:
        self.document.change_view(**changes)
        self.refresh()

    def _show(self, summary: Summary | None) -> None:
        self.summary, view = summary, self.document.view
        self.table.setVisible(summary is not None)
        self.table.form.show_key(view.table_style)
        self.table.show_summary(summary)
        few = summary if summary and len(summary.cards) <= MOST_CARDS else None
        names = [card.name for card in few.cards] if few else []
        outcome, totals = (few.outcome, few.totals) if few else (None, None)
        self.cards.show_cards(few)
        self.outcome_chart.show_outcome(outcome, names, few.noun if few else "")
        self.shares.show_totals(totals, names, few.noun if few else "")
        self.profile.show_profile(few.profile if few else (), names)
        self._frames[0].present(outcome is not None, outcome.caveat if outcome else "")
        self._frames[1].present(len(names) > 1 and bool(few and few.needs_profile))
        self.answers.show_answers(few.answers if few else (), names)
        self._answers_card.present(bool(self.answers.panels))
        self._show_curves(few.curves if few else (), names)
        self._frames[2].present(len(names) > 1 and totals is not None)
        beside, under = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
        self._charts.setDirection(beside if len(names) <= _MOST_IN_HALF_THE_WIDTH else under)
        self._offer_columns(summary)
        if summary is None:
            self.headline.say("No clusters yet")
            self.overview.say("Their summary appears here once there are some.")

    def _show_curves(self, series: Sequence[Curves], names: Sequence[str]) -> None:
        while len(self.curves) < len(series):
            self.curves.append(_CurvesCard(self.document))
            self._curves.addWidget(self.curves[-1])
        for card, curves in zip(self.curves, series, strict=False):
            card.show_curves(curves, names)
        for card in self.curves[len(series) :]:
            card.hide()

    def _offer_columns(self, summary: Summary | None) -> None:
        labels = summary.columns if summary else {}
        self.outcome.offer({None: "None", **labels})
        self.outcome.show_key(self.document.view.outcome)
        self.amount.offer(
            {"": "None", **{n: labels[n] for n in summary.amounts}} if summary else {}
        )
        self.amount.show_key(summary.totals.column if summary and summary.totals else "")
        for part in (self._amount_label, self.amount):
            part.setVisible(len(self.amount.keys) > 1)

    def _show_menu(self, cluster: int, place: QPoint) -> None:
        result = self.document.result
        if result and cluster < result.k:
            ClusterMenu(self.document, cluster, self).popup(place)
