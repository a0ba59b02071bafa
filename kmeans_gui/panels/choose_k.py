"""The Number of clusters panel: the elbow and the scores for each k, filled in as they arrive."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QShowEvent

from kmeans_core.base.wording import plural, shortened
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.run.compare.by_k import separation_by_k, stability_by_k
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.base import text
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.plots.k_plot import KPlot
from kmeans_gui.widgets.controls import Choice, column, label, row
from kmeans_gui.widgets.panel import Panel

_OUTCOME_TIP = "Pick a column, such as churn, to see at which number the clusters differ in it."
_NEARLY_ALL = 0.9
_SMALL_EFFECT = 0.01  # the share of variance that Cohen calls a small effect


class ChooseKPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.setProperty("card", True)
        self._drawn_for: Prepared | None = None
        self._why = ""
        self.plot = KPlot()
        self.plot.k_picked.connect(lambda k: document.edit_recipe(SETTINGS["k"].title, k=k))
        self.plot.view_requested.connect(document.view_requested)
        self.reason = label(role="muted", wrap=True)
        self.outcome = Choice("Outcome", self._choose_outcome, tip=_OUTCOME_TIP, width=6)
        self.tools.setLayout(row((self.outcome, 1), self.plot.menu_button(), spacing=2))
        heading = row(label("Number of clusters", "heading"), (self.tools, 1), spacing=10)
        layout = column(heading, (self.plot, 1), self.reason, spacing=0)
        layout.setContentsMargins(10, 4, 6, 4)
        self.setLayout(layout)

    def reset(self) -> None:
        self._drawn_for = self.plot.current = None
        self.plot.start_over(self.document.recipe)
        self._say_why("")
        self._offer_outcomes()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Refresh if the outcome column was changed in another panel while this one was hidden.
        if self.outcome.key != self.document.view.outcome:
            self.refresh()

    def _offer_outcomes(self) -> None:
        table, title = self.document.table, self.document.recipe.title
        names = {
            c.name: title(c.name) for c in (table.columns if table else ()) if c.kind != "text"
        }
        self.outcome.offer({None: "No outcome"} | names)
        self.outcome.show_key(self.document.view.outcome)

    def show_result(self, result: Result, findings: Findings) -> None:
        self.plot.current = result.fitted_k
        self._offer_outcomes()
        if result.prepared is not self._drawn_for:
            self._drawn_for = result.prepared
            self.plot.start_over(result.recipe)
            self._why = ""
        self._say_why(self._why)
        self.plot.restyle()

        def sweep(job: Job) -> None:
            for point in findings.clusterer(job).curve(job):
                job.post(self._show_point, point)

        # Request the scores for each k only after the elbow is done, so that the verdict is ahead
        # of them in the job queue.
        def swept(_: None) -> None:
            self.ask(
                "separation",
                partial(separation_by_k, findings),
                partial(self._show_scores, "Separation"),
                slow="Scoring each number of clusters",
            )
            if result.recipe.algorithm.by_nearest_center:
                self.ask(
                    "stability",
                    partial(stability_by_k, findings),
                    partial(self._show_scores, "Stability"),
                    slow="Resampling",
                )

        if result.suggestion:
            self._show_suggestion(result.suggestion)
        else:
            self.ask(
                "suggestion",
                lambda job: findings.clusterer(job).suggestion(job),
                self._show_suggestion,
                slow="Scoring each number of clusters",
            )
        self.ask("curve", sweep, swept, slow="Trying each number of clusters")
        self._ask_outcome()

    def _choose_outcome(self, name: str | None) -> None:
        self.document.change_view(outcome=name)
        self._show_scores("Outcome", {})
        self._ask_outcome()

    def _ask_outcome(self) -> None:
        findings, name = self.document.findings, self.outcome.key
        if findings:
            self.ask(
                "outcome",
                lambda job: {} if name is None else findings.outcome_by_k(name, job),
                partial(self._show_scores, "Outcome"),
                slow="Scoring the outcome",
            )

    def _show_point(self, point: tuple[int, float]) -> None:
        k, value = point
        if self.plot.curve.get(k) != value:
            self.plot.curve[k] = value
            self.plot.restyle()

    def _show_scores(self, name: str, scores: Mapping[int, float]) -> None:
        self.plot.scores[name] = scores
        self.plot.restyle()
        self._say_why(self._why)

    def _say_why(self, why: str) -> None:
        """Show why k was suggested.

        A note on the outcome or on edits replaces it, if there is one.
        """
        self._why = why
        if shares := self.plot.scores.get("Outcome"):
            best = max(shares.values())
            enough = min(k for k, share in shares.items() if share >= _NEARLY_ALL * best)
            name = shortened(self.outcome.currentText(), 24)
            why = f"{enough} clusters differ in {name} about as much as any number does."
            if best < _SMALL_EFFECT:
                why = f"At no number do the clusters differ much in {name}."
        elif (result := self.document.result) and result.recipe.in_effect("edits"):
            found = plural(result.fitted_k, "cluster")
            why = f"The fit found {found}. Your edits make that {result.k}."
        self.reason.setText(why)

    def _show_suggestion(self, suggestion: Suggestion) -> None:
        self.plot.suggested = suggestion.k
        # Show Auto's reason for the method only if the user has not changed the columns on which it
        # chose.
        is_changed = self.document.state.baseline.own_columns(self.document.recipe)
        why_method = "" if is_changed else self.document.auto_reason("method")
        self._say_why(why_method or suggestion.reason)
        self.reason.setToolTip(
            text.tip(
                "Separation is the silhouette. Stability is how fully the clusters come back in "
                "resampled rows."
            )
        )
        self.plot.restyle()
