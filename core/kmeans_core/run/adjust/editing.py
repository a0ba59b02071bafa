"""Applies the user's merges, splits and other edits of clusters to a fitted model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.notices import Fix, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import plural
from kmeans_core.methods.kmeans_method import KMeans
from kmeans_core.numerics.distances import apply_metric, cluster_centers
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.recipe.edits import Edit, LeaveOut, Merge, Renumber, Split, in_order
from kmeans_core.run.model import NOISE, Division, Model, PartMap


def apply_edits(
    model: Model,
    prepared: Prepared,
    found: Ints,
    edits: Sequence[Edit],
    seed: int,
    progress: Progress,
) -> Model:
    """Return the model with further merges, splits and other edits of its clusters.

    `found` holds each point's cluster as it was fitted, before any edit.
    """
    if (noise := model.noise(prepared, progress)) is not None:
        prepared, found = prepared.without(noise, NOISE), found[~noise]
    editor = _Editor(model, prepared, found, seed, progress)
    for place, edit in enumerate(edits):
        try:
            editor.apply(edit)
        except UserError as error:
            drop = Fix("Drop the edit", "recipe", {"edits": tuple(edits[:place])})
            raise UserError(str(error), drop) from None
    return editor.finished()


def only_renumbers(edits: Sequence[Edit], k: int) -> Ints | None:
    """Return the clusters' new order if the edits only reorder them, and otherwise None."""
    order = np.arange(k)
    for edit in edits:
        if not (isinstance(edit, Renumber) and {*edit.clusters} <= {*range(k)}):
            return None
        order = order[in_order(edit.clusters, k)]
    return order


class _Editor:
    """Holds each edited cluster as a list of the clusters that were merged into it."""

    def __init__(
        self, model: Model, prepared: Prepared, found: Ints, seed: int, progress: Progress
    ) -> None:
        part_map = model.part_map or PartMap((), tuple(range(model.k)), model.centers)
        self._model = replace(model, part_map=part_map)
        self._prepared, self._found, self._seed, self._progress = prepared, found, seed, progress
        self._points = apply_metric(prepared.points, model.metric)
        self._parts = model.parts(prepared, found, progress)
        halves = (center for division in part_map.divisions for center in division.centers)
        self._part_centers = [*model.labeller.centers, *halves]
        sizes = part_map.sizes or model.sizes or np.bincount(self._parts, minlength=model.k)
        self._part_sizes = [int(size) for size in sizes]
        clusters = np.array(part_map.cluster_of_part)
        self._clusters = [np.flatnonzero(clusters == i).tolist() for i in range(model.k)]

    def apply(self, edit: Edit) -> None:
        clusters, named = self._clusters, list(dict.fromkeys(edit.clusters))
        if unknown := [number for number in named if not 0 <= number < len(clusters)]:
            has = plural(len(clusters), "cluster")
            raise UserError(f"There is no cluster {unknown[0] + 1} to edit: the run has {has}.")
        others = [parts for number, parts in enumerate(clusters) if number not in named]
        match edit:
            case Merge() if len(named) < 2:
                raise UserError("A merge needs two different clusters, as in 2+3.")
            case Merge():
                others.insert(min(named), [part for n in sorted(named) for part in clusters[n]])
                self._clusters = others
            case LeaveOut() if not others:
                raise UserError("Leaving that out would leave no cluster.")
            case LeaveOut():
                self._clusters = others
            case Renumber():
                self._clusters = [clusters[number] for number in named] + others
            case Split():
                self._split(named[0])

    def finished(self) -> Model:
        cluster_of_part = np.full(len(self._part_centers), -1)
        sizes = np.bincount(self._parts, self._prepared.weights, len(cluster_of_part))
        centers = []
        for number, parts in enumerate(self._clusters):
            cluster_of_part[parts] = number
            own = [self._part_centers[part] for part in parts]
            centers.append(np.average(own, 0, sizes[parts] + 1e-300) if len(own) > 1 else own[0])
        part_map = PartMap(
            self._divisions,
            tuple(cluster_of_part.tolist()),
            np.array(centers),
            (*self._part_sizes,),
        )
        return replace(self._model, part_map=part_map)

    @property
    def _divisions(self) -> tuple[Division, ...]:
        return self._model.part_map.divisions if self._model.part_map else ()

    def _split(self, number: int) -> None:
        """Split a cluster by k-means with k = 2 on its own rows, whatever method found it."""
        inside = np.isin(self._parts, self._clusters[number])
        too_alike = UserError(f"The rows of cluster {number + 1} are too alike to be split.")
        weights = None if self._prepared.weights is None else self._prepared.weights[inside]
        try:
            fit = KMeans(self._points[inside], self._seed, weights).fit(2, self._progress)
        except UserError:
            raise too_alike from None
        self._divide(self._clusters[number], fit.labeller.centers, inside, fit.assignment.labels)
        halves = len(self._part_centers) - 2, len(self._part_centers) - 1
        sizes = [int(np.count_nonzero(self._parts == half)) for half in halves]
        self._part_sizes += sizes
        if not all(sizes):
            raise too_alike
        larger, smaller = halves if sizes[0] >= sizes[1] else halves[::-1]
        self._clusters[number] = [larger]
        self._clusters.append([smaller])

    def _divide(self, parts: list[int], centers: Floats, inside: np.ndarray, halves: Ints) -> None:
        model, anchors = self._model, self._model.anchors
        if anchors:
            means = centers
            if model.metric is not None:
                means = cluster_centers(self._prepared.points[inside], halves, self._progress)
            anchors = replace(anchors, points=np.vstack([anchors.points, means]))
        divisions = (*self._divisions, Division(tuple(parts), centers))
        self._model = replace(model, anchors=anchors, part_map=PartMap(divisions, (), centers))
        self._parts = self._model.parts(self._prepared, self._found, self._progress)
        self._part_centers += [*centers]
