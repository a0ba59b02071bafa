"""Gives a table of rows a menu on each header and on each cell."""

from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt

from kmeans_gui.document.document import Document
from kmeans_gui.shaping.column_menu import ColumnMenu
from kmeans_gui.widgets.rows.model import CLUSTER_COLUMN
from kmeans_gui.widgets.rows.view import RowsView

_SORTS = {
    "Sort from lowest": Qt.SortOrder.AscendingOrder,
    "Sort from highest": Qt.SortOrder.DescendingOrder,
}


class TableMenus(QObject):
    def __init__(self, view: RowsView, document: Document) -> None:
        super().__init__(view)
        self._view, self._document = view, document
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_for_cell)
        view.header.has_menus = True
        view.header.menu_requested.connect(self._show_for_header)

    def _menu(self, section: int) -> ColumnMenu | None:
        table = self._view.rows.table
        if table is None or not (section == CLUSTER_COLUMN or self._view.rows.is_own(section)):
            return None
        names = [table.columns[section - 1].name] if self._view.rows.is_own(section) else []
        return ColumnMenu(self._view, self._document, names)

    def _show_for_header(self, section: int) -> None:
        header = self._view.header
        if section == CLUSTER_COLUMN or not (menu := self._menu(section)):
            return
        menu.offer_for_columns()
        menu.addSeparator()
        for words, order in _SORTS.items():
            menu.offer(words, partial(header.setSortIndicator, section, order))
        corner = QPoint(max(0, header.sectionViewportPosition(section)), header.height())
        menu.popup(header.viewport().mapToGlobal(corner))

    def _show_for_cell(self, place: QPoint) -> None:
        view = self._view
        cell = view.indexAt(place)
        if menu := self._menu(cell.column()):
            menu.offer_for_cell(int(view.rows.order[cell.row()]))
            menu.popup(view.viewport().mapToGlobal(place))
