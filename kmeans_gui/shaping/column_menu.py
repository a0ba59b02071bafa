"""The context menu for one or more columns, used by table headers and by the list of columns."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import plural
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.prepare.defaults.series import FEWEST_POINTS
from kmeans_core.prepare.fitting import as_chosen
from kmeans_core.prepare.step_formats import formats_of
from kmeans_core.recipe.recipe import SETTINGS, Recipe
from kmeans_core.run.adjust.moving import MOVED_NOTE
from kmeans_core.run.compare.replication import Discovery
from kmeans_core.shape.assist.columns import column_offers
from kmeans_core.shape.assist.conditions import cell_filters, column_filters
from kmeans_core.shape.steps import Filter
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.display import FORMAT_TITLES
from kmeans_gui.base import text, theme
from kmeans_gui.document.document import Document
from kmeans_gui.shaping.column_dialog import WITHIN
from kmeans_gui.shaping.figure_dialogs import ask_currency, with_format
from kmeans_gui.shaping.label_dialog import LabelDialog
from kmeans_gui.shaping.order_dialog import OrderDialog
from kmeans_gui.shaping.recodings import recodes_for
from kmeans_gui.shaping.step_editor import StepEditor

_MOST_VALUES_ORDERED = 60
# A column with more distinct values is not offered for splitting the rows in a replication check.
_MOST_WAVES = 20
_WEIGHT_TIP = "Each row counts as often as this column says, in the clusters and in every share."
_TOTAL_TIP = "K-means then gives each cluster about the same total of this column."
_SERIES_TIP = "One measure over time: the columns share a scale, and are drawn as curves."
_BATTERY_TIP = "Ratings on one scale are scaled alike, so that a step counts the same in each."


class ColumnMenu(QMenu):
    """A menu that is shown once and then deleted. Each `offer_` method adds a section."""

    def __init__(self, parent: QWidget, document: Document, names: Sequence[str]) -> None:
        super().__init__(parent, toolTipsVisible=True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert document.table is not None
        self._widget, self._document, self._names = parent, document, list(names)
        self._steps = StepEditor(parent, document)
        self._table = _with_readings(document.table, document.recipe, names)
        self._columns = [self._table.column(name) for name in names]
        self._all_numbers = all(column.kind == "number" for column in self._columns)
        document.opened.connect(self.close)

    def offer(self, words: str, run: Callable[[], object], menu: QMenu | None = None) -> QAction:
        action = (menu or self).addAction(text.caption(words, 60))
        action.triggered.connect(lambda: run())
        return action

    def offer_for_cell(self, row: int) -> None:
        for column in self._columns:
            self._offer_filters(cell_filters(column, row))
        self.addSeparator()
        rows = len(self._document.focus.selection)
        these = "this row" if rows == 1 else f"these {plural(rows, 'row')}"
        if rows:
            self.offer(f"Leave {these} out", partial(self._steps.filter_selection, keep=False))
        if rows > 1:
            self.offer(f"Keep only {these}", partial(self._steps.filter_selection, keep=True))
        if rows:
            self._offer_moves(these)

    def _offer_moves(self, these: str) -> None:
        document = self._document
        result, rows = document.result, document.focus.selection
        if result is None or not document.editable or result.k < 2:
            return
        # Close the menu when a new result arrives, since that may renumber the clusters.
        document.result_changed.connect(self.close)
        clusters = self.addMenu(f"Move {these} to")
        for cluster, name in enumerate(result.names):
            move = partial(document.move_rows, rows, cluster)
            entry = self.offer(f"{cluster + 1}  {name}", move, clusters)
            entry.setIcon(theme.swatch(theme.cluster_color(cluster)))
        if result.prepared.notes.saying(MOVED_NOTE)[rows].any():
            self.offer("Undo the move by hand", partial(document.move_rows, rows, None))

    def offer_for_columns(self) -> None:
        if len(self._names) == 1:
            self.offer("Filter…", partial(self._steps.new_filter, self._names[0]))
            self._offer_filters(column_filters(self._columns[0]))
            self.addSeparator()
        self._offer_steps()
        self.addSeparator()
        self._offer_choices()

    def _offer_filters(self, filters: dict[str, Filter]) -> None:
        for words, step in filters.items():
            self.offer(words, partial(self._steps.add, step))

    def _offer_steps(self) -> None:
        names, steps = self._names, self._steps
        compute = self.addMenu("Add a column")
        for offer in column_offers(self._table, names):
            # For a single column, open the dialog, so that "days since" can show its end date.
            if len(names) == 1:
                self.offer(
                    f"{offer.label}…", partial(steps.new_column, names, offer.label), compute
                )
            else:
                self.offer(offer.label, partial(steps.add, *offer.steps), compute)
        for way in recodes_for(self._columns):
            self.offer(way.value, partial(steps.recode, way, names), compute)
        if self._all_numbers:
            self.offer(f"{WITHIN}…", partial(steps.new_column, names, WITHIN), compute)
        self.offer("Formula…", steps.new_column, compute)
        if len(names) == 1:
            self.offer("One row per value…", partial(steps.new_summary, names[0]))

    def _offer_choices(self) -> None:
        recipe, names = self._document.recipe, self._names
        used = all(recipe.choice(name).used for name in names)
        verb, them = "Do not cluster" if used else "Cluster", "it" if len(names) == 1 else "them"
        self._offer_edit(f"{verb} on {them}", lambda r: r.with_columns(*names, used=not used))
        if len(names) > 1:
            self._offer_edit("Cluster on these only", partial(_using_only, names))
        if recipe.row_weight in names:
            self._offer_edit("Count each row once", lambda r: r.weighted_by(None))
        elif len(names) == 1 and self._all_numbers and not recipe.choice(names[0]).order:
            self._offer_edit("Weigh the rows by it", lambda r: r.weighted_by(names[0]), _WEIGHT_TIP)
        self._offer_totals()
        if len(names) == 1:
            self._offer_design(names[0])
            self._offer_replication(self._columns[0])
        self._offer_order()
        self._offer_battery()
        self._offer_series()
        self._offer_place()
        self._offer_formats()
        dialog = partial(LabelDialog, self._widget.window(), self._document, names)
        self.offer("Short labels…", lambda: dialog().open())

    def _offer_totals(self) -> None:
        recipe, (name, *others) = self._document.recipe, self._names
        if recipe.size_limit == EqualTotal(name):
            self._offer_edit("Allow any totals", partial(replace, size_limit=None))
        elif (
            not others
            and self._all_numbers
            and self._columns[0].format.kind in ("number", "money")
            and not recipe.choice(name).order
        ):
            words = (
                "Make territories with equal totals"
                if recipe.coordinates
                else "Give the clusters equal totals"
            )
            self._offer_edit(
                words, lambda r: replace(r.as_territories(name), method=Recipe.method), _TOTAL_TIP
            )

    def _offer_place(self) -> None:
        recipe, names = self._document.recipe, self._names
        others = tuple(pair for pair in recipe.coordinates if {*pair}.isdisjoint(names))
        if others != recipe.coordinates:
            self._offer_edit("Measure as plain numbers", partial(replace, coordinates=others))
        elif len(names) == 2 and self._all_numbers:
            menu = self.addMenu("Measure on the ground")
            for pair in (names[0], names[1]), (names[1], names[0]):
                change = partial(replace, coordinates=(*others, pair))
                self._offer_edit(f"{pair[0]} is the latitude", change, menu=menu)

    def _offer_formats(self) -> None:
        """Offer the formats for numbers. The one that the columns have is ticked."""
        document, names, table = self._document, self._names, self._table
        if not self._all_numbers or any(column.style.order for column in self._columns):
            return
        menu, formats = self.addMenu("Format"), {column.format for column in self._columns}
        shown = formats.pop() if len(formats) == 1 else None
        ticks = {
            "number": shown and shown.is_plain,
            "share": shown and shown.kind == "percent" and shown.shift,
            "%": shown and shown.kind == "percent" and not shown.shift,
        }
        actions = [
            self._offer_edit(
                FORMAT_TITLES[key], partial(with_format, table, names, word=key), menu=menu
            )
            for key in ticks
        ]
        money = f"Money in {shown.sign}…" if shown and shown.sign else "Money…"
        actions.append(
            self.offer(
                money, partial(ask_currency, self._widget.window(), document, table, names), menu
            )
        )
        for action, is_on in zip(
            actions, [*ticks.values(), shown and shown.kind == "money"], strict=True
        ):
            action.setCheckable(True)
            action.setChecked(bool(is_on))

    def _offer_design(self, name: str) -> None:
        """Offer the column as the survey's strata or sampling units, ticked if it is either."""
        menu = self.addMenu("Survey design")
        menu.setToolTipsVisible(True)
        for role in ("strata", "psu"):
            has_it, setting = getattr(self._document.recipe, role) == name, SETTINGS[role]
            change = partial(_with_design_role, role, None if has_it else name)
            action = self._offer_edit(setting.title, change, setting.about, menu)
            action.setCheckable(True)
            action.setChecked(has_it)

    def _offer_replication(self, column: Column) -> None:
        document = self._document
        if document.recipe.choice(column.name).used or column.has_more_levels_than(_MOST_WAVES):
            return
        if document.result and len(values := column.categories()[1]) > 1:
            menu = self.addMenu("Replicate")
            for value in values:
                run = partial(document.replicate, Discovery(column.name, value))
                self.offer(f"Fit on {value}, and test on the rest", run, menu)

    def _offer_order(self) -> None:
        names = self._names
        orders = [self._document.recipe.choice(name).order for name in names]
        pairs = list(zip(self._columns, orders, strict=True))
        if all(order or _has_few_values(column) for column, order in pairs):
            listed = (order or column.categories()[1] for column, order in pairs)
            values = list(dict.fromkeys(value for some in listed for value in some))
            dialog = partial(OrderDialog, self._widget.window(), self._document, names, values)
            self.offer("Put the values in order…", lambda: dialog().open())
        if ordered := [name for name, order in zip(names, orders, strict=True) if order]:
            self._offer_edit(
                "Drop the order", lambda r: r.with_columns(*ordered, order=(), transform="none")
            )

    def _offer_battery(self) -> None:
        recipe, names = self._document.recipe, self._names
        is_one = any(set(names) <= set(battery) for battery in recipe.batteries)
        if len(names) > 1 and self._all_numbers and not is_one:
            words = "Treat as one battery of ratings"
            self._offer_edit(words, partial(_as_one_battery, names), _BATTERY_TIP)
        if _out_of_batteries(names, recipe) != recipe:
            self._offer_edit("Take out of the battery", partial(_out_of_batteries, names))

    def _offer_series(self) -> None:
        recipe, names = self._document.recipe, self._names
        if any(set(names) <= set(series) for series in recipe.series):
            other = "level" if recipe.series_by == "shape" else "shape"
            self._offer_edit(f"Cluster by {other}", partial(replace, series_by=other))
            self._offer_edit("Take out of the series", partial(_out_of_series, names))
        elif len(names) >= FEWEST_POINTS and self._all_numbers:
            self._offer_edit("Treat as a series", partial(_as_one_series, names), _SERIES_TIP)

    def _offer_edit(
        self, words: str, change: Callable[[Recipe], Recipe], tip: str = "",
        menu: QMenu | None = None,
    ) -> QAction:  # fmt: skip
        """Add an entry that applies `change` to the recipe as it is at the time of the click.

        Auto may change the recipe while the menu is open.
        """
        document = self._document
        action = self.offer(
            words, lambda: document.edit(words, recipe=change(document.recipe)), menu
        )
        if tip:
            action.setToolTip(text.tip(tip))
        return action


