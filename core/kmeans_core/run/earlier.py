"""Defines what a result remembers of the previous file once a newer one has been loaded."""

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
    labels: Ints  # each earlier row's cluster, or -1 if it was left out
    model: Model  # the earlier model, with the cluster names that the user saw
    recipe: Recipe  # the settings that put the new rows in the earlier clusters
    id_column: str | None  # the column that matches rows between the files; None if none does
    usual_cost: float  # the mean squared distance to the centre in the file that was fitted
    project: Path | None = None  # the saved project that the earlier run came from, if any

    @property
    def lock(self) -> Lock:
        """Return the previous file's model and settings, for assigning new rows without a refit."""
        return Lock(self.model, self.recipe)
