"""Repeats a run on a resample of its rows, with its distance, size limit and edits."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.stability import Refit
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.fitting import fit_metric
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.labeller import Assigner, Assignment, Labeller
from kmeans_core.methods.size_limits.limit import Bounds
from kmeans_core.methods.size_limits.search import constrained_kmeans
from kmeans_core.numerics.distances import apply_metric, distinct_rows
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.model import Division, Model, PartMap
from kmeans_core.run.result import Result


def is_plain_k_means(result: Result) -> bool:
    """Return whether the run is k-means in the plain distance, without size limits or edits."""
    recipe, model = result.recipe, result.model
    is_adjusted = recipe.size_limit or model.part_map or recipe.distance_in_effect != "plain"
    return recipe.algorithm.by_nearest_center and not is_adjusted


def refitter(recipe: Recipe, model: Model | None, columns: Columns, progress: Progress) -> Refit:
    """Return a function that repeats a whole fit, with any edits of `model`, on prepared points.

    The distance is fitted again too. A metric kept from the whole table would lead every draw
    back to the same clusters, even in pure noise.
    """
    method = recipe.algorithm

    def fitted(points: Floats, k: int, seed: int, columns: Columns) -> Labeller:
        if not method.by_nearest_center:
            ready = method(points, seed, columns=columns, covariance=recipe.in_effect("covariance"))
            return ready.refit(k, progress).labeller
        free = quick_fit(points, k, seed, progress=progress)
        if recipe.size_limit is None:
            return NearestCenter(free.centers)
        bounds = Bounds.of(recipe.size_limit, len(free.centers), len(points), weighted=False)
        if not bounds.miss(np.bincount(free.labels) / len(points)):
            return NearestCenter(free.centers)
        return constrained_kmeans(
            points, np.ones(len(points)), free.centers, bounds, seed, progress
        ).rule

    def refit(points: Floats, k: int, seed: int) -> Assigner:
        old = None
        if model and model.part_map:
            old = model.labeller.assign(apply_metric(points, model.metric), progress).labels
            k = min(len(np.unique(old)), len(distinct_rows(points)))
        metric = fit_metric(recipe.distance_in_effect, points, k, seed, progress, columns)
        points = apply_metric(points, metric)
        labeller = fitted(points, k, seed, columns if metric is None else ())
        if model is None or old is None:
            return _InMetric(metric, labeller)
        edits = _edits_in_metric(model, metric)
        return _InMetric(metric, _transfer_edits(edits, labeller, points, old, seed, progress))

    return refit


@dataclass(frozen=True, eq=False)
class _InMetric:
    """Assigns points to clusters after transforming them by the matrix of a learned distance."""

    metric: Floats | None
    clusters: Assigner

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        return self.clusters.assign(apply_metric(points, self.metric), progress)


def _edits_in_metric(model: Model, metric: Floats | None) -> Model:
    """Return the model with its edited clusters' centres converted to a resample's distance.

    That model takes points which are transformed already, with missing values filled in.
    """
    assert model.part_map is not None
    back: Floats | None = (
        None if model.metric is None else np.linalg.pinv(model.metric).astype(float)
    )

    def moved(centers: Floats) -> Floats:
        return apply_metric(apply_metric(centers, back), metric)

    edits = model.part_map
    divisions = tuple(replace(each, centers=moved(each.centers)) for each in edits.divisions)
    edits = replace(edits, divisions=divisions, centers=moved(edits.centers))
    return replace(model, metric=None, anchors=None, part_map=edits)


@dataclass(frozen=True, eq=False)
class _Edited:
    model: Model
    cluster_of_part: Ints

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        """Label every point. One in a part that is left out takes the nearest cluster."""
        nearest = NearestCenter(self.model.centers).assign(points, progress)
        labels = self.cluster_of_part[_parts(self.model, points, progress)]
        return replace(nearest, labels=np.where(labels < 0, nearest.labels, labels))


def _transfer_edits(
    model: Model, labeller: Labeller, points: Floats, old: Ints, seed: int, progress: Progress
) -> _Edited:
    """Repeat the user's edits on a refit, treating each cluster like the old one most like it."""
    assert model.part_map is not None
    new, n_old = labeller.assign(points, progress).labels, len(model.labeller.centers)
    places = range(len(labeller.centers))
    twins = [int(np.bincount(old[new == part], minlength=1).argmax()) for part in places]
    again = replace(model, labeller=labeller, part_map=PartMap((), (), model.centers))
    divisions: tuple[Division, ...] = ()
    for division in model.part_map.divisions:
        divided = tuple(part for part, twin in enumerate(twins) if twin in division.parts)
        inside = points[np.isin(_parts(again, points, progress), divided)]
        halves = quick_fit(inside, 2, seed, progress=progress).centers if len(inside) else inside
        divisions += (Division(divided, halves if len(halves) == 2 else division.centers),)
        twins += (n_old + NearestCenter(division.centers).labels(divisions[-1].centers)).tolist()
        again, n_old = replace(again, part_map=PartMap(divisions, (), model.centers)), n_old + 2
    return _Edited(again, np.array(model.part_map.cluster_of_part)[twins])


def _parts(model: Model, points: Floats, progress: Progress) -> Ints:
    prepared = Prepared(points, np.arange(len(points)), RowNotes(len(points)))
    return model.parts(prepared, model.labeller.assign(points, progress).labels, progress)
