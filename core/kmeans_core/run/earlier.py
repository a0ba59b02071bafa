"""Defines what a result remembers of the previous file after New data."""

from dataclasses import dataclass
from pathlib import Path

from kmeans_core.base.arrays import Ints
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.lock import Lock
from kmeans_core.run.model import Model
from kmeans_core.tables.table import Table


@dataclass(frozen=True, eq=False)
class Earlier:
    table: Table  # the id and the clustered columns of the earlier working table
    labels: Ints  # for its rows, with -1 for a row left out
    model: Model  # under the names that the user saw
    recipe: Recipe  # the one that puts the new rows in the model's clusters
    id_column: str | None  # None where the two files' rows cannot be matched
    usual_cost: float  # the mean squared distance to the centre in the file that was fitted
    project: Path | None = None  # the saved project that held all this, if there was one

    @property
    def lock(self) -> Lock:
        """Return the lock that puts the new rows in the previous file's clusters."""
        return Lock(self.model, self.recipe)
