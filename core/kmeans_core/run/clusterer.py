"""Prepares a table, fits its clusters and describes them, which gives a `Result`."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.checks.clusters import check_clusters, without_repeats
from kmeans_core.insight.checks.set_up import check_set_up
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.naming import automatic_names, used_profiles
from kmeans_core.insight.verdict.structure import NOT_ROUND, Verdict, judge_table
from kmeans_core.methods.fitting import fit_metric, method_in_metric
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.method import Method
from kmeans_core.methods.size_limits.limit import SizeLimit
from kmeans_core.methods.trials.choose_k import suggest_k
from kmeans_core.numerics.contingency import counts_of
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.numerics.weights import unweighted
from kmeans_core.prepare.fitting import apply_column_choices, points_to_fit, prepare, rows_left_out
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.prepare.row_weights import row_weights
from kmeans_core.prepare.row_word import default_row_word
from kmeans_core.recipe.edits import Edit
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.adjust.editing import apply_edits, only_renumbers
from kmeans_core.run.adjust.limiting import check_limit, enforce_size_limit, within_limit
from kmeans_core.run.adjust.moving import PUT_BACK, place_with_moves
from kmeans_core.run.anchors import Anchors
from kmeans_core.run.model import Model
from kmeans_core.run.result import Result
from kmeans_core.run.survey_design import design_notices, survey_design
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.assist.offer import summary_offer
from kmeans_core.tables.table import Table


def run(table: Table | WorkingTables, recipe: Recipe, progress: Progress = SILENT) -> Result:
    return Clusterer(table, recipe, progress).result(recipe, progress)


class Clusterer:
    """Holds a table's prepared points, and fits them for any k, size limit and edits."""

    def __init__(
        self,
        source: Table | WorkingTables,
        recipe: Recipe,
        progress: Progress = SILENT,
        last: Self | None = None,
    ) -> None:
        """Turn the table into points, or reuse the last clusterer's if the settings allow that."""
        self._tables = WorkingTables.of(source)
        self._working = self._tables.get(recipe, progress)
        self.recipe = _up_to_the_fit(recipe)
        if (
            last
            and last._tables.source is self._tables.source
            and _same_points(last.recipe, self.recipe)
        ):
            self.table: Table = last.table
            # Copy the prepared points' record, since the views notice a new fit by that object's
            # identity.
            made = last.preparation, replace(last.prepared), last._notices
        else:
            self.table = apply_column_choices(self._working.table, recipe)
            made = prepare(self.table, recipe, progress)
        self.preparation: Preparation = made[0]
        self.prepared: Prepared = made[1]
        self._notices: list[Notice] = made[2]
        weights = self.prepared.weights
        self._unweighted = unweighted(self.prepared.points, weights)
        # The adapted distance is fitted for each k. Any other is the same for all of them.
        self._adapts = recipe.distance_in_effect == "adapted"
        self._shared_metric = None if self._adapts else self._fit_metric(1, progress)
        self.method = self._method_in(self._shared_metric)
        # The last fit is cached, with and without its size limit, so an edit need not fit again.
        self._last_fits: dict[tuple[int, SizeLimit | None], tuple[Model, Fit]] = {}

    def serves(self, source: Table, recipe: Recipe) -> bool:
        return source is self._tables.source and _up_to_the_fit(recipe) == self.recipe

    def result(self, recipe: Recipe, progress: Progress = SILENT) -> Result:
        """Fit, edit and describe the clusters, for settings that this clusterer `serves`."""
        suggestion, model, fit = self.before_edits(recipe, progress)
        progress.report("Describing the clusters")
        if recipe.edits and (order := only_renumbers(recipe.edits, model.k)) is not None:
            model, fit = _reordered(model, fit, fit.assignment.labels, order)
        elif recipe.edits:
            found = fit.assignment.labels
            model = apply_edits(model, self.prepared, found, recipe.edits, recipe.seed, progress)
        return replace(self._described(recipe, model, fit, progress), suggestion=suggestion)

    def result_of_model(
        self,
        recipe: Recipe,
        model: Model,
        edits: Sequence[Edit],
        fit_notices: tuple[Notice, ...],
        progress: Progress,
    ) -> Result:
        """Return the result of a model that was fitted to these very rows, after more `edits`."""
        if model.preparation != self.preparation:
            # A project of an earlier release may have other scales, which its model needs.
            own, weights = copy(self), row_weights(self.table, recipe)
            left_out = rows_left_out(self.table, recipe)
            own.preparation = model.preparation
            own.prepared = points_to_fit(model.preparation, self.table, left_out, weights, progress)
            return own.result_of_model(recipe, model, edits, fit_notices, progress)
        found = model.labeller.assign(apply_metric(self.prepared.points, model.metric), progress)
        if edits:
            model = apply_edits(model, self.prepared, found.labels, edits, recipe.seed, progress)
        return self._described(recipe, model, Fit(model.labeller, found, fit_notices), progress)

    def _described(self, recipe: Recipe, model: Model, fit: Fit, progress: Progress) -> Result:
        """Assign the rows to clusters, and add the clusters' sizes, automatic names and notices."""
        recipe = replace(recipe, kept_from="")  # these clusters were fitted, so they are not locked
        prepared, assignment, waiting = place_with_moves(
            model, self.prepared, fit.assignment, recipe.moves, self._working, progress
        )
        labels = assignment.labels
        sizes = tuple(counts_of(labels, model.k).tolist())
        if recipe.moves and 0 in sizes:
            raise UserError(
                f"That would move every row out of cluster {sizes.index(0) + 1}. Merge it instead.",
                PUT_BACK,
            )
        groups = Groups(prepared.for_all_rows(labels, -1), model.k, prepared.table_weights)
        profiles = used_profiles(
            self.table, self.preparation, groups, progress, self._working.steps
        )
        model = replace(model, names=automatic_names(profiles, model.k), sizes=sizes)
        rows_are = recipe.rows_are or default_row_word(self.table, self._working.steps)
        outliers = check_clusters(replace(recipe, rows_are=rows_are), prepared, labels, sizes)
        design = survey_design(self._tables, recipe, prepared.rows, progress)
        checks = *outliers, *self._checks(rows_are, progress), *design_notices(design)
        notices = without_repeats((*checks, *fit.notices, *waiting))
        return Result(
            self.table,
            recipe,
            model,
            prepared,
            assignment,
            notices,
            profiles=profiles,
            fit_notices=tuple(fit.notices),
            working_tables=self._tables,
            working=self._working,
        )

    def before_edits(
        self, recipe: Recipe, progress: Progress = SILENT
    ) -> tuple[Suggestion | None, Model, Fit]:
        """Return Auto's choice of k, if it made one, and the model and fit before any edits."""
        check_limit(recipe)
        limit, suggestion = recipe.size_limit, None
        if recipe.k is None and not recipe.algorithm.k_is_ceiling:
            suggestion = within_limit(self.suggestion(progress), limit)
        k, last = suggestion.k if suggestion else recipe.k or recipe.k_max, self._last_fits
        free = last.get((k, None)) or self.fit(k, progress)
        found = last.get((k, limit)) or self.apply_size_limit(limit, *free, progress)
        self._last_fits = {(k, None): free, (k, limit): found}
        return suggestion, *found

    def apply_size_limit(
        self, limit: SizeLimit | None, model: Model, fit: Fit, progress: Progress
    ) -> tuple[Model, Fit]:
        """Return the model and fit adjusted to a size limit, or as they are without one."""
        if limit is None:
            return model, fit
        held = enforce_size_limit(
            model, fit, self.table, self.prepared, limit, self.recipe.seed, progress
        )
        return self._by_falling_size(*held, progress)

    def fit(self, k: int, progress: Progress = SILENT) -> tuple[Model, Fit]:
        """Fit k clusters and number them by falling size. No size limit or edit is applied."""
        method, metric = self.method_for(k, progress)
        fit = method.fit(k, progress)
        anchors = self._anchors(fit, metric, progress)
        model = Model(self.preparation, metric, fit.labeller, anchors=anchors)
        return self._by_falling_size(model, fit, progress)

    def method_for(self, k: int, progress: Progress = SILENT) -> tuple[Method, Floats | None]:
        """Return the clustering method, ready to fit k clusters, and the matrix of its distance."""
        if not self._adapts:
            return self.method, self._shared_metric
        metric = self._fit_metric(k, progress)
        return self._method_in(metric), metric

    def curve(self, progress: Progress = SILENT) -> Iterator[tuple[int, float]]:
        return self.method.curve(self.recipe.k_max, progress)

    @memoize
    def verdict(self, progress: Progress = SILENT) -> Verdict:
        k_max, seed = self.recipe.k_max, self.recipe.seed
        decorrelate = self.recipe.distance_in_effect != "plain"
        verdict = judge_table(
            self.preparation, self.prepared, k_max, seed, progress, decorrelate=decorrelate
        )
        is_missed = verdict.level != "clear" and self.method.proves_groups(progress)
        return NOT_ROUND if is_missed else verdict

    @memoize
    def suggestion(self, progress: Progress = SILENT) -> Suggestion:
        recipe, columns = self.recipe, self.prepared.columns
        if self._adapts and self.method.lowers_cost:
            return suggest_k(
                self._unweighted, recipe.k_max, recipe.seed, progress, adapted=True, columns=columns
            )
        return self.method.suggest(recipe.k_max, progress)

    @memoize
    def _checks(self, rows_are: str, progress: Progress) -> tuple[Notice, ...]:
        set_up = (replace(self.recipe, rows_are=rows_are), self.preparation, self.prepared)
        working = self._working
        return (
            *filter(None, [summary_offer(self.table, working.steps, progress)]),
            *working.notices,
            *check_set_up(working.table, self.table, *set_up, progress),
            *self._notices,
        )

    def _fit_metric(self, k: int, progress: Progress) -> Floats | None:
        distance, seed = self.recipe.distance_in_effect, self.recipe.seed
        return fit_metric(distance, self._unweighted, k, seed, progress, self.prepared.columns)

    def _method_in(self, metric: Floats | None) -> Method:
        method, seed, rows = self.recipe.algorithm, self.recipe.seed, self.prepared
        covariance = self.recipe.in_effect("covariance")
        return method_in_metric(
            method, metric, rows.points, seed, rows.weights, rows.columns, rows.gaps, covariance
        )

    def _anchors(self, fit: Fit, metric: Floats | None, progress: Progress) -> Anchors | None:
        if not self.preparation.rules.keeps_gaps:
            return None
        if metric is None and self.method.lowers_cost:
            return Anchors(fit.labeller.centers, np.ones(self.preparation.width))
        return Anchors.of_clusters(self.prepared.points, fit.assignment.labels, progress)

    def _by_falling_size(self, model: Model, fit: Fit, progress: Progress) -> tuple[Model, Fit]:
        """Return the model and fit with their clusters numbered by size, and empty ones dropped."""
        parts = model.parts(self.prepared, fit.assignment.labels, progress)
        noise = model.noise(self.prepared, progress)
        weights = self.prepared.weights if noise is None else (~noise).astype(float)
        order = by_falling_size(parts, model.k, weights)
        return _reordered(model, fit, parts, order)


