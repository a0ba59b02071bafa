"""Does a run again on a draw of its rows, with its size limit and edits, to test its stability."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.stability import Refit
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.labeller import Assigner, Assignment, Labeller
from kmeans_core.methods.size_limits.limit import Bounds
from kmeans_core.methods.size_limits.search import constrained_kmeans
from kmeans_core.numerics.distances import distinct_rows
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.run.model import Division, Model, PartMap
from kmeans_core.run.result import Result


def is_plain_k_means(result: Result) -> bool:
    recipe = result.recipe
    return recipe.algorithm.by_nearest_center and not (recipe.size_limit or result.model.part_map)


def refitter(result: Result, progress: Progress) -> Refit | None:
    """None for plain k-means, which `stability` refits in its own, faster way."""
    recipe, method = result.recipe, result.recipe.algorithm
    if is_plain_k_means(result):
        return None
    # The points are measured already, and hold a stand-in for each gap.
    model = replace(result.model, metric=None, anchors=None)

    def fitted(points: Floats, k: int, seed: int) -> Labeller:
        if not method.by_nearest_center:
            return method(points, seed).fit(k, progress).labeller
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
        if model.part_map is None:
            return fitted(points, k, seed)
        old = model.labeller.assign(points, progress).labels
        k = min(len(np.unique(old)), len(distinct_rows(points)))
        return _edited_alike(model, fitted(points, k, seed), points, old, seed, progress)

    return refit


@dataclass(frozen=True, eq=False)
class _Edited:
    model: Model
    cluster_of_part: Ints

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        """Every scored row has a cluster, so one in a part that is left out takes the nearest."""
        nearest = NearestCenter(self.model.centers).assign(points, progress)
        labels = self.cluster_of_part[_parts(self.model, points, progress)]
        return replace(nearest, labels=np.where(labels < 0, nearest.labels, labels))


def _edited_alike(
    model: Model, labeller: Labeller, points: Floats, old: Ints, seed: int, progress: Progress
) -> _Edited:
    """Each new part is treated as the old part was that holds most of its rows."""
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
