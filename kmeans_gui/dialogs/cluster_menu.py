"""The context menu that edits one cluster, used by the Clusters table, the cards and the map."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit, QWidget

from kmeans_core.recipe.edits import Edit, LeaveOut, Merge, Renumber, Split, then_renumbered
from kmeans_core.recipe.hand_moves import moves_after_edit
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import looks_after
from kmeans_gui.base import text, theme
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.document.document import Document
from kmeans_gui.plots.map.scatter import Scatter
from kmeans_gui.widgets.controls import label

LONGEST_NAME = 80


class ClusterMenu(QMenu):
    """Offers the edits of one cluster, and deletes itself on closing.

    If `rename` is given, it is called instead of opening the Rename dialog.
    """

    def __init__(
        self,
        document: Document,
        cluster: int,
        parent: QWidget,
        rename: Callable[[int], None] | None = None,
    ) -> None:
        super().__init__(parent, toolTipsVisible=True)
        assert document.result is not None
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document, self._result, self._cluster = document, document.result, cluster
        result, has_others = self._result, self._result.k > 1
        self._add_cluster(self, cluster, lambda: None).setEnabled(False)
        self.addSeparator()
        rename = rename or partial(ask_name, document, parent=parent)
        renaming = self.addAction("Rename…", partial(rename, cluster))
        note = self.addAction("Note…", partial(_ask_note, document, result, cluster, parent))
        note.setToolTip(text.tip(result.looks[cluster].note))
        colors, move = self.addMenu("Colour"), self.addMenu("Move")
        self.addSeparator()
        merge = self.addMenu("Merge with")
        split = self.addAction("Split", partial(self._edit, "Split cluster", Split((cluster,))))
        split.setToolTip("Divides this cluster in two, and changes no other.")
        leaving = partial(self._edit, "Leave cluster out", LeaveOut((cluster,)))
        leave_out = self.addAction("Leave out", leaving)
        leave_out.setToolTip("Its rows get no cluster, and no other row moves.")
        if (
            result.recipe.in_effect("edits") or result.recipe.moves
        ) and not result.recipe.kept_from:
            self.addAction("Drop all edits", self._drop_edits).setEnabled(document.editable)
        self.addSeparator()
        self._add_lock()

        for other in (other for other in range(result.k) if other != cluster):
            joining = partial(self._edit, "Merge clusters", Merge((cluster, other)))
            self._add_cluster(merge, other, joining)
            move.addAction(f"To number {other + 1}", partial(self._move, other))
        for place, name in enumerate(theme.CLUSTER_COLORS):
            swatch = theme.swatch(theme.palette_color(place))
            colors.addAction(swatch, name, partial(self._recolor, place))
        for entry in (merge.menuAction(), move.menuAction(), leave_out):
            entry.setEnabled(document.editable and has_others)
        split.setEnabled(document.editable and result.sizes[cluster] > 1)
        colors.setEnabled(document.editable)
        # Renaming and notes are disabled during a fit, which could renumber the clusters while the
        # user types.
        for entry in (renaming, note):
            entry.setEnabled(not document.fitting)
        document.result_changed.connect(self._close_if_outdated)

    def _add_lock(self) -> None:
        document = self._document
        if self._result.recipe.kept_from:
            entry = self.addAction("Unlock, and find them again", document.unlock)
            entry.setToolTip("Fits the clusters to the rows that the table has now.")
        else:
            entry = self.addAction("Lock the clusters", document.lock)
            entry.setToolTip("They stay as they are through any filter, and other rows join them.")
        entry.setEnabled(document.editable)

    def _close_if_outdated(self) -> None:
        if self._document.result is not self._result:
            self.close()

    def _add_cluster(self, menu: QMenu, cluster: int, act: Callable[[], None]) -> QAction:
        swatch = theme.swatch(theme.cluster_color(cluster))
        # Keep the colour swatch from being greyed out on the menu's title, which is a disabled
        # item.
        swatch.addPixmap(swatch.pixmap(32), QIcon.Mode.Disabled)
        return menu.addAction(swatch, text.caption(_title(self._result, cluster), 48), act)

    def _edit(self, step: str, edit: Edit) -> None:
        document, recipe = self._document, self._result.recipe
        if not document.editable or document.result is not self._result:
            return
        edits = (*recipe.edits, edit)
        # Clusters kept from an earlier file already include their edits, so a renumbering is
        # appended and not folded into the earlier edits.
        if isinstance(edit, Renumber) and not recipe.kept_from:
            edits = then_renumbered(recipe.edits, edit.clusters)
        moves = moves_after_edit(recipe.moves, edit, self._result.k)
        looks = looks_after(edit, self._result.looks)
        document.edit(step, recipe=replace(recipe, edits=edits, moves=moves), looks=looks)

    def _move(self, number: int) -> None:
        order = [other for other in range(self._result.k) if other != self._cluster]
        order.insert(number, self._cluster)
        self._edit("Move cluster", Renumber(tuple(order)))

    def _drop_edits(self) -> None:
        self._document.edit_recipe("Drop all edits", edits=(), moves=())

    def _recolor(self, place: int) -> None:
        """Give the cluster the palette colour at this index, swapping with any that has it."""
        looks = self._result.looks
        own = looks[self._cluster]
        changed = {i: replace(o, color=own.color) for i, o in enumerate(looks) if o.color == place}
        changed[self._cluster] = replace(own, color=place)
        self._document.restyle("Colour cluster", changed)


def ask_name(document: Document, cluster: int, parent: QWidget) -> None:
    result = document.result
    if result is None or cluster >= result.k or document.fitting:
        return
    field = QLineEdit(result.names[cluster], maxLength=LONGEST_NAME)
    field.setPlaceholderText("Automatic name")
    field.selectAll()
    dialog = _asking(parent, "Rename", _title(result, cluster), field, 0)
    dialog.accepted.connect(lambda: document.rename(cluster, field.text()))


def _ask_note(document: Document, result: Result, cluster: int, parent: QWidget) -> None:
    look = result.looks[cluster]
    field = QPlainTextEdit(look.note, tabChangesFocus=True)
    field.setPlaceholderText("Who they are, and what to do for them. The report shows it.")

    def keep() -> None:
        document.restyle("Note", {cluster: replace(look, note=field.toPlainText().strip())})

    _asking(parent, "Note", _title(result, cluster), field, 220).accepted.connect(keep)


def _asking(parent: QWidget, title: str, heading: str, field: QWidget, height: int) -> Dialog:
    dialog = Dialog(parent.window(), title, Button.Ok | Button.Cancel)
    field.setAccessibleName(title)
    dialog.lay_out(420, height, label(heading, "heading"), field)
    field.setFocus()
    dialog.open()
    return dialog


def menu_on_map(document: Document, scatter: Scatter, place: QPointF) -> QMenu | None:
    """Return the menu of the cluster whose centre, or else whose row, is at a scene position."""
    result, view = document.result, scatter.view
    if result is None or scatter.axes is None:
        return None
    cluster = scatter.marks.cluster_at(place)
    if cluster is None:
        row = scatter.cloud.row_near(view.mapSceneToView(place))
        cluster = -1 if row is None else int(result.labels[row])
    return ClusterMenu(document, cluster, scatter) if 0 <= cluster < result.k else None


def _title(result: Result, cluster: int) -> str:
    return f"{cluster + 1}  {result.names[cluster]}"
