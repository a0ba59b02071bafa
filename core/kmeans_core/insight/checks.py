"""The things that an expert would point out about a run, each with its remedy."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.insight.groups import Groups
from kmeans_core.insight.profiles import NumberProfile, profile
from kmeans_core.notices import Fix, Notice
from kmeans_core.prepare.columns import gaps, numbers_of
from kmeans_core.prepare.fitting import FILL_FIX, columns_that_cost_rows
from kmeans_core.prepare.preparation import NumberStep, Preparation, Prepared
from kmeans_core.progress import Progress
from kmeans_core.recipe import Recipe
from kmeans_core.tables.table import Table
from kmeans_core.wording import counted, listed

STRONG_CORRELATION = 0.85
MARKED_DIFFERENCE = 0.5  # standard deviations between the rows left out and those kept
HANDFUL = 10
_USUAL_CODES = {0, -1, *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(1, 8))}
_CORRELATION_CELLS = 2_000_000


def check_clusters(
    recipe: Recipe, prepared: Prepared, labels: Ints, sizes: tuple[int, ...]
) -> Iterator[Notice]:
    """Clusters that are just a handful of outliers. `sizes` fall."""
    total = len(labels)
    most = min(max(HANDFUL, total // 10_000), total // 50, sizes[0] // 20)
    tiny = [cluster for cluster, size in enumerate(sizes) if size <= most]
    if not tiny:
        return
    rows = prepared.rows[labels >= tiny[0]].tolist()
    numbers = listed([str(cluster + 1) for cluster in tiny])
    subject = f"Cluster {numbers} is" if len(tiny) == 1 else f"Clusters {numbers} are"
    text = f"{subject} just {counted(len(rows), 'outlying row')}, not a group to act on."
    excluded = tuple(sorted([*recipe.excluded_rows, *rows]))
    fix = Fix("Leave them out", "recipe", {"excluded_rows": excluded})
    yield Notice("outlier-cluster", text, (fix,), rows)


def check_preparation(
    table: Table, recipe: Recipe, preparation: Preparation, prepared: Prepared, progress: Progress
) -> Iterator[Notice]:
    yield from _missing_rows(table, recipe, progress)
    yield from _codes_for_unknown(table, recipe)
    if rows := recipe.excluded_rows:
        back = Fix("Bring them back", "recipe", {"excluded_rows": ()})
        yield Notice(
            "set-aside", f"Set aside as outliers: {counted(len(rows), 'row')}.", (back,), rows
        )
    if recipe.distance == "plain" and not recipe.is_mixture:
        yield from _correlated_columns(recipe, preparation, prepared)
    if recipe.why_no_weights and any(choice.weight != 1 for choice in recipe.used):
        yield Notice("weights-ignored", f"Your weights are not used. {recipe.why_no_weights}")


def correlations(preparation: Preparation, prepared: Prepared) -> tuple[list[str], Floats]:
    """The used number columns, and their correlations as the fit sees them, on a sample."""
    names = [step.name for step in preparation.steps if isinstance(step, NumberStep)]
    rows = sample_rows(len(prepared.rows), min(20_000, _CORRELATION_CELLS // (len(names) + 1)))
    sample = prepared.points[np.ix_(rows, [preparation.spans[name].start for name in names])]
    sample -= sample.mean(axis=0)
    lengths = np.linalg.norm(sample, axis=0)
    sample /= np.where(lengths > 0, lengths, 1)
    return names, np.clip(sample.T @ sample, -1, 1)


def _correlated_columns(
    recipe: Recipe, preparation: Preparation, prepared: Prepared
) -> Iterator[Notice]:
    if len(prepared.rows) < 20:  # so few rows correlate by chance
        return
    names, matrix = correlations(preparation, prepared)
    sizes = np.abs(np.triu(matrix, 1))
    pairs = int((sizes >= STRONG_CORRELATION).sum())
    if not pairs:
        return
    first, second = np.unravel_index(sizes.argmax(), sizes.shape)
    others = f" The same goes for {counted(pairs - 1, 'more pair')}." if pairs > 1 else ""
    text = (
        f"{names[first]} and {names[second]} move together (correlation "
        f"{matrix[first, second]:.2f}), so what they share counts twice.{others}"
    )
    without = recipe.with_columns(names[second], used=False).columns
    fixes = (
        Fix("Decorrelate", "recipe", {"distance": "decorrelated"}),
        Fix(f"Drop {names[second]}", "recipe", {"columns": without}),
        Fix("Heat map", "action", {"name": "correlations"}),
    )
    yield Notice("correlated", text, fixes)


def _codes_for_unknown(table: Table, recipe: Recipe) -> Iterator[Notice]:
    """A blood pressure of 0 or an age of 999, which would make a cluster of its own."""
    sample = sample_rows(table.n_rows, 5_000)
    found, marked = [], recipe
    for choice in recipe.used:
        column = table.column(choice.name)
        if column.kind == "number" and (code := _code_for_unknown(numbers_of(column)[sample])):
            found.append(f"{code} in {choice.name}")
            marked = marked.with_columns(choice.name, missing_values=(*choice.missing_values, code))
    if found:
        text = f"{listed(found)}: far from all other values, and perhaps a code for unknown."
        fix = Fix("Treat as missing", "recipe", {"columns": marked.columns})
        yield Notice("code-for-unknown", text, (fix,))


def _code_for_unknown(values: Floats) -> str | None:
    values = values[~np.isnan(values)]
    for code in _USUAL_CODES & {values.min(initial=np.inf), values.max(initial=-np.inf)}:
        rest = values[values != code]
        if len(values) - len(rest) < 3 or len(np.unique(rest)) < 20:
            continue
        spread = rest.std()
        if abs(rest.mean() - code) > 3.5 * spread and np.abs(rest - code).min() > spread:
            return f"{code:.0f}"
    return None


def _missing_rows(table: Table, recipe: Recipe, progress: Progress) -> Iterator[Notice]:
    holed = sorted(columns_that_cost_rows(table, recipe), key=lambda column: -column.missing)
    if not holed:
        return
    lost = np.zeros(table.n_rows, bool)
    for column in holed:
        lost |= gaps(column)
    rows = np.flatnonzero(lost)
    names = listed([column.name for column in holed], limit=2, last="or")
    verbs = ("has", "is") if len(rows) == 1 else ("have", "are")
    text = f"{counted(len(rows), 'row')} {verbs[0]} no {names} and {verbs[1]} left out."
    if difference := _how_lost_rows_differ(table, recipe, lost.astype(np.int8), progress):
        yield Notice("left-out-differ", f"{text} {difference}", (FILL_FIX,), rows.tolist())
    else:
        yield Notice("left-out", text, (FILL_FIX,), rows.tolist())


def _how_lost_rows_differ(table: Table, recipe: Recipe, lost: Ints, progress: Progress) -> str:
    """A sentence on the used column in which the lost rows stand furthest from the kept ones."""
    largest, sentence, groups = MARKED_DIFFERENCE, "", Groups(lost, 2)
    for choice in recipe.used:
        progress.check()
        found = profile(table.column(choice.name), groups)
        if not isinstance(found, NumberProfile) or found.known.min() < HANDFUL:
            continue
        difference = abs(found.effects[1] - found.effects[0])
        beyond_chance = difference > 4 / np.sqrt(found.known.min())
        if difference > largest and beyond_chance:
            kept, left_out = (found.text(mean) for mean in found.means[:2])
            largest = difference
            sentence = f"They differ from the rest: mean {choice.name} {left_out} against {kept}."
    return sentence
