"""The dialog shown after applying a model: each cluster's share in the new file and in the fit."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from kmeans_core.base.wording import shortened
from kmeans_core.present.result_grids import applied_grid
from kmeans_core.present.sentences import applied_in_words
from kmeans_core.store.apply import Applied
from kmeans_gui.dialogs.dialog import Dialog
from kmeans_gui.widgets.controls import OneLine, boxed, column, label
from kmeans_gui.widgets.grid_view import GridView


class AppliedDialog(Dialog):
    def __init__(self, parent: QWidget, applied: Applied, target: Path) -> None:
        super().__init__(parent, "Applied to a file")
        self.view = GridView("Shares, new beside old")
        self.view.show_grid(applied_grid(applied))
        self.summary = label(applied_in_words(applied), wrap=True)
        notices = (
            label(shortened(n.text, 300), "heading" if n.name == "many-far" else "muted", wrap=True)
            for n in applied.notices[:5]
        )
        card = boxed(column(self.view, margin=6), card=True)
        height = 220 + 24 * min(12, len(applied.names))
        self.lay_out(
            720, height, OneLine(target.name, "headline"), self.summary, (card, 1), *notices
        )