def _with_design_role(role: str, name: str | None, recipe: Recipe) -> Recipe:
    """Return the settings with this column as the survey's strata or sampling units, and unused."""
    roles: dict[str, Any] = {own: None for own in ("strata", "psu") if getattr(recipe, own) == name}
    recipe = recipe.with_columns(name, used=False) if name else recipe
    roles[role] = name
    return replace(recipe, **roles)


def _using_only(names: Sequence[str], recipe: Recipe) -> Recipe:
    nothing = recipe.with_columns(*(choice.name for choice in recipe.used), used=False)
    return nothing.with_columns(*names, used=True)


def _out_of_batteries(names: Sequence[str], recipe: Recipe) -> Recipe:
    others = (tuple(n for n in battery if n not in names) for battery in recipe.batteries)
    return replace(recipe, batteries=tuple(battery for battery in others if len(battery) > 1))


def _as_one_battery(names: Sequence[str], recipe: Recipe) -> Recipe:
    recipe = _out_of_series(names, _out_of_batteries(names, recipe))
    recipe = recipe.with_columns(*names, used=True, transform="none")
    return replace(recipe, batteries=(*recipe.batteries, tuple(names)))


def _out_of_series(names: Sequence[str], recipe: Recipe) -> Recipe:
    others = (tuple(n for n in series if n not in names) for series in recipe.series)
    return replace(recipe, series=tuple(series for series in others if len(series) > 1))


def _as_one_series(names: Sequence[str], recipe: Recipe) -> Recipe:
    """Return the settings with these columns as one sequence, like months, transformed alike."""
    ordered = tuple(choice.name for choice in recipe.columns if choice.name in names)
    recipe = _out_of_series(names, _out_of_batteries(names, recipe))
    recipe = recipe.with_columns(*names, used=True, transform=recipe.choice(names[0]).transform)
    return replace(recipe, series=(*recipe.series, ordered))


def _with_readings(table: Table, recipe: Recipe, names: Sequence[str]) -> Table:
    """Return the table with the user's types, missing codes and formats set on these columns."""
    read = {}
    for name in names:
        with suppress(UserError):
            read[name] = as_chosen(table.column(name), replace(recipe.choice(name), used=True))
    formats = formats_of(recipe)
    columns = (read.get(c.name, c).with_format(formats.get(c.name, "")) for c in table.columns)
    return replace(table, columns=tuple(columns))


def _has_few_values(column: Column) -> bool:
    return column.kind == "category" and 1 < len(column.levels()[1]) <= _MOST_VALUES_ORDERED
