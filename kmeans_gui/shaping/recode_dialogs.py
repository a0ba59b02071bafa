"""The dialogs that recode one column: into bands, combined values, or yes-no columns."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFormLayout, QLineEdit, QPushButton, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names, percent, plural, shortened
from kmeans_core.shape.assist.conditions import value_counts
from kmeans_core.shape.assist.editing import Preview
from kmeans_core.shape.assist.recoding import (
    band_shares,
    bands_formula,
    catch_all_group,
    combined_formula,
    parse_limits,
    plain_number,
)
from kmeans_core.shape.steps import Compute, Step, Ticks
from kmeans_core.shape.ticks import TickedOptions
from kmeans_core.tables.column_names import free_name
from kmeans_gui.document.document import Document
from kmeans_gui.shaping.step_dialog import StepDialog, StepPosition, Unfinished
from kmeans_gui.widgets.controls import Choice, label, row
from kmeans_gui.widgets.tick_list import TickList

_SEPARATOR_NAMES = {
    ";": "semicolons", "|": "vertical bars", "\n": "line breaks", ",": "commas", "/": "slashes",
    " ": "spaces",
}  # fmt: skip


class NewColumnDialog(StepDialog):
    """A dialog that adds one column, whose name the user may change."""

    def __init__(
        self, parent: QWidget, document: Document, place: StepPosition, title: str, name: str
    ) -> None:
        super().__init__(parent, document, place, title)
        self.form = QFormLayout()
        name = place.old.new_columns()[0] if place.old else free_name(name, self.names)
        self.name = self.add_field("New column", name)

    def add_field(self, title: str, words: str) -> QLineEdit:
        field = QLineEdit(words)
        field.setAccessibleName(title)
        field.textChanged.connect(self.changed)
        self.form.addRow(title, field)
        return field

    @property
    def new_name(self) -> str:
        return " ".join(self.name.text().split())


class BandsDialog(NewColumnDialog):
    def __init__(
        self,
        parent: QWidget,
        document: Document,
        place: StepPosition,
        start: tuple[str, Sequence[float]],
    ) -> None:
        name, limits = start
        super().__init__(parent, document, place, f"Bands of {shortened(name)}", f"{name} band")
        self._column = place.table.column(name)
        self.limits = self.add_field("Bands begin at", ", ".join(map(plain_number, limits)))
        # Let the preview grow, since it has a line for each band.
        self.preview.setMaximumHeight(self.maximumHeight())
        self.lay_out(440, 340, self.form, (self.preview, 1), self.outcome)
        self.limits.setFocus()
        self.limits.selectAll()
        self.changed()

    def steps(self) -> tuple[Step, ...]:
        if not (limits := parse_limits(self.limits.text())):
            raise Unfinished("Type the limits, such as: 18, 35, 65")
        return (Compute(self.new_name, bands_formula(self._column, limits)),)

    def previewed(self, previews: list[Preview]) -> dict[str, list[str]]:
        shares = band_shares(self._column, parse_limits(self.limits.text()))
        return {"Band": [*shares], "Share of the values": [*map(percent, shares.values())]}


class CombineDialog(NewColumnDialog):
    def __init__(self, parent: QWidget, document: Document, place: StepPosition, name: str) -> None:
        title = f"Combine values of {shortened(name)}"
        super().__init__(parent, document, place, title, f"{name} combined")
        self._column = place.table.column(name)
        self._finished_groups: dict[str, list[str]] = {}
        self.values = TickList("values")
        self.group = QLineEdit()
        self.group.setAccessibleName("Call them")
        self.another = QPushButton("Another group", autoDefault=False)
        self.form.insertRow(0, "Call them", row((self.group, 1), self.another))
        self.lay_out(480, 460, (self.values, 1), self.form, self.outcome)
        self.values.changed.connect(self._follow_ticks)
        self.group.textChanged.connect(self.changed)
        self.another.clicked.connect(self._begin_group)
        self._begin_group()

    def _groups(self) -> dict[str, list[str]]:
        """Return the values to combine, by group name, including those ticked at the moment."""
        groups = dict(self._finished_groups)
        if ticked := [value for value in self.values.ticked if value]:
            name = self.group.text().strip() or self.group.placeholderText()
            groups[name] = [*groups.get(name, ()), *ticked]
        return groups

    def _begin_group(self) -> None:
        self._finished_groups = self._groups()
        taken = {value for values in self._finished_groups.values() for value in values}
        counts = value_counts(self._column)[0]
        self.values.offer({value: f"{n:,}" for value, n in counts if value not in taken}, ())
        self.group.clear()
        self._follow_ticks()

    def _follow_ticks(self) -> None:
        ticked = [value for value in self.values.ticked if value]
        # Suggest "A or B" as the group's name only if that reveals no rare value, and "Other"
        # otherwise.
        offered = free_name("Other", [*self._finished_groups])
        if len(ticked) == 2 and not catch_all_group(self._column, {offered: ticked}):
            offered = " or ".join(ticked)
        self.group.setPlaceholderText(offered)
        self.another.setEnabled(bool(ticked))
        self.changed()

    def steps(self) -> tuple[Step, ...]:
        if not (groups := self._groups()):
            raise Unfinished("Tick the values that are to become one.")
        return (Compute(self.new_name, combined_formula(self._column, groups)),)

    def effect(self, previews: list[Preview]) -> str:
        groups = self._groups()
        rest = catch_all_group(self._column, groups)
        return " ".join(
            f"“{name}” stands for {join_names(values)}{', and any new value' * (name == rest)}."
            for name, values in groups.items()
        )


class TicksDialog(StepDialog):
    def __init__(
        self,
        parent: QWidget,
        document: Document,
        place: StepPosition,
        start: tuple[str, dict[str, TickedOptions]],
    ) -> None:
        self._column, self._found = start
        super().__init__(parent, document, place, f"Flags from {shortened(self._column, 50)}")
        self._old = old = place.old if isinstance(place.old, Ticks) else Ticks(self._column)
        marks = filter(None, (old.separator, *self._found))
        words = {mark: _SEPARATOR_NAMES.get(mark, mark) for mark in marks}
        self.separator = Choice("Separated by", self._list_options, words)
        self.options = TickList("options")
        top = row(label("The answers in a cell are separated by"), (self.separator, 1))
        self.lay_out(480, 440, top, (self.options, 1), self.outcome)
        self.options.changed.connect(self.changed)
        self._list_options()

    def _list_options(self, _: object = None) -> None:
        found = self._found.get(self.separator.key)
        counts = {option: f"{n:,}" for option, n in (found.rows if found else {}).items()}
        flagged = self._old.answers if self.separator.key == self._old.separator else [*counts]
        self.options.offer({a: counts.get(a, "") for a in (*counts, *flagged)}, flagged)
        self.changed()

    def steps(self) -> tuple[Step, ...]:
        if not self.options.items:
            raise UserError("These cells list no options that several rows share.")
        if not (answers := tuple(answer for answer in self.options.ticked if answer)):
            raise Unfinished("Tick the options that are to get a flag.")
        return (Ticks(self._column, self.separator.key, answers),)

    def effect(self, previews: list[Preview]) -> str:
        added = plural(len(self.options.ticked), "column")
        return f"Adds {added} of 1 and 0. An empty cell counts as nothing ticked."
