"""Removes from a model whatever would reveal a few people, or refuses to share it.

Model files and queries both get their model from `saved_to_share`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT
from kmeans_core.base.wording import join_names, plural
from kmeans_core.insight.profiles.naming import automatic_names, used_profiles
from kmeans_core.insight.profiles.profile import CategoryProfile, Profile
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.patches import NearestPatch
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.steps import UNMARKED, CategoryStep, ColumnStep, NumberStep
from kmeans_core.run.locking import as_fitted
from kmeans_core.run.model import Model
from kmeans_core.run.model_columns import JoinedSource, ModelColumn
from kmeans_core.run.result import Result
from kmeans_core.run.usual_range import usual_range
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.mentions import values_named
from kmeans_core.shape.steps import Step
from kmeans_core.store.needed_joins import without_unused_joins
from kmeans_core.store.privacy.group_scales import telling_ntiles, telling_zscores
from kmeans_core.store.privacy.people import (
    FEWEST_PEOPLE,
    WITHHELD,
    is_few,
    people_in_working_rows,
    shared_range,
    tiny_clusters,
)
from kmeans_core.store.privacy.rare_columns import rare_columns, without_rare_columns
from kmeans_core.store.privacy.typed_values import (
    rare_keys,
    rare_keys_in_joined,
    telling_in_column,
    telling_in_steps,
    telling_open_ends,
)
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.numerals import numeral
from kmeans_core.tables.values.parse import level_key

_SAVE_A_PROJECT = "save a project, which holds the rows and labels new files too"


class _Refusal(UserError):
    """Says why a model cannot be shared.

    The message lacks its final full stop, because `saved_to_share` appends another suggestion.
    """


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


def saved_to_share(result: Result, other_way: str = _SAVE_A_PROJECT) -> SavedModel:
    """Return a model that gives the fitted rows the same labels but reveals none of them.

    If there is none, raise a `UserError` that says why and suggests `other_way`.
    """
    try:
        return _saved_to_share(result)
    except _Refusal as refusal:
        raise UserError(f"{refusal}, or {other_way}.", *refusal.fixes) from None


def _saved_to_share(result: Result) -> SavedModel:
    # The privacy checks need the rows of that earlier file.
    if (kept_from := result.recipe.kept_from) and not result.recipe.locked_on:
        # What the model would give away is in the rows of that other file.
        raise _Refusal(f"These clusters were found in {kept_from}. Use that file's project")
    fitted = as_fitted(result)
    model, saved = _model_to_share(fitted), SavedModel.of(result)
    if fitted is not result:  # new rows are compared with the fitted ones
        saved = replace(saved, far_distance=SavedModel.of(fitted).far_distance)
        _refuse_small_groups(fitted)
    columns = []
    for column, step in zip(saved.columns, model.preparation.steps, strict=True):
        named = set(column.levels_under(step))
        spellings = tuple(pair for pair in column.spellings if pair[1] in named)
        # In an ordered column any unknown word is a gap, so the words marked as missing can be
        # dropped from the model.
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
    _refuse_typed_values(result, saved)
    _refuse_small_groups(result)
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


def _refuse_typed_values(result: Result, saved: SavedModel) -> None:
    """Refuse if a formula, missing mark or order contains a value that few people hold.

    The model would store it as it was typed.
    """
    for_steps = [*saved.source_columns, *(c for source in saved.joined for c in source.added)]
    marks = (
        (column.name, mark)
        for column in (*saved.columns, *for_steps)
        for mark in telling_in_column(result, column.name, column.missing_values)
        if mark in result.recipe.choice(column.name).missing_values
    )
    in_orders = (
        (column.name, word)
        for column in for_steps
        for word in telling_in_column(result, column.name, column.order)
    )
    stored = {
        (c.name, text) for c in (*saved.columns, *saved.source_columns) for text, _ in c.open_ends
    }
    for name, text in stored.intersection(telling_open_ends(result)):
        raise _Refusal(
            f'Fewer than {FEWEST_PEOPLE} people gave "{text}" as their {name}, and the model would '
            "list it. Write it as a number"
        )
    rare = rare_columns(result)
    dropped = set(rare.values()) - {p.value for s in saved.shaping.steps for p in s.formula_parts()}
    in_steps = [(name, value) for name, value in telling_in_steps(result) if value not in dropped]
    places = {"A step": in_steps, "A missing mark": marks, "An order": in_orders}
    for what, found in places.items():
        for name, value in found:
            raise _Refusal(
                f"{what} names the {name} {value}, and the model would give that "
                f"away. Select those rows and leave them out instead"
            )


def _refuse_small_groups(result: Result) -> None:
    for call in telling_zscores(result):
        raise _Refusal(
            f"{call} has a group of fewer than {FEWEST_PEOPLE} people, and the model would list "
            "it with its mean. Scale within larger groups"
        )
    for call in telling_ntiles(result):
        raise _Refusal(
            f"{call} has a band of fewer than {FEWEST_PEOPLE} people, and the model would list "
            "its ends. Ask for fewer bands"
        )


def _model_to_share(result: Result) -> Model:
    model = result.named_model
    if result.recipe.algorithm.stores_rows:
        raise _Refusal(
            f"A {result.recipe.algorithm.title} model labels new rows by comparing them with rows "
            f"of your table, so its file would give those away. Use another method"
        )
    _refuse_small_clusters(result)
    _refuse_small_parts(result)
    _refuse_patches_of_few_people(result)
    steps: list[ColumnStep] = []
    withheld: dict[str, set[str]] = {}
    ratings = {name for battery in model.preparation.rules.batteries for name in battery}
    shift = np.zeros(result.prepared.points.shape[1])
    for step in model.preparation.steps:
        _refuse_sparse_column(result, step)
        _refuse_rare_steps(result, step)
        if step.name not in ratings:
            _refuse_rare_answers(result, step)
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
    names = names_without(result, withheld) if withheld else model.names
    return _moved(replace(model, preparation=preparation, names=names), shift)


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
    # Names that were saved or locked earlier cannot be made again, so only their text can tell.
    if saved != own and not any(level in name.casefold() for name in saved for level in hidden):
        return result.names
    return tuple(
        result.given_names.get(cluster, name if name == own[cluster] else f"Cluster {cluster + 1}")
        for cluster, name in enumerate(safe)
    )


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
    """Return the step with its zero moved by `shift`, in prepared units.

    Range scaling starts at the minimum, which is one row's value. The mean reveals nobody.
    """
    return replace(step, center=step.center + shift / step.factor)


def _refuse_small_clusters(result: Result) -> None:
    small = np.flatnonzero(tiny_clusters(result)).tolist()
    if not small:
        return
    rows = np.flatnonzero(np.isin(result.labels, small)).tolist()
    fixes = [result.recipe.setting_aside(rows)] if len(small) < result.k else []
    numbers = join_names([str(cluster + 1) for cluster in small])
    subject = f"Cluster {numbers} has" if len(small) == 1 else f"Clusters {numbers} have"
    whom = "rows" if max(result.sizes[cluster] for cluster in small) < FEWEST_PEOPLE else "people"
    raise _Refusal(
        f"{subject} fewer than {FEWEST_PEOPLE} {whom}, which a model would give away. "
        f"Leave those rows out, ask for fewer clusters",
        *fixes,
    )


def _refuse_small_parts(result: Result) -> None:
    """Refuse if a cluster that was merged or left out had too few people.

    An edited model still stores the centre of such a cluster.
    """
    if result.model.part_map is None:
        return
    if min(result.model.part_map.sizes) < FEWEST_PEOPLE or _has_part_of_few_people(result):
        raise _Refusal(
            f"A cluster that was merged or left out had fewer than {FEWEST_PEOPLE} people, which "
            f"a model would give away. Set those rows aside in place of the edit"
        )


def _has_part_of_few_people(result: Result) -> bool:
    """Return whether any part, before or after each split, holds the rows of only a few people."""
    model, table, part_map = result.model, result.table, result.model.part_map
    assert part_map is not None
    # Prepare the rows again, since the result lacks those of the parts that were left out.
    left_out = RowNotes(table.n_rows)
    left_out.leave_out(np.isin(np.arange(table.n_rows), result.recipe.excluded_rows), "set aside")
    prepared = model.preparation.apply(table, left_out, SILENT)
    found = model.labeller.assign(apply_metric(prepared.points, model.metric), SILENT).labels
    for count in range(len(part_map.divisions) + 1):
        so_far = replace(model, part_map=replace(part_map, divisions=part_map.divisions[:count]))
        parts = prepared.for_all_rows(so_far.parts(prepared, found, SILENT), -1)
        if is_few(people_in_working_rows(result, parts, len(part_map.cluster_of_part))).any():
            return True
    return False


def _refuse_patches_of_few_people(result: Result) -> None:
    """Refuse a patch whose rows, though enough, belong to only a few people with many rows each."""
    if not isinstance(labeller := result.model.labeller, NearestPatch):
        return
    nearest, count = (
        NearestCenter(labeller.landmarks).labels(result.points),
        len(labeller.landmarks),
    )
    people = people_in_working_rows(result, result.prepared.for_all_rows(nearest, -1), count)
    if (is_few(people) & (people < np.bincount(nearest, minlength=count))).any():
        raise _Refusal(
            f"The model traces each cluster by the means of neighbouring rows, and some of those "
            f"belong to fewer than {FEWEST_PEOPLE} people. Use k-means"
        )


def _refuse_sparse_column(result: Result, step: ColumnStep) -> None:
    """Refuse a number column with so few values that its mean or median would reveal them."""
    numbers = result.table.column(step.name).numbers
    if numbers is None:
        return
    (known,) = _people_in(result, np.where(np.isfinite(numbers), 0, -1), 1)
    if known < FEWEST_PEOPLE:
        reason = f"{step.name} is known in only {plural(known, 'row')}, which a model shows."
        raise _column_refusal(result, step, reason)


def _refuse_rare_steps(result: Result, step: ColumnStep) -> None:
    """Refuse an ordered column with a level that few people hold, since the model lists it.

    The levels of a standard rating scale are allowed, because they reveal nobody.
    """
    order = result.table.column(step.name).style.order
    if not order or ((usual := order_of(order)) and usual.is_rating):
        return
    places = np.nan_to_num(numbers_of(result.table.column(step.name))).astype(int)
    counts = people_in_working_rows(result, places - 1, len(order))
    if rare := list(compress(order, is_few(counts))):
        raise _naming_refusal(result, step, rare)


def _refuse_rare_answers(result: Result, step: ColumnStep) -> None:
    """Refuse a number that few people gave, if a latent class model lists it as an answer."""
    labeller, column = result.model.labeller, result.table.column(step.name)
    start = result.model.preparation.spans[step.name].start
    items = labeller.items if isinstance(labeller, Mixture) else ()
    if column.style.order or not any(item.values and item.start == start for item in items):
        return
    numbers = numbers_of(column)
    values = np.unique(numbers[(result.labels >= 0) & ~np.isnan(numbers)])
    codes = np.where(np.isin(numbers, values), values.searchsorted(numbers), -1)
    if len(rare := values[is_few(_people_in(result, codes, len(values)))]):
        raise _naming_refusal(result, step, [f"{value:g}" for value in rare])


def _refuse_telling_covariances(result: Result, step: CategoryStep) -> None:
    """Refuse a model that stores covariances if a level of this column is held by few people.

    The covariances of a level with the other columns reveal the means of that level's rows.
    """
    labeller, span = result.model.labeller, result.model.preparation.spans[step.name]
    of_each_cluster = isinstance(labeller, Mixture) and labeller.axes[span].any()
    if not of_each_cluster and result.model.metric is None:
        return
    cells = step.slots(result.table.column(step.name))[result.prepared.rows]
    if of_each_cluster:
        cells = cells * result.k + result.assignment.labels
    groups = np.full(result.table.n_rows, -1)
    groups[result.prepared.rows] = cells  # negative for a gap, which has no level
    counts = people_in_working_rows(result, groups, groups.max() + 1)
    fewest = int(counts[counts > 0].min())
    if fewest < FEWEST_PEOPLE:
        where = " of a cluster" if of_each_cluster else ""
        raise _column_refusal(
            result,
            step,
            f"A value of {step.name} is held by only {plural(fewest, 'row')}{where}, and this "
            "model would give away the other values there.",
        )


def rare_levels(result: Result, step: CategoryStep) -> set[str]:
    """Return the column's levels that too few of the clustered people hold."""
    if step.fill == UNMARKED:  # the only value of a tick column, such as "Y", reveals nobody
        return set()
    codes, levels = result.table.column(step.name).categories()
    return set(compress(levels, is_few(_people_in(result, codes, len(levels)))))


