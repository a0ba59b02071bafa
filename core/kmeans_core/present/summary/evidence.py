"""Computes and caches a summary's slower figures: spreads, quartiles and tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import Progress
from kmeans_core.insight.contrasts.dispersion import Spread, spread
from kmeans_core.insight.contrasts.pairs import (
    ALPHA,
    MOST_CLUSTERS_PAIRED,
    ClusterTest,
    Pair,
    pairwise_p,
)
from kmeans_core.insight.contrasts.repeats import repeats
from kmeans_core.insight.contrasts.significance import (
    Significance,
    chi_squared_test,
    holm,
    kruskal_wallis_test,
    mean_intervals,
    mid_ranks,
    rate_intervals,
    tested_clusters,
    too_skewed_for_welch,
    welch_test,
)
from kmeans_core.insight.contrasts.survey import (
    SurveyCounts,
    SurveyMeans,
    korn_graubard_intervals,
    level_of_rows,
)
from kmeans_core.insight.profiles.profile import (
    CategoryProfile,
    NumberProfile,
    Profile,
    answers,
    quartiles,
)
from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.prepare.defaults.across_columns import COMPARED_ROWS
from kmeans_core.run.findings import Findings
from kmeans_core.run.working_table import names_of
from kmeans_core.shape.lineage import source_columns
from kmeans_core.tables.table import numbers_of

_LONGEST_LABEL = 72  # the most characters in a label: two lines of a card or a table

# A privacy filter. Given a profile and whether its column was clustered on, it returns the part
# that may be shown, or None.
Screen = Callable[[Profile, bool], Profile | None]


@dataclass(frozen=True, eq=False)
class ColumnTest:
    """Holds the test of whether the clusters differ in a column. p is NaN with too few rows."""

    overall: Significance
    p_corrected: float  # the p-value after Holm's correction for all tested columns
    by_ranks: bool  # whether the test compares ranks, in place of means
    test: ClusterTest
    tested: Mask  # which clusters have enough rows to be tested

    @property
    def p(self) -> float:
        return self.overall.p

    @cached_property
    def pairs(self) -> dict[Pair, float]:
        """Return each pair's corrected p-value, but only if the clusters differ as a whole."""
        is_asked = self.p_corrected < ALPHA and 2 < len(self.tested) <= MOST_CLUSTERS_PAIRED
        return pairwise_p(self.test, self.tested) if is_asked else {}


