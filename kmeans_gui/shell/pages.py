"""The window's pages. To add one, add a line to `PAGES`."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from kmeans_gui.document.document import Document
from kmeans_gui.shell.data_page import DataPage
from kmeans_gui.shell.menus import Action
from kmeans_gui.shell.workspace import Workspace
from kmeans_gui.summary.page import SummaryPage

# Each page's title, menu mnemonic, shortcut and widget factory, in the tool bar's order.
PAGES: tuple[tuple[str, str, str, Callable[[Document], QWidget]], ...] = (
    ("Data", "a", "F6", DataPage),
    ("Explore", "x", "F7", Workspace),
    ("Summary", "u", "F8", SummaryPage),
)


class Pages(QStackedWidget):
    """Shows the page that `Document.view` names. Change it with `Document.show_page`."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.by_title = {title: make(document) for title, _, _, make in PAGES}
        for page in self.by_title.values():
            self.addWidget(page)
        document.opened.connect(self._follow)
        document.page_changed.connect(self._follow)
        self._follow()

    @property
    def explore(self) -> Workspace:
        page = self.by_title["Explore"]
        assert isinstance(page, Workspace)
        return page

    def switch_actions(self) -> dict[str, Action]:
        show = self._document.show_page
        return {
            title: Action(f"{title} page", mnemonic, partial(show, title), key, "table")
            for title, mnemonic, key, _ in PAGES
        }

    def start_search(self) -> None:
        if isinstance(page := self.currentWidget(), DataPage):
            page.rows.search.setFocus()
        else:
            self.explore.find_column()

    def _follow(self) -> None:
        self.setCurrentWidget(self.by_title.get(self._document.view.page, self.explore))
