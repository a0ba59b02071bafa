"""The Scores panel: a table of scores for each k, beside the current run's silhouette plot."""

from functools import partial

from kmeans_core.base.notices import UserError
from kmeans_core.methods.labeller import Assignment
from kmeans_core.methods.mixture.statistics import FitStatistics
from kmeans_core.present.comparison_grids import k_scores_grid
from kmeans_core.present.grid import Grid
from kmeans_core.present.mixture_fits import fits_grid
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.run.compare.by_k import KScores, scores_by_k
from kmeans_core.run.compare.fit_table import fits_by_k, has_fit_table, run_bootstrap_tests
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.plots.silhouettes import Outlines, SilhouetteDrawing, outlines
from kmeans_gui.widgets.controls import OneLine, boxed, column, row, tool_button
from kmeans_gui.widgets.grid_view import GridView
from kmeans_gui.widgets.panel import Panel

_LEAD = "The best of each score is shaded. Click a line to use it."
_SLOW = "Scoring each number of clusters"
_BOOTSTRAP_TIP = (
    "The bootstrap likelihood-ratio test of each number against one fewer. It may take minutes."
)


class ScoresPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._scores: list[KScores] = []
        self._ks: list[int] = []  # the k of each line of the table
        self._scored: Assignment | None = None  # the run whose scores have all arrived, if any
        self.view, self.silhouettes = GridView("Scores by number of clusters"), SilhouetteDrawing()
        copy = tool_button("Copy as a table", self.view.copy, icon="copy")
        self.bootstrap = tool_button("Bootstrap test", self._test, role="link", tip=_BOOTSTRAP_TIP)
        self._figure_menu = self.silhouettes.menu_button()
        self.tools.setLayout(row(self.bootstrap, copy, self._figure_menu, spacing=2))
        self.bootstrap.hide()
        self.lead = OneLine(_LEAD)
        left = column(self.lead)
        right = column(OneLine("Each row's separation (silhouette), by cluster"))
        left.addWidget(self.view, 1)
        right.addWidget(self.silhouettes, 1)
        self._right = boxed(right)
        layout = row((left, 6), (self._right, 4), spacing=24)
        layout.setContentsMargins(8, 2, 2, 0)
        self.setLayout(layout)
        self.view.cell_chosen.connect(self._pick_k)

    def reset(self) -> None:
        self._scores, self._scored = [], None
        self.view.show_grid(Grid())
        self.silhouettes.hide()

    def show_result(self, result: Result, findings: Findings) -> None:
        # For a mixture, give the whole width to its table of likelihood statistics.
        has_fits = has_fit_table(result)
        self.bootstrap.setVisible(has_fits)
        self._right.setVisible(not has_fits)
        self._figure_menu.setVisible(not has_fits)
        self.lead.say(_LEAD)
        if has_fits:
            self._scored = None
            self.ask("scores", partial(self._fit_each_k, findings), lambda _: None, slow=_SLOW)
            return

        def draw(found: Outlines) -> None:
            self.silhouettes.show_outlines(result, found)
            self.silhouettes.show()

        def add(scores: KScores) -> None:
            self._scores.append(scores)
            self._ks = [each.k for each in self._scores]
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
            self.ask("scores", sweep, swept, slow=_SLOW)

    def _fit_each_k(self, findings: Findings, job: Job) -> None:
        fits = []
        for found in fits_by_k(findings, job):
            fits.append(found)
            job.post(self._show_fits, [*fits])

    def _show_fits(self, fits: list[FitStatistics]) -> None:
        self._ks = [found.k for found in fits]
        self.lead.say(f"n = {fits[0].n:,}. {_LEAD}")
        self.view.show_grid(fits_grid(fits))

    def _test(self) -> None:
        def test(findings: Findings, job: Job) -> str:
            try:
                for _ in run_bootstrap_tests(findings, job):
                    job.post(self._show_fits, [*fits_by_k(findings, job)])
            except UserError as refusal:
                return str(refusal)
            return "Bootstrap p is below 0.05 where a line fits better than the one above."

        if findings := self.document.findings:
            self.ask("scores", partial(test, findings), self.lead.say, slow="Bootstrapping")

    def _pick_k(self, line: int, _: int) -> None:
        self.document.edit_recipe(SETTINGS["k"].title, k=self._ks[line])
