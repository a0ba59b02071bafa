"""The figures behind a summary that take a pass over the rows. Each is kept with the findings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import Progress
from kmeans_core.insight.contrasts.dispersion import Spread, spread
from kmeans_core.insight.contrasts.repeats import repeats
from kmeans_core.insight.contrasts.significance import chi_squared_p, holm, welch_p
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
from kmeans_core.tables.table import numbers_of

_LONGEST_LABEL = 72  # characters, which fill two lines of a card or a table

# Given a profile and whether its column was clustered on, what may be shown of it, if anything.
Screen = Callable[[Profile, bool], Profile | None]


@dataclass(frozen=True, eq=False)
class Evidence:
    findings: Findings
    used: list[Profile]  # screened, like `others`, and the most distinguishing first
    others: list[Profile]
    labels: Mapping[str, str]  # each column's short label
    screen: Screen
    progress: Progress

    @classmethod
    def of(cls, findings: Findings, screen: Screen | None, progress: Progress) -> "Evidence":
        screen = screen or (lambda found, _: found)
        weight = findings.result.recipe.row_weight
        unused = (p for p in findings.other_profiles(progress) if p.column.name != weight)
        used = [*filter(None, (screen(p, True) for p in findings.used_profiles(progress)))]
        others = [*filter(None, (screen(p, False) for p in unused))]
        labels = labels_of(findings.result.table.columns, _LONGEST_LABEL)
        return cls(findings, used, others, labels, screen, progress)

    def named(self, name: str | None) -> Profile | None:
        return next((p for p in (*self.used, *self.others) if p.column.name == name), None)

    def label(self, found: Profile) -> str:
        return self.labels[found.column.name]

    def repeated(self, found: Profile) -> tuple[str, ...]:
        """The used columns that this one only repeats."""
        return _repeats(self.findings, self.progress).get(found.column.name, ())

    def spread(self, found: NumberProfile) -> Spread:
        self.progress.check()
        return _spread(self.findings, found)

    def quartiles(self, found: NumberProfile) -> Floats:
        """Shape (k + 1, 3)."""
        self.progress.check()
        return _quartiles(self.findings, found)

    def answers(self, found: NumberProfile) -> CategoryProfile | None:
        """How many gave each answer to a rating."""
        counted = _answers(self.findings, found)
        shown = self.screen(counted, True)
        return shown if isinstance(shown, CategoryProfile) else None

    def p_values(self) -> dict[str, float]:
        """For the unused columns that repeat no used one, corrected for how many those are.

        Columns that the user hides still count, or choosing the best would flatter them.
        """
        tested = [found for found in self.others if not self.repeated(found)]
        plain = [
            welch_p(p.means, self.spread(p)) if isinstance(p, NumberProfile) else chi_squared_p(p)
            for p in tested
        ]
        return dict(zip((p.column.name for p in tested), holm(plain).tolist(), strict=True))


@memoize
def _repeats(findings: Findings, progress: Progress) -> dict[str, tuple[str, ...]]:
    table, clustered = findings.result.table, findings.result.prepared.rows
    used = [table.column(name) for name in findings.result.model.preparation.spans]
    others = [table.column(found.column.name) for found in findings.other_profiles(progress)]
    return repeats(used, others, clustered[sample_rows(len(clustered), COMPARED_ROWS)], progress)


@memoize
def _spread(findings: Findings, found: NumberProfile) -> Spread:
    values, groups = numbers_of(found.column), findings.result.groups
    return spread(values, found.means, groups, found.known[:-1] > 0)


@memoize
def _members(findings: Findings) -> list[Ints]:
    return findings.result.groups.members()


@memoize
def _quartiles(findings: Findings, found: NumberProfile) -> Floats:
    members = [
        rows if known else rows[:0]
        for rows, known in zip(_members(findings), found.known, strict=False)
    ]
    return quartiles(numbers_of(found.column), members, findings.result.groups.weights)


@memoize
def _answers(findings: Findings, found: NumberProfile) -> CategoryProfile:
    return answers(found.column, findings.result.groups)
