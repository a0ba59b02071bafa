"""What a result on new data remembers of the file before it."""

from dataclasses import dataclass, replace
from pathlib import Path

from kmeans_core.base.arrays import Ints
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.model import Model
from kmeans_core.shape.steps import group_keys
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

    def keeps(self, recipe: Recipe) -> bool:
        """Whether the recipe means the earlier clusters, perhaps with further steps or edits."""
        own = self.recipe
        steps, later_steps = recipe.steps[: len(own.steps)], recipe.steps[len(own.steps) :]
        edits = recipe.edits[: len(own.edits)]
        same = _for_placing(replace(recipe, steps=steps, edits=edits)) == _for_placing(own)
        return same and not group_keys(later_steps)


def _for_placing(recipe: Recipe) -> Recipe:
    """Without what has no say in a row's cluster."""
    return replace(
        recipe,
        columns=recipe.used,
        excluded_rows=(),
        short_labels=(),
        k_max=Recipe.k_max,
        match_ids="exact",
    )
