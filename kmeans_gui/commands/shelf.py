"""Remembers the set-up (settings, names, pins) of each sheet, for when the user switches back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.earlier import Earlier
from kmeans_core.store.project import Project
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.cells import are_same
from kmeans_gui.document.document import Document
from kmeans_gui.document.sources import Loaded
from kmeans_gui.document.state import State

# The key under which a sheet's settings are remembered: its name and its column names. Settings
# refer to columns by name, so reading a sheet with another header row needs a separate entry.
ShelfLayout = tuple[str | None, tuple[str, ...]]


def layout_of(table: Table) -> ShelfLayout:
    return table.reading.sheet, tuple(column.name for column in table.columns)


def same_rows(one: Table, other: Table) -> bool:
    """Return whether two tables have the same cells and were read with the same options."""
    if layout_of(one) != layout_of(other) or one.reading != other.reading:
        return False
    return all(are_same(a.cells, b.cells) for a, b in zip(one.columns, other.columns, strict=True))


@dataclass(frozen=True, eq=False)
class SetUp:
    """Holds one sheet's settings, cluster names, pinned runs and view."""

    layout: ShelfLayout
    state: State
    view: ViewState
    unsaved: bool
    # The sheet's table. Since it can be large, it is kept only if cluster names, pinned runs or
    # set-aside rows refer to its rows.
    table: Table | None
    earlier: Earlier | None
    joined: Mapping[str, Table]  # the tables that the steps and pinned runs join

    @classmethod
    def of(cls, document: Document) -> "SetUp":
        table, state = document.source_table, document.state
        assert table is not None
        recipe = state.recipe
        has_work = state.names or state.pinned or document.earlier or recipe.kept_from
        about_rows = has_work or recipe.excluded_rows or recipe.moves
        kept = table if about_rows or any(step.selection for step in state.recipe.steps) else None
        return cls(
            layout_of(table),
            state,
            document.view,
            document.modified,
            kept,
            document.earlier,
            document.as_project().joined,
        )

    def apply_to(self, loaded: Loaded) -> tuple[Loaded, bool]:
        """Return a loaded table with the remembered settings that suit it, and whether all did."""
        state, fresh = self.state, loaded.project
        if self.table and same_rows(self.table, fresh.table):
            project = Project(fresh.table, state.recipe, None, state.pinned, self.view, state.names)
            project = replace(project, earlier=self.earlier, lock=state.lock, joined=self.joined)
            return replace(loaded, project=project, baseline=state.baseline), True
        recipe = state.baseline.carry_choices_to(loaded.baseline, state.recipe)
        project = replace(
            fresh, recipe=recipe, joined=self.joined, view=replace(self.view, compare=None)
        )
        return replace(loaded, project=project), self.table is None

    def to_repeat_on(self, table: Table) -> Recipe | None:
        """Return the remembered settings, to repeat their filters and formulas on another table.

        Steps that pick rows by number are dropped. Return None if no step is left or the columns
        differ.
        """
        recipe = self.state.recipe
        steps = tuple(step for step in recipe.steps if not step.selection)
        fits = steps and layout_of(table)[1] == self.layout[1]
        return replace(recipe, steps=steps, excluded_rows=()) if fits else None


class SetUpStore:
    """Holds the settings of the open file's sheets that are not on screen."""

    def __init__(self) -> None:
        self._set_ups: dict[ShelfLayout, SetUp] = {}

    def put(self, set_up: SetUp) -> None:
        self._set_ups[set_up.layout] = set_up

    def find(self, layout: ShelfLayout) -> SetUp | None:
        return self._set_ups.get(layout)

    def remove(self, layout: ShelfLayout) -> None:
        self._set_ups.pop(layout, None)

    def clear(self) -> None:
        self._set_ups.clear()

    def unsaved(self) -> set[ShelfLayout]:
        """Return the name and columns of each sheet whose remembered settings are not saved."""
        return {layout for layout, set_up in self._set_ups.items() if set_up.unsaved}

    def unsaved_beside(self, table: Table) -> list[str]:
        """Name the other sheets or import options whose work saving this table would miss."""
        places = (
            f"sheet {sheet}" if sheet != table.reading.sheet else "the earlier import options"
            for (sheet, _), set_up in self._set_ups.items()
            if set_up.unsaved and (sheet != table.reading.sheet or set_up.table)
        )
        return list(dict.fromkeys(places))
