"""Removes from a report whatever would identify a few people in the table.

A value is rare if fewer than `FEWEST_PEOPLE` people hold it, and a cluster is tiny if it has fewer
than that. A report may not reveal which cluster holds a rare value, or what a tiny cluster's rows
are like. Hiding the value's name is not enough, since "No: 99%" tells as much as "Yes: 1%". So
those rows are removed before anything is counted or drawn.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Notice
from kmeans_core.insight.profiles.naming import automatic_names
from kmeans_core.insight.profiles.profile import CategoryProfile, Profile
from kmeans_core.insight.rules.conditions import Condition, OneOf
from kmeans_core.insight.rules.explain import (
    LEAST_PRECISION,
    Explanation,
    Rule,
    RuleNode,
    counted_leaf,
    counted_rule,
)
from kmeans_core.prepare.steps import CategoryStep
from kmeans_core.present.map_axes import ROW_NUMBER, Axis, Space
from kmeans_core.run.result import Result
from kmeans_core.shape.form.recognise import FORM_NOTICE
from kmeans_core.shape.join_notices import ABOUT_JOINED, NONE_MATCH, SOME_MATCH
from kmeans_core.shape.mentions import with_values_replaced
from kmeans_core.shape.steps.spread import NEW_VALUES
from kmeans_core.store.privacy.masked_levels import names_without, rare_levels
from kmeans_core.store.privacy.people import (
    FEWEST_PEOPLE,
    WITHHELD,
    people_among,
    people_in_working_rows,
    shared_range,
    tiny_clusters,
)
from kmeans_core.store.privacy.typed_values import (
    telling_in_column,
    telling_in_steps,
    telling_open_ends,
)
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.vocabulary.names import may_name_personal_details

MOST_SHARED_LEVELS = 20
# The notices that quote typed values or ids, and so are kept out of reports.
_QUOTING_NOTICES = (
    NEW_VALUES,
    "marked-missing",
    "value-not-found",
    "ticks",
    SOME_MATCH,
    NONE_MATCH,
    ABOUT_JOINED,
    FORM_NOTICE,
)
# Up to this many capitalised values, such as "North America", are not taken for people's names.
_FEW_REGIONS = 7
_LIKE_A_NAME = re.compile(r"[A-ZÀ-Þ][\w'’.-]*(,? [A-ZÀ-Þ][\w'’.-]*){1,2}")


def _is_few(count: int | np.integer) -> bool:
    return bool(0 < count < FEWEST_PEOPLE)


def private_profile(found: Profile, result: Result) -> Profile | None:
    """Return the profile without figures that rest on a few people, or None if none remain.

    Those rows are also removed from "All rows", or their figures could be found by subtraction.
    """
    column = found.column
    is_known = column.levels()[0] >= 0 if column.numbers is None else ~np.isnan(column.numbers)
    people = people_in_working_rows(result, np.where(is_known, result.labels, -1), result.k)
    few = np.minimum(people, found.known[:-1]) < FEWEST_PEOPLE
    if isinstance(found, CategoryProfile):
        return _private_shares(found, few, result)
    if _nearly_constant(np.where(result.labels >= 0, numbers_of(column), np.nan), result):
        return None
    known = np.append(found.known[:-1] * ~few, found.known[:-1] @ ~few)
    means = np.where(few, np.nan, found.means[:-1])
    masses = np.append(found.masses[:-1] * ~few, found.masses[:-1] @ ~few)
    whole = np.nansum(means * masses[:-1]) / masses[-1] if masses[-1] else np.nan
    effects = found.effects * (known > 0)
    return replace(
        found, known=known, means=np.append(means, whole), effects=effects, masses=masses
    )


def with_private_names(result: Result, used: Sequence[Profile]) -> Result:
    """Return the result with automatic names that reveal no tiny cluster or rare value."""
    steps = (step for step in result.model.preparation.steps if isinstance(step, CategoryStep))
    rare = {step.name: levels for step in steps if (levels := rare_levels(result, step))}
    names = dict(enumerate(names_without(result, rare))) if rare else {}
    screened = ((found, private_profile(found, result)) for found in used)
    pairs = [(found, private) for found, private in screened if private]
    if len(pairs) < len(used) or any((a.known != b.known).any() for a, b in pairs):
        shown = [_nameable(found, private, rare) for found, private in pairs]
        safe, own = (automatic_names(some, result.k) for some in (shown, used))
        # Replace the cluster names only if they may rest on a hidden column, so that names saved
        # earlier are otherwise kept.
        if len(pairs) < len(used) or safe != own:
            names = dict(enumerate(safe))
    names |= dict.fromkeys(np.flatnonzero(tiny_clusters(result)).tolist(), "A few outlying rows")
    return result.renamed({**names, **result.given_names})


def _nameable(found: Profile, private: Profile, rare: Mapping[str, set[str]]) -> Profile:
    """Return the profile with hidden clusters and rare levels counted as 0, which names skip."""
    if isinstance(found, CategoryProfile):
        hidden = rare.get(found.column.name, set())
        found = replace(found, counts=found.counts * [v not in hidden for v in found.levels])
    return replace(found, known=private.known)


def with_private_recipe(result: Result) -> Result:
    """Return the result with rare values masked in its settings, which can no longer be run."""

    def masked(name: str, typed: tuple[str, ...]) -> tuple[str, ...]:
        telling = telling_in_column(result, name, typed)
        # Number the placeholders, because the levels of an order must be distinct.
        stand_ins = {word: f"(rare value {n})" for n, word in enumerate(telling, 1)}
        return tuple(stand_ins.get(word, word) for word in typed)

    recipe, in_steps = result.recipe, {value for _, value in telling_in_steps(result)}
    steps = tuple(with_values_replaced(step, in_steps, WITHHELD) for step in recipe.steps)
    columns = tuple(
        replace(c, missing_values=masked(c.name, c.missing_values), order=masked(c.name, c.order))
        for c in recipe.columns
    )
    return replace(result, recipe=replace(recipe, steps=steps, columns=columns))


def private_notices(result: Result) -> list[Notice]:
    """Return the result's notices, except those that may quote the values of a few people."""
    quoting = _QUOTING_NOTICES + ("open-ends",) * any(telling_open_ends(result))
    about_many = (n for n in result.notices if not _is_few(people_among(result, n.rows)))
    return [notice for notice in about_many if notice.name not in quoting]


