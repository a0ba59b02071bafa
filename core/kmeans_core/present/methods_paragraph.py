"""The paragraph that lets someone repeat the work."""

from importlib.metadata import version

from kmeans_core.base.wording import APP_NAME, counted, listed, number
from kmeans_core.prepare.preparation import CategoryStep, NumberStep
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.run.result import Result

_SCALES = {
    "zscore": "Number columns were scaled to z-scores (population standard deviation).",
    "robust": "Number columns were scaled by their median and interquartile range.",
    "range": "Number columns were scaled to the range from 0 to 1.",
    "none": "Number columns were not scaled.",
}
_GAPS = {
    "skip": "Rows with a gap in these columns were left out.",
    "fill": "Gaps were filled with the column's median, or its commonest category.",
}
_METHODS = {
    "kmeans": "k-means (k-means++ starts, then a search for a lower cost)",
    "mixture": "a Gaussian mixture with full covariances",
    "bayesian": "a Dirichlet-process Gaussian mixture",
    "spectral": "spectral clustering on a nearest-neighbour graph",
}
_DISTANCES = {
    "plain": "",
    "decorrelated": ", in the decorrelated (Mahalanobis) distance",
    "learned": ", in a distance learned from the pooled covariance within clusters",
}


def methods_paragraph(result: Result) -> str:
    recipe, steps = result.recipe, result.model.preparation.steps

    def every(names: list[str]) -> str:
        return listed(names, len(names))

    forms = [
        f"{FORMS[s.form].label} of {s.name}"
        for s in steps
        if isinstance(s, NumberStep) and s.form != "none"
    ]
    categories = [step.name for step in steps if isinstance(step, CategoryStep)]
    marks = [
        f"{' and '.join(c.missing_values)} in {c.name}" for c in recipe.columns if c.missing_values
    ]
    weights = [
        f"{c.weight:g} for {c.name}"
        for c in recipe.used
        if c.weight != 1 and not recipe.why_no_weights
    ]
    chosen = (
        "the analyst"
        if recipe.k and recipe.method != "bayesian"
        else f"the app, from up to {recipe.k or recipe.k_max}"
    )
    sentences = [
        f"{counted(result.rows_used, 'row')} of {result.table.name} were clustered on "
        f"{every([step.name for step in steps])}.",
        f"These values were read as missing: {every(marks)}." if marks else "",
        _GAPS[recipe.missing],
        f"Set aside as outliers: {counted(len(recipe.excluded_rows), 'row')}."
        if recipe.excluded_rows
        else "",
        f"Transforms: {every(forms)}." if forms else "",
        _SCALES[recipe.scale],
        f"Each category column ({every(categories)}) became indicators that weigh as one column."
        if categories
        else "",
        f"Weights: {every(weights)}." if weights else "",
        f"The method was {_METHODS[recipe.method]}{_DISTANCES[recipe.distance_in_effect]}.",
        f"The number of clusters, {result.k}, was chosen by {chosen}.",
        f"The seed was {recipe.seed}.",
        f"The sum of squared distances to the centres is {number(result.cost, 2)}.",
        f"Means use observed cells only. Made with {APP_NAME} {version('kmeans-studio')}.",
    ]
    return " ".join(filter(None, sentences))
