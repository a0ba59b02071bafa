"""The dialog that adds or changes the step which makes one row per customer, or per other id."""

from collections.abc import Iterable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLineEdit, QPushButton, QStackedWidget, QTabBar, QWidget

from kmeans_core.prepare.defaults.advice import advise_alone
from kmeans_core.shape.assist.columns import summary_offers
from kmeans_core.shape.assist.editing import Preview
from kmeans_core.shape.assist.spreads import Across
from kmeans_core.shape.form.answers import Form
from kmeans_core.shape.form.guess import Lines
from kmeans_core.shape.form.recognise import form_of, is_from_form, sentences, with_form
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.steps import Aggregate, Step, Summarise
from kmeans_core.shape.suggest import beside_a_spread, summaries_for
from kmeans_core.tables.column_names import free_name
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.shaping.formula_edit import FormulaEdit
from kmeans_gui.shaping.since_date import SinceDate
from kmeans_gui.shaping.spread_box import JOB as SPREAD_JOB
from kmeans_gui.shaping.spread_box import SpreadBox
from kmeans_gui.shaping.step_dialog import StepDialog, StepPosition, Unfinished
from kmeans_gui.shaping.summary_form import SummaryForm
from kmeans_gui.widgets.controls import (
    STRETCH,
    Choice,
    boxed,
    column,
    label,
    row,
    scrolled,
    tool_button,
)

_JOB = "summaries to add"


class _Line(QFrame):
    def __init__(self, summary: Aggregate, names: list[str]) -> None:
        super().__init__()
        self.name = QLineEdit(summary.name)
        self.name.setAccessibleName("Name")
        self.name.setCursorPosition(0)
        self.formula = FormulaEdit("Formula", names, lines=1, in_summary=True)
        self.formula.setPlainText(summary.formula)
        self.formula.setPlaceholderText("Such as: sum(Quantity * [Unit price])")
        self.remove = tool_button("Remove this summary", None, icon="close")
        self.setLayout(row((self.name, 1), label("=", "muted"), (self.formula, 2), self.remove))

    @property
    def summary(self) -> Aggregate:
        return Aggregate(" ".join(self.name.text().split()), self.formula.formula)