def _private_shares(found: CategoryProfile, few: Mask, result: Result) -> CategoryProfile | None:
    """Return the profile with its rare levels pooled, or None if too few levels remain.

    A pool that is still rare joins the smallest common level. Dropping its rows instead would show,
    from the counts, which clusters they are in.
    """
    held = found.counts[:-1][~few].sum(axis=0)
    of_few = _levels_of_few(result, found.column)
    rare = (held < FEWEST_PEOPLE) | np.array([level in of_few for level in found.levels], bool)
    common = np.flatnonzero(~rare)
    levels = [found.levels[place] for place in common]
    pool = len(levels)
    codes, names = found.column.categories()
    pooled = set(compress(found.levels, rare))
    in_pool = np.array([*(name in pooled for name in names), False])[codes]
    in_pool &= np.append(~few, False)[result.labels]
    if people_among(result, in_pool) >= FEWEST_PEOPLE and found.outcome is None:
        levels.append("rare values")
    elif held[rare].any() and levels:
        pool = int(held[common].argmin())
        levels[pool] += " or a rare value"
    if len(levels) < min(2, len(found.levels)):
        return None

    def shown(table: np.ndarray) -> np.ndarray:
        table = table[:-1] * ~few[:, None]
        kept = np.column_stack([table[:, common], np.zeros(len(table), table.dtype)])
        kept[:, pool] += table[:, rare].sum(axis=1)
        return np.vstack([kept, kept.sum(axis=0)])[:, : len(levels)]

    counts, masses = shown(found.counts), shown(found.masses)
    found = replace(found, counts=counts, masses=masses, squares=shown(found.squares))
    return replace(found, known=counts.sum(axis=1), levels=(*levels,))


