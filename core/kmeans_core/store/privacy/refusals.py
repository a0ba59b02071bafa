"""Refuses to share a model whose figures or words would reveal a few people."""

from dataclasses import replace
from itertools import compress

import numpy as np

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT
from kmeans_core.base.wording import join_names, plural
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.patches import NearestPatch
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.steps import CategoryStep, ColumnStep
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.group_scales import telling_ntiles, telling_zscores
from kmeans_core.store.privacy.people import (
    FEWEST_PEOPLE,
    clustered_people,
    is_few,
    people_in_working_rows,
    tiny_clusters,
)
from kmeans_core.store.privacy.rare_columns import rare_columns
from kmeans_core.store.privacy.typed_values import (
    telling_in_column,
    telling_in_steps,
    telling_open_ends,
)
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.table import numbers_of


class Refusal(UserError):
    """Says why a model cannot be shared.

    The message lacks its final full stop, because `saved_to_share` appends another suggestion.
    """


def refuse_typed_values(result: Result, saved: SavedModel) -> None:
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
        raise Refusal(
            f'Fewer than {FEWEST_PEOPLE} people gave "{text}" as their {name}, and the model would '
            "list it. Write it as a number"
        )
    rare = rare_columns(result)
    dropped = set(rare.values()) - {p.value for s in saved.shaping.steps for p in s.formula_parts()}
    in_steps = [(name, value) for name, value in telling_in_steps(result) if value not in dropped]
    places = {"A step": in_steps, "A missing mark": marks, "An order": in_orders}
    for what, found in places.items():
        for name, value in found:
            raise Refusal(
                f"{what} names the {name} {value}, and the model would give that "
                f"away. Select those rows and leave them out instead"
            )


def refuse_small_groups(result: Result) -> None:
    """Refuse if a z-score's group or a quantile's band holds only a few people."""
    for call in telling_zscores(result):
        raise Refusal(
            f"{call} has a group of fewer than {FEWEST_PEOPLE} people, and the model would list "
            "it with its mean. Scale within larger groups"
        )
    for call in telling_ntiles(result):
        raise Refusal(
            f"{call} has a band of fewer than {FEWEST_PEOPLE} people, and the model would list "
            "its ends. Ask for fewer bands"
        )


def refuse_small_clusters(result: Result) -> None:
    small = np.flatnonzero(tiny_clusters(result)).tolist()
    if not small:
        return
    rows = np.flatnonzero(np.isin(result.labels, small)).tolist()
    fixes = [result.recipe.setting_aside(rows)] if len(small) < result.k else []
    numbers = join_names([str(cluster + 1) for cluster in small])
    subject = f"Cluster {numbers} has" if len(small) == 1 else f"Clusters {numbers} have"
    whom = "rows" if max(result.sizes[cluster] for cluster in small) < FEWEST_PEOPLE else "people"
    raise Refusal(
        f"{subject} fewer than {FEWEST_PEOPLE} {whom}, which a model would give away. "
        f"Leave those rows out, ask for fewer clusters",
        *fixes,
    )


def refuse_small_parts(result: Result) -> None:
    """Refuse if a cluster that was merged or left out had too few people.

    An edited model still stores the centre of such a cluster.
    """
    if result.model.part_map is None:
        return
    if min(result.model.part_map.sizes) < FEWEST_PEOPLE or _has_part_of_few_people(result):
        raise Refusal(
            f"A cluster that was merged or left out had fewer than {FEWEST_PEOPLE} people, which "
            f"a model would give away. Set those rows aside in place of the edit"
        )


def _has_part_of_few_people(result: Result) -> bool:
    """Return whether any cluster before merges, or any half of a split, has too few people."""
    model, table, part_map = result.model, result.table, result.model.part_map
    assert part_map is not None
    # Prepare the rows again, since the result lacks the rows of the clusters that the user left
    # out.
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


def refuse_patches_of_few_people(result: Result) -> None:
    """Refuse a model that stores a mean of neighbouring rows that belong to only a few people."""
    if not isinstance(labeller := result.model.labeller, NearestPatch):
        return
    nearest, count = (
        NearestCenter(labeller.landmarks).labels(result.points),
        len(labeller.landmarks),
    )
    people = people_in_working_rows(result, result.prepared.for_all_rows(nearest, -1), count)
    if (is_few(people) & (people < np.bincount(nearest, minlength=count))).any():
        raise Refusal(
            f"The model traces each cluster by the means of neighbouring rows, and some of those "
            f"belong to fewer than {FEWEST_PEOPLE} people. Use k-means"
        )


def refuse_sparse_column(result: Result, step: ColumnStep) -> None:
    """Refuse a number column with so few values that its mean or median would reveal them."""
    numbers = result.table.column(step.name).numbers
    if numbers is None:
        return
    (known,) = clustered_people(result, np.where(np.isfinite(numbers), 0, -1), 1)
    if known < FEWEST_PEOPLE:
        reason = f"{step.name} is known in only {plural(known, 'row')}, which a model shows."
        raise _column_refusal(result, step, reason)


def refuse_rare_steps(result: Result, step: ColumnStep) -> None:
    """Refuse an ordered column with a level that few people hold, since the model lists it.

    The levels of a standard rating scale are allowed, because they reveal nobody.
    """
    order = result.table.column(step.name).style.order
    if not order or ((usual := order_of(order)) and usual.is_rating):
        return
    places = np.nan_to_num(numbers_of(result.table.column(step.name))).astype(int)
    counts = people_in_working_rows(result, places - 1, len(order))
    if rare := list(compress(order, is_few(counts))):
        raise naming_refusal(result, step, rare)


def refuse_rare_answers(result: Result, step: ColumnStep) -> None:
    """Refuse a number that few people gave, if a latent class model lists it as an answer."""
    labeller, column = result.model.labeller, result.table.column(step.name)
    start = result.model.preparation.spans[step.name].start
    items = labeller.items if isinstance(labeller, Mixture) else ()
    if column.style.order or not any(item.values and item.start == start for item in items):
        return
    numbers = numbers_of(column)
    values = np.unique(numbers[(result.labels >= 0) & ~np.isnan(numbers)])
    codes = np.where(np.isin(numbers, values), values.searchsorted(numbers), -1)
    if len(rare := values[is_few(clustered_people(result, codes, len(values)))]):
        raise naming_refusal(result, step, [f"{value:g}" for value in rare])


def refuse_telling_covariances(result: Result, step: CategoryStep) -> None:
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
    # A row with a missing value gets a negative group, so it is not counted.
    groups[result.prepared.rows] = cells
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


def naming_refusal(result: Result, step: ColumnStep, rare: list[str]) -> UserError:
    """Return the refusal for a column whose rare values the model would have to list."""
    reason = (
        f"The model would have to name values of {step.name} that fewer than "
        f"{FEWEST_PEOPLE} people hold ({join_names(rare)})."
    )
    return _column_refusal(result, step, reason)


def _column_refusal(result: Result, step: ColumnStep, reason: str) -> UserError:
    return Refusal(
        f"{reason} Stop using the column",
        result.recipe.fix(f"Stop using {step.name}", step.name, used=False),
    )
