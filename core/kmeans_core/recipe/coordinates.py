"""The setting that says which columns are a place's latitude and longitude."""

from typing import Any

from kmeans_core.base.notices import UserError
from kmeans_core.recipe.setting import ColumnSets
from kmeans_core.tables.table import Table


class Coordinates(ColumnSets):
    """A setting whose value is pairs of column names, each with the latitude first."""

    def check(self, value: Any) -> None:
        names = [name for pair in value for name in pair]
        if any(len(pair) != 2 for pair in value) or len({*names}) < len(names):
            raise UserError("Coordinates are two columns: the latitude, and then the longitude.")

    def sentence(self, value: Any) -> str:
        said = (
            f"{latitude} and {longitude} were measured together on the ground, as the straight "
            "line between places on a globe, and were not clipped."
            for latitude, longitude in value
        )
        return " ".join(said)

    def for_table(self, value: Any, table: Table) -> Any:
        """Return the user's latitude and longitude columns, or refuse any without numbers."""
        pairs = super().for_table([value] if value and isinstance(value[0], str) else value, table)
        for name in (name for pair in pairs for name in pair):
            if table.column(name).kind != "number":
                raise UserError(f"{name} does not hold numbers, so it cannot be a coordinate.")
        return pairs
