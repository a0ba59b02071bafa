"""The Scores panel: a table of scores for each k, beside the current run's silhouette plot."""

from functools import partial

from kmeans_core.methods.labeller import Assignment
from kmeans_core.present.comparison_grids import k_scores_grid
from kmeans_core.present.grid import Grid
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.run.compare.by_k import KScores, scores_by_k
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.plots.silhouettes import Outlines, SilhouetteDrawing, outlines
from kmeans_gui.widgets.controls import OneLine, column, row, tool_button
from kmeans_gui.widgets.grid_view import GridView
from kmeans_gui.widgets.panel import Panel


class ScoresPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._scores: list[KScores] = []
        self._scored: Assignment | None = None  # the run whose scores have all arrived, if any
        self.view, self.silhouettes = GridView("Scores by number of clusters"), SilhouetteDrawing()
        copy = tool_button("Copy as a table", self.view.copy, icon="copy")
        self.tools.setLayout(row(copy, self.silhouettes.menu_button(), spacing=2))
        left = column(OneLine("The best of each score is shaded. Click a line to use it."))
        right = column(OneLine("Each row's separation (silhouette), by cluster"))
        left.addWidget(self.view, 1)
        right.addWidget(self.silhouettes, 1)
        layout = row((left, 6), (right, 4), spacing=24)
        layout.setContentsMargins(8, 2, 2, 0)
        self.setLayout(layout)
        self.view.cell_chosen.connect(self._pick_k)

    def reset(self) -> None:
        self._scores, self._scored = [], None
        self.view.show_grid(Grid())
        self.silhouettes.hide()

    def show_result(self, result: Result, findings: Findings) -> None:
        def draw(found: Outlines) -> None:
            self.silhouettes.show_outlines(result, found)
            self.silhouettes.show()

        def add(scores: KScores) -> None:
            self._scores.append(scores)
            is_cost = result.recipe.algorithm.curve_is_cost
            self.view.show_grid(k_scores_grid(self._scores, curve_is_cost=is_cost))

        def sweep(job: Job) -> None:
            for scores in scores_by_k(findings, job):
                job.post(add, scores)

        def swept(_: None) -> None:
            self._scored = result.assignment

        self.ask("silhouettes", partial(outlines, findings), draw)
        if result.assignment is not self._scored:
            self._scores, self._scored = [], None
            self.view.show_grid(Grid())
            self.ask("scores", sweep, swept, slow="Scoring each number of clusters")

    def _pick_k(self, line: int, _: int) -> None:
        self.document.edit_recipe(SETTINGS["k"].title, k=self._scores[line].k)
