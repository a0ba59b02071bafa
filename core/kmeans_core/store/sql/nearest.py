"""A prepared row's part, in SQL. It mirrors `Model.parts`."""

from collections.abc import Iterable

import numpy as np
from sqlglot import exp

from kmeans_core.base.arrays import Floats
from kmeans_core.base.sql_nodes import Node, case, double
from kmeans_core.run.model import Model
from kmeans_core.store.sql.nodes import least, total
from kmeans_core.store.sql.rows import RowInSql
from kmeans_core.store.sql.stages import Stages


class PartsInSql:
    def __init__(self, stages: Stages, model: Model, row: RowInSql) -> None:
        self._stages, self._model, self._has_gap = stages, model, row.has_gap
        self._columns = list(zip(row.columns, model.preparation.spans.values(), strict=True))

    def part(self) -> Node:
        """A helper with the part's number, from 0."""
        model, define = self._model, self._stages.define
        part, count = (
            define("part", self._nearest(model.labeller.centers, 0, model.prices)),
            len(model.labeller.centers),
        )
        for division in model.part_map.divisions if model.part_map else ():
            inside = part.isin(*division.parts)
            part = define("part", case([(inside, self._nearest(division.centers, count))], part))
            count += len(division.centers)
        return part

    def _nearest(self, centers: Floats, first: int, prices: Floats | None = None) -> Node:
        """Of the parts from `first` on, which have these centres."""
        costs = [self._cost(center, first + place) for place, center in enumerate(centers)]
        if prices is not None:
            costs = [
                total([cost, double(p)]) for cost, p in zip(costs, prices.tolist(), strict=True)
            ]
        costs = [self._stages.define("cost", cost) for cost in costs]

        def cheapest(order: Iterable[int]) -> Node:
            numbered = [(costs[place], exp.Literal.number(first + place)) for place in order]
            return case(numbered, of=least(costs, self._stages.dialect))

        # `NearestCenter` settles a tie by the centres' coordinates, and `Anchors` by their numbers.
        whole = cheapest(np.lexsort(centers.T[::-1]).tolist())
        if self._has_gap is None:
            return whole
        return case([(self._has_gap, cheapest(range(len(costs))))], whole)

    def _cost(self, center: Floats, part: int) -> Node:
        anchors = self._model.anchors
        if self._has_gap is None or anchors is None:
            return self._whole_cost(center)
        anchor, weights = anchors.points[part], anchors.weights
        partial = total([c.squared_gap(anchor[span], weights[span]) for c, span in self._columns])
        if self._model.metric is None and np.array_equal(anchor, center) and (weights == 1).all():
            return partial  # for a row without gaps, it is the whole distance
        return case([(self._has_gap, partial)], self._whole_cost(center))

    def _whole_cost(self, center: Floats) -> Node:
        metric = self._model.metric
        if metric is None:
            return total([column.squared_gap(center[span]) for column, span in self._columns])
        # |xM - c|² less |xM|², which all clusters share, is linear: d terms in place of d².
        slopes = -2 * metric @ center
        terms = [column.weighted(slopes[span]) for column, span in self._columns]
        return total([*terms, double(float(center @ center))])
