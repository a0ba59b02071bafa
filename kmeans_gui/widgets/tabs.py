"""A tabbed container of panels, which shows the current panel's tools beside the tabs."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar

from kmeans_gui.widgets.controls import STRETCH, column, row
from kmeans_gui.widgets.panel import Panel


class Tabs(QFrame):
    switched = Signal(str)

    def __init__(self, name: str, panels: Mapping[str, Panel]) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.titles, self._panels = list(panels), list(panels.values())
        self.bar = QTabBar(drawBase=False, usesScrollButtons=False)
        self.bar.setAccessibleName(name)
        self._pages = QStackedWidget()
        for title, panel in panels.items():
            self.bar.addTab(title)
            self._pages.addWidget(panel)
        tools = (panel.tools for panel in self._panels)
        self.setLayout(
            column(row(self.bar, STRETCH, *tools), (self._pages, 1), margin=6, spacing=4)
        )
        self.bar.currentChanged.connect(self._switch)
        self._switch(0)

    @property
    def current(self) -> str:
        return self.titles[self.bar.currentIndex()]

    def show_tab(self, title: str) -> None:
        self.bar.setCurrentIndex(self.titles.index(title))

    def offer_tab(self, title: str, offered: bool) -> None:
        """Show or hide a tab in the bar, without switching to it."""
        self.bar.setTabVisible(self.titles.index(title), offered)
        # Resize the tab bar, since Qt does not enlarge it when a hidden tab reappears.
        self.bar.resize(self.bar.sizeHint())
        self.bar.updateGeometry()

    def _switch(self, index: int) -> None:
        for panel in self._panels:
            panel.tools.hide()
        self._panels[index].tools.show()
        self._pages.setCurrentIndex(index)
        self.switched.emit(self.titles[index])
