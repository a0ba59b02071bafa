"""The Report dialog: format, title, template and sections, preset to the last choices."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLabel, QLineEdit, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.present.report.content import PARTS
from kmeans_core.present.report.deck.content import MAIN_PARTS
from kmeans_core.store.view_state import ViewState
from kmeans_gui.dialogs.dialog import OptionsDialog
from kmeans_gui.widgets.controls import Choice, set_role
from kmeans_gui.widgets.file_dialogs import ask_which_to_open, show_problem

_FORMAT, _TEMPLATE = "report/format", "report/template"
_SLIDES = ".pptx"
NO_TEMPLATE, CHOOSE_TEMPLATE = "", "?"


def last_template() -> Path | None:
    """Return the template that the user chose last. It is kept for all projects."""
    stored = str(QSettings().value(_TEMPLATE, NO_TEMPLATE))
    return Path(stored) if stored else None


class ReportDialog(OptionsDialog):
    def __init__(
        self,
        parent: QWidget,
        view: ViewState,
        formats: Mapping[str, str],
        lacking: Mapping[str, Collection[str]],
        offered: Collection[str],
        check_template: Callable[[Path], None],
    ) -> None:
        """Build the dialog, with a check box for each section in `offered`.

        `formats` maps each file suffix to its title, and `lacking` to the sections that it cannot
        hold. `check_template` raises `UserError` for a file that cannot be a template.
        """
        super().__init__(parent, "What to report", "Write…")
        self._lacking, self._check_template = lacking, check_template
        self.format = Choice("Format", self._change_format, formats)
        self.format.show_key(QSettings().value(_FORMAT))
        tip = "The slides take its layouts, fonts, colours and size."
        self.template = Choice("Template", self._pick_template, tip=tip)
        self._show_template(last_template())
        self.accepted.connect(self._remember)
        self.title = QLineEdit(view.report_title, placeholderText="Optional", maxLength=200)
        self.title.setAccessibleName("Title")
        self.sections = {key: QCheckBox(part.label) for key, part in PARTS.items()}
        self._offered = [self.sections[key] for key in PARTS if key in offered]
        self._usual, self._detail = self._usual_sections(), QLabel()
        ticks = QGridLayout()
        ticks.setSpacing(8)
        ticks.setContentsMargins(0, 4, 0, 4)
        for side, heading in enumerate((QLabel("Findings"), self._detail)):
            set_role(heading, "muted")
            own = (key for key in PARTS if key in offered and (key not in MAIN_PARTS) == side)
            for line, widget in enumerate([heading, *(self.sections[key] for key in own)]):
                ticks.addWidget(widget, line, side)
        self._tick(self._usual if view.report_sections is None else view.report_sections)
        for box in self.sections.values():
            box.toggled.connect(self._adapt)
        self._form = form = QFormLayout(horizontalSpacing=12, verticalSpacing=10)
        form.addRow("&Title", self.title)
        form.addRow("&Format", self.format)
        form.addRow("Te&mplate", self.template)
        form.addRow("Sections", ticks)
        self.lay_out(480, 0, form)
        self._adapt()
        self.title.setFocus()

    @property
    def chosen_sections(self) -> tuple[str, ...] | None:
        """Return the ticked sections, or None if they are the usual ones of the format."""
        chosen = tuple(key for key, box in self.sections.items() if box.isChecked())
        return None if {*chosen} == {*self._usual} else chosen

    def _usual_sections(self) -> Collection[str]:
        return MAIN_PARTS if self.format.key == _SLIDES else PARTS

    def _tick(self, keys: Collection[str]) -> None:
        for key, box in self.sections.items():
            box.setChecked(key in keys)

    def _change_format(self, _: str) -> None:
        """Tick the new format's usual sections, unless the user has chosen others."""
        is_usual, self._usual = self.chosen_sections is None, self._usual_sections()
        if is_usual:
            self._tick(self._usual)
        self._adapt()

    def _show_template(self, path: Path | None) -> None:
        self._template = path
        own = {str(path): path.name} if path else {}
        self.template.offer({NO_TEMPLATE: "None", **own, CHOOSE_TEMPLATE: "Choose a file…"})
        self.template.show_key(str(path or NO_TEMPLATE))

    def _pick_template(self, key: str) -> None:
        if key != CHOOSE_TEMPLATE:
            return
        path = ask_which_to_open(self, "Template", "PowerPoint", (".pptx", ".potx"))
        try:
            if path:
                self._check_template(path)
        except UserError as error:
            show_problem(self, str(error))
            path = None
        self._show_template(path or self._template)

    def _adapt(self, _: object = None) -> None:
        for key, box in self.sections.items():
            box.setEnabled(key not in self._lacking[self.format.key])
        self.go.setEnabled(any(box.isChecked() and box.isEnabled() for box in self._offered))
        is_slides = self.format.key == _SLIDES
        self._detail.setText("Appendix" if is_slides else "Technical detail")
        self._form.setRowVisible(self.template, is_slides)
        self.fit_height()

    def _remember(self) -> None:
        QSettings().setValue(_FORMAT, self.format.key)
        QSettings().setValue(_TEMPLATE, self.template.key)
