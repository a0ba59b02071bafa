"""Takes out of a model whatever would tell its reader about single rows, or refuses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT
from kmeans_core.base.wording import counted, listed
from kmeans_core.insight.profiles.naming import automatic_names, used_profiles
from kmeans_core.insight.profiles.profile import CategoryProfile, Profile
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.prepare.steps import BLANK, CategoryStep, NumberStep, Step
from kmeans_core.run.model import Model
from kmeans_core.run.result import Result
from kmeans_core.shape.mentions import values_named
from kmeans_core.store.saved_model import ModelColumn, SavedModel
from kmeans_core.store.typed_values import (
    FEWEST_ROWS,
    WITHHELD,
    rare_keys,
    telling_in_column,
    telling_in_steps,
)
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.numerals import numeral
from kmeans_core.tables.values.parse import level_key

_OR_PROJECT = "or save a project, which holds the rows and labels new files too."


@dataclass(frozen=True, kw_only=True)
class DiscreetStep(CategoryStep):
    """A category step that does not name its rare levels, so it takes any unknown level for one."""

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


def saved_to_share(result: Result) -> SavedModel:
    """The named model, changed so that it gives the fitted rows their labels and shows none."""
    if kept_from := result.recipe.kept_from:  # what it would give away is in that file's rows
        raise UserError(
            f"These clusters were found in {kept_from}. Save the model from that file's project, "
            f"{_OR_PROJECT}"
        )
    model, saved = _model_to_share(result), SavedModel.of(result)
    columns = []
    for column, step in zip(saved.columns, model.preparation.steps, strict=True):
        named = set(column.levels_under(step))
        spellings = tuple(pair for pair in column.spellings if pair[1] in named)
        # Any word outside an order is a gap, so words that mark "missing" need not be named.
        marks = tuple(
            mark
            for mark in column.missing_values
            if not column.order or mark in column.order or numeral(mark, ".")
        )
        columns.append(replace(column, spellings=spellings, missing_values=marks))
    for_steps = tuple(_without_rare_labels(result, column) for column in saved.source_columns)
    saved = replace(saved, model=model, columns=tuple(columns), source_columns=for_steps)
    _refuse_typed_values(result, saved)
    return saved


def _without_rare_labels(result: Result, column: ModelColumn) -> ModelColumn:
    """Those that a formula names stay, since it needs their codes."""
    if column.order or not column.spellings:
        return column
    typed = (values_named(step, [column.name]) for step in result.working.shaping.steps)
    named = {level_key(value) for found in typed for value in found.get(column.name, ())}
    hidden = rare_keys(result.source.column(column.name)) - named
    return replace(
        column, spellings=tuple(p for p in column.spellings if level_key(p[1]) not in hidden)
    )


def _refuse_typed_values(result: Result, saved: SavedModel) -> None:
    """A model holds its formulas and its missing marks as they were written."""
    marks = (
        (column.name, mark)
        for column in (*saved.columns, *saved.source_columns)
        for mark in telling_in_column(result, column.name, column.missing_values)
        if mark in result.recipe.choice(column.name).missing_values
    )
    for what, found in ("A step", telling_in_steps(result)), ("A missing mark", marks):
        for name, value in found:
            raise UserError(
                f"{what} names the {name} {value}, and the model's file would give that "
                f"away. Select those rows and leave them out instead, {_OR_PROJECT}"
            )


def _model_to_share(result: Result) -> Model:
    model = result.named_model
    if result.recipe.algorithm.stores_rows:
        raise UserError(
            f"A {result.recipe.algorithm.title} model labels new rows by comparing them with rows "
            f"of your table, so its file would give those away. Use another method, "
            f"{_OR_PROJECT}"
        )
    _refuse_small_clusters(result)
    _refuse_small_parts(result)
    steps: list[Step] = []
    withheld: dict[str, set[str]] = {}
    ratings = {name for battery in model.preparation.rules.batteries for name in battery}
    shift = np.zeros(result.prepared.points.shape[1])
    for step in model.preparation.steps:
        _refuse_sparse_column(result, step)
        _refuse_rare_steps(result, step)
        if isinstance(step, CategoryStep):
            _refuse_telling_covariances(result, step)
            if rare := rare_levels(result, step):
                withheld[step.name] = rare
                step = _without_names(result, step, rare)
        elif result.recipe.scale == "range" and step.name not in ratings:
            at = model.preparation.spans[step.name].start
            shift[at] = result.prepared.points[:, at].mean()
            step = _shifted(step, float(shift[at]))
        steps.append(step)
    preparation = replace(model.preparation, steps=tuple(steps))
    names = _names_without(result, withheld) if withheld else model.names
    return _moved(replace(model, preparation=preparation, names=names), shift)


def _names_without(result: Result, withheld: Mapping[str, set[str]]) -> tuple[str, ...]:
    """The names on screen, but a number in place of an automatic one that has a withheld level.

    Those are the names that come out otherwise once the levels are called something else.
    """

    def masked(found: Profile) -> Profile:
        if not isinstance(found, CategoryProfile):
            return found
        rare = withheld.get(found.column.name, set())
        return replace(found, levels=tuple(WITHHELD if v in rare else v for v in found.levels))

    preparation = result.model.preparation
    profiles = result.profiles or used_profiles(result.table, preparation, result.groups, SILENT)
    own, safe = (automatic_names(some, result.k) for some in (profiles, [*map(masked, profiles)]))
    return tuple(
        result.given_names.get(cluster, name if name == own[cluster] else f"Cluster {cluster + 1}")
        for cluster, name in enumerate(safe)
    )


def _moved(model: Model, shift: Floats) -> Model:
    """With every centre measured from `shift`, a prepared point."""

    def moved(holder: Any) -> Any:
        return replace(holder, centers=holder.centers - apply_metric(shift, model.metric))

    anchors = model.anchors and replace(model.anchors, points=model.anchors.points - shift)
    if part_map := model.part_map:
        part_map = replace(moved(part_map), divisions=tuple(map(moved, part_map.divisions)))
    return replace(model, labeller=moved(model.labeller), anchors=anchors, part_map=part_map)


def _shifted(step: NumberStep, shift: float) -> NumberStep:
    """Range scaling counts from one row's value, the smallest. The mean serves as well."""
    return replace(step, center=step.center + shift / step.factor)


