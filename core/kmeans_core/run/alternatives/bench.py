"""Tries other settings on a sample of a result's rows, so that large tables take no longer."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress, Unreported
from kmeans_core.prepare.row_sample import sample_by_content
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.auto.sample_table import part_of
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.findings import Findings

_MOST_ROWS = 2_000
# A larger table gets no alternative that needs a second copy of its points, which would take 160
# MB.
_MOST_CELLS_TO_COPY = 20_000_000


@dataclass(frozen=True, eq=False)
class Candidate:
    """Holds an alternative clustering of the sample, which may be offered to the user."""

    recipe: Recipe  # the settings that give this clustering on the whole table
    labels: Ints  # the cluster of each row of the sample; -1 for a row in none
    title: str  # the candidate's title, with {} for the number of clusters
    reason: str  # a sentence on how this clustering is found
    # Whether evidence shows this clustering to be at least as good as the result.
    is_urged: bool = False
    # The candidate is shown only if its adjusted Rand index with every other clustering on screen
    # is below this.
    most_agreement: float = 0.8

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1


class Bench:
    """Holds a result and a sample of its rows, on which alternative clusterings are tried."""

    def __init__(self, findings: Findings, progress: Progress) -> None:
        result = self.result = findings.result
        self.progress = Unreported(progress)
        self.profiles = findings.used_profiles(progress)
        used = [result.table.column(choice.name) for choice in result.recipe.used]
        (rows,) = sample_by_content(used, [_MOST_ROWS], result.recipe.seed, progress)
        self.rows: Ints = rows[result.labels[rows] >= 0]
        self.labels: Ints = result.labels[self.rows]
        self._table = part_of(result.working.table, result.recipe, self.rows)
        self._last: Clusterer | None = None

    def recipe_with(self, **changes: Any) -> Recipe:
        """Return the result's settings as Euclidean k-means without edits, plus `changes`."""
        plain = replace(self.result.recipe, method="kmeans", distance="plain", edits=(), moves=())
        return replace(plain, **changes)

    def clusterer(self, recipe: Recipe) -> Clusterer:
        """Return a clusterer for the sample, scaled and encoded with the given settings."""
        recipe = replace(recipe, steps=(), excluded_rows=())
        if not (self._last and self._last.serves(self._table, recipe)):
            self._last = Clusterer(self._table, recipe, self.progress, self._last)
        return self._last

    def attempt(self, recipe: Recipe, title: str, reason: str) -> list[Candidate]:
        """Cluster the sample with these settings. The list returned is empty if that fails."""
        if self._takes_too_much_memory(recipe):
            return []
        try:
            clusterer = self.clusterer(recipe)
            _, _, fit = clusterer.before_edits(recipe, self.progress)
        # Offer nothing if the sample has too few different rows, or a size limit or row weights
        # rule this method out.
        except UserError:
            return []
        labels = clusterer.prepared.for_all_rows(fit.assignment.labels.astype(np.intp), -1)
        return [Candidate(recipe, labels, title, reason)]

    def _takes_too_much_memory(self, recipe: Recipe) -> bool:
        shares_points = replace(recipe, k=None) == self.recipe_with(k=None)
        return not shares_points and self.result.prepared.points.size > _MOST_CELLS_TO_COPY
