"""The table that compares two runs' cluster sizes and means, each cluster above its match."""

from kmeans_core.present.grid import Grid, Heading, Row
from kmeans_core.present.result_grids import side_by_side
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import column, row, tool_button
from kmeans_gui.widgets.grid_view import GridView
from kmeans_gui.widgets.panel import Panel


class SideBySidePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.view = GridView("Both runs")
        self.tools.setLayout(row(tool_button("Copy as a table", self.view.copy, icon="copy")))
        self.setLayout(column(self.view))
        document.focus.comparison_changed.connect(self.refresh)

    def reset(self) -> None:
        self.view.show_grid(Grid())

    def show_result(self, result: Result, findings: Findings) -> None:
        comparison = self.document.focus.comparison
        grid = side_by_side(*comparison) if comparison else Grid()
        if self.document.view.compare_column:
            grid = Grid([Heading("")], [Row("To see two runs here, compare with a run.")])
        self.view.show_grid(grid)
