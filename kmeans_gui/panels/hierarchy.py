"""The Hierarchy panel: how clusters split as k grows, as a flow diagram or a dendrogram."""

from PySide6.QtWidgets import QStackedWidget

from kmeans_core.present.case_names import case_names
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.run.segments.hierarchy import Branches, Hierarchy, HierarchyLevel
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.plots.hierarchy.dendrogram import DendrogramDrawing
from kmeans_gui.plots.hierarchy.flow import FlowDrawing
from kmeans_gui.widgets.controls import Choice, OneLine, column, row
from kmeans_gui.widgets.panel import Panel

_FLOW = (
    "Each column is a number of clusters, and rows keep their present colours. Click to pick one."
)
_TREE = "The higher two branches join, the more they differ. Drag the cut up or down."
_OWN_TREES = " With this distance each number has a tree of its own."


class HierarchyPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._hierarchy: Hierarchy | None = None
        self.flow, self.tree = FlowDrawing(), DendrogramDrawing()
        self.picture = Choice("Picture", lambda _: self.refresh(), {"tree": "Tree", "flow": "Flow"})
        self.hint, self._pictures = OneLine(role="muted"), QStackedWidget()
        self._buttons = [drawing.menu_button() for drawing in (self.flow, self.tree)]
        for drawing in (self.flow, self.tree):
            self._pictures.addWidget(drawing)
            drawing.k_picked.connect(self._pick)
        self.tools.setLayout(row(self.picture, *self._buttons, spacing=2))
        self.hint.setContentsMargins(6, 0, 0, 0)
        self.setLayout(column((self._pictures, 1), self.hint, spacing=2))
        self._show_picture(has_tree=False)
        # Drop the hierarchy when the preparation changes, to free the prepared rows that it holds.
        document.fitter.space_changed.connect(lambda: self._keep(None))

    def reset(self) -> None:
        self._hierarchy, self.flow.stages, self.tree.branches = None, (), None
        for drawing in (self.flow, self.tree):
            drawing.restyle()

    def show_result(self, result: Result, findings: Findings) -> None:
        recipe, kept = result.recipe, self._hierarchy
        shows_tree = self._show_picture(has_tree=recipe.algorithm.builds_tree)
        own_trees = _OWN_TREES * (recipe.distance == "adapted")
        self.hint.say(_TREE + own_trees if shows_tree else _FLOW)

        def hierarchy(job: Job) -> Hierarchy:
            clusterer = findings.clusterer(job)
            found = kept if kept and kept.clusterer is clusterer else Hierarchy(clusterer)
            job.post(self._keep, found)
            return found

        def sweep(job: Job) -> list[HierarchyLevel]:
            found, stages = hierarchy(job), list[HierarchyLevel]()
            for stage in found.stages(result, job):
                stages.append(stage)
                # Draw a new hierarchy one k at a time, as each arrives. When redrawing the same
                # one, wait for all.
                if found is not kept:
                    job.post(show_stages, stages.copy())
            return stages

        def show_stages(stages: list[HierarchyLevel]) -> None:
            self.flow.stages, self.flow.places = stages, len(Hierarchy.ks_for(result))
            self._redraw(self.flow, result)

        def branches(job: Job) -> Branches | None:
            return hierarchy(job).branches(result, job, case_names(result.table))

        def show_branches(branches: Branches | None) -> None:
            self.tree.branches = branches
            self._redraw(self.tree, result)

        if shows_tree:
            self.ask("picture", branches, show_branches)
        else:
            self.ask("picture", sweep, show_stages)

    def _keep(self, hierarchy: Hierarchy | None) -> None:
        self._hierarchy = hierarchy

    def _redraw(self, drawing: FlowDrawing | DendrogramDrawing, result: Result) -> None:
        drawing.current, drawing.names = result.fitted_k, result.names
        drawing.restyle()

    def _show_picture(self, *, has_tree: bool) -> bool:
        shows_tree = has_tree and self.picture.key == "tree"
        self.picture.setVisible(has_tree)
        self._pictures.setCurrentIndex(int(shows_tree))
        for place, button in enumerate(self._buttons):
            button.setVisible(place == shows_tree)
        return shows_tree

    def _pick(self, k: int) -> None:
        self.document.edit_recipe(SETTINGS["k"].title, k=k)
