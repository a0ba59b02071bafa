"""The dialog with a heat map of the correlations between the used columns."""

from PySide6.QtWidgets import QWidget

from kmeans_core.insight.checks.correlations import correlations, number_columns
from kmeans_core.run.result import Result
from kmeans_gui.dialogs.dialog import Dialog
from kmeans_gui.plots.heat_map import HeatMap
from kmeans_gui.widgets.controls import boxed, column, label, row, scrolled

_ABOUT = "Columns near 1 or -1 move together, so what they share counts twice."


class CorrelationsDialog(Dialog):
    def __init__(self, parent: QWidget, result: Result) -> None:
        super().__init__(parent, "Correlations")
        names, matrix = correlations(result.model.preparation, result.prepared)
        self.heat_map = HeatMap([*map(result.recipe.title, names)], matrix)
        shown, total = len(self.heat_map.names), len(number_columns(result.model.preparation))
        some = f" These are the {shown} most correlated of {total:,}." if shown < total else ""
        about = label(_ABOUT + some if shown > 1 else "Use two number columns or more.", wrap=True)
        card = boxed(column(scrolled(self.heat_map), margin=6), card=True)
        needed = self.heat_map.minimumSize()
        self.lay_out(
            min(parent.width() - 40, max(520, needed.width() + 60)),
            min(parent.height() - 40, needed.height() + 140),
            row((about, 1), self.heat_map.menu_button()),
            (card, 1),
        )
