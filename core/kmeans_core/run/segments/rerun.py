"""Reruns with changed settings, keeping the user's numbers, names and edits of the clusters."""

from collections.abc import Sequence
from dataclasses import replace

from kmeans_core.base.progress import Progress
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import GivenName, looks_after_rerun, with_newer_names
from kmeans_core.run.segments.identity import Guide, fit_like_guide
from kmeans_core.run.segments.past_runs import PastRun, checksums


def run_as_given(
    clusterer: Clusterer,
    recipe: Recipe,
    guide: Guide | None,
    past: Sequence[PastRun],
    names: Sequence[GivenName],
    progress: Progress,
) -> Result:
    """Return the result for exactly these settings, reusing a past run's model if one fits them.

    Names, notes and colours come from that run, or else from the earlier clusters that match.
    """
    run = _same_fit(clusterer, recipe, past)
    result = run.rerun(clusterer, recipe, progress) if run else None
    result = result or clusterer.result(recipe, progress)
    if run and run.recipe.edits == recipe.edits and result.k == len(run.looks):
        newer = [given for given in names if given.look not in run.known]
        return result.with_looks(with_newer_names(run.looks, result, newer))
    return result.with_looks(looks_after_rerun(result, names, guide))


def run_after_change(
    clusterer: Clusterer,
    recipe: Recipe,
    guide: Guide | None,
    past: Sequence[PastRun],
    names: Sequence[GivenName],
    progress: Progress,
) -> Result:
    """Return the result after a change of settings, keeping clusters' numbers, edits and names.

    A fit that was seen before comes back as the user left it. Any other takes what it can from
    `guide`, the result that was on screen.
    """
    run, result = _same_fit(clusterer, recipe, past), None
    if run and (run is not past[-1] or guide is None):
        recipe = replace(recipe, edits=run.recipe.edits, moves=run.recipe.moves)
        return run_as_given(clusterer, recipe, guide, [run], names, progress)
    if run:
        result = run.rerun(clusterer, recipe, progress)
    if result is None and guide:
        result = fit_like_guide(clusterer, recipe, guide, progress)
    result = result or clusterer.result(replace(recipe, edits=(), moves=()), progress)
    return result.with_looks(looks_after_rerun(result, names, guide))


def _same_fit(clusterer: Clusterer, recipe: Recipe, past: Sequence[PastRun]) -> PastRun | None:
    values = checksums(clusterer.table, recipe) if past else ()
    return next((run for run in reversed(past) if run.has_fit_of(recipe, values)), None)
