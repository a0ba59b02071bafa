"""From a table and a recipe to a result."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.memo import kept
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.checks.clusters import check_clusters, check_preparation
from kmeans_core.insight.checks.gaps import check_gaps
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.naming import automatic_names, used_profiles
from kmeans_core.insight.stability import stability_by_k
from kmeans_core.insight.verdict import structure
from kmeans_core.insight.verdict.reference_tables import without_gaps_at_zero
from kmeans_core.insight.verdict.structure import Verdict
from kmeans_core.methods.kmeans import choose_k
from kmeans_core.methods.kmeans.choose_k import Suggestion
from kmeans_core.methods.kmeans.fit import KMeansEngine
from kmeans_core.methods.kmeans.learned_distance import learn_metric
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.mixture.fit import bic_by_k, fit_bayesian, fit_mixture
from kmeans_core.methods.spectral.fit import fit_spectral
from kmeans_core.numerics.covariance import decorrelating_matrix
from kmeans_core.prepare.fitting import fit_preparation, revised, rows_left_out
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.model import Model, measured
from kmeans_core.run.result import Result
from kmeans_core.tables.table import Table


def run(table: Table, recipe: Recipe, progress: Progress = SILENT) -> Result:
    return Clusterer(table, recipe, progress).result(recipe.k, progress)


class Clusterer:
    """A table prepared by one recipe. It answers for any k, and keeps what the answers share."""

    def __init__(self, table: Table, recipe: Recipe, progress: Progress = SILENT) -> None:
        self._source = table
        self.table = revised(table, recipe)
        self.recipe = replace(recipe, k=None)
        left_out = rows_left_out(self.table, recipe)
        self.preparation, self._notices = fit_preparation(self.table, recipe, left_out, progress)
        self.prepared = self.preparation.apply(self.table, left_out, progress)
        plain = recipe.distance_in_effect == "plain"
        self._decorrelation = (
            None if plain else decorrelating_matrix(self.prepared.points, progress)
        )
        self.points = measured(self.prepared.points, self._decorrelation)
        self._bic: list[tuple[int, float]] = []

    def serves(self, table: Table, recipe: Recipe) -> bool:
        return table is self._source and replace(recipe, k=None) == self.recipe

    def result(self, k: int | None, progress: Progress = SILENT) -> Result:
        """The clustering into `k`, or with None into the suggested number."""
        recipe = replace(self.recipe, k=k)
        suggestion = None
        if recipe.method == "bayesian":
            metric, fit = None, fit_bayesian(self.points, k or recipe.k_max, recipe.seed, progress)
        elif k is None:
            suggestion = self.suggestion(progress)
            metric, fit = self._fit(suggestion.k, progress)
        else:
            metric, fit = self._fit(k, progress)

        progress.report("Describing the clusters")
        order, sizes = by_falling_size(fit.assignment.labels, len(fit.labeller.centers))
        labels = np.argsort(order).astype(np.int32)[fit.assignment.labels]
        fit = replace(fit, assignment=replace(fit.assignment, labels=labels))
        groups = Groups(self.prepared.for_all_rows(labels, -1), len(order))
        profiles = used_profiles(self.table, self.preparation, groups, progress)
        names = automatic_names(profiles, len(order))
        outliers = check_clusters(recipe, self.prepared, labels, sizes)
        notices = (*outliers, *self._checks(progress), *fit.notices)
        model = Model(self.preparation, metric, fit.labeller.reordered(order), names, sizes)
        return Result(
            self.table,
            recipe,
            model,
            self.prepared,
            fit.assignment,
            notices,
            suggestion,
            profiles=profiles,
        )

    def curve(self, progress: Progress = SILENT) -> Iterator[tuple[int, float]]:
        """k by k: the BIC of a mixture, and otherwise the cost of k-means."""
        if not self.recipe.is_mixture:
            yield from self._kmeans(progress).costs(self.recipe.k_max, progress)
        elif self._bic:
            yield from self._bic
        else:
            points = []
            for point in bic_by_k(self.points, self.recipe.k_max, self.recipe.seed, progress):
                points.append(point)
                yield point
            self._bic = points

    @kept
    def verdict(self, progress: Progress = SILENT) -> Verdict:
        # Never in a learned metric: one fitted to make clusters would make noise look clustered.
        recipe = self.recipe
        rows = sample_rows(len(self.prepared.points), structure.SAMPLE, recipe.seed)
        points = without_gaps_at_zero(self.prepared.points[rows], self.preparation)
        decorrelate = self._decorrelation is not None
        return structure.judge_structure(
            points, recipe.k_max, recipe.seed, progress, decorrelate=decorrelate
        )

    @kept
    def stability_by_k(self, progress: Progress = SILENT) -> dict[int, float]:
        return stability_by_k(self.points, self.recipe.k_max, self.recipe.seed, progress)

    @kept
    def suggestion(self, progress: Progress = SILENT) -> Suggestion:
        k_max, seed = self.recipe.k_max, self.recipe.seed
        if self.recipe.is_mixture:
            return choose_k.suggest_mixture_k(self.points, k_max, seed, progress)
        if self.recipe.method == "spectral":
            return choose_k.suggest_spectral_k(self.points, k_max, seed, progress)
        if self.recipe.distance == "learned" and self._decorrelation is not None:
            points = self.prepared.points
            return choose_k.suggest_learned_k(points, k_max, seed, self._decorrelation, progress)
        return choose_k.suggest_k(self.points, k_max, seed, progress)

    @kept
    def _checks(self, progress: Progress) -> tuple[Notice, ...]:
        return (
            *check_gaps(self._source, self.table, self.recipe, progress),
            *check_preparation(self.recipe, self.preparation, self.prepared),
            *self._notices,
        )

    @kept
    def _kmeans(self, progress: Progress) -> KMeansEngine:
        return KMeansEngine(self.points, self.recipe.seed, progress)

    def _fit(self, k: int, progress: Progress) -> tuple[Floats | None, Fit]:
        """The metric that the fit measured with, and the fit."""
        seed, metric, points = self.recipe.seed, self._decorrelation, self.points
        if self.recipe.distance == "learned" and metric is not None:
            metric = learn_metric(self.prepared.points, k, seed, metric, progress)
            points = measured(self.prepared.points, metric)
        if self.recipe.method == "mixture":
            return metric, fit_mixture(points, k, seed, progress)
        if self.recipe.method == "spectral":
            return metric, fit_spectral(points, k, seed, progress)
        shared = points is self.points
        engine = self._kmeans(progress) if shared else KMeansEngine(points, seed, progress)
        return metric, engine.fit(k, progress)


def by_falling_size(labels: Ints, k: int) -> tuple[Ints, tuple[int, ...]]:
    """The clusters from largest to smallest, and their sizes. Ties go by the first row."""
    sizes = np.bincount(labels, minlength=k)
    tied = (sizes[:, None] == sizes).sum(axis=1) > 1
    first_rows = [int(np.argmax(labels == i)) if tied[i] else 0 for i in range(k)]
    order = np.lexsort((np.array(first_rows), -sizes))
    return order, tuple(sizes[order].tolist())
