"""The Compare panel: compares the clusters with another run, a column or a replication."""

from collections.abc import Callable
from functools import partial

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import shortened
from kmeans_core.present.comparison_grids import column_grid
from kmeans_core.present.grid import Grid, Row
from kmeans_core.present.replication import (
    replication_grid,
    replication_headline,
    replication_means,
    replication_notes,
)
from kmeans_core.present.result_grids import moved_grid
from kmeans_core.present.sentences import other_run_title, pin_title, settings_in_words
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.recipe.words import describe_briefly
from kmeans_core.run.compare.replication import Discovery, Replication, replicate
from kmeans_core.run.compare.two_runs import Comparison, compare, raw_run
from kmeans_core.run.compare.with_column import ColumnComparison, compare_with_column
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.base import text
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.plots.drivers import DriversDrawing
from kmeans_gui.widgets.controls import (
    STRETCH,
    Choice,
    OneLine,
    boxed,
    column,
    label,
    row,
    scrolled,
    tool_button,
)
from kmeans_gui.widgets.grid_view import GridView
from kmeans_gui.widgets.panel import Panel

# What to compare the run with: a pinned run's index, a column's name, a replication check, or None
# for raw values.
Side = int | str | Discovery | None
_INDEX = "Agreement is the adjusted Rand index."


class ComparePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._pinned: tuple[Result, ...] = ()
        self._rows_of_cell: Callable[[int, int], tuple[Ints, str]] | None = None
        self.other = Choice("Compare with", self._choose, {None: "Raw values"}, width=38)
        self.pin = tool_button("Pin this run", self._pin, icon="pin")
        self.tools.setLayout(row(label("Compare with", "muted"), self.other, self.pin))
        self.summary, self.settings = OneLine(role="heading"), label(role="muted", wrap=True)
        self.moved, self.drivers = GridView("Rows that moved", least_width=44), DriversDrawing()
        self._moved_title = OneLine()
        menu = self.drivers.menu_button()
        self._moved_title.setFixedHeight(menu.sizeHint().height())
        left = column(self._moved_title, (self.moved, 1), spacing=0)
        drivers_title = row(label("How much each column drives the run"), STRETCH, menu)
        self._right = boxed(column(drivers_title, (scrolled(self.drivers), 1), spacing=0))
        both = row((left, 6), (self._right, 5), spacing=24)
        layout = column(self.summary, self.settings, (both, 1), spacing=4)
        layout.setContentsMargins(8, 2, 2, 0)
        self.setLayout(layout)
        self.moved.cell_chosen.connect(self._show_rows)
        document.edited.connect(self._follow_pins)
        document.other_side_chosen.connect(self._follow_choice)

    def reset(self) -> None:
        self._offer_sides()
        self._clear("")

    def show_result(self, result: Result, findings: Findings) -> None:
        side: Side = self.other.key
        outcome = self.document.view.outcome
        other = self._pinned[side] if isinstance(side, int) else None

        def work(job: Job) -> Callable[[], None]:
            try:
                if isinstance(side, Discovery):
                    repeated = replicate(findings, side, job)
                    means = [
                        *replication_means(repeated, Evidence.of(findings, None, job), outcome)
                    ]
                    return partial(self._show_replication, repeated, result, means)
                if isinstance(side, str):
                    return partial(self._show_column, compare_with_column(result, side))
                found = compare(result, other or raw_run(result, job), job)
            except UserError as error:
                cause = "The raw values cannot be clustered. " * (side is None)
                return partial(self._clear, f"{cause}{error}")
            return partial(self._show_run, found, found.other.title or other_run_title(side))

        self._clear("Comparing…")
        self._right.setVisible(not isinstance(side, str | Discovery))
        self.settings.setVisible(not isinstance(side, str))
        self._moved_title.setVisible(not isinstance(side, Discovery))
        self.ask("comparison", work, lambda show: show())

    def _show_run(self, comparison: Comparison, title: str) -> None:
        def rows_of_cell(cluster: int, place: int) -> tuple[Ints, str]:
            other = across[place]
            return comparison.rows(cluster, other), f"{cluster + 1} here, {other + 1} in {title}"

        self.summary.say(comparison.summary, f"{comparison.summary} {_INDEX}")
        differences = settings_in_words(comparison, title)
        self.settings.setText(shortened(differences, 300))
        self.settings.setToolTip(text.tip(differences[:3_000]))
        self._moved_title.say(f"Where the rows go in {title}. Click a count to see them.")
        grid, across = moved_grid(comparison)
        self.moved.show_grid(grid)
        self._rows_of_cell, named = rows_of_cell, comparison.this.recipe.title
        drivers = [{named(name): share for name, share in d.items()} for d in comparison.drivers]
        self.drivers.show_drivers(drivers, title)
        self.document.focus.show_comparison((comparison, title))

    def _show_column(self, comparison: ColumnComparison) -> None:
        def rows_of_cell(cluster: int, place: int) -> tuple[Ints, str]:
            level = across[place]
            return comparison.rows(cluster, level), f"{cluster + 1} and {comparison.levels[level]}"

        self.summary.say(comparison.summary, f"{comparison.summary} {_INDEX}")
        self._moved_title.say("The rows of each cluster, by value. Click a count to see them.")
        grid, across = column_grid(comparison)
        self.moved.show_grid(grid)
        self._rows_of_cell = rows_of_cell

    def _show_replication(self, found: Replication, result: Result, means: list[Row]) -> None:
        self.summary.say(replication_headline(found))
        self.settings.setText(" ".join(replication_notes(found, result)))
        self.moved.show_grid(replication_grid(found, result.names, means=means))

    def _clear(self, words: str) -> None:
        self._rows_of_cell = None
        self.summary.say(words)
        self.settings.clear()
        self.settings.setToolTip("")
        self._moved_title.say("")
        self.moved.show_grid(Grid())
        self.drivers.show_drivers([])
        self.document.focus.show_comparison(None)

    def _show_rows(self, cluster: int, place: int) -> None:
        if self._rows_of_cell:
            rows, title = self._rows_of_cell(cluster, place)
            if len(rows):
                self.document.focus.select(rows, in_comparison=True)
                self.document.focus.rows_requested.emit(rows, title)

    def _offer_sides(self) -> None:
        document, view = self.document, self.document.view
        self._pinned = document.state.pinned
        sides: dict[Side, str] = {None: "Raw values"}
        for place, run in enumerate(self._pinned):
            sides[place] = f"{pin_title(run, place)}: {describe_briefly(run.recipe, run.k)}"
        for discovery in filter(None, (Discovery(), view.discovery)):
            sides[discovery] = f"Replication: fit on {discovery.words}"
        names = (each.name for each in document.table.columns) if document.table else ()
        self.other.offer(sides | {name: f"Column: {document.recipe.title(name)}" for name in names})
        self.other.show_key(
            view.discovery if view.shows_replication else view.compare_column or view.compare
        )

    def _follow_pins(self) -> None:
        """Compare with the latest stored run when one is added or removed, but not when renamed."""
        pinned, before = self.document.state.pinned, self._pinned
        if len(pinned) != len(before):
            self.document.compare_with(len(pinned) - 1 if pinned else None)
        elif pinned is not before:
            self._follow_choice()

    def _follow_choice(self) -> None:
        self._offer_sides()
        self.refresh()

    def _choose(self, side: Side) -> None:
        if isinstance(side, Discovery):
            self.document.replicate(side)
        elif isinstance(side, str):
            self.document.compare_with(None, side)
        else:
            self.document.compare_with(side)

    def _pin(self) -> None:
        self.document.when_settled(self.document.pin)
        self.document.view_requested.emit("Runs")
