"""Chooses the settings that the user left open, from trial clusterings of a sample."""

from dataclasses import dataclass, replace

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.connected.method import Connected
from kmeans_core.prepare.fitting import apply_column_choices
from kmeans_core.recipe.recipe import SETTINGS, Recipe
from kmeans_core.recipe.words import describe_settings
from kmeans_core.run.auto.distance import choose_distance
from kmeans_core.run.auto.sample_table import prepared_sample, sampled
from kmeans_core.run.auto.scale import clipping_hides_a_group
from kmeans_core.run.auto.shapes import CONNECTED_REASON, needs_connected_groups
from kmeans_core.tables.table import Table

_CLIPPED = (
    "Each column has the same range, without its most extreme values, so that neither its unit "
    "nor a few wild cells decide."
)
_FOR_A_LIKELIHOOD = "No value is clipped, so the likelihood is that of the table."
_UNCLIPPED = "A small group lies far from the rest in several columns, and clipping would hide it."


@dataclass(frozen=True)
class AutoChoice:
    recipe: Recipe  # the recipe with Auto's choices written in; k stays as it was
    reasons: dict[str, str]  # a sentence for each setting or column that Auto decided, by name

    def in_words(self) -> list[str]:
        """Return a sentence for each automatically chosen setting, with its value and reason."""
        described = describe_settings(self.recipe)
        titles = {name: SETTINGS[name].title for name in self.reasons if name in SETTINGS}
        return [
            f"{title}: {described[title]}. {self.reasons[name]}" for name, title in titles.items()
        ]


def with_usual_scale(recipe: Recipe) -> tuple[Recipe, str]:
    """Return the settings with the default scaling for their method, and the reason for it."""
    if recipe.algorithm.maximizes_likelihood:
        return replace(recipe, scale="zscore"), _FOR_A_LIKELIHOOD
    return replace(recipe, scale="clipped"), _CLIPPED


@one_blas_thread()
def choose_preparation(
    table: Table, start: Recipe, fixed: frozenset[str], progress: Progress = SILENT
) -> AutoChoice:
    """Choose the scaling, distance and method that suit the table, unless the user fixed them.

    `fixed` holds fields of `Recipe`, and "transforms" and "weights" for those of its columns.
    """
    progress.report("Choosing the set-up")
    recipe, reasons = start, {}
    if "scale" not in fixed:
        recipe, reasons["scale"] = with_usual_scale(recipe)
    if not recipe.algorithm.lowers_cost or recipe.k == 1:
        return AutoChoice(recipe, reasons)
    table, trial = sampled(apply_column_choices(table, recipe), recipe, progress)
    try:
        preparation, points, columns = prepared_sample(table, trial, progress)
    except UserError:  # the run itself will report the error, and how to fix it
        return AutoChoice(recipe, reasons)
    if "scale" not in fixed and clipping_hides_a_group(table, trial, preparation, progress):
        recipe, reasons["scale"] = replace(recipe, scale="zscore"), _UNCLIPPED
        _, points, columns = prepared_sample(table, replace(trial, scale="zscore"), progress)
    changes, why = choose_distance(points, columns, recipe, fixed, progress)
    round_clusters = replace(recipe, **changes)
    is_open = not fixed & {"method", "distance", "size_limit"}
    if is_open and needs_connected_groups(preparation, points, columns, round_clusters, progress):
        reasons["method"] = CONNECTED_REASON
        return AutoChoice(replace(recipe, method=Connected.key), reasons)
    return AutoChoice(round_clusters, reasons | why)
