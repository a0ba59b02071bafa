"""Writes SQL for how well each class of a mixture explains a row. It mirrors `Mixture`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlglot import exp

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_nodes import Node, case, double, filled_in
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.mixture.items import Item, number_columns
from kmeans_core.run.model import Model
from kmeans_core.run.sql.nodes import divided_by, is_null, least, minus, squared, times, total
from kmeans_core.run.sql.stages import Stages
from kmeans_core.store.sql.columns import CategoryInSql, ColumnInSql, NumberInSql
from kmeans_core.store.sql.rows import RowInSql

# A class whose log density is this far below the best gets a probability of 0, since PostgreSQL
# raises an error where EXP would underflow.
_NEGLIGIBLE = 200
# The most helper columns in a mixture's query; databases take a few seconds to plan this many.
# Correlated columns with missing values need about clusters * columns³ / 6.
_MOST_HELPERS = 900


class MixtureInSql:
    """Defines a helper column with each class's cost: minus the log of its share times density."""

    def __init__(self, stages: Stages, model: Model, mixture: Mixture, row: RowInSql) -> None:
        self._stages, self._mixture = stages, mixture
        spans = model.preparation.spans.values()
        self._columns = [*zip(row.columns, spans, strict=True)]
        self._at = {span.start: column for column, span in self._columns}
        self._has_gaps = row.has_gap is not None
        terms = [[double(-np.log(weight))] for weight in mixture.weights]
        for item, probabilities in mixture.probabilities_by_item():
            for own, term in zip(terms, self._answers(item, -np.log(probabilities)), strict=True):
                own.append(term)
        for own, more in zip(terms, self._numbers(), strict=True):
            own += more
        self.costs = [stages.define("cost", total(own)) for own in terms]
        self._lowest = stages.define("cost", least(self.costs, stages.dialect))

    def likeliest(self) -> Node:
        """Return SQL for the number of the row's likeliest class, counted from 0."""
        numbered = [(cost, exp.Literal.number(place)) for place, cost in enumerate(self.costs)]
        return case(numbered, of=self._lowest)

    def probabilities(self) -> list[Node]:
        """Return SQL for the row's probability of each class."""
        odds = []
        for cost in self.costs:
            behind = self._lowest - cost
            ratio = case([(behind > -_NEGLIGIBLE, exp.Exp(this=behind))], double(0))
            odds.append(self._stages.define("odds", ratio))
        whole = self._stages.define("odds", filled_in("NULLIF(x, 0)", total(odds)))
        return [divided_by(own, whole) for own in odds]

    def _answers(self, item: Item, costs: Floats) -> list[Node]:
        """Return SQL for minus the log probability of a row's answer in each class; 0 if blank."""
        column, number = self._at[item.start], exp.Literal.number
        if isinstance(column, CategoryInSql):
            codes = replace(item, start=0).codes(column.points)
            return [column.looked_up(np.append(own, 0)[codes]) for own in costs]
        if item.values:
            ends = [*map(double, item.midpoints.tolist())]
            tests = [*(column.prepared <= end for end in ends), exp.not_(is_null(column.prepared))]
        else:  # the answer is stored as dummy variables, one column for each level
            dummies = (self._at[place] for place in range(item.span.start, item.span.stop))
            pairs = zip(dummies, item.thresholds, strict=True)
            tests = [_prepared(dummy) > double(threshold) for dummy, threshold in pairs]
        level = self._stages.define("level", case([(t, number(i)) for i, t in enumerate(tests)]))
        return [
            case([(number(i), double(cost)) for i, cost in enumerate(own)], double(0), of=level)
            for own in costs.tolist()
        ]

    def _numbers(self) -> list[list[Node]]:
        """Return for each class the terms of the cost of the row's numbers."""
        mixture = self._mixture
        places = number_columns(mixture.items, len(mixture.axes))
        axes, classes = mixture.axes[places], [*zip(mixture.centers, mixture.shapes, strict=True)]
        columns = [self._at.get(place) for place in places.tolist()]
        numbers = [column.prepared for column in columns if isinstance(column, NumberInSql)]
        if not len(numbers) == len(axes) == axes.shape[1]:
            if self._has_gaps:
                raise _no_query_for_gaps("does not use its columns as they are")
            return [self._along_axes(center, shape) for center, shape in classes]
        back = np.linalg.inv(axes)
        covariances = back.T @ mixture.shapes @ back
        if not np.triu(covariances, 1).any():
            return [
                self._independent(numbers, center[places], covariance.diagonal())
                for center, covariance in zip(mixture.centers, covariances, strict=True)
            ]
        if not self._has_gaps:
            return [self._along_axes(center, shape) for center, shape in classes]
        if len(classes) * (len(numbers) + 2) ** 3 / 6 > _MOST_HELPERS:
            raise _no_query_for_gaps("has too many correlated columns")
        return [
            self._conditioned(numbers, center[places], covariance)
            for center, covariance in zip(mixture.centers, covariances, strict=True)
        ]

    def _independent(self, numbers: Sequence[Node], means: Floats, variances: Floats) -> list[Node]:
        """Return the terms for uncorrelated columns, of which a missing one adds 0."""
        terms = []
        for value, mean, variance in zip(numbers, means.tolist(), variances.tolist(), strict=True):
            cost = times(squared(minus(value, mean)), double(0.5 / variance))
            terms.append(filled_in("COALESCE(x, 0)", minus(cost, -np.log(variance) / 2)))
        return terms

    def _along_axes(self, center: Floats, shape: Floats) -> list[Node]:
        """Return the SQL terms of a complete row's negative log density in one Gaussian class."""
        root = np.linalg.cholesky(shape)
        terms = [double(float(np.log(root.diagonal()).sum()))]
        for slopes in np.linalg.inv(root) @ self._mixture.axes.T / 2**0.5:
            used = [c.weighted(slopes[span]) for c, span in self._columns if slopes[span].any()]
            along = total([*used, double(-float(center @ slopes))])
            terms.append(squared(along))
        return terms

    def _conditioned(
        self, numbers: Sequence[Node], means: Floats, covariance: Floats
    ) -> list[Node]:
        """Return the terms for correlated columns with any gaps, by the chain rule.

        Each known column adds its cost given the earlier known ones, and then updates the later
        columns' residuals and covariances, as one step of Gaussian elimination does.
        """
        define, count, terms = self._stages.define, len(numbers), []
        residuals = [exp.paren(minus(v, m)) for v, m in zip(numbers, means.tolist(), strict=True)]
        spread = [[exp.paren(double(cell)) for cell in line] for line in covariance.tolist()]
        for now in range(count):
            residual, variance = residuals[now], spread[now][now]
            cost = divided_by(squared(residual), variance) + exp.Ln(this=variance.copy())
            terms.append(filled_in("COALESCE(x, 0)", times(cost, double(0.5))))
            for later in range(now + 1, count):
                slope = divided_by(spread[now][later], variance)
                explained = filled_in("COALESCE(x, 0)", times(slope, residual))
                residuals[later] = define("residual", residuals[later] - explained)
                for other in range(later, count):
                    shared = times(slope, spread[now][other])
                    shared = case([(is_null(numbers[now]), double(0))], shared)
                    spread[later][other] = define("spread", spread[later][other] - shared)
        return terms


def _prepared(column: ColumnInSql) -> Node:
    assert isinstance(column, NumberInSql)
    return column.prepared


def _no_query_for_gaps(why: str) -> UserError:
    return UserError(
        f"This mixture {why}, so a query cannot place its rows with gaps. Fit it with the gaps "
        "filled or left out, or apply the model to a file."
    )
