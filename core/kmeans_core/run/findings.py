"""Computes profiles, rules, scores and the verdict of a result, each when first asked for."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.insight.agreement import drivers
from kmeans_core.insight.contrasts.survey import SurveyDesign
from kmeans_core.insight.profiles.naming import used_profiles
from kmeans_core.insight.profiles.outcome import share_explained
from kmeans_core.insight.profiles.profile import NumberProfile, Profile, as_rate, profile, quartiles
from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.insight.rules.explain import Explanation, Feature, explain
from kmeans_core.insight.stability import Stability, stability
from kmeans_core.insight.verdict.structure import CLEAR, Verdict
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.numerics.importance import column_importance
from kmeans_core.numerics.silhouette import Silhouette, silhouette
from kmeans_core.numerics.weights import unweighted
from kmeans_core.prepare.columns import is_mark
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.run.adjust.totals import amounts_of
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.result import Result
from kmeans_core.run.segments.refitting import is_plain_k_means, refitter
from kmeans_core.run.survey_design import survey_design
from kmeans_core.tables.table import Column, numbers_of

_LONG_TITLE = 60  # in rules, a column title with more characters is shortened
Scores = tuple[float, ...]  # a score for each cluster


class Findings:
    """Caches all that is computed about one result. Renaming a cluster changes none of it."""

    def __init__(self, result: Result, clusterer: Clusterer | None = None) -> None:
        self.result = result
        self._clusterer = clusterer

    @memoize
    def clusterer(self, progress: Progress = SILENT) -> Clusterer:
        """Return the result's clusterer, or make one if the result came from a project."""
        return self._clusterer or Clusterer(
            self.result.working_tables, self.result.recipe, progress
        )

    def verdict(self, progress: Progress = SILENT) -> Verdict:
        """Return whether the rows form groups, and say so if those are clearest at another k."""
        clusterer = self.clusterer(progress)
        verdict = clusterer.verdict(progress)
        if verdict is not CLEAR or self.result.recipe.algorithm.k_is_ceiling:
            return verdict
        best = (self.result.suggestion or clusterer.suggestion(progress)).k
        if best == self.result.k:
            return verdict
        text = f"{verdict.text} They are clearest at {best} clusters, not at {self.result.k}."
        return replace(verdict, text=text, short=f"clear groups at {best}")

    @memoize
    def design(self, progress: Progress = SILENT) -> SurveyDesign | None:
        """Return the survey's strata and sampling units, if the run's settings name either."""
        result = self.result
        return survey_design(result.working_tables, result.recipe, result.prepared.rows, progress)

    @memoize
    def used_profiles(self, progress: Progress = SILENT) -> list[Profile]:
        """Return the profiles of the clustered columns, the most distinguishing first."""
        result = self.result
        preparation, steps = result.model.preparation, result.working.steps
        return _ranked(
            result.profiles
            or used_profiles(result.table, preparation, result.groups, progress, steps)
        )

    @memoize
    def other_profiles(self, progress: Progress = SILENT) -> list[Profile]:
        """Return the profiles of the unused columns, the most distinguishing first."""
        result = self.result

        def describe(column: Column) -> Profile | None:
            progress.check()
            meaning = meaning_of(column)
            if not meaning.has_a_mean:
                return None
            is_coded = meaning.role in ("flag", "label") and np.nanmax(numbers_of(column)) > 1
            if is_coded or column.style.order:
                # Profile the share of each code, not their average.
                column = column.reread("category")
            found = profile(column, result.groups)
            return as_rate(found, result.groups) if isinstance(found, NumberProfile) else found

        used = result.model.preparation.spans
        others = [column for column in result.table.columns if column.name not in used]
        return _ranked([found for found in parallel_map(describe, others) if found])

    @memoize
    def with_quartiles(self, progress: Progress = SILENT) -> tuple[list[Profile], list[Profile]]:
        """Return the used and the other profiles, with medians and quartiles."""
        members, weights = self.result.groups.members(), self.result.groups.weights

        def complete(found: Profile) -> Profile:
            progress.check()
            if not isinstance(found, NumberProfile):
                return found
            own = None if found.is_row_weight else weights
            return replace(found, quartiles=quartiles(numbers_of(found.column), members, own))

        used, others = self.used_profiles(progress), self.other_profiles(progress)
        return parallel_map(complete, used), parallel_map(complete, others)

    @memoize
    def centers_in_own_units(self, progress: Progress = SILENT) -> dict[str, Floats]:
        """Return each column's centres without scaling or transform. The last is of all rows."""
        result, centers = self.result, {}
        for step in result.model.preparation.steps:
            progress.check()
            if isinstance(step, NumberStep):
                place = result.model.preparation.spans[step.name].start
                values = result.prepared.points[:, place]
                means = result.groups.means(result.prepared.for_all_rows(values, np.nan))
                centers[step.name] = step.in_own_units(means)
        if result.model.preparation.places:
            by_row = (
                result.prepared.for_all_rows(each, np.nan) for each in result.prepared.points.T
            )
            middles = np.column_stack([*map(result.groups.means, by_row)])
            centers |= result.model.preparation.in_degrees(middles)
        return centers

    @memoize
    def drivers(self, progress: Progress = SILENT) -> dict[str, float]:
        """Return each clustered column's share in what separates the clusters."""
        result = self.result
        points = unweighted(result.prepared.points, result.prepared.weights)
        shares = column_importance(points, result.model.metric, result.unweighted[1], progress)
        return drivers(shares, result.model.preparation.spans)

    @memoize
    def silhouette(self, progress: Progress = SILENT) -> Silhouette:
        points, labels, spread = self._without_empty_clusters()
        found = silhouette(points, labels, self.result.recipe.seed, progress)
        return replace(found, per_cluster=spread(found.per_cluster))

    @memoize
    def stability(self, progress: Progress = SILENT) -> Stability:
        result, prepared = self.result, self.result.prepared
        _, labels, spread = self._without_empty_clusters()
        refit = None
        if not is_plain_k_means(result):
            refit = refitter(result.recipe, result.model, prepared.columns, progress)
        points = unweighted(prepared.points, prepared.weights)
        if (
            isinstance(limit := result.recipe.size_limit, EqualTotal)
            and not result.recipe.kept_from
        ):
            # Resample the rows in proportion to their amounts, so that equal sizes stand for equal
            # totals.
            amounts = amounts_of(result.table.column(limit.column), prepared).clip(min=0)
            points, labels = (
                unweighted(each, amounts) for each in (prepared.points, result.assignment.labels)
            )
        found = stability(points, labels, result.recipe.seed, progress, refit)
        return replace(found, per_cluster=spread(found.per_cluster))

    def _without_empty_clusters(self) -> tuple[Floats, Ints, Callable[[Scores], Scores]]:
        """Return the points, labels that skip empty clusters, and a function to number back.

        A cluster of a fixed model may have no rows. The function gives it NaN in a tuple of scores.
        """
        (points, labels), k = self.result.unweighted, self.result.k
        filled = np.bincount(labels, minlength=k) > 0
        places = np.cumsum(filled) - 1

        def spread(scores: Scores) -> Scores:
            return tuple(np.where(filled, np.array(scores)[places], np.nan).tolist())

        return points, labels if filled.all() else places[labels], spread

    @memoize
    def explanation(self, progress: Progress = SILENT) -> Explanation:
        result = self.result
        columns = [result.table.column(name) for name in result.model.preparation.spans]
        # A rule keeps a column's own name, to filter by, unless that is a survey's long question.
        short = labels_of(columns)
        features = [
            replace(_feature(c), name=short[c.name]) if len(c.title) > _LONG_TITLE else _feature(c)
            for c in columns
        ]
        return explain(features, result.labels, result.recipe.seed, progress, result.groups.weights)

    def outcome_by_k(self, name: str, progress: Progress = SILENT) -> dict[int, float]:
        """Return, for each k, the share of a column's variation that its clusters explain."""
        clusterer, shares = self.clusterer(progress), {}
        prepared = clusterer.prepared
        explained = _outcome_scorer(clusterer.table.column(name), prepared)
        if explained is None:
            return {}
        for k, _ in clusterer.curve(progress):
            progress.report("Scoring the outcome", k / clusterer.recipe.k_max)
            if k > 1:
                labels = clusterer.fit(k, progress)[1].assignment.labels
                shares[k] = explained(unweighted(labels, prepared.weights))
        return shares

    def outcome_share(self, name: str) -> float | None:
        """Return the share of a column's variation that the clusters explain, if it varies."""
        result = self.result
        explained = _outcome_scorer(result.table.column(name), result.prepared)
        return explained and explained(result.unweighted[1])

    def extremes(self, cluster: int, count: int) -> tuple[Ints, Ints]:
        """Return the table rows nearest to a cluster's centre, and those furthest from it."""
        rows = np.flatnonzero(self.result.labels == cluster)
        distances = self.result.distances[rows]

        def first(keys: Floats) -> Ints:
            best = (
                np.argpartition(keys, count)[:count] if count < len(keys) else np.arange(len(keys))
            )
            return rows[best[np.lexsort((best, keys[best]))]]

        return first(distances), first(-distances)


def _outcome_scorer(column: Column, prepared: Prepared) -> Callable[[Ints], float] | None:
    outcome = _feature(column)
    values = unweighted(outcome.values[prepared.rows], prepared.weights)
    return share_explained(values, categorical=outcome.levels is not None)


def _ranked(profiles: Sequence[Profile]) -> list[Profile]:
    return sorted(profiles, key=lambda found: -found.strength)


def _feature(column: Column) -> Feature:
    if column.numbers is not None:
        return Feature(column.title, column.numbers, None, column.kind == "date", column)
    codes, levels = column.categories()
    if is_mark(column):
        return Feature(column.title, np.where(codes < 0, 1, 0), (*levels, "blank"))
    return Feature(column.title, codes, levels)
