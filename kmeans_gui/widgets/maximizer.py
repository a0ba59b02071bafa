"""Maximises one panel by hiding the others in the splitters around it."""

from PySide6.QtWidgets import QSplitter, QWidget

from kmeans_gui.widgets.controls import tool_button


class PanelMaximizer:
    """Maximises and restores panels. Its `button` restores them, and shows only while needed."""

    def __init__(self) -> None:
        self.panel: QWidget | None = None
        self._hidden: list[QWidget] = []
        self.button = tool_button("Show all panels", self.restore, role="link")
        self.button.hide()

    def fill(self, panel: QWidget) -> None:
        self.restore()
        self.panel, part = panel, panel
        while parent := part.parentWidget():
            if isinstance(parent, QSplitter):
                beside = filter(None, map(parent.widget, range(parent.count())))
                self._hidden += [w for w in beside if w is not part and not w.isHidden()]
            part = parent
        for widget in self._hidden:
            widget.hide()
        self.button.show()

    def toggle(self, panel: QWidget) -> None:
        if self.panel is panel:
            self.restore()
        else:
            self.fill(panel)

    def reveal(self, panel: QWidget) -> None:
        """Restore all panels if another panel is maximised, so that this one can be seen."""
        if self.panel is not panel:
            self.restore()

    def restore(self) -> None:
        while self._hidden:
            self._hidden.pop().show()
        self.panel = None
        self.button.hide()