class SummariseDialog(StepDialog):
    def __init__(self, parent: QWidget, document: Document, place: StepPosition, per: str) -> None:
        super().__init__(parent, document, place, "Change summary" if place.old else "Summarise")
        self.lines: list[_Line] = []
        self._suggested: tuple[Aggregate, ...] = ()
        # The sample of rows from which the form's answers are guessed.
        self._sample: Lines | None = None
        self.per = Choice("One row per", self._suggest, self.titles, width=20)
        self.per.show_key(per)
        self.since = SinceDate(place.table, lambda: [line.formula for line in self.lines])
        self.form = SummaryForm(self.titles, self.since, self._answer)
        self.meaning = label(wrap=True)
        self.meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.spreads = SpreadBox(place.table, document.jobs, self.changed, self._make_room)
        self._list = column(spacing=4)
        lists = column(self._list, self.spreads.list, STRETCH, margin=6, spacing=4)
        self._scroller = scrolled(boxed(lists))
        self._scroller.setProperty("role", "boxed")

        self.of = Choice("Column to summarise", self._offer_ways, self.titles)
        self.way = Choice("Summary", lambda _: None)
        self.add = _button("Add")
        self.add.clicked.connect(lambda: self._add([self._offers()[self.way.key]]))
        self.count = tool_button(
            "Count of rows", lambda: self._add_own("Rows", "count()"), role="link"
        )
        self.own = tool_button("Formula", lambda: self._add_own("New column", ""), role="link")
        adder = row(
            *(label("From"), (self.of, 1), label("take"), (self.way, 1)),
            *(self.add, self.count, self.own),
        )
        said = scrolled(boxed(column(self.meaning, margin=8)))
        said.setProperty("role", "boxed")
        pages = QStackedWidget()
        pages.addWidget(boxed(column(self.form, (said, 1), spacing=10)))
        pages.addWidget(boxed(column((self._scroller, 1), adder)))
        self.tabs = QTabBar(drawBase=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Form or formulas")
        self.tabs.addTab("Form")
        self.tabs.addTab("Formulas")
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        top = row(label("One row per"), self.per, STRETCH, self.tabs)
        self.lay_out(820, 620, top, (pages, 1), self.spreads, self.preview, self.outcome)
        self.finished.connect(lambda: document.jobs.cancel(SPREAD_JOB))
        self.finished.connect(lambda: document.jobs.cancel(_JOB))

        self.of.show_key(next((c.name for c in place.table.columns if advise_alone(c).use), None))
        self._offer_ways()
        self._follow()
        if isinstance(place.old, Summarise):
            self._add(place.old.summaries, show_last=False)
            is_form = is_from_form(place.old.summaries) and not place.old.spreads
            self.tabs.setCurrentIndex(0 if is_form else 1)
            for spread in place.old.spreads:
                self.spreads.add(spread)
        self._suggest(self.per.key)

    def steps(self) -> tuple[Step, ...]:
        if not (self.lines or self.spreads.lines):
            raise Unfinished("Add a summary.")
        if blank := [line for line in self.lines if not line.formula.formula.strip()]:
            raise Unfinished(f"Type a formula for {blank[0].summary.name}, or remove it.")
        old = self.place.old
        ids = old.ids if isinstance(old, Summarise) and old.per == self.per.key else None
        return (Summarise(self.per.key, self._summaries, ids, self.spreads.spreads),)

    def effect(self, previews: list[Preview]) -> str:
        step = previews[0].step
        assert isinstance(step, Summarise)
        spreads = (f"A column {spread.coverage()}." for spread in step.spreads)
        return " ".join([super().effect(previews), *spreads])

    @property
    def _summaries(self) -> tuple[Aggregate, ...]:
        return tuple(line.summary for line in self.lines)

    @property
    def _taken(self) -> list[str]:
        return [self.per.key, *(summary.name for summary in self._summaries)]

    def _suggest(self, per: str) -> None:
        """Suggest aggregates for grouping by this column, unless the user has edited them."""
        frame = Frame.of(self.place.table.columns)

        def work(job: Job) -> tuple[Lines, tuple[Aggregate, ...]]:
            sample = Lines(frame, per, None, job)
            return sample, summaries_for(sample.guess(), sample, per)

        def done(found: tuple[Lines, tuple[Aggregate, ...]]) -> None:
            self._sample, suggested = found
            if self._summaries == self._suggested and not self.spreads.lines:
                self._suggested = suggested
                self._replace(suggested)
            self._show_form()

        self.document.jobs.start(_JOB, "view", work, done)
        self.spreads.offer_for(per)
        self.changed()

    def _answer(self, form: Form) -> None:
        """Rewrite the aggregate formulas after the user changes a choice, such as the date."""
        assert self._sample
        summaries, per = self._summaries, self.per.key
        # If the user has not edited the formulas, generate them all again, so that the suggested
        # means follow the chosen amount. Otherwise change only the form's own.
        if summaries == summaries_for(form_of(summaries), self._sample, per):
            self._replace(summaries_for(form, self._sample, per))
        else:
            self._replace(with_form(summaries, form, per))

    def _replace(self, summaries: Iterable[Aggregate]) -> None:
        for line in self.lines:
            line.hide()
            line.deleteLater()
        self.lines.clear()
        self._add(summaries, show_last=False)

    def _show_form(self) -> None:
        self.form.show_form(form_of(self._summaries), self._sample)
        self.meaning.setText("\n".join(sentences(self._summaries)))

    def _offers(self) -> dict[str, Aggregate]:
        return summary_offers(self.place.table.column(self.of.key), self._taken)

    def _offer_ways(self, _: object = None) -> None:
        self.way.offer({way: way for way in self._offers()})

    def _make_room(self, across: Across) -> None:
        """Show a new pivot. One over ordered values, like months, replaces suggested totals."""
        if across.is_series and self._summaries == self._suggested:
            self._replace(beside_a_spread(self._suggested))
        self.tabs.setCurrentIndex(1)
        self._scroll_to_end()

    def _add_own(self, name: str, formula: str) -> None:
        self._add([Aggregate(free_name(name, self._taken), formula)])
        self.lines[-1].formula.setFocus()

    def _add(self, summaries: Iterable[Aggregate], *, show_last: bool = True) -> None:
        for summary in summaries:
            line = _Line(summary, self.names)
            line.name.textChanged.connect(self._follow)
            line.formula.textChanged.connect(self._follow)
            line.remove.clicked.connect(lambda _=False, line=line: self._remove(line))
            self.lines.append(line)
            self._list.addWidget(line)
        self._follow()
        if show_last:
            self._scroll_to_end()

    def _scroll_to_end(self) -> None:
        """Scroll to the last line, once the new lines have been laid out."""
        bar = self._scroller.verticalScrollBar()
        QTimer.singleShot(30, bar, lambda: bar.setValue(bar.maximum()))

    def _remove(self, line: _Line) -> None:
        self.lines.remove(line)
        line.hide()
        line.deleteLater()
        self._follow()

    def _follow(self) -> None:
        self.spreads.follow(self._summaries)
        self.since.follow()
        self._show_form()
        self.changed()


def _button(name: str) -> QPushButton:
    return QPushButton(name, autoDefault=False)
