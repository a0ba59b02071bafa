"""The base classes of the app's dialogs."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from kmeans_gui.widgets.controls import column, set_role

Button = QDialogButtonBox.StandardButton


class Dialog(QDialog):
    """A dialog that deletes itself on closing. Pass its contents to `lay_out`."""

    def __init__(self, parent: QWidget, title: str, buttons: Button = Button.Close) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox(buttons, self)
        if Button.Ok in buttons:
            set_role(self.buttons.button(Button.Ok), "go")
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def lay_out(self, width: int, height: int, *parts: Any) -> None:
        self.setLayout(column(*parts, self.buttons, margin=14, spacing=10))
        self.resize(width, height)


class OptionsDialog(Dialog):
    """A modal dialog for the options of a file to be written. Its OK button is labelled `verb`."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent, title, Button.Ok | Button.Cancel)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self.go = self.buttons.button(Button.Ok)
        self.go.setText(verb)
        self.go.setDefault(True)
        # Stop Cancel from becoming the default button whenever OK is briefly disabled.
        self.buttons.button(Button.Cancel).setAutoDefault(False)

    def ask(self) -> bool:
        """Show the dialog and return whether it was accepted.

        Read its choices at once: it is deleted when control returns to the event loop.
        """
        accepted = self.exec()
        self.deleteLater()
        return bool(accepted)

    def fit_height(self) -> None:
        if layout := self.layout():
            layout.activate()
            self.resize(self.width(), self.sizeHint().height())
