"""Writes the notice that says whether time series are compared by level or by shape."""

from collections.abc import Iterator

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.prepare.preparation import Preparation
from kmeans_core.recipe.recipe import Recipe


def check_series(recipe: Recipe, preparation: Preparation) -> Iterator[Notice]:
    """Yield a notice on whether time series are clustered by level or shape, if any are used."""
    if not (series := preparation.rules.series):
        return
    ranges = " and ".join(f"{recipe.title(s[0])} to {recipe.title(s[-1])}" for s in series)
    if recipe.series_by == "shape":
        how, other = "by shape: rows are alike if they rise and fall together", "level"
    else:
        how, other = "by level: rows are alike if their values are", "shape"
    fix = Fix(f"Cluster by {other}", "recipe", {"series_by": other})
    yield Notice("series", f"The series {ranges} is clustered {how}.", (fix,))
