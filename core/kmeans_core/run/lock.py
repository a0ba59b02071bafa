"""Defines locked clusters: a fitted model that assigns rows and is not fitted again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.model import Model
from kmeans_core.shape.formula.syntax import parse
from kmeans_core.shape.formula.tokens import FormulaError
from kmeans_core.shape.steps import Step
from kmeans_core.shape.steps.base import count_scales
from kmeans_core.tables.column_names import names_alike


@dataclass(frozen=True, eq=False)
class Lock:
    """Holds a fixed model with the settings it was fitted under. Their edits are built into it."""

    model: Model
    recipe: Recipe

    def keeps(self, recipe: Recipe) -> bool:
        """Return whether the fixed model still applies under these settings.

        Filters and columns may come and go, and edits may be added. The settings and the formulas
        behind the clustered columns must be the same.
        """
        own = self.recipe
        return (
            recipe.edits[: len(own.edits)] == own.edits
            and _settings_of(recipe) == _settings_of(own)
            and _formulas_behind(recipe) == _formulas_behind(own)
            and self._has_scales_for(recipe.steps)
        )

    def with_stored_z_scores(self, recipe: Recipe) -> Recipe:
        """Return the settings with the saved z-scores and cut points of the steps still in use."""
        stored = self.recipe.kept_shaping
        if stored is None:
            return recipe
        scales, of_step = iter(stored.scales), {}
        for step in stored.steps:
            of_step[step] = [*islice(scales, _count_scales(step))]
        gone = [step for step, own in of_step.items() if own and step not in recipe.steps]
        steps = tuple(step for step in stored.steps if step not in gone)
        left = tuple(each for step in steps for each in of_step[step])
        return replace(
            recipe, kept_shaping=replace(stored, steps=steps, scales=left) if gone else stored
        )

    def _has_scales_for(self, steps: Sequence[Step]) -> bool:
        """Return whether the saved z-score parameters and cut points still match the steps."""
        shaping = self.recipe.kept_shaping
        stored = [s for s in (shaping.steps if shaping else ()) if _count_scales(s) and s in steps]
        return [step for step in steps if _count_scales(step)][: len(stored)] == stored

    def after(self, model: Model, recipe: Recipe) -> Self:
        """Return the fixed model with later edits built in, so filters cannot change a split."""
        return (
            self if recipe.edits == self.recipe.edits else replace(self, model=model, recipe=recipe)
        )


def unlocked(recipe: Recipe) -> Recipe:
    """Return the settings without their fixed model, so that everything is fitted afresh."""
    return replace(recipe, kept_from="", kept_shaping=None)


def fit_settings(recipe: Recipe) -> Recipe:
    """Return only the settings that shape a fit: no steps, edits, unused columns or formats."""
    return replace(
        unlocked(recipe),
        columns=recipe.used,
        steps=(),
        edits=(),
        moves=(),
        short_labels=(),
        strata=None,
        psu=None,
        formats=(),
        rows_are="",
        match_ids="exact",
    )


def _settings_of(recipe: Recipe) -> Recipe:
    columns = tuple(sorted(recipe.used, key=lambda choice: choice.name))
    return replace(
        fit_settings(recipe),
        columns=columns,
        excluded_rows=(),
        k_max=Recipe.k_max,
        kept_from=recipe.kept_from,
        locked_on=recipe.locked_on,
    )


def _formulas_behind(recipe: Recipe) -> set[tuple[str, str]]:
    """Return the name and formula of each column that the clustered values are computed from."""
    needed, found = {choice.name for choice in recipe.used}, set[tuple[str, str]]()
    for step in reversed(recipe.steps):
        if step.group_key:
            found.add(("", step.group_key.column))
        names, formulas = step.new_columns(), step.formulas()
        # A step without a formula for each of its columns is compared as a whole.
        if len(formulas) != len(names):
            formulas = [""] * len(names)
        for name, formula in reversed([*zip(names, formulas, strict=True)]):
            if any(names_alike(typed, [name]) for typed in needed):
                found.add((name, formula or repr(step)))
                needed |= _names_in(formula)
    return found


def _names_in(formula: str) -> set[str]:
    try:
        return {part.value for part in parse(formula).walk() if part.kind == "name"}
    except FormulaError:  # running the step will report the error
        return set()


def _count_scales(step: Step) -> int:
    return sum(map(count_scales, step.formulas()))
