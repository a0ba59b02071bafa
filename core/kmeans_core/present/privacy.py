"""Keeps single people out of a report, which goes to someone who may not see the table.

A value is rare when fewer than `FEWEST_ROWS` rows hold it, and a cluster is tiny when it has fewer
rows than that. Nothing in a report may tell which cluster holds a rare value, or what the rows of
a tiny cluster are like. Hiding the value's name is not enough, since "No: 99%" tells as much as
"Yes: 1%". So the rows concerned are taken out before anything is counted or drawn.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Notice
from kmeans_core.insight.profiles.naming import automatic_names
from kmeans_core.insight.profiles.profile import CategoryProfile, Profile
from kmeans_core.insight.rules.conditions import Condition, OneOf
from kmeans_core.insight.rules.explain import (
    LEAST_PRECISION,
    Explanation,
    Node,
    Rule,
    counted_leaf,
    counted_rule,
)
from kmeans_core.present.map_axes import ROW_NUMBER, Axis, Space
from kmeans_core.run.result import Result
from kmeans_core.shape.mentions import with_values_replaced
from kmeans_core.store.typed_values import (
    FEWEST_ROWS,
    WITHHELD,
    telling_in_column,
    telling_in_steps,
)
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.vocabulary.folding import words_in
from kmeans_core.vocabulary.people import NAME_ENDINGS, PEOPLE

MOST_LEVELS = 20
_QUOTING_NOTICES = ("marked-missing", "value-not-found")  # the methods give the marks and steps
_FEW_REGIONS = 7  # up to this many values like "North America" are not taken for people's names
_LIKE_A_NAME = re.compile(r"[A-ZÀ-Þ][\w'’.-]*(,? [A-ZÀ-Þ][\w'’.-]*){1,2}")


def _is_few(count: int | np.integer) -> bool:
    return bool(0 < count < FEWEST_ROWS)


def _is_tiny(result: Result) -> Mask:
    return np.array(result.sizes) < FEWEST_ROWS


# Profiles and names


def discreet(found: Profile, result: Result) -> Profile | None:
    """Without the figures of a few rows. None where the column has nothing else to show.

    "All rows" leaves those rows out too, or their figures would follow by subtraction.
    """
    few = found.known[:-1] < FEWEST_ROWS
    if isinstance(found, CategoryProfile):
        return _discreet_shares(found, few)
    if _nearly_constant(numbers_of(found.column)[result.labels >= 0]):
        return None
    known = np.append(found.known[:-1] * ~few, found.known[:-1] @ ~few)
    means = np.where(few, np.nan, found.means[:-1])
    masses = np.append(found.masses[:-1] * ~few, found.masses[:-1] @ ~few)
    whole = np.nansum(means * masses[:-1]) / masses[-1] if masses[-1] else np.nan
    effects = found.effects * (known > 0)
    return replace(
        found, known=known, means=np.append(means, whole), effects=effects, masses=masses
    )


def with_discreet_names(result: Result, used: Sequence[Profile]) -> Result:
    """Automatic names that describe no tiny cluster, and use no column that is withheld."""
    shown = [found for found in used if discreet(found, result)]
    names = dict(enumerate(automatic_names(shown, result.k))) if len(shown) < len(used) else {}
    names |= dict.fromkeys(np.flatnonzero(_is_tiny(result)).tolist(), "A few outlying rows")
    return result.renamed({**names, **result.given_names})


def with_discreet_recipe(result: Result) -> Result:
    """Its recipe names no person or rare value. It describes the run, and no longer repeats it."""

    def masked(name: str, typed: tuple[str, ...]) -> tuple[str, ...]:
        telling = telling_in_column(result, name, typed)
        # Numbered, since the steps of an order must differ.
        stand_ins = {word: f"(rare value {n})" for n, word in enumerate(telling, 1)}
        return tuple(stand_ins.get(word, word) for word in typed)

    recipe, in_steps = result.recipe, {value for _, value in telling_in_steps(result)}
    steps = tuple(with_values_replaced(step, in_steps, WITHHELD) for step in recipe.steps)
    columns = tuple(
        replace(c, missing_values=masked(c.name, c.missing_values), order=masked(c.name, c.order))
        for c in recipe.columns
    )
    return replace(result, recipe=replace(recipe, steps=steps, columns=columns))


def discreet_notices(result: Result) -> list[Notice]:
    """Without those that may quote the values of a few rows."""
    about_many = (notice for notice in result.notices if not _is_few(len(notice.rows)))
    return [notice for notice in about_many if notice.name not in _QUOTING_NOTICES]


def _discreet_shares(found: CategoryProfile, few: Mask) -> CategoryProfile | None:
    """Rare levels are pooled. A pool that is rare itself joins the smallest common level.

    Left out, its rows would be missing from their cluster's counts, and so be placed after all.
    """
    held = found.counts[:-1][~few].sum(axis=0)
    common = np.flatnonzero(held >= FEWEST_ROWS)
    rare, levels = held < FEWEST_ROWS, [found.levels[place] for place in common]
    pool = len(levels)
    if held[rare].sum() >= FEWEST_ROWS and found.outcome is None:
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


def _nearly_constant(values: Floats) -> bool:
    """Whether all but a few rows have one value, so that a mean tells where those few are."""
    values = values[~np.isnan(values)]
    # If so, that value is the majority, and therefore the median, of any nine rows.
    first = np.sort(values[: 2 * FEWEST_ROWS - 1])
    return bool(len(values)) and _is_few(np.count_nonzero(values != first[len(first) // 2]))


def may_name_people(found: Profile) -> bool:
    """Such a column is shown only if the user chose to cluster on it."""
    if not isinstance(found, CategoryProfile) or found.outcome is not None:
        return False
    last_word = "".join(words_in(found.column.name)[-1:])
    like_names = sum(bool(_LIKE_A_NAME.fullmatch(level)) for level in found.levels)
    return (
        len(found.levels) > MOST_LEVELS
        or found.column.kind == "text"
        or found.counts[-1].max() < FEWEST_ROWS
        or last_word in PEOPLE
        or last_word.endswith(NAME_ENDINGS)
        or like_names > max(_FEW_REGIONS, 0.8 * len(found.levels))
        or any("@" in level for level in found.levels)
    )


# Rules


def discreet_explanation(explanation: Explanation, result: Result) -> Explanation:
    """Without the questions that set a few rows apart. What remains is counted again."""
    labels, clustered = result.labels, np.flatnonzero(result.labels >= 0)

    def tree(node: Node, rows: Ints) -> Node:
        leaf = counted_leaf(labels[rows])
        if node.question is None or node.yes is None or node.no is None:
            return leaf
        question = _discreet_condition(node.question, clustered)
        holds = (question or node.question).holds(rows)
        yes, no = rows[holds], rows[~holds]
        if question is None or min(len(yes), len(no)) < FEWEST_ROWS:
            return tree(node.yes if len(yes) > len(no) else node.no, rows)
        return replace(leaf, question=question, yes=tree(node.yes, yes), no=tree(node.no, no))

    def rules(cluster: int, own: Sequence[Rule]) -> Iterable[Rule]:
        shown = ((_discreet_condition(c, clustered) for c in rule.conditions) for rule in own)
        for path in dict.fromkeys(tuple(filter(None, conditions)) for conditions in shown):
            rule = counted_rule(path, cluster, labels, result.groups.weights) if path else None
            if rule and rule.hits >= FEWEST_ROWS and rule.precision > LEAST_PRECISION:
                yield rule

    shown = tuple(tuple(rules(cluster, own)) for cluster, own in enumerate(explanation.rules))
    return Explanation(tree(explanation.tree, clustered), shown)


def _discreet_condition(condition: Condition, clustered: Ints) -> Condition | None:
    """It names no rare level, and is None if only a few rows would answer it the other way."""
    if isinstance(condition, OneOf):
        codes = condition.feature.values[clustered]
        common = (c for c in condition.codes if np.count_nonzero(codes == c) >= FEWEST_ROWS)
        condition = replace(condition, codes=tuple(common))
    yes = np.count_nonzero(condition.holds(clustered))
    return condition if min(yes, len(clustered) - yes) >= FEWEST_ROWS else None


# The map


def discreet_axes(result: Result, view: ViewState, shown: Sequence[Profile]) -> tuple[Axis, Axis]:
    """The map's axes, without the dots that stand out by a rare value.

    `shown` are the profiles in the report. Any other column gives way to an overview.
    """
    space, names = Space.of(result), {found.column.name for found in shown}
    keys = list(space.chosen_axes(view))
    if any(isinstance(key, str) and key not in names for key in keys):
        keys = list(space.overview_axes)
    x, y = (_shuffled(result) if key == ROW_NUMBER else space.axis(key) for key in keys)

    few_left_out = _is_few(result.table.n_rows - result.rows_used)
    hidden = np.append(_is_tiny(result), few_left_out)[result.labels]
    for column in filter(None, (x.column, y.column)):
        hidden |= _holds_rare_value(column)
    if x.column is None or y.column is None:  # an overview is made of all the used columns
        for name in result.model.preparation.spans:
            rare = _holds_rare_value(result.table.column(name))
            # Where many rows hold rare values, a dot's place does not tell which one it holds.
            hidden |= rare & _is_few(np.count_nonzero(rare))
    for axis in (x, y):
        hidden |= _far_out(np.where(hidden, np.nan, axis.values))
    return _without(x, hidden), _without(y, hidden)


def _shuffled(result: Result) -> Axis:
    """In place of the row number, which would say whose each dot is."""
    # The order must not follow from the seed, which the report prints.
    order = np.random.default_rng().permutation(result.table.n_rows)
    return Axis("Rows, in random order", order.astype(np.float64) + 1)


def _holds_rare_value(column: Column) -> Mask:
    """For categories, and for numbers with few values, such as flags and ratings."""
    if column.numbers is None:
        codes = column.categories()[0]
        return (codes >= 0) & (np.bincount(codes + 1)[codes + 1] < FEWEST_ROWS)
    values, rare = column.numbers, np.zeros(len(column.numbers), bool)
    if len(np.unique(values[:1_000])) > MOST_LEVELS:  # spares most columns the sort below
        return rare
    distinct, counts = np.unique(values, return_counts=True)
    is_rare = counts < FEWEST_ROWS
    mostly_common = counts[is_rare].sum() < len(values) / 2
    return np.isin(values, distinct[is_rare]) if mostly_common else rare


def _far_out(values: Floats) -> Mask:
    """The few outermost dots, if they lie apart from the rest by over half of the rest's range."""
    known = values[~np.isnan(values)]
    if len(known) < 2 * FEWEST_ROWS:
        return np.zeros(len(values), bool)
    ends = [FEWEST_ROWS - 1, len(known) - FEWEST_ROWS]
    low, high = np.partition(known, ends)[ends]
    return np.abs(values - (low + high) / 2) > high - low


def _without(axis: Axis, hidden: Mask) -> Axis:
    axis = replace(axis, values=np.where(hidden, np.nan, axis.values))
    if axis.column is None or not axis.levels:
        return axis
    # A rare level gets no slot, since an empty one would show where it sorts among the others.
    codes = axis.column.categories()[0]
    common = np.bincount(codes + 1, minlength=len(axis.levels) + 1)[1:] >= FEWEST_ROWS
    levels = tuple(level for level, shown in zip(axis.levels, common, strict=True) if shown)
    return replace(axis, values=axis.values - np.cumsum(~common)[codes], levels=levels)