def _refuse_small_clusters(result: Result) -> None:
    small = [cluster for cluster, size in enumerate(result.sizes) if size < FEWEST_ROWS]
    if not small:
        return
    rows = np.flatnonzero(np.isin(result.labels, small)).tolist()
    fixes = [result.recipe.setting_aside(rows)] if len(small) < result.k else []
    numbers = listed([str(cluster + 1) for cluster in small])
    subject = f"Cluster {numbers} has" if len(small) == 1 else f"Clusters {numbers} have"
    raise UserError(
        f"{subject} fewer than {FEWEST_ROWS} rows, which a model file would give away. "
        f"Leave those rows out, ask for fewer clusters, {_OR_PROJECT}",
        *fixes,
    )


def _refuse_small_parts(result: Result) -> None:
    """An edited model keeps the centres of the parts that were merged or left out."""
    if result.model.part_map is None:
        return
    if min(result.model.part_map.sizes) < FEWEST_ROWS:
        raise UserError(
            f"A cluster that was merged or left out had fewer than {FEWEST_ROWS} rows, which a "
            f"model file would give away. Set those rows aside in place of the edit, {_OR_PROJECT}"
        )


def _refuse_sparse_column(result: Result, step: Step) -> None:
    """The median or the mean of a column of few values gives them away."""
    numbers = result.table.column(step.name).numbers
    if numbers is None:
        return
    known = int(np.isfinite(numbers[result.prepared.rows]).sum())
    if known < FEWEST_ROWS:
        reason = f"{step.name} is known in only {counted(known, 'row')}, which a model file shows."
        raise _column_refusal(result, step, reason)


def _refuse_rare_steps(result: Result, step: Step) -> None:
    """An order must name all its steps. Those of a usual rating scale say nothing of a person."""
    order = result.table.column(step.name).style.order
    if not order or ((usual := order_of(order)) and usual.is_rating):
        return
    places = np.nan_to_num(numbers_of(result.table.column(step.name))).astype(int)
    counts = np.bincount(places, minlength=len(order) + 1)[1:]
    if rare := [word for word, count in zip(order, counts, strict=True) if 0 < count < FEWEST_ROWS]:
        raise _naming_refusal(result, step, rare)


def _refuse_telling_covariances(result: Result, step: CategoryStep) -> None:
    """The covariance of a level with the other columns is the mean of that level's rows."""
    if not result.recipe.algorithm.stores_covariances and result.model.metric is None:
        return
    cells = step.slots(result.table.column(step.name))[result.prepared.rows]
    if result.recipe.algorithm.stores_covariances:
        cells = cells * result.k + result.assignment.labels
    counts = np.bincount(cells[cells >= 0])  # a gap has no level
    fewest = int(counts[counts > 0].min())
    if fewest < FEWEST_ROWS:
        where = " of a cluster" if result.recipe.algorithm.stores_covariances else ""
        raise _column_refusal(
            result,
            step,
            f"A value of {step.name} is held by only {counted(fewest, 'row')}{where}, and this "
            "model would give away the other values there.",
        )


def rare_levels(result: Result, step: CategoryStep) -> set[str]:
    if step.fill == BLANK:  # a lone mark, such as "Y", says no more than its column's name
        return set()
    codes, levels = result.table.column(step.name).categories()
    counts = np.bincount(codes[result.prepared.rows] + 1, minlength=len(levels) + 1)[1:]
    return {level for level, count in zip(levels, counts, strict=True) if 0 < count < FEWEST_ROWS}


def _without_names(result: Result, step: CategoryStep, rare: set[str]) -> CategoryStep:
    slots = {step.levels.index(r) if r in step.levels else len(step.levels) for r in rare}
    if not slots:
        return step
    if len(slots) > 1 or step.fill in rare:
        raise _naming_refusal(result, step, sorted(rare))
    return DiscreetStep(
        step.name,
        tuple(WITHHELD if level in rare else level for level in step.levels),
        tuple(level for level in step.pooled if level not in rare),
        step.shares,
        step.factor,
        step.fill,
        rare_slot=slots.pop(),
    )


def _naming_refusal(result: Result, step: Step, rare: list[str]) -> UserError:
    reason = (
        f"A model file would have to name values of {step.name} that fewer than "
        f"{FEWEST_ROWS} rows hold ({listed(rare)})."
    )
    return _column_refusal(result, step, reason)


def _column_refusal(result: Result, step: Step, reason: str) -> UserError:
    return UserError(
        f"{reason} Stop using the column, {_OR_PROJECT}",
        result.recipe.fix(f"Stop using {step.name}", step.name, used=False),
    )
