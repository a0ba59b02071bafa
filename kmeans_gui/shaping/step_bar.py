"""The bar that shows each step as a small button, and the buttons that add a step."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QWidget

from kmeans_core.base.wording import plural, shortened
from kmeans_core.present.sentences import table_title
from kmeans_core.shape.steps import Step
from kmeans_gui.base import text
from kmeans_gui.document.document import Document
from kmeans_gui.shaping.step_editor import StepEditor
from kmeans_gui.widgets.controls import boxed, column, label, row, scrolled, tool_button
from kmeans_gui.widgets.flow import FlowLayout

_MOST_LINES = 3.5  # The bar shows this many lines of steps. The half line hints that it scrolls.
_TIPS = {
    "Filter": "Keep only some rows.",
    "Column": "Compute a column from others.",
    "Summarise": "Make one row for each customer, patient or other id.",
    "Table": "Add the columns of another file, matched by a key such as a customer number.",
}


class Chip(QFrame):
    def __init__(self, step: Step, words: str, rows: int, index: int, editor: StepEditor) -> None:
        super().__init__()
        self.setProperty("role", "chip")
        tip = shortened("; ".join(step.details()), 600)
        self.change = tool_button(words, partial(editor.change, index), tip=tip)
        self.change.setText(text.caption(words, 60))
        self.change.setCursor(Qt.CursorShape.PointingHandCursor)
        self.count = label(f"{rows:,}", "muted", tip="The rows after this step")
        self.count.setContentsMargins(2, 0, 0, 0)
        self.remove = tool_button("Remove this step", partial(editor.remove, index), icon="close")
        self.remove.setIconSize(QSize(13, 13))
        self.setLayout(row(self.change, self.count, self.remove, margin=1, spacing=0))
        self.count.setHidden(not step.changes_rows)


class StepBar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._editor = document, StepEditor(self, document)
        self.chips: list[Chip] = []
        # The short column labels that the bar now shows.
        self._labels = document.recipe.short_labels
        self._flow = FlowLayout(spacing=4)
        self._trail = boxed(self._flow)
        self._trail.setAccessibleName("Steps")
        self._scroller = scrolled(self._trail)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self._scroller))
        # The buttons that add a step, which the page places outside this bar. With `autoDefault`,
        # Enter presses them.
        self.buttons = {name: QPushButton(f"+ {name}", self, autoDefault=True) for name in _TIPS}
        for name, button in self.buttons.items():
            button.setToolTip(text.tip(_TIPS[name]))
        editor = self._editor
        adders: dict[str, Callable[..., None]] = {
            "Filter": editor.new_filter,
            "Column": editor.new_column,
            "Table": editor.new_table,
        }
        for name, add in adders.items():
            self.buttons[name].clicked.connect(partial(self._ask_where, self.buttons[name], add))
        self.buttons["Summarise"].clicked.connect(lambda: self._editor.new_summary())
        document.opened.connect(self._show)
        document.edited.connect(self._follow_labels)
        document.reshaping_changed.connect(
            lambda: self._trail.setDisabled(document.reshaper.running)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def _ask_where(self, button: QWidget, add: Callable[..., None], _: bool = False) -> None:
        """Add a step, first asking whether it goes before or after any step that groups rows."""
        steps = self._document.recipe.steps
        summaries = [(i, step.group_key) for i, step in enumerate(steps) if step.group_key]
        if not summaries:
            add()
            return
        menu = QMenu(button)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(f"On the rows per {text.caption(summaries[-1][1].column)}…", lambda: add())
        menu.addAction("On the lines before the summary…", lambda: add(before=summaries[0][0]))
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _follow_labels(self) -> None:
        if self.chips and self._document.recipe.short_labels != self._labels:
            self._show()

    def _show(self) -> None:
        source, working = self._document.source_table, self._document.working
        assert source is not None and working is not None
        while (item := self._flow.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        name = label(shortened(table_title(source), 50), "heading")
        rows = plural(working.source_rows, "row")
        if source.source_rows and working.of_whole_file:
            rows = plural(source.source_rows, "row")
        elif source.source_rows:
            rows = f"a sample of {source.n_rows:,} of {plural(source.source_rows, 'row')}"
        self._add(name, label(rows, "muted"))
        recipe = self._document.recipe
        self._labels = recipe.short_labels
        self.chips = [
            Chip(step, step.label(recipe.title), rows, index, self._editor)
            for index, (step, rows) in enumerate(zip(working.steps, working.counts, strict=True))
        ]
        for chip in self.chips:
            self._add(label("›", "muted"), chip)
        self._fit_height()

    def _add(self, *parts: QWidget) -> None:
        link = boxed(row(*parts))
        link.setContentsMargins(3, 0, 0, 0)
        link.setMinimumHeight(self.fontMetrics().height() + 12)
        self._flow.addWidget(link)
        link.show()

    def _fit_height(self) -> None:
        most = _MOST_LINES * (self._flow.sizeHint().height() + self._flow.spacing())
        self.setFixedHeight(min(self._flow.heightForWidth(self.width()), round(most)))
