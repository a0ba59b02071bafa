"""The Report dialog: format, title and sections, preset to the last choices."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLineEdit, QWidget

from kmeans_core.present.report.content import PARTS
from kmeans_core.store.view_state import ViewState
from kmeans_gui.dialogs.dialog import OptionsDialog
from kmeans_gui.widgets.controls import Choice

_FORMAT = "report/format"


class ReportDialog(OptionsDialog):
    def __init__(
        self,
        parent: QWidget,
        view: ViewState,
        formats: Mapping[str, str],
        lacking: Mapping[str, Collection[str]],
        offered: Collection[str],
    ) -> None:
        """Build the dialog, with a check box for each section in `offered`.

        `formats` maps each file suffix to its title, and `lacking` to the sections that it cannot
        hold.
        """
        super().__init__(parent, "What to report", "Write…")
        self.format = Choice("Format", self._adapt, formats)
        self.format.show_key(QSettings().value(_FORMAT))
        self.accepted.connect(self._remember_format)
        self._lacking = lacking
        self.title = QLineEdit(view.report_title, placeholderText="Optional", maxLength=200)
        self.title.setAccessibleName("Title")
        self.sections = {key: QCheckBox(part.label) for key, part in PARTS.items()}
        self._offered = [self.sections[key] for key in PARTS if key in offered]
        ticks = QGridLayout()
        ticks.setSpacing(8)
        ticks.setContentsMargins(0, 4, 0, 4)
        down = -(-len(self._offered) // 2)
        for place, box in enumerate(self._offered):
            ticks.addWidget(box, place % down, place // down)
        for key, box in self.sections.items():
            box.setChecked(view.report_sections is None or key in view.report_sections)
            box.toggled.connect(self._adapt)
        form = QFormLayout(horizontalSpacing=12, verticalSpacing=10)
        form.addRow("&Title", self.title)
        form.addRow("&Format", self.format)
        form.addRow("Sections", ticks)
        self.lay_out(480, 0, form)
        self._adapt()
        self.title.setFocus()

    @property
    def chosen_sections(self) -> tuple[str, ...] | None:
        """Return the ticked sections, or None for all, including any that a later version adds."""
        chosen = tuple(key for key, box in self.sections.items() if box.isChecked())
        return chosen if len(chosen) < len(PARTS) else None

    def _adapt(self, _: object = None) -> None:
        for key, box in self.sections.items():
            box.setEnabled(key not in self._lacking[self.format.key])
        self.go.setEnabled(any(box.isChecked() and box.isEnabled() for box in self._offered))

    def _remember_format(self) -> None:
        QSettings().setValue(_FORMAT, self.format.key)