def _people_in(result: Result, groups: Ints, n_groups: int) -> Ints:
    """Count the clustered people in each group of working rows."""
    return people_in_working_rows(result, np.where(result.labels >= 0, groups, -1), n_groups)


def _without_names(result: Result, step: CategoryStep, rare: set[str]) -> CategoryStep:
    slots = {step.levels.index(r) if r in step.levels else len(step.levels) for r in rare}
    if not slots:
        return step
    if len(slots) > 1 or step.fill in rare:
        raise _naming_refusal(result, step, sorted(rare))
    return MaskedCategoryStep(
        step.name,
        tuple(WITHHELD if level in rare else level for level in step.levels),
        tuple(level for level in step.pooled if level not in rare),
        step.shares,
        step.factor,
        step.fill,
        rare_slot=slots.pop(),
    )


def _naming_refusal(result: Result, step: ColumnStep, rare: list[str]) -> UserError:
    reason = (
        f"The model would have to name values of {step.name} that fewer than "
        f"{FEWEST_PEOPLE} people hold ({join_names(rare)})."
    )
    return _column_refusal(result, step, reason)


def _column_refusal(result: Result, step: ColumnStep, reason: str) -> UserError:
    return _Refusal(
        f"{reason} Stop using the column",
        result.recipe.fix(f"Stop using {step.name}", step.name, used=False),
    )