def _levels_of_few(result: Result, column: Column) -> set[str]:
    """Return the levels that only a few of the clustered people hold."""
    codes, levels = column.categories()
    counts = people_in_working_rows(result, np.where(result.labels >= 0, codes, -1), len(levels))
    return {levels[place] for place in np.flatnonzero(counts < FEWEST_PEOPLE)}


def _nearly_constant(values: Floats, result: Result) -> bool:
    """Return whether all but a few people share one value, so that means would locate those few."""
    if not (is_known := ~np.isnan(values)).any():
        return False
    usual = np.quantile(values[is_known], 0.5, method="higher")
    return _is_few(people_among(result, is_known & (values != usual)))


def may_name_people(found: Profile) -> bool:
    """Return whether a category may hold people's names or addresses.

    A report shows such a column only if the user clustered on it.
    """
    if not isinstance(found, CategoryProfile) or found.outcome is not None:
        return False
    like_names = sum(bool(_LIKE_A_NAME.fullmatch(level)) for level in found.levels)
    return (
        len(found.levels) > MOST_SHARED_LEVELS
        or found.column.kind == "text"
        or found.counts[-1].max() < FEWEST_PEOPLE
        or may_name_personal_details(found.column.name)
        or like_names > max(_FEW_REGIONS, 0.8 * len(found.levels))
        or any("@" in level for level in found.levels)
    )


def private_explanation(explanation: Explanation, result: Result) -> Explanation:
    """Return the tree and rules without conditions that single out a few rows, recounted."""
    labels, clustered = result.labels, np.flatnonzero(result.labels >= 0)

    def tree(node: RuleNode, rows: Ints) -> RuleNode:
        weights = result.groups.weights
        leaf = counted_leaf(labels[rows], None if weights is None else weights[rows])
        if node.question is None or node.yes is None or node.no is None:
            return leaf
        question = _private_condition(node.question, result)
        holds = (question or node.question).holds(rows)
        yes, no = rows[holds], rows[~holds]
        if (
            question is None
            or min(people_among(result, yes), people_among(result, no)) < FEWEST_PEOPLE
        ):
            return tree(node.yes if len(yes) > len(no) else node.no, rows)
        return replace(leaf, question=question, yes=tree(node.yes, yes), no=tree(node.no, no))

    def rules(cluster: int, own: Sequence[Rule]) -> Iterable[Rule]:
        shown = ((_private_condition(c, result) for c in rule.conditions) for rule in own)
        for path in dict.fromkeys(tuple(filter(None, conditions)) for conditions in shown):
            rule = counted_rule(path, cluster, labels, result.groups.weights) if path else None
            hits = np.flatnonzero(labels == cluster)
            for condition in path:
                hits = hits[condition.holds(hits)]
            is_shared = people_among(result, hits) >= FEWEST_PEOPLE
            if rule and is_shared and rule.precision > LEAST_PRECISION:
                yield rule

    tiny = tiny_clusters(result)
    shown = tuple(
        () if tiny[c] else tuple(rules(c, own)) for c, own in enumerate(explanation.rules)
    )
    return Explanation(tree(explanation.tree, clustered), shown)


