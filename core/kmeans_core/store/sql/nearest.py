"""Writes SQL that finds a prepared row's nearest centre. It mirrors `Model.parts`."""

from collections.abc import Iterable

import numpy as np
from sqlglot import exp

from kmeans_core.base.arrays import Floats
from kmeans_core.base.sql_nodes import Node, case, double
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.patches import NearestPatch
from kmeans_core.run.anchors import Anchors
from kmeans_core.run.model import Model
from kmeans_core.run.sql.nodes import least, total
from kmeans_core.run.sql.stages import Stages
from kmeans_core.store.sql.mixture import MixtureInSql
from kmeans_core.store.sql.rows import RowInSql


class PartsInSql:
    """Writes SQL for a row's cluster, before any merging or renumbering by the user."""

    def __init__(self, stages: Stages, model: Model, row: RowInSql) -> None:
        self._stages, self._model, self._has_gap = stages, model, row.has_gap
        self._columns = list(zip(row.columns, model.preparation.spans.values(), strict=True))
        labeller = model.labeller
        self._mixture = (
            MixtureInSql(stages, model, labeller, row) if isinstance(labeller, Mixture) else None
        )

    def probabilities(self) -> list[Node]:
        """Return SQL for the row's probability of each cluster, or nothing if it is no mixture.

        Merged classes are added up, and a split one counts for the half in which the row would
        fall.
        """
        if self._mixture is None:
            return []
        of_parts, part_map = self._mixture.probabilities(), self._model.part_map
        if part_map is None:
            return of_parts
        terms = [[double(0)] for _ in range(self._model.k)]
        for part, probability in enumerate(of_parts):
            if not any(part in division.parts for division in part_map.divisions):
                if (cluster := part_map.cluster_of_part[part]) >= 0:
                    terms[cluster].append(probability)
                continue
            half = self._after_splits(self._stages.define("part", exp.Literal.number(part)))
            for cluster, own in enumerate(terms):
                parts = [p for p, to in enumerate(part_map.cluster_of_part) if to == cluster]
                own.append(case([(half.isin(*parts), probability)], double(0)))
        return [*map(total, terms)]

    def part(self) -> Node:
        """Define a helper column with the row's cluster after splits and before merges, from 0."""
        return self._after_splits(self._stages.define("part", self._fitted_part()))

    def _after_splits(self, part: Node) -> Node:
        model, define = self._model, self._stages.define
        count = len(model.labeller.centers)
        for division in model.part_map.divisions if model.part_map else ():
            inside = part.isin(*division.parts)
            half = self._nearest(division.centers, count, model.anchors)
            part = define("part", case([(inside, half)], part))
            count += len(division.centers)
        return part

    def _fitted_part(self) -> Node:
        """Return SQL for the row's cluster as it was fitted, before any split."""
        model, labeller, number = self._model, self._model.labeller, exp.Literal.number
        if self._mixture and isinstance(labeller, Mixture):
            if self._has_gap is None or labeller.places_gaps:
                return self._mixture.likeliest()
            by_means = self._nearest(labeller.centers, 0, model.anchors)
            return case([(self._has_gap, by_means)], self._mixture.likeliest())
        if not isinstance(labeller, NearestPatch):
            return self._nearest(labeller.centers, 0, model.anchors, model.prices)
        patches = labeller.landmarks
        anchors = Anchors(patches, np.ones(patches.shape[1]))
        patch = self._stages.define("patch", self._nearest(patches, 0, anchors))
        parts = enumerate(labeller.landmark_labels.tolist())
        return case([(number(place), number(part)) for place, part in parts], of=patch)

    def _nearest(
        self, centers: Floats, first: int, anchors: Anchors | None, prices: Floats | None = None
    ) -> Node:
        """Return SQL for the number of the nearest of `centers`, numbered from `first`."""
        costs = [self._cost(center, first + at, anchors) for at, center in enumerate(centers)]
        if prices is not None:
            costs = [
                total([cost, double(p)]) for cost, p in zip(costs, prices.tolist(), strict=True)
            ]
        costs = [self._stages.define("cost", cost) for cost in costs]

        def cheapest(order: Iterable[int]) -> Node:
            numbered = [(costs[place], exp.Literal.number(first + place)) for place in order]
            return case(numbered, of=least(costs, self._stages.dialect))

        # Break ties as the app does: by the centres' coordinates for a complete row, and by their
        # numbers for a row with gaps.
        whole = cheapest(order := np.lexsort(centers.T[::-1]).tolist())
        if self._has_gap is None or order == sorted(order):
            return whole
        return case([(self._has_gap, cheapest(range(len(costs))))], whole)

    def _cost(self, center: Floats, part: int, anchors: Anchors | None) -> Node:
        if self._has_gap is None or anchors is None:
            return self._whole_cost(center)
        anchor, weights = anchors.points[part], anchors.weights
        partial = total(
            [c.squared_difference(anchor[span], weights[span]) for c, span in self._columns]
        )
        if self._model.metric is None and np.array_equal(anchor, center) and (weights == 1).all():
            return partial  # without gaps, the distance over the known columns is the full distance
        return case([(self._has_gap, partial)], self._whole_cost(center))

    def _whole_cost(self, center: Floats) -> Node:
        metric = self._model.metric
        if metric is None:
            return total(
                [column.squared_difference(center[span]) for column, span in self._columns]
            )
        # With the metric M, drop |xM|² from the squared distance |xM - c|², since it is the same
        # for every centre c. What remains is linear in the row x, and needs d terms instead of d².
        slopes = -2 * metric @ center
        terms = [column.weighted(slopes[span]) for column, span in self._columns]
        return total([*terms, double(float(center @ center))])
