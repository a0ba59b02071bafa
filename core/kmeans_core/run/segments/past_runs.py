"""Remembers earlier runs, so that the same values and settings bring the same clusters back."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.recipe.edits import regrouping
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.lock import fit_settings
from kmeans_core.run.looks import Look
from kmeans_core.run.model import Model
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import GivenName
from kmeans_core.tables.table import Column, Table

_MOST_PAST_RUNS = 40  # the most earlier fits remembered; each holds a model and no rows


@dataclass(frozen=True, eq=False)
class PastRun:
    """Holds a run's model, edits, names and colours, with checksums of the values it clustered."""

    recipe: Recipe
    checksums: tuple[int, ...]
    model: Model
    looks: tuple[Look, ...]
    # The cluster names and notes that the user had given when this run was recorded.
    known: frozenset[Look]
    suggestion: Suggestion | None
    fit_notices: tuple[Notice, ...]

    @classmethod
    def of(cls, result: Result, names: Sequence[GivenName]) -> Self:
        return cls(
            result.recipe,
            checksums(result.table, result.recipe),
            result.model,
            result.looks,
            frozenset(given.look for given in names),
            result.suggestion,
            result.fit_notices,
        )

    @property
    def is_regrouped(self) -> bool:
        """Return whether the user changed which rows belong together."""
        return bool(regrouping(self.recipe.edits) or self.recipe.moves)

    def has_fit_of(self, recipe: Recipe, values: tuple[int, ...]) -> bool:
        """Return whether these settings, on data with these checksums, repeat this run's fit."""
        ks = {self.recipe.k, *([None, self.suggestion.k] if self.suggestion else [])}
        settings = fit_settings(replace(recipe, k=self.recipe.k))
        return values == self.checksums and recipe.k in ks and settings == fit_settings(self.recipe)

    def rerun(self, clusterer: Clusterer, recipe: Recipe, progress: Progress) -> Result | None:
        """Return the result for these settings from the stored model, without fitting again.

        Return None if their edits do not build on those of the model.
        """
        own = self.recipe.edits
        later = recipe.edits[len(own) :]
        builds_on = recipe.edits[: len(own)] == own and (regrouping(later) or not later)
        if not builds_on or self.model.preparation.spans != clusterer.preparation.spans:
            return None
        result = clusterer.result_of_model(recipe, self.model, later, self.fit_notices, progress)
        shaping_names = ("moves", "short_labels", "formats", "rows_are")
        same = all(getattr(recipe, n) == getattr(self.recipe, n) for n in shaping_names)
        # Keep the stored names, since a project of an older release may have other automatic ones.
        if same and not later:
            result = replace(result, model=replace(result.model, names=self.model.names))
        return replace(
            result, suggestion=self.suggestion if recipe.k in (None, self.recipe.k) else None
        )


def with_run(past: Sequence[PastRun], run: PastRun) -> tuple[PastRun, ...]:
    """Return the history of runs with this one last, replacing any other run of the same fit."""
    others = (each for each in past if not each.has_fit_of(run.recipe, run.checksums))
    return (*others, run)[-_MOST_PAST_RUNS:]


def after_cluster_work(past: Sequence[PastRun]) -> tuple[PastRun, ...]:
    """Return the past runs that stay restorable after the user edits the latest run's clusters.

    The edit should follow the clusters to other settings, so an older run stays only if it has
    merges, splits or moves and the latest has none.
    """
    if not past or past[-1].is_regrouped:
        return tuple(past[-1:])
    return (*(run for run in past[:-1] if run.is_regrouped), past[-1])


def checksums(table: Table, recipe: Recipe) -> tuple[int, ...]:
    """Return a CRC-32 of the values of each column that has a say in the fit."""
    names = [*(choice.name for choice in recipe.used), *filter(None, [recipe.row_weight])]
    names += [c.name for c in table.columns if EqualTotal(c.name) == recipe.size_limit]
    return tuple(_checksum(table.column(name)) for name in names)


@memoize
def _checksum(column: Column) -> int:
    if column.numbers is not None:
        return zlib.crc32(np.ascontiguousarray(column.numbers).data)
    codes, levels = column.categories()
    return zlib.crc32(np.ascontiguousarray(codes).data, zlib.crc32(repr(levels).encode()))
