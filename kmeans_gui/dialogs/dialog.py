"""The frame that the app's own dialogs share."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from kmeans_gui.widgets.controls import column

Button = QDialogButtonBox.StandardButton


class Dialog(QDialog):
    """It deletes itself on closing. Call `lay_out` with the parts above the buttons."""

    def __init__(self, parent: QWidget, title: str, buttons: Button = Button.Close) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox(buttons, self)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def lay_out(self, width: int, height: int, *parts: Any) -> None:
        self.setLayout(column(*parts, self.buttons, margin=14, spacing=10))
        self.resize(width, height)
