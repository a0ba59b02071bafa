"""The controls of the Summarise dialog that pivot a summary into a column for each value."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from kmeans_core.prepare.defaults.advice import advise_alone
from kmeans_core.shape.assist.spreads import Across, across_offers, spread_offers
from kmeans_core.shape.steps import Aggregate
from kmeans_core.shape.steps.spread import Spread
from kmeans_core.tables.table import Table
from kmeans_gui.document.jobs import Job, Jobs
from kmeans_gui.shaping.formula_edit import FormulaEdit
from kmeans_gui.widgets.controls import Choice, column, label, row, tool_button

JOB = "columns to spread across"
_TIP = "A column for each value, such as each product group or each week, as in a pivot table."
_EMPTY = {None: "No rows: Auto", "zero": "No rows: 0", "gap": "No rows: a gap"}
_EMPTY_TIP = (
    "What an id gets where it has no rows. Auto gives 0 for totals of purchases or other events, "
    "and a gap for all else, such as a missed visit."
)


class _SpreadLine(QFrame):
    """Edits one pivot. Its output columns stay fixed until the user changes what it pivots on."""

    def __init__(self, spread: Spread, names: list[str], changed: Callable[[], None]) -> None:
        super().__init__()
        self._first = spread
        self.across = FormulaEdit("Spread across", names, lines=1)
        self.formula = FormulaEdit("Summary to spread", names, lines=1, in_summary=True)
        self.empty = Choice("Without rows", lambda _: changed(), _EMPTY, _EMPTY_TIP, width=12)
        self.empty.show_key(spread.empty)
        for box, words in (self.across, spread.across), (self.formula, spread.formula):
            box.setPlainText(words)
            box.textChanged.connect(changed)
        self.formula.textChanged.connect(lambda: self.empty.show_key(None))
        self.remove = tool_button("Remove this spread", None, icon="close")
        parts = label("For each"), (self.across, 1), label("take"), (self.formula, 2)
        self.setLayout(row(*parts, self.empty, self.remove))

    @property
    def spread(self) -> Spread:
        values = self._first.values if self.across.formula == self._first.across else ()
        return Spread(self.across.formula, self.formula.formula, values, self.empty.key)


class SpreadBox(QWidget):
    """Holds the two menus and the button that add a pivot. The dialog lays out the added ones."""

    def __init__(
        self, table: Table, jobs: Jobs, changed: Callable[[], None], added: Callable[[Across], None]
    ) -> None:
        super().__init__()
        self._table, self._jobs, self._changed, self._added = table, jobs, changed, added
        self._summaries: Sequence[Aggregate] = ()
        self._numbers: list[str] = []
        self.lines: list[_SpreadLine] = []
        self.across = Choice("Column to spread across", lambda _: self._offer_anew(), tip=_TIP)
        self.take = Choice("What to spread", lambda _: None, tip=_TIP)
        self.button = QPushButton("Spread", autoDefault=False)
        self.button.setEnabled(False)
        self.button.clicked.connect(self._add_chosen)
        self.list = column(spacing=4)
        adder = row(label("Across"), (self.across, 1), label("take"), (self.take, 1), self.button)
        self.setLayout(adder)

    @property
    def spreads(self) -> tuple[Spread, ...]:
        return tuple(line.spread for line in self.lines)

    def offer_for(self, per: str) -> None:
        """Fill the pivot menus for a summary that groups by the column `per`."""
        table = self._table

        def work(job: Job) -> tuple[list[Across], list[str]]:
            numbers = (c for c in table.columns if c.kind == "number" and c.name != per)
            measures_first = sorted(numbers, key=lambda c: not advise_alone(c).use)
            return across_offers(table, per, job), [c.name for c in measures_first]

        def done(found: tuple[list[Across], list[str]]) -> None:
            offers, self._numbers = found
            self.across.offer({})
            self.across.offer({offer: offer.label for offer in offers})
            self.button.setEnabled(bool(offers))
            self._offer_anew()

        self._jobs.start(JOB, "view", work, done)

    def follow(self, summaries: Sequence[Aggregate]) -> None:
        """Offer the dialog's current aggregates as values to pivot, too."""
        if summaries != self._summaries:
            self._summaries = summaries
            self._offer_anew()

    def add(self, spread: Spread) -> None:
        line = _SpreadLine(spread, [column.name for column in self._table.columns], self._changed)
        line.remove.clicked.connect(lambda: self._remove(line))
        self.lines.append(line)
        self.list.addWidget(line)
        self._changed()

    def _offer_anew(self) -> None:
        self.take.offer({})
        if across := self.across.key:
            self.take.offer(spread_offers(across, self._summaries, self._numbers))

    def _add_chosen(self) -> None:
        self.add(Spread(self.across.key.formula, self.take.key))
        self._added(self.across.key)

    def _remove(self, line: _SpreadLine) -> None:
        self.lines.remove(line)
        line.hide()
        line.deleteLater()
        self._changed()
