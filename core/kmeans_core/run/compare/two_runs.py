"""Compares two results of one table: who moved, and how their profiles differ."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import percent
from kmeans_core.insight.agreement import Overlap, overlap
from kmeans_core.insight.profiles.profile import NumberProfile, Profile, profile
from kmeans_core.recipe.words import differing_settings
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.run.row_map import RowMap
from kmeans_core.run.working_table import names_of


@dataclass(frozen=True, eq=False)
class Comparison:
    """Holds two runs and their differences. In each pair, this run's figure comes first."""

    this: Result
    other: Result
    other_labels: Ints  # the other run's cluster for each row of this run's table
    overlap: Overlap
    # Both runs' profiles of each column that either run used.
    profiles: list[tuple[Profile, Profile]]
    drivers: tuple[dict[str, float], dict[str, float]]

    @property
    def settings(self) -> list[tuple[str, str, str]]:
        this, other = (
            replace(result.recipe, k=result.fitted_k) for result in (self.this, self.other)
        )
        return differing_settings(this, other)

    @property
    def pairs(self) -> list[tuple[int | None, int | None]]:
        """Return each cluster with its match in the other run, or with None if it has none."""
        matches = {i: j for i, j in self.overlap.matches.items() if self.overlap.counts[i, j]}
        spare = [cluster for cluster in range(self.other.k) if cluster not in matches.values()]
        return [*((i, matches.get(i)) for i in range(self.this.k)), *((None, j) for j in spare)]

    @property
    def summary(self) -> str:
        shared = int(self.overlap.counts.sum())
        if not shared:
            return "The two runs have no row in common."
        moved, by_weight = self.overlap.moved, " by weight" * bool(self.this.recipe.row_weight)
        return (
            f"{self.overlap.agreement_words}: {moved:,} of {self.this.counted(shared)} moved "
            f"({percent(self.overlap.moved_share)}{by_weight}). "
            f"Agreement {self.overlap.agreement:.2f}, where 1 is identical and 0 is chance."
        )

    def rows(self, cluster: int, other_cluster: int) -> Ints:
        return np.flatnonzero((self.this.labels == cluster) & (self.other_labels == other_cluster))


def raw_run(result: Result, progress: Progress = SILENT) -> Result:
    """Return a fit of the same rows, columns and k, with no transform, scaling or weights."""
    return run(
        result.working_tables, replace(result.recipe.raw(), k=result.k, kept_from=""), progress
    )


def compare(this: Result, other: Result, progress: Progress = SILENT) -> Comparison:
    profiles = []
    for name in this.model.preparation.spans | other.model.preparation.spans:
        progress.check()
        # Skip a column that only one run's table has, such as one that a later step made.
        if not all(name in names_of(r.table) for r in (this, other)):
            continue
        here, there = (profile(r.table.column(name), r.groups) for r in (this, other))
        if isinstance(here, NumberProfile) and isinstance(there, NumberProfile):
            there = replace(there, written_like=here)
        if here and there and type(here) is type(there):
            profiles.append((here, there))
    profiles.sort(key=lambda pair: -pair[0].strength - pair[1].strength)
    drivers = Findings(this).drivers(progress), Findings(other).drivers(progress)
    labels = aligned_labels(this, other)
    matched = overlap(this.labels, this.k, labels, other.k, this.groups.weights)
    return Comparison(this, other, labels, matched, profiles, drivers)


def aligned_labels(this: Result, other: Result) -> Ints:
    """Return the other run's labels for this run's rows, with -1 for a row that it lacks."""
    if this.working is other.working:
        return other.labels
    return RowMap.between(other.working, this.working).moved(other.labels)
