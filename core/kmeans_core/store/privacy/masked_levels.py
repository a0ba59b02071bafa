"""Keeps the names of a category's rare levels out of a model and its cluster names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.base.progress import SILENT
from kmeans_core.insight.profiles.naming import automatic_names, used_profiles
from kmeans_core.insight.profiles.profile import CategoryProfile, Profile
from kmeans_core.prepare.steps import UNMARKED, CategoryStep
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.people import (
    WITHHELD,
    clustered_people,
    is_few,
)
from kmeans_core.store.privacy.refusals import naming_refusal
from kmeans_core.tables.table import Column


@dataclass(frozen=True, kw_only=True)
class MaskedCategoryStep(CategoryStep):
    """Encodes a category column without naming its rare levels.

    Since it cannot recognise them, it treats every unknown level as rare.
    """

    rare_slot: int

    def _unknown(self, column: Column) -> Mask:
        codes, levels = column.categories()
        return (super().slots_of_levels(levels) < 0)[codes] & (codes >= 0)

    def slots_of_levels(self, levels: tuple[str, ...]) -> Ints:
        slots = super().slots_of_levels(levels)
        slots[:-1][slots[:-1] < 0] = self.rare_slot
        return slots

    def remarks(self, column: Column) -> list[tuple[Mask, str]]:
        rare = f"This {self.name} was rare or not seen in the fit"
        return [(self._unknown(column), rare), *super().remarks(column)]


def rare_levels(result: Result, step: CategoryStep) -> set[str]:
    """Return the column's levels that too few of the clustered people hold."""
    if step.fill == UNMARKED:  # the only value of a tick column, such as "Y", reveals nobody
        return set()
    codes, levels = result.table.column(step.name).categories()
    return set(compress(levels, is_few(clustered_people(result, codes, len(levels)))))


def without_names(result: Result, step: CategoryStep, rare: set[str]) -> CategoryStep:
    """Return a category's encoder without its rare levels' names, or refuse if labels change."""
    slots = {step.levels.index(r) if r in step.levels else len(step.levels) for r in rare}
    if not slots:
        return step
    if len(slots) > 1 or step.fill in rare:
        raise naming_refusal(result, step, sorted(rare))
    return MaskedCategoryStep(
        step.name,
        tuple(WITHHELD if level in rare else level for level in step.levels),
        tuple(level for level in step.pooled if level not in rare),
        step.shares,
        step.factor,
        step.fill,
        rare_slot=slots.pop(),
    )


def names_without(result: Result, withheld: Mapping[str, set[str]]) -> tuple[str, ...]:
    """Return the cluster names, with "Cluster N" for an automatic one that names a hidden level.

    Such names are found by naming the clusters again with those levels masked.
    """

    def masked(found: Profile) -> Profile:
        if not isinstance(found, CategoryProfile):
            return found
        rare = withheld.get(found.column.name, set())
        return replace(found, levels=tuple(WITHHELD if v in rare else v for v in found.levels))

    preparation = result.model.preparation
    profiles = result.profiles or used_profiles(
        result.table, preparation, result.groups, SILENT, result.working.steps
    )
    own, safe = (automatic_names(some, result.k) for some in (profiles, [*map(masked, profiles)]))
    saved, hidden = result.model.names, {v.casefold() for vs in withheld.values() for v in vs}
    # Saved or locked cluster names cannot be generated again, so search their text for the hidden
    # levels.
    if saved != own and not any(level in name.casefold() for name in saved for level in hidden):
        return result.names
    return tuple(
        result.given_names.get(cluster, name if name == own[cluster] else f"Cluster {cluster + 1}")
        for cluster, name in enumerate(safe)
    )