def _reordered(model: Model, fit: Fit, parts: Ints, order: Ints) -> tuple[Model, Fit]:
    """Return the model and fit with their clusters in `order`, less any empty ones at its end."""
    labels = np.argsort(order).astype(np.int32)[parts]
    model = model.reordered(order[: labels.max() + 1])
    memberships = fit.assignment.memberships
    if memberships is not None:
        memberships = memberships[:, order[: labels.max() + 1]]
        memberships /= memberships.sum(axis=1, keepdims=True).clip(min=1e-300)
    assignment = Assignment.of(labels, fit.assignment.squared_distances, memberships)
    return model, Fit(model.labeller, assignment, fit.notices)


def by_falling_size(labels: Ints, k: int, weights: Floats | None = None) -> Ints:
    """Return the clusters from largest to smallest. Ties go by each cluster's first row."""
    counts = counts_of(labels, k)
    sizes = counts if weights is None else np.bincount(labels, weights, k)
    tied = (sizes[:, None] == sizes).sum(axis=1) > 1
    first_rows = [int(np.argmax(labels == i)) if tied[i] else 0 for i in range(k)]
    return np.lexsort((np.array(first_rows), -sizes, counts == 0))


def _same_points(one: Recipe, other: Recipe) -> bool:
    """Return whether two runs' settings give the same points, so that those can be shared.

    The method and the distance matter only if they ignore or refuse weights, or fit latent classes.
    """
    if (
        any(choice.weight != 1 for choice in one.used)
        and one.why_no_weights != other.why_no_weights
    ):
        return False
    if other.row_weight and not other.algorithm.takes_row_weights:
        return False  # preparing the rows again will raise the error about row weights
    if one.algorithm.models_answers != other.algorithm.models_answers:
        return False
    of_the_fit = ("method", "distance", "covariance", "k_max", "seed", "strata", "psu")
    return one == replace(other, **{name: getattr(one, name) for name in of_the_fit})


def _up_to_the_fit(recipe: Recipe) -> Recipe:
    return replace(recipe, k=None, size_limit=None, edits=(), moves=(), kept_from="", rows_are="")
