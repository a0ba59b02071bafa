"""Keeps the recent working tables, so that Undo need not run the steps again."""

from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.working_table import get_working_table, readings_for_steps
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Table

_MOST_BYTES = 500_000_000  # in the tables before the last two


class WorkingTables:
    def __init__(self, source: Table) -> None:
        self.source = source
        self._kept: dict[object, Working] = {}  # the most recently used come last

    def key(self, recipe: Recipe) -> object:
        """Recipes with equal keys have the same working table."""
        return recipe.steps, recipe.kept_shaping, readings_for_steps(self.source, recipe)

    def of(self, recipe: Recipe) -> Working:
        working = self._kept.get(self.key(recipe)) or get_working_table(self.source, recipe)
        self.keep(recipe, working)
        return working

    def keep(self, recipe: Recipe, working: Working) -> None:
        self._kept.pop(key := self.key(recipe), None)
        self._kept[key] = working
        while self._bytes_of(list(self._kept.values())[:-2]) > _MOST_BYTES:
            del self._kept[next(iter(self._kept))]

    def _bytes_of(self, workings: list[Working]) -> int:
        """Cells that tables share count once, and the source's do not count."""
        cells = {id(c.cells): c.cells for each in workings for c in each.table.columns}
        for column in self.source.columns:
            cells.pop(id(column.cells), None)
        return sum(each.nbytes for each in cells.values())
