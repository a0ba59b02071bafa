"""This run against the raw values or a pinned run: what moved, and why."""

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import shortened
from kmeans_core.present.grid import Grid
from kmeans_core.present.result_grids import moved_grid
from kmeans_core.present.sentences import other_run_title, settings_in_words
from kmeans_core.recipe.words import describe_briefly
from kmeans_core.run.comparison import Comparison, compare, raw_run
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
    column,
    label,
    row,
    scrolled,
    tool_button,
)
from kmeans_gui.widgets.grid_view import GridView
from kmeans_gui.widgets.panel import Panel


class ComparePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._pinned: tuple[Result, ...] = ()
        self._across: list[int] = []
        self.other = Choice("Compare with", self._choose, {None: "Raw values"}, width=38)
        self.unpin = tool_button("Unpin this run", self._unpin, icon="unpin")
        self.tools.setLayout(row(label("Compare with", "muted"), self.other, self.unpin))
        self.summary, self.settings = OneLine(role="heading"), label(role="muted", wrap=True)
        self.moved, self.drivers = GridView("Rows that moved", least_width=44), DriversDrawing()
        self._moved_title = OneLine()
        menu = self.drivers.menu_button()
        self._moved_title.setFixedHeight(menu.sizeHint().height())
        left = column(self._moved_title, (self.moved, 1), spacing=0)
        drivers_title = row(label("How much each column drives the run"), STRETCH, menu)
        right = column(drivers_title, (scrolled(self.drivers), 1), spacing=0)
        layout = column(
            self.summary, self.settings, (row((left, 6), (right, 5), spacing=24), 1), spacing=4
        )
        layout.setContentsMargins(8, 2, 2, 0)
        self.setLayout(layout)
        self.moved.cell_chosen.connect(self._show_rows)
        document.edited.connect(self._follow_pins)

    def reset(self) -> None:
        self._offer_pins()
        self._clear("")

    def show_result(self, result: Result, findings: Findings) -> None:
        table, pin = self.document.source_table, self.other.key
        other = None if pin is None else self._pinned[pin]
        assert table is not None

        def work(job: Job) -> Comparison | UserError:
            try:
                return compare(result, other or raw_run(table, result, job), job)
            except UserError as error:
                return error

        self._clear("Comparing…")
        self.ask("comparison", work, lambda found: self._show(found, other_run_title(pin)))

    def _show(self, comparison: Comparison | UserError, title: str) -> None:
        if isinstance(comparison, UserError):
            self._clear(f"The raw values cannot be clustered. {comparison}")
            return
        self.summary.say(comparison.summary)
        differences = settings_in_words(comparison, title)
        self.settings.setText(shortened(differences, 300))
        self.settings.setToolTip(text.tip(differences[:3_000]))
        self._moved_title.say(f"Where the rows go in {title}. Click a count to see them.")
        grid, self._across = moved_grid(comparison)
        self.moved.show_grid(grid)
        self.drivers.show_drivers(comparison.drivers, title)
        self.document.show_comparison((comparison, title))

    def _clear(self, words: str) -> None:
        self.summary.say(words)
        self.settings.clear()
        self._moved_title.say("")
        self.moved.show_grid(Grid())
        self.drivers.show_drivers([])
        self.document.show_comparison(None)

    def _show_rows(self, cluster: int, place: int) -> None:
        if self.document.comparison:
            comparison, title = self.document.comparison
            other = self._across[place]
            if len(rows := comparison.rows(cluster, other)):
                self.document.select(rows, in_comparison=True)
                self.document.rows_requested.emit(
                    rows, f"{cluster + 1} here, {other + 1} in {title}"
                )

    def _offer_pins(self) -> None:
        self._pinned = self.document.state.pinned
        pins = {
            i: f"Pin {i + 1}: {describe_briefly(r.recipe, r.k)}" for i, r in enumerate(self._pinned)
        }
        self.other.offer({None: "Raw values", **pins})
        self.other.show_key(self.document.view.compare)
        self.unpin.setVisible(self.other.key is not None)

    def _follow_pins(self) -> None:
        pinned = self.document.state.pinned
        if pinned is not self._pinned:
            self._choose(len(pinned) - 1 if pinned else None)

    def _choose(self, pin: int | None) -> None:
        self.document.change_view(compare=pin)
        self._offer_pins()
        self.refresh()

    def _unpin(self) -> None:
        kept = (run for place, run in enumerate(self._pinned) if place != self.other.key)
        self.document.edit("Unpin", pinned=tuple(kept))
