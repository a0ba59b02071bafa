"""The Explain panel: each cluster's rules, distributions and typical rows, and the tree."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QSplitter, QStackedWidget

from kmeans_core.base.arrays import Ints
from kmeans_core.base.wording import number, percent
from kmeans_core.insight.rules.explain import Explanation
from kmeans_core.present.grid import Cell, Grid, Heading, Row
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.document.document import Document
from kmeans_gui.plots.distributions import DistributionsDrawing, distributions
from kmeans_gui.plots.tree import TreeDrawing
from kmeans_gui.widgets.controls import OneLine, boxed, column, row, scrolled, tool_button
from kmeans_gui.widgets.grid_view import GridView
from kmeans_gui.widgets.panel import Panel
from kmeans_gui.widgets.rule_list import RuleList

EXTREME_ROWS, _MOST_EXPLAINED_COLUMNS = 5, 100
_DISTRIBUTIONS, _TYPICAL, _TREE = range(3)


class ExplainPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._accuracy = ""
        self.rules = RuleList()
        self.distributions, self.tree = DistributionsDrawing(), TreeDrawing()
        self.typical = GridView("Typical rows")
        self._caption, self._pages = OneLine(role="muted"), QStackedWidget()
        for page in (scrolled(self.distributions), self.typical, scrolled(self.tree)):
            self._pages.addWidget(page)
        self.views = QButtonGroup(self)
        for page_number, name in enumerate(("What sets it apart", "Typical rows", "Tree")):
            button = tool_button(name, partial(self._turn_to, page_number))
            button.setCheckable(True)
            self.views.addButton(button, page_number)
        self._menus = {
            _DISTRIBUTIONS: self.distributions.menu_button(),
            _TREE: self.tree.menu_button(),
        }
        self._menus[_TYPICAL] = tool_button("Copy as a table", self.typical.copy, icon="copy")
        self.tools.setLayout(row(*self.views.buttons(), *self._menus.values(), spacing=2))
        self._caption.setContentsMargins(10, 0, 0, 0)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=8)
        splitter.setObjectName("explain")
        splitter.addWidget(self.rules)
        splitter.addWidget(boxed(column(self._caption, (self._pages, 1), spacing=4)))
        splitter.setSizes([405, 635])
        self.setLayout(column(splitter))
        self._turn_to(_DISTRIBUTIONS)
        self.rules.currentRowChanged.connect(document.focus.choose_cluster)
        document.focus.cluster_chosen.connect(self._show_cluster)

    def reset(self) -> None:
        self.rules.clear()
        self.distributions.show_distributions([])
        self.tree.show_tree(None)
        self.typical.show_grid(Grid())

    def show_result(self, result: Result, findings: Findings) -> None:
        def explained(explanation: Explanation) -> None:
            self.rules.show_rules(result, explanation.rules, self.document.focus.cluster)
            self.tree.show_tree(explanation.tree)
            share = f"{percent(explanation.accuracy)} of the {result.rows_are}"
            self._accuracy = f"These questions place {share} right."
            self._show_caption()

        self._accuracy = ""
        self.tree.show_tree(None)
        self.rules.show_rules(result, None, self.document.focus.cluster)
        self._show_cluster()
        self.ask("rules", findings.explanation, explained)

    def _show_cluster(self) -> None:
        findings, cluster = self.document.findings, self.document.focus.cluster
        if findings is None or not self.isVisible():
            self.refresh()
            return
        name = (self.document.result or findings.result).names[cluster]
        self.rules.blockSignals(True)
        self.rules.setCurrentRow(cluster)
        self.rules.blockSignals(False)
        self._show_caption()
        self.ask(
            "distributions",
            lambda job: distributions(findings, cluster, job),
            lambda found: self.distributions.show_distributions(found, cluster, name),
        )
        self.ask("typical", lambda _: _typical_rows(findings, cluster), self.typical.show_grid)

    def _turn_to(self, page: int) -> None:
        self.views.button(page).setChecked(True)
        self._pages.setCurrentIndex(page)
        for menu_page, menu in self._menus.items():
            menu.setVisible(menu_page == page)
        self._show_caption()

    def _show_caption(self) -> None:
        cluster = f"cluster {self.document.focus.cluster + 1}"
        captions = {
            _DISTRIBUTIONS: f"{cluster.capitalize()} in colour, all in grey. Strongest first.",
            _TYPICAL: f"Those nearest to the centre of {cluster}, and those furthest from it.",
            _TREE: self._accuracy,
        }
        self._caption.say(captions[self._pages.currentIndex()])


def _typical_rows(findings: Findings, cluster: int) -> Grid:
    result = findings.result
    used = result.model.preparation.spans
    # Show the table's first column, which usually identifies the row, then the clustered columns,
    # then the rest.
    first, *rest = result.table.columns
    columns = [first, *sorted(rest, key=lambda column: column.name not in used)][
        :_MOST_EXPLAINED_COLUMNS
    ]

    def section(title: str, rows: Ints) -> list[Row]:
        distances = [number(distance, 2) for distance in result.distances[rows]]
        lines = zip(
            rows.tolist(), distances, *(column.texts(rows) for column in columns), strict=True
        )
        return [Row(title), *(line(table_row, cells) for table_row, *cells in lines)]

    def line(table_row: int, texts: list[str]) -> Row:
        cells = [Cell(words[:300], tip=words[:300] if len(words) > 20 else "") for words in texts]
        return Row(f"Row {table_row + 1:,}", cells.__getitem__)

    nearest, furthest = findings.extremes(cluster, EXTREME_ROWS)
    headings = [Heading("Distance"), *(Heading(column.name) for column in columns)]
    return Grid(headings, [*section("Most typical", nearest), *section("Least typical", furthest)])