def _private_condition(condition: Condition, result: Result) -> Condition | None:
    """Return the condition without rare levels, or None if it singles out a few rows."""
    clustered = np.flatnonzero(result.labels >= 0)
    if isinstance(condition, OneOf):
        codes = np.where(result.labels >= 0, condition.feature.values, -1).astype(np.intp)
        counts = people_in_working_rows(result, codes, max(codes.max(), *condition.codes) + 1)
        common = (code for code in condition.codes if counts[code] >= FEWEST_PEOPLE)
        condition = replace(condition, codes=tuple(common))
    holds = condition.holds(clustered)
    fewest = min(people_among(result, clustered[side]) for side in (holds, ~holds))
    return condition if fewest >= FEWEST_PEOPLE else None


def private_axes(result: Result, view: ViewState, shown: Sequence[Profile]) -> tuple[Axis, Axis]:
    """Return the map's axes, with the dots hidden that stand out by a rare value.

    If an axis is a column that is not among the `shown` profiles, principal components are used.
    """
    space, names = Space.of(result), {found.column.name for found in shown}
    keys = list(space.chosen_axes(view))
    if any(isinstance(key, str) and key not in names for key in keys):
        keys = list(space.overview_axes)
    x, y = (_shuffled(result) if key == ROW_NUMBER else space.axis(key) for key in keys)

    few_left_out = _is_few(people_among(result, result.labels < 0))
    hidden = np.append(tiny_clusters(result), few_left_out)[result.labels]
    for column in filter(None, (x.column, y.column)):
        hidden |= _holds_rare_value(result, column)
    # A component axis mixes all clustered columns, so check each for rare values.
    if x.column is None or y.column is None:
        for name in result.model.preparation.spans:
            rare = _holds_rare_value(result, result.table.column(name))
            # Hide the dots with rare values only if they are few. Among many rare values, a dot's
            # position does not reveal which one it has.
            hidden |= rare & _is_few(people_among(result, rare))
    for axis in (x, y):
        hidden |= _far_out(result, np.where(hidden, np.nan, axis.values))
    return _without(result, x, hidden), _without(result, y, hidden)


def _shuffled(result: Result) -> Axis:
    """Return an axis of random positions, to replace row numbers that would identify the dots."""
    # Shuffle without the run's seed: the report prints it, so the shuffle could be undone.
    order = np.random.default_rng().permutation(result.table.n_rows)
    return Axis("Rows, in random order", order.astype(np.float64) + 1)


def _holds_rare_value(result: Result, column: Column) -> Mask:
    """Return a mask of the rows with a rare level, or a rare value of a flag or rating."""
    if column.numbers is None:
        codes, levels = column.levels()
        counts = people_in_working_rows(result, codes, len(levels))
        return np.append(counts < FEWEST_PEOPLE, False)[codes]
    values, rare = column.numbers, np.zeros(len(column.numbers), bool)
    # A column with many distinct values is a measurement, in which no value counts as rare.
    if len(np.unique(values[:1_000])) > MOST_SHARED_LEVELS:
        return rare
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    is_rare = people_in_working_rows(result, codes, len(distinct)) < FEWEST_PEOPLE
    mostly_common = counts[is_rare].sum() < len(values) / 2
    return np.isin(values, distinct[is_rare]) if mostly_common else rare


def _far_out(result: Result, values: Floats) -> Mask:
    """Return a mask of the few values that lie beyond the rest by over half of the rest's range."""
    if (ends := shared_range(result, values)) is None:
        return np.zeros(len(values), bool)
    low, high = ends
    return np.abs(values - (low + high) / 2) > high - low


def _without(result: Result, axis: Axis, hidden: Mask) -> Axis:
    axis = replace(axis, values=np.where(hidden, np.nan, axis.values))
    if axis.column is None or not axis.levels:
        return axis
    # Remove rare levels from the axis. An empty position would reveal where their names sort.
    codes = axis.column.categories()[0]
    common = people_in_working_rows(result, codes, len(axis.levels)) >= FEWEST_PEOPLE
    levels = tuple(level for level, shown in zip(axis.levels, common, strict=True) if shown)
    return replace(axis, values=axis.values - np.cumsum(~common)[codes], levels=levels)
