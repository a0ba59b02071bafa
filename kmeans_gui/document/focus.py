"""Holds the selected rows, cluster and comparison, which panels share and Undo ignores."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from kmeans_core.base.arrays import Ints
from kmeans_core.run.compare.two_runs import Comparison
from kmeans_gui.document.listing import Listing

NO_SELECTION = np.empty(0, np.intp)


class Focus(QObject):
    selection_changed = Signal()
    # Asks to list some of the table's rows. It carries the rows and their description.
    rows_requested = Signal(object, str)
    cluster_chosen = Signal()
    comparison_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.selection: Ints = NO_SELECTION
        self.listing: Listing | None = None  # the filter on the table of rows; None shows all
        self.cluster = 0  # the cluster that the Explain panel shows
        # The current comparison of two runs, and the other run's title.
        self.comparison: tuple[Comparison, str] | None = None
        self._selected_in_comparison = False
        self._k = 0

    def select(self, rows: Ints, *, in_comparison: bool = False) -> None:
        self.selection, self._selected_in_comparison = rows, in_comparison
        self.selection_changed.emit()

    def clear_selection(self) -> None:
        if len(self.selection):
            self.select(NO_SELECTION)
            self.rows_requested.emit(NO_SELECTION, "")

    def choose_cluster(self, cluster: int) -> None:
        if 0 <= cluster < self._k:
            self.cluster = cluster
            self.cluster_chosen.emit()

    def show_comparison(self, comparison: tuple[Comparison, str] | None) -> None:
        self.comparison = comparison
        self.comparison_changed.emit()

    def forget_table(self) -> None:
        """Clear the selection and comparison, since row numbers now refer to another table."""
        self.selection, self.listing, self.comparison = NO_SELECTION, None, None
        self.cluster = self._k = 0

    def follow_result(self, k: int) -> None:
        """Drop what referred to the previous result. The new one has `k` clusters."""
        self._k, self.cluster = k, min(self.cluster, k - 1)
        # Clear the selection if it came from a cell of the previous run's comparison.
        if self._selected_in_comparison:
            self.clear_selection()
        self.comparison = None
