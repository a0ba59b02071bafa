"""The dialog that picks how many questions a segment-assigning workbook asks, by accuracy."""

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from kmeans_core.present.typing_tool import hit_rate_grid, method_in_words, version_in_words
from kmeans_core.store.typing_tool.short_forms import Version
from kmeans_core.store.typing_tool.versions import Versions
from kmeans_gui.dialogs.dialog import OptionsDialog
from kmeans_gui.widgets.controls import STRETCH, Choice, boxed, column, label, row
from kmeans_gui.widgets.grid_view import GridView


class TypingToolDialog(OptionsDialog):
    """Lets the user choose the number of questions, from a list or in the table of accuracies."""

    def __init__(self, parent: QWidget, versions: Versions) -> None:
        super().__init__(parent, "Typing tool", "Save workbook")
        self._versions = versions
        titles = {
            str(place): f"{len(each.questions)}" + " (suggested)" * (each is versions.suggested)
            for place, each in enumerate(versions.all)
        }
        self.count = Choice(
            "Questions", lambda key: self.view.selectRow(int(key)), titles, width=14
        )
        self.view = GridView("Hit rate for each number of questions")
        self.view.show_grid(hit_rate_grid(versions))
        self.view.setSelectionBehavior(GridView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(GridView.SelectionMode.SingleSelection)
        self.view.verticalHeader().setSectionsClickable(True)
        self.view.selectionModel().currentRowChanged.connect(self._show_choice)
        self.summary = label(wrap=True)
        # Reserve two lines for the summary, so that the table does not move under the pointer when
        # it wraps.
        self.summary.setMinimumHeight(2 * self.summary.fontMetrics().lineSpacing() + 4)
        longest = max(len(line.label) for line in self.view.grid.rows)
        self.lay_out(
            min(1240, 400 + 8 * longest + 110 * versions.result.k),
            min(640, 340 + 24 * len(versions.all)),
            label("A workbook that gives new people their segment from a few answers.", "heading"),
            row(label("Questions"), self.count, STRETCH),
            (boxed(column(self.view, margin=6), card=True), 1),
            self.summary,
            label(method_in_words(versions), "muted", wrap=True),
        )
        self.view.selectRow(versions.all.index(versions.suggested))

    @property
    def version(self) -> Version:
        return self._versions.all[int(self.count.key)]

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.view.scrollTo(self.view.currentIndex(), GridView.ScrollHint.PositionAtCenter)

    def _show_choice(self, current: QModelIndex) -> None:
        if current.isValid():
            self.count.show_key(str(current.row()))
            self.summary.setText(version_in_words(self._versions, self.version))