@dataclass(frozen=True, eq=False)
class Evidence:
    """Holds the profiles that a summary may show, and computes further figures on demand."""

    findings: Findings
    used: list[Profile]  # the clustered columns, most distinguishing first
    others: list[Profile]
    labels: Mapping[str, str]  # each column's short label
    screen: Screen
    progress: Progress

    @classmethod
    def of(cls, findings: Findings, screen: Screen | None, progress: Progress) -> "Evidence":
        """Collect the result's profiles, each passed through the privacy filter `screen`."""
        screen = screen or (lambda found, _: found)
        of_design = findings.result.recipe.design_columns
        unused = (p for p in findings.other_profiles(progress) if p.column.name not in of_design)
        used = [*filter(None, (screen(p, True) for p in findings.used_profiles(progress)))]
        others = [*filter(None, (screen(p, False) for p in unused))]
        labels = labels_of(findings.result.table.columns, _LONGEST_LABEL)
        return cls(findings, used, others, labels, screen, progress)

    def named(self, name: str | None) -> Profile | None:
        return next((p for p in (*self.used, *self.others) if p.column.name == name), None)

    def label(self, found: Profile) -> str:
        return self.labels[found.column.name]

    def linked_by_formula(self, found: Profile) -> tuple[str, ...]:
        """Return the used columns that a formula links to this unused one.

        One may be computed from the other, or both from a common source column.
        """
        return _formula_links(self.findings).get(found.column.name, ())

    def repeated(self, found: Profile) -> tuple[str, ...]:
        """Return the clustered columns that this one duplicates, by a formula or by its values."""
        by_values = _repeats(self.findings, self.progress).get(found.column.name, ())
        return self.linked_by_formula(found) or by_values

    def spread(self, found: NumberProfile) -> Spread:
        self.progress.check()
        return _spread(self.findings, found)

    def mean_intervals(self, found: NumberProfile) -> tuple[Floats, Floats]:
        """Return the lower and upper ends of the 95% interval for each mean."""
        values, spread = numbers_of(found.column), self.spread(found)
        if design := self.findings.design(self.progress):
            groups = self.findings.result.groups.for_column(values)
            spread = SurveyMeans.of(values, groups, found.known[:-1] > 0, design).in_place_of(
                spread
            )
        return mean_intervals(found.means, spread)

    def rate_intervals(self, found: CategoryProfile, level: int) -> tuple[Floats, Floats]:
        """Return the lower and upper ends of the 95% interval for each rate of a level."""
        if (design := self.findings.design(self.progress)) is None:
            return rate_intervals(found, level)
        codes, groups = level_of_rows(found), self.findings.result.groups
        hits = np.where(codes < 0, np.nan, codes == level)
        rates = SurveyMeans.of(hits, groups, found.known[:-1] > 0, design)
        return korn_graubard_intervals(rates, found)

    def quartiles(self, found: NumberProfile) -> Floats:
        """Return the quartiles of each cluster and of all rows, with shape (k + 1, 3)."""
        self.progress.check()
        return _quartiles(self.findings, found)

    def answers(self, found: NumberProfile) -> CategoryProfile | None:
        """Return how many gave each answer to a rating, or None if that may not be shown."""
        counted = _answers(self.findings, found)
        shown = self.screen(counted, True)
        return shown if isinstance(shown, CategoryProfile) else None

    def tests(self, among: Sequence[Profile], *, medians: bool = False) -> dict[str, ColumnTest]:
        """Test whether the clusters differ in columns not clustered on, with Holm's correction.

        A number gets a rank test if `medians` is set, or if it is too skewed for a test of means.
        """
        tested = [p for p in self.others if p in among and not self.repeated(p)]
        chosen = [self._test(found, medians) for found in tested]
        raw = [test(clusters) for _, test, clusters in chosen]
        corrected = holm([overall.p for overall in raw]).tolist()
        return {
            found.column.name: ColumnTest(overall, p_corrected, *how)
            for found, overall, p_corrected, how in zip(tested, raw, corrected, chosen, strict=True)
        }

    def _test(self, found: Profile, medians: bool) -> tuple[bool, ClusterTest, Mask]:
        """Return whether a column is tested by ranks, its test, and the clusters that take part."""
        self.progress.check()
        design, groups = self.findings.design(self.progress), self.findings.result.groups
        if not isinstance(found, NumberProfile):
            if design:
                counts = SurveyCounts.of(found, groups, design)
                return False, counts.rao_scott_test, found.known[:-1] > 0
            return False, partial(chi_squared_test, found), found.known[:-1] > 0
        values, spread = numbers_of(found.column), self.spread(found)
        tested = tested_clusters(spread)
        if medians or too_skewed_for_welch(values, groups, spread):
            return True, _rank_test(self.findings, found, self.progress), tested
        if design:
            return False, SurveyMeans.of(values, groups, tested, design).wald_test, tested
        return False, partial(welch_test, found.means, spread), tested


@memoize
def _rank_test(findings: Findings, found: NumberProfile, progress: Progress) -> ClusterTest:
    values, tested = numbers_of(found.column), tested_clusters(_spread(findings, found))
    groups = findings.result.groups.for_column(values)
    ranks = mid_ranks(values, groups, tested)
    if design := findings.design(progress):
        return SurveyMeans.of(ranks, groups, tested, design).wald_test
    means = groups.means(ranks)
    return partial(kruskal_wallis_test, means, spread(ranks, means, groups, tested))


@memoize
def _formula_links(findings: Findings) -> dict[str, tuple[str, ...]]:
    result, used = findings.result, findings.result.model.preparation.spans
    if not result.working.steps:
        return {}
    sources = source_columns(result.working.steps, names_of(result.source))
    return {
        name: tuple(each for each in used if own & sources[each])
        for name, own in sources.items()
        if name not in used
    }


@memoize
def _repeats(findings: Findings, progress: Progress) -> dict[str, tuple[str, ...]]:
    table, clustered = findings.result.table, findings.result.prepared.rows
    used = [table.column(name) for name in findings.result.model.preparation.spans]
    others = [table.column(found.column.name) for found in findings.other_profiles(progress)]
    return repeats(used, others, clustered[sample_rows(len(clustered), COMPARED_ROWS)], progress)


@memoize
def _spread(findings: Findings, found: NumberProfile) -> Spread:
    values, groups = numbers_of(found.column), findings.result.groups
    return spread(values, found.means, groups.for_column(values), found.known[:-1] > 0)


@memoize
def _members(findings: Findings) -> list[Ints]:
    return findings.result.groups.members()


@memoize
def _quartiles(findings: Findings, found: NumberProfile) -> Floats:
    members = [
        rows if known else rows[:0]
        for rows, known in zip(_members(findings), found.known, strict=False)
    ]
    values = numbers_of(found.column)
    return quartiles(values, members, findings.result.groups.for_column(values).weights)


@memoize
def _answers(findings: Findings, found: NumberProfile) -> CategoryProfile:
    return answers(found.column, findings.result.groups)
