"""Removes from a model whatever would reveal a few people, or refuses to share it.

Model files and queries both get their model from `saved_to_share`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import UserError
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.patches import NearestPatch
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.steps import CategoryStep, ColumnStep, NumberStep
from kmeans_core.run.locking import as_fitted
from kmeans_core.run.model import Model
from kmeans_core.run.model_columns import JoinedSource, ModelColumn
from kmeans_core.run.result import Result
from kmeans_core.run.usual_range import usual_range
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.mentions import values_named
from kmeans_core.shape.steps import Step
from kmeans_core.store.needed_joins import without_unused_joins
from kmeans_core.store.privacy.masked_levels import names_without, rare_levels, without_names
from kmeans_core.store.privacy.people import (
    shared_range,
)
from kmeans_core.store.privacy.rare_columns import without_rare_columns
from kmeans_core.store.privacy.refusals import (
    Refusal,
    refuse_patches_of_few_people,
    refuse_rare_answers,
    refuse_rare_steps,
    refuse_small_clusters,
    refuse_small_groups,
    refuse_small_parts,
    refuse_sparse_column,
    refuse_telling_covariances,
    refuse_typed_values,
)
from kmeans_core.store.privacy.typed_values import (
    rare_keys,
    rare_keys_in_joined,
)
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.table import numbers_of
from kmeans_core.tables.values.numerals import numeral
from kmeans_core.tables.values.parse import level_key

_SAVE_A_PROJECT = "save a project, which holds the rows and labels new files too"


def saved_to_share(result: Result, other_way: str = _SAVE_A_PROJECT) -> SavedModel:
    """Return a model that gives the fitted rows the same labels but reveals none of them.

    If there is none, raise a `UserError` that says why and suggests `other_way`.
    """
    try:
        return _saved_to_share(result)
    except Refusal as refusal:
        raise UserError(f"{refusal}, or {other_way}.", *refusal.fixes) from None


def _saved_to_share(result: Result) -> SavedModel:
    # Refuse to share clusters that were fitted on another file, since the privacy checks need that
    # file's rows.
    if (kept_from := result.recipe.kept_from) and not result.recipe.locked_on:
        raise Refusal(f"These clusters were found in {kept_from}. Use that file's project")
    fitted = as_fitted(result)
    model, saved = _model_to_share(fitted), SavedModel.of(result)
    # Take the limit for "far from every centre" from the rows that were fitted, not from the new
    # data.
    if fitted is not result:
        saved = replace(saved, far_distance=SavedModel.of(fitted).far_distance)
        refuse_small_groups(fitted)
    columns = []
    for column, step in zip(saved.columns, model.preparation.steps, strict=True):
        named = set(column.levels_under(step))
        spellings = tuple(pair for pair in column.spellings if pair[1] in named)
        # Drop an ordered column's words for "missing" from the model. It reads any unknown word as
        # missing anyway.
        marks = tuple(
            mark
            for mark in column.missing_values
            if not column.order or mark in column.order or numeral(mark, ".")
        )
        usual = column.usual_range and _usual_range_of_people(result, column.name)
        columns.append(
            replace(column, spellings=spellings, missing_values=marks, usual_range=usual)
        )
    saved = without_rare_columns(saved, result)
    steps, rare = saved.shaping.steps, partial(rare_keys, result)
    for_steps = tuple(_without_rare_labels(c, steps, rare) for c in saved.source_columns)
    joined = tuple(map(partial(_joined_to_share, result), result.working.lookups, saved.joined))
    saved = replace(
        saved, model=model, columns=tuple(columns), source_columns=for_steps, joined=joined
    )
    saved = without_unused_joins(saved)
    refuse_typed_values(result, saved)
    refuse_small_groups(result)
    return saved


def _joined_to_share(result: Result, lookup: Lookup, source: JoinedSource) -> JoinedSource:
    steps, summary = result.working.shaping.steps, lookup.shaping.summary
    rare, rare_there = partial(rare_keys, result), partial(rare_keys_in_joined, lookup)
    inputs = (
        _without_rare_labels(column, summary.steps if summary else (), rare_there)
        for column in source.inputs
    )
    added = (_without_rare_labels(column, steps, rare) for column in source.added)
    return replace(source, inputs=tuple(inputs), added=tuple(added))


def _usual_range_of_people(result: Result, name: str) -> tuple[float, float] | None:
    """Return a column's usual range, of which neither end is set by a few people's many rows."""
    column = result.table.column(name)
    within = shared_range(result, numbers_of(column))
    return usual_range(column, within) if within else None


def _without_rare_labels(
    column: ModelColumn, steps: Sequence[Step], rare: Callable[[str], set[str]]
) -> ModelColumn:
    """Return the column without the value labels that few people hold.

    Labels that a formula mentions are kept, because the formula needs their codes.
    """
    if column.order or not column.spellings:
        return column
    typed = (values_named(step, [column.name]) for step in steps)
    named = {level_key(value) for found in typed for value in found.get(column.name, ())}
    hidden = rare(column.name) - named
    return replace(
        column, spellings=tuple(p for p in column.spellings if level_key(p[1]) not in hidden)
    )


def _model_to_share(result: Result) -> Model:
    model = result.named_model
    if result.recipe.algorithm.stores_rows:
        raise Refusal(
            f"A {result.recipe.algorithm.title} model labels new rows by comparing them with rows "
            f"of your table, so its file would give those away. Use another method"
        )
    refuse_small_clusters(result)
    refuse_small_parts(result)
    refuse_patches_of_few_people(result)
    steps: list[ColumnStep] = []
    withheld: dict[str, set[str]] = {}
    ratings = {name for battery in model.preparation.rules.batteries for name in battery}
    shift = np.zeros(result.prepared.points.shape[1])
    for step in model.preparation.steps:
        refuse_sparse_column(result, step)
        refuse_rare_steps(result, step)
        if step.name not in ratings:
            refuse_rare_answers(result, step)
        if isinstance(step, CategoryStep):
            refuse_telling_covariances(result, step)
            if rare := rare_levels(result, step):
                withheld[step.name] = rare
                step = without_names(result, step, rare)
        elif result.recipe.scale == "range" and step.name not in ratings:
            at = model.preparation.spans[step.name].start
            shift[at] = result.prepared.points[:, at].mean()
            step = _shifted(step, float(shift[at]))
        steps.append(step)
    preparation = replace(model.preparation, steps=tuple(steps))
    names = names_without(result, withheld) if withheld else model.names
    return _moved(replace(model, preparation=preparation, names=names), shift)


def _moved(model: Model, shift: Floats) -> Model:
    """Return the model with `shift`, a point in prepared units, subtracted from every centre."""

    def moved(holder: Any) -> Any:
        return replace(holder, centers=holder.centers - apply_metric(shift, model.metric))

    anchors = model.anchors and replace(model.anchors, points=model.anchors.points - shift)
    if part_map := model.part_map:
        part_map = replace(moved(part_map), divisions=tuple(map(moved, part_map.divisions)))
    labeller = model.labeller
    labeller = labeller.shifted(shift) if isinstance(labeller, Mixture) else moved(labeller)
    if isinstance(labeller, NearestPatch):
        labeller = replace(labeller, landmarks=labeller.landmarks - shift)
    return replace(model, labeller=labeller, anchors=anchors, part_map=part_map)


def _shifted(step: NumberStep, shift: float) -> NumberStep:
    """Return a number column's scaler with its centre moved by `shift`, in scaled units.

    Range scaling starts at the minimum, which is one row's value. The mean reveals nobody.
    """
    return replace(step, center=step.center + shift / step.factor)
