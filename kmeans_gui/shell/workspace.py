"""The Explore page: arranges the column list, the settings, the plots and the tables."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QFrame, QSplitter, QWidget

from kmeans_core.base.arrays import Ints
from kmeans_gui.document.document import Document
from kmeans_gui.panels.alternatives import AlternativesPanel
from kmeans_gui.panels.choose_k import ChooseKPanel
from kmeans_gui.panels.clusters import ClustersPanel
from kmeans_gui.panels.columns import ColumnsPanel
from kmeans_gui.panels.comparing.changes import ChangesPanel, DriftPanel
from kmeans_gui.panels.comparing.compare import ComparePanel
from kmeans_gui.panels.comparing.runs import PreparationsPanel, RunsPanel
from kmeans_gui.panels.comparing.side_by_side import SideBySidePanel
from kmeans_gui.panels.data import DataPanel
from kmeans_gui.panels.explain import ExplainPanel
from kmeans_gui.panels.headline import Headline
from kmeans_gui.panels.hierarchy import HierarchyPanel
from kmeans_gui.panels.kmeans_steps import StepsPanel
from kmeans_gui.panels.map import MapPanel
from kmeans_gui.panels.notices import NoticeBar
from kmeans_gui.panels.scores import ScoresPanel
from kmeans_gui.panels.settings import SettingsPanel
from kmeans_gui.widgets.controls import STRETCH, boxed, column, row, rule
from kmeans_gui.widgets.maximizer import PanelMaximizer
from kmeans_gui.widgets.tabs import Tabs

# For each plot tab, the table tabs that appear only with it. The first of them opens with it.
_TABLES_OF_A_VIEW = {"Compare": ("Both runs", "Runs", "Other preparations"), "Changes": ("Drift",)}
# The plot tabs that stay hidden until they are chosen in the menu, so that the page starts simple.
_ON_REQUEST = ("Hierarchy", "Scores")
# Each plot tab's initial share of the height, in thousandths; the tables get the rest. The map's
# share leaves room for three lines of cluster names and ten of centres in a window of 1366x768.
_VIEW_HEIGHTS = {"Map": 500, "Explain": 640, "Compare": 490, "Steps": 680}
_VIEW_HEIGHTS |= {"Hierarchy": 590, "Scores": 590, "Changes": 540}


class Workspace(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._lacks_result = False
        self.columns, self.settings = ColumnsPanel(document), SettingsPanel(document)
        # The order of these panels matters: they queue their slow calculations in the order in
        # which they are created.
        self.map, self.choose_k = MapPanel(document), ChooseKPanel(document)
        self.headline, self.notices = Headline(document), NoticeBar(document)
        self.alternatives = AlternativesPanel(document)
        self.clusters, self.data = ClustersPanel(document), DataPanel(document)
        self.hierarchy = HierarchyPanel(document)
        self.explain, self.steps = ExplainPanel(document), StepsPanel(document)
        self.compare, self.both_runs = ComparePanel(document), SideBySidePanel(document)
        self.runs, self.preparations = RunsPanel(document), PreparationsPanel(document)
        self.scores = ScoresPanel(document)
        self.changes, self.drift = ChangesPanel(document), DriftPanel(document)
        self.views = Tabs(
            "Views",
            {
                "Map": self.map,
                "Explain": self.explain,
                "Compare": self.compare,
                "Steps": self.steps,
                "Hierarchy": self.hierarchy,
                "Scores": self.scores,
                "Changes": self.changes,
            },
        )
        self.tables = Tabs(
            "Tables",
            {
                "Clusters": self.clusters,
                "Both runs": self.both_runs,
                "Runs": self.runs,
                "Other preparations": self.preparations,
                "Drift": self.drift,
                "Rows": self.data,
            },
        )

        self.maximizer = PanelMaximizer()
        self._set_up = set_up = boxed(
            column((self.columns, 1), rule(), self.settings, margin=10, spacing=8), card=True
        )
        self._beside_map = _splitter("beside", (self.alternatives, 1), (self.choose_k, 1))
        self._beside_map.setOrientation(Qt.Orientation.Vertical)
        plots = _splitter("plots", (self.views, 700), (self._beside_map, 350))
        self._results = results = _splitter("Map", (plots, 1), (self.tables, 1))
        results.setOrientation(Qt.Orientation.Vertical)
        top = row(self.headline, (self.notices, 1), spacing=10)
        top.setAlignment(Qt.AlignmentFlag.AlignLeft)
        whole = _splitter("whole", (set_up, 296), (boxed(column(top, (results, 1))), 1050))
        whole.setStretchFactor(1, 1)
        self.setLayout(column(row(self.maximizer.button, STRETCH), (whole, 1), spacing=0))
        self.setContentsMargins(8, 2, 8, 0)
        for splitter in self.findChildren(QSplitter):
            _restore(splitter)
            splitter.splitterMoved.connect(self._remember_splitters)

        self._follow_view("Map")
        self.views.switched.connect(self._follow_view)
        self.tables.switched.connect(self._remember_tabs)
        self.views.bar.tabBarDoubleClicked.connect(lambda: self.maximizer.toggle(self.views))
        self.tables.bar.tabBarDoubleClicked.connect(lambda: self.maximizer.toggle(self.tables))
        document.opened.connect(self.maximizer.restore)
        document.opened.connect(self._restore_tabs)
        document.opened.connect(self.columns.list.setFocus)
        document.result_changed.connect(self._show_rows_if_no_result)
        document.result_changed.connect(self._offer_method_views)
        document.focus.rows_requested.connect(self._show_rows)
        document.view_requested.connect(self.show_tab)

    def show_tab(self, title: str) -> None:
        self._document.show_page("Explore")
        tabs = self.tables if title in self.tables.titles else self.views
        self.maximizer.reveal(tabs)
        tabs.offer_tab(title, True)
        tabs.show_tab(title)
        tabs.bar.setFocus()

    def maximize_entries(self) -> list[tuple[str, Callable[[], None]]]:
        """Return the (title, callback) entries of the menu that lets one panel fill the window."""

        def fill(panel: QWidget) -> None:
            self._document.show_page("Explore")
            self.maximizer.fill(panel)

        panels: dict[str, QWidget] = {self.views.current: self.views}
        panels |= {"Number of clusters": self.choose_k} if self.views.current == "Map" else {}
        panels |= {self.tables.current: self.tables, "Columns and settings": self._set_up}
        lines = [(title, partial(fill, panel)) for title, panel in panels.items()]
        return [*lines, ("All panels", self.maximizer.restore)]

    def find_column(self) -> None:
        self._document.show_page("Explore")
        self.maximizer.reveal(self._set_up)
        self.columns.search.show()
        self.columns.search.setFocus()

    def rename_cluster(self) -> None:
        self._document.show_page("Explore")
        self.maximizer.reveal(self.tables)
        self.tables.show_tab("Clusters")
        self.clusters.rename()

    def _follow_view(self, title: str) -> None:
        filled = self.maximizer.panel is self.views
        self.maximizer.restore()
        self._beside_map.setVisible(title == "Map")
        # The splitter takes the view's name, so that its position is saved separately for each
        # view.
        self._results.setObjectName(title)
        self._results.setSizes([_VIEW_HEIGHTS[title], 1_000 - _VIEW_HEIGHTS[title]])
        _restore(self._results)
        own = _TABLES_OF_A_VIEW.get(title, ())
        others = [name for names in _TABLES_OF_A_VIEW.values() for name in names if name not in own]
        for name in own:
            self.tables.offer_tab(name, True)
        if own or self.tables.current in others:
            # Do not open the "Both runs" table for a replication check, which has no second run to
            # show.
            is_idle = title == "Compare" and self._document.view.shows_replication
            self.tables.show_tab(own[0] if own and not is_idle else "Clusters")
        for name in others:
            self.tables.offer_tab(name, False)
        if filled:
            self.maximizer.fill(self.views)
        self._remember_tabs()

    def _show_rows(self, rows: Ints) -> None:
        if len(rows):
            # Bring the tables into view, unless the rows are the selection, which a maximised map
            # already shows.
            if rows is not self._document.focus.selection:
                self.maximizer.reveal(self.tables)
            self.tables.show_tab("Rows")

    def _show_rows_if_no_result(self) -> None:
        lacking = self._document.result is None
        if lacking != self._lacks_result:
            self._lacks_result = lacking
            self.tables.show_tab("Rows" if lacking else "Clusters")

    def _offer_method_views(self) -> None:
        if self._document.recipe.algorithm.builds_tree:
            self.views.offer_tab("Hierarchy", True)
        if self._document.recipe.algorithm.maximizes_likelihood:
            self.views.offer_tab("Scores", True)

    def _remember_tabs(self) -> None:
        self._document.change_view(tabs=(self.views.current, self.tables.current))

    def _restore_tabs(self) -> None:
        self._lacks_result = False
        view, table = self._document.view.tabs
        self.views.offer_tab("Changes", self._document.earlier is not None)
        for title in _ON_REQUEST:
            self.views.offer_tab(title, view == title)
        if view == "Changes" and self._document.earlier is None:
            view, table = "Map", "Clusters"
        self.views.show_tab(view)
        # Format 1 projects call the Rows tab "Data".
        self.tables.show_tab("Rows" if table == "Data" else table)

    def _remember_splitters(self) -> None:
        for splitter in self.findChildren(QSplitter):
            if splitter.isVisible() and not self.maximizer.panel:
                QSettings().setValue(f"splitters/{splitter.objectName()}", splitter.saveState())


def _restore(splitter: QSplitter) -> None:
    if isinstance(state := QSettings().value(f"splitters/{splitter.objectName()}"), QByteArray):
        splitter.restoreState(state)


def _splitter(name: str, *parts: tuple[QWidget, int]) -> QSplitter:
    splitter = QSplitter(childrenCollapsible=False, handleWidth=8)
    splitter.setObjectName(name)
    for widget, _ in parts:
        splitter.addWidget(widget)
    splitter.setSizes([size for _, size in parts])
    return splitter
