"""The dialog that makes one score of a questionnaire's items."""

from collections.abc import Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTreeWidget, QWidget

from kmeans_core.shape.assist.editing import Preview
from kmeans_core.shape.steps import ScaleScore, Step
from kmeans_gui.document.document import Document
from kmeans_gui.shaping.recode_dialogs import NewColumnDialog
from kmeans_gui.shaping.step_dialog import StepPosition, Unfinished
from kmeans_gui.widgets.controls import column, label, row
from kmeans_gui.widgets.tick_list import TickList


class ScaleDialog(NewColumnDialog):
    def __init__(
        self, parent: QWidget, document: Document, place: StepPosition, ticked: Sequence[str]
    ) -> None:
        super().__init__(parent, document, place, "Scale score", "Score")
        # Offer the number columns and the ratings in words as items, whether or not they are
        # clustered on.
        recipe = document.recipe
        rated = (
            c for c in place.table.columns if c.kind == "number" or recipe.choice(c.name).order
        )
        self.items, self.reversed = TickList("items"), TickList("reversed items")
        self.items.offer({each.name: "" for each in rated}, ticked)
        old = place.old.reverse if isinstance(place.old, ScaleScore) else None
        self._list_reversed(old)
        lists = row(
            (column(label("Items", "muted"), self.items), 1),
            (column(label("Reversed items, found from the answers", "muted"), self.reversed), 1),
            spacing=16,
        )
        self.outcome.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.lay_out(720, 460, (lists, 1), self.form, self.outcome)
        self.items.changed.connect(self._follow_items)
        self.reversed.changed.connect(self._follow_reversed)
        self.name.setFocus()
        self.name.selectAll()
        self.changed()

    def showEvent(self, event: QShowEvent) -> None:
        """Scroll to the first ticked item, now that the list has its size."""
        super().showEvent(event)
        for first in self._items[:1]:
            at_top = QTreeWidget.ScrollHint.PositionAtTop
            self.items.lines.scrollToItem(self.items.items[first], at_top)

    @property
    def _items(self) -> tuple[str, ...]:
        return tuple(name for name in self.items.ticked if name)

    def _list_reversed(self, reverse: tuple[str, ...] | None) -> None:
        """Show which items are reverse-scored. With None, the preview detects them."""
        self._reverse = reverse
        self.reversed.offer(dict.fromkeys(self._items, ""), reverse or ())

    def _follow_items(self) -> None:
        self._list_reversed(None)
        self.changed()

    def _follow_reversed(self) -> None:
        self._reverse = tuple(name for name in self.reversed.ticked if name)
        self.changed()

    def steps(self) -> tuple[Step, ...]:
        if len(self._items) < 2:
            raise Unfinished("Tick the items that measure one thing.")
        return (ScaleScore(self.new_name, self._items, self._reverse),)

    def effect(self, previews: list[Preview]) -> str:
        (preview,) = previews
        assert isinstance(preview.step, ScaleScore)
        if self._reverse is None:
            self._list_reversed(preview.step.reverse)
        return " ".join(preview.notes).removeprefix(f"{preview.step.name}: ")
