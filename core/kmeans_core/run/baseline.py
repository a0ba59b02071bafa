"""Records the default settings for a table, so that the user's own choices can be told apart.

When the table changes and defaults are chosen again, all that differs from the old ones stays.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.prepare.defaults.advice import Advice, advise, default_recipe
from kmeans_core.prepare.defaults.coordinates import guess_coordinates
from kmeans_core.prepare.defaults.formats import guess_formats
from kmeans_core.recipe.recipe import SETTINGS, ColumnChoice, Recipe
from kmeans_core.run.auto.choose import choose_preparation, with_usual_scale
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Table

# Start with Auto's usual scaling, so that the first map's points can be reused.
_FIRST_SCALE = "clipped"
_OF_ONE_TABLE = ("steps", "excluded_rows", "edits", "moves")
# For each field of a column's choice, the name under which Auto knows it as fixed by the user.
_FIXED_AS = {"used": "columns", "transform": "transforms", "weight": "weights"}


@dataclass(frozen=True, eq=False)
class Baseline:
    # The default treatment of each column of the working table, in order.
    advice: dict[str, Advice] = field(default_factory=dict)
    recipe: Recipe = field(default_factory=lambda: Recipe(()))
    awaits_auto: bool = False
    # Auto's reason for each choice, by setting or column name.
    reasons: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, working: Working, progress: Progress = SILENT) -> Self:
        advice = advise(working.table, progress, working.steps)
        recipe = replace(default_recipe(advice), steps=working.steps, scale=_FIRST_SCALE)
        formats = tuple(guess_formats(working.table).items())
        recipe = replace(recipe, formats=formats, coordinates=guess_coordinates(working.table))
        return cls(advice, recipe, awaits_auto=True)

    def without_auto(self) -> Self:
        return replace(self, awaits_auto=False)

    def reason(self, name: str, recipe: Recipe) -> str:
        """Return why Auto chose a setting or a column's treatment, unless the user changed it."""
        is_own = name in self.own_settings(recipe) or name in self.own_columns(recipe)
        return "" if is_own else self.reasons.get(name, "")

    def own_settings(self, recipe: Recipe) -> dict[str, Any]:
        return _differing(recipe, self.recipe, [n for n in SETTINGS if n not in _OF_ONE_TABLE])

    def own_columns(self, recipe: Recipe) -> dict[str, dict[str, Any]]:
        """Return, for each column, the settings that the user changed from their defaults."""
        names = [each.name for each in fields(ColumnChoice)]
        pairs = ((recipe.choice(choice.name), choice) for choice in self.recipe.columns)
        return {own.name: _differing(own, usual, names) for own, usual in pairs if own != usual}

    def carry_choices_to(self, new: "Baseline", recipe: Recipe) -> Recipe:
        """Return a changed table's default settings, plus the user's choices that still apply."""
        own, names = self.own_columns(recipe), new.advice.keys()
        columns = tuple(replace(c, **own.get(c.name, {})) for c in new.recipe.columns)
        carried = replace(new.recipe, columns=columns, **self.own_settings(recipe))
        formats = (*new.recipe.formats, *(pair for pair in recipe.formats if pair[0] in names))
        return within_columns(replace(carried, match_ids=recipe.match_ids, formats=formats), names)

    def with_method(self, recipe: Recipe, method: str) -> tuple[Recipe, Self]:
        """Return the run's settings with another method, and the new defaults.

        The scaling follows the method, unless the user or a trial clustering chose it.
        """
        changed = replace(recipe, method=method)
        usual, why = with_usual_scale(recipe)
        is_usual = recipe.scale == self.recipe.scale == usual.scale
        if not is_usual or self.reasons.get("scale", why) != why:
            return changed, self
        changed, why = with_usual_scale(changed)
        defaults = replace(self.recipe, scale=changed.scale)
        return changed, replace(self, recipe=defaults, reasons=self.reasons | {"scale": why})

    def after_auto(
        self, table: Table, recipe: Recipe, progress: Progress = SILENT
    ) -> tuple[Recipe, Self]:
        """Choose the settings that the user left open. Return all settings and new defaults."""
        changed = {name for changes in self.own_columns(recipe).values() for name in changes}
        fixed = {*self.own_settings(recipe), *(_FIXED_AS.get(name, name) for name in changed)}
        chosen = choose_preparation(table, recipe, frozenset(fixed), progress)
        before = replace(self, recipe=recipe)
        autos = before.own_columns(chosen.recipe)
        usual = replace(
            self.recipe,
            columns=tuple(replace(c, **autos.get(c.name, {})) for c in self.recipe.columns),
            **before.own_settings(chosen.recipe),
        )
        return chosen.recipe, replace(self, recipe=usual, awaits_auto=False, reasons=chosen.reasons)


def within_columns(recipe: Recipe, names: Collection[str]) -> Recipe:
    """Return the run's settings without any reference to a column that is not in `names`."""
    limit = recipe.size_limit
    batteries = (tuple(n for n in battery if n in names) for battery in recipe.batteries)
    series = (tuple(n for n in each if n in names) for each in recipe.series)
    return replace(
        recipe,
        coordinates=tuple(pair for pair in recipe.coordinates if all(n in names for n in pair)),
        size_limit=None if isinstance(limit, EqualTotal) and limit.column not in names else limit,
        series=tuple(kept for kept in series if len(kept) > 1),
        batteries=tuple(kept for kept in batteries if len(kept) > 1),
        row_weight=recipe.row_weight if recipe.row_weight in names else None,
        strata=recipe.strata if recipe.strata in names else None,
        psu=recipe.psu if recipe.psu in names else None,
        short_labels=tuple(
            (n, label) for n, label in recipe.short_labels if n in names and label not in names
        ),
    )


def _differing(one: object, other: object, names: list[str]) -> dict[str, Any]:
    return {n: getattr(one, n) for n in names if getattr(one, n) != getattr(other, n)}
