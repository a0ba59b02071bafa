"""The dialog that adds or changes a computed column, from ticked columns or a typed formula."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from kmeans_core.base.wording import join_names
from kmeans_core.shape.assist.columns import column_offers, scaled_within
from kmeans_core.shape.steps import Compute, Step
from kmeans_core.tables.column_names import free_name
from kmeans_gui.document.document import Document
from kmeans_gui.shaping.formula_edit import FormulaEdit
from kmeans_gui.shaping.recodings import Recode, recodes_for
from kmeans_gui.shaping.since_date import SinceDate
from kmeans_gui.shaping.step_dialog import StepDialog, StepPosition, Unfinished
from kmeans_gui.widgets.controls import STRETCH, Choice, boxed, column, label, row
from kmeans_gui.widgets.tick_list import TickList

FORMULA, WITHIN = "A formula", "Scale within groups"
_WITHIN_TIP = "Z-scores within each group, so that the groups' own levels make no clusters."


class ColumnDialog(StepDialog):
    def __init__(
        self,
        parent: QWidget,
        document: Document,
        place: StepPosition,
        ticked: Sequence[str] = (),
        way: str = FORMULA,
        recode: Callable[[Recode, Sequence[str]], None] | None = None,
    ) -> None:
        """Build the dialog with some columns ticked. `recode` opens a recoding dialog instead."""
        super().__init__(parent, document, place, "Change column" if place.old else "Add a column")
        self._recode = recode
        self._offers: dict[str, tuple[Compute, ...]] = {}
        # The steps to add, if the chosen computation makes several columns.
        self._several: tuple[Compute, ...] = ()
        kinds = {c.name: c.kind for c in place.table.columns}
        self.columns = TickList("columns")
        listed = (n for n, kind in kinds.items() if recode or kind in ("number", "date"))
        self.columns.offer({name: kinds[name] for name in listed}, ticked)
        self.way = Choice("Compute", self._choose, width=20)
        groups = sorted(kinds, key=lambda name: kinds[name] != "category")
        self.group = Choice("Groups", self._write, {n: n for n in groups}, _WITHIN_TIP, 12)
        self.name = QLineEdit(free_name("New column", self.names))
        self.name.setAccessibleName("Name")
        self.formula = FormulaEdit("Formula", self.names, lines=3)
        self.formula.setPlaceholderText("Such as: Quantity * [Unit price]")
        self.since = SinceDate(place.table, lambda: [] if self._several else [self.formula])
        self._made = label(role="muted", wrap=True)
        titles = [label(words) for words in ("Compute", "Name", "Formula")]
        for title in titles:
            title.setFixedWidth(max(each.sizeHint().width() for each in titles))
        self._one = boxed(column(row(titles[1], self.name), row(titles[2], self.formula)))
        titles[2].setAlignment(Qt.AlignmentFlag.AlignTop)
        titles[2].setContentsMargins(0, 5, 0, 0)
        form = column(
            row(titles[0], (self.way, 1), self.group), self._one, self._made, self.since, STRETCH,
            label("Preview", "muted"), self.preview, spacing=8,
        )  # fmt: skip
        self.lay_out(820, 440, (row((self.columns, 2), (form, 4), spacing=16), 1), self.outcome)
        self.columns.changed.connect(self._offer_ways)
        self.name.textChanged.connect(self.changed)
        self.formula.textChanged.connect(self.changed)
        self.formula.textChanged.connect(self.since.follow)

        if isinstance(place.old, Compute):
            self.name.setText(place.old.name)
            self.formula.setPlainText(place.old.formula)
        self._offer_ways(way)
        self.formula.setFocus()

    def steps(self) -> tuple[Step, ...]:
        if not (self._several or self.formula.formula.strip()):
            raise Unfinished("Tick the columns to compute from, or type a formula.")
        return self._several or (Compute(" ".join(self.name.text().split()), self.formula.formula),)

    @property
    def _ticked(self) -> list[str]:
        return [name for name in self.columns.ticked if name]

    def _offer_ways(self, wanted: str = "") -> None:
        table, ticked = self.place.table, self._ticked
        self._offers = {offer.label: offer.steps for offer in column_offers(table, ticked)}
        scalable = ticked and all(table.column(name).kind == "number" for name in ticked)
        ways = [*self._offers, *[WITHIN] * bool(scalable), FORMULA]
        recodes = recodes_for([*map(table.column, ticked)]) if self._recode else []
        ways += (recode.value for recode in recodes)
        # When the ticks change, keep the computation that the user chose, or else take the first.
        kept = self.way.key if self.way.currentIndex() > 0 and self.way.key != FORMULA else ""
        self.way.offer({way: way for way in ways})
        self.way.show_key(wanted or kept)
        self._write()

    def _choose(self, way: str) -> None:
        if self._recode and way in {each.value for each in Recode} and not self.way.is_stepping:
            self._recode(Recode(way), self._ticked)
            self.reject()
        else:
            self._write()

    def _write(self, _: object = None) -> None:
        """Fill in the name and the formula for the computation that is chosen in the list."""
        way, made = self.way.key, self._offers.get(self.way.key, ())
        if way == WITHIN:
            made = scaled_within(self.place.table, self._ticked, self.group.key)
        self._several = made if len(made) > 1 else ()
        if len(made) == 1:
            self.formula.setPlainText(made[0].formula)
            # Suggest a name only for a new column, since later steps may use an existing name.
            if not self.place.old:
                self.name.setText(made[0].name)
        self._made.setText(f"Adds {join_names([step.name for step in made], 8)}.")
        self._made.setVisible(bool(self._several))
        self._one.setVisible(not self._several)
        self.group.setVisible(way == WITHIN)
        self.since.follow()
        self.changed()
