"""What an expert would point out about gaps, and about values that may stand for one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from kmeans_core.base.arrays import Mask, sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import counted, listed, percent
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import NumberProfile, Profile, profile
from kmeans_core.prepare.columns import gaps, known_values
from kmeans_core.prepare.defaults.advice import advise_alone
from kmeans_core.prepare.defaults.missing_codes import likely_code
from kmeans_core.prepare.fitting import FILL_FIX, columns_that_cost_rows
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Column, Table

MARKED_DIFFERENCE = 0.5  # standard deviations between the rows left out and those kept
_FEWEST_TO_COMPARE, _MOST_OTHER_COLUMNS = 10, 60


def check_gaps(source: Table, table: Table, recipe: Recipe, progress: Progress) -> Iterator[Notice]:
    """`table` is `source` with the recipe's kinds and missing marks."""
    yield from _marks(source, table, recipe)
    yield from _missing_rows(table, recipe, progress)
    yield from _filled_rows(table, recipe)
    yield from _likely_codes(table, recipe)


def _marks(source: Table, table: Table, recipe: Recipe) -> Iterator[Notice]:
    said: dict[bool, dict[str, str]] = {True: {}, False: {}}
    for choice in (choice for choice in recipe.columns if choice.missing_values):
        before = source.column(choice.name).reread(choice.kind).missing
        matches = table.column(choice.name).missing > before
        if choice.used or not matches:
            said[matches][choice.name] = f"{' and '.join(choice.missing_values)} in {choice.name}"
    if idle := said[False]:
        yield Notice("mark-matches-nothing", f"No cell holds {listed([*idle.values()])}.")
    if marked := said[True]:
        undo = recipe.fix("Use as values", *marked, missing_values=())
        yield Notice("marked-missing", f"Read as missing: {listed([*marked.values()])}.", (undo,))


def _likely_codes(table: Table, recipe: Recipe) -> Iterator[Notice]:
    sample = sample_rows(table.n_rows, 5_000)
    found, marked = [], recipe
    for choice in recipe.used:
        column = table.column(choice.name)
        code = likely_code(known_values(column, sample)) if column.kind == "number" else None
        if code is not None:
            found.append(f"{code} in {choice.name}")
            marks = (*choice.missing_values, str(code))
            marked = marked.with_columns(choice.name, missing_values=marks)
    if found:
        text = f"Far from all other values, and perhaps a code for unknown: {listed(found)}."
        fix = Fix("Treat as missing", "recipe", {"columns": marked.columns})
        yield Notice("code-for-unknown", text, (fix,))


def _filled_rows(table: Table, recipe: Recipe) -> Iterator[Notice]:
    if recipe.missing != "fill":
        return
    if holed := columns_that_cost_rows(table, replace(recipe, missing="skip")):
        rows = np.flatnonzero(_with_gaps(holed))
        names = listed([column.name for column in holed], limit=2)
        text = f"Gaps in {names} were filled in {counted(len(rows), 'row')}, placed by a guess."
        back = Fix("Leave the rows out", "recipe", {"missing": "skip"})
        yield Notice("filled", text, (back,), rows.tolist())


def _with_gaps(columns: list[Column]) -> Mask:
    return reduce(np.logical_or, map(gaps, columns))


def _missing_rows(table: Table, recipe: Recipe, progress: Progress) -> Iterator[Notice]:
    holed = sorted(columns_that_cost_rows(table, recipe), key=lambda column: -column.missing)
    if not holed:
        return
    lost = _with_gaps(holed)
    rows = np.flatnonzero(lost)
    names = listed([column.name for column in holed], limit=2, last="or")
    verbs = ("has", "is") if len(rows) == 1 else ("have", "are")
    text = f"{counted(len(rows), 'row')} {verbs[0]} no {names} and {verbs[1]} left out."
    if difference := _how_lost_rows_differ(table, recipe, lost, progress):
        text += f" They differ from the rest: {difference}."
    yield Notice("left-out-differ" if difference else "left-out", text, (FILL_FIX,), rows.tolist())


def _how_lost_rows_differ(table: Table, recipe: Recipe, lost: Mask, progress: Progress) -> str:
    """Words on the column in which the lost rows stand furthest from the kept ones."""
    if np.count_nonzero(lost) < _FEWEST_TO_COMPARE:
        return ""
    groups = Groups(lost.astype(np.int8), 2)
    sizes = np.bincount(lost, minlength=2)
    unused = [table.column(choice.name) for choice in recipe.columns if not choice.used]
    columns = [table.column(choice.name) for choice in recipe.used]
    columns += filter(_describes_rows, unused[:_MOST_OTHER_COLUMNS])
    differences = [(MARKED_DIFFERENCE, "")]
    for column in columns:
        progress.check()
        found = profile(column, groups)
        # A column that most of either side lacks says little about that side.
        if found and (found.known[:2] >= np.maximum(sizes / 2, _FEWEST_TO_COMPARE)).all():
            size, words = _difference(found)
            if size > 4 / np.sqrt(found.known.min()):  # beyond chance
                differences.append((size, words))
    return max(differences)[1]


def _describes_rows(column: Column) -> bool:
    if column.kind == "category":
        return len(column.categories()[1]) <= 10
    return advise_alone(column).role in ("measurement", "flag")


def _difference(found: Profile) -> tuple[float, str]:
    name, gaps_in_effect = found.column.name, found.effects[1] - found.effects[0]
    if isinstance(found, NumberProfile):
        kept, lost = (found.text(mean) for mean in found.means[:2])
        return float(abs(gaps_in_effect)), f"mean {name} {lost} against {kept}"
    level = int(gaps_in_effect.argmax())
    kept, lost = (percent(share) for share in found.shares[:2, level])
    words = f'{name} is "{found.levels[level]}" in {lost} against {kept}'
    return float(gaps_in_effect[level]), words
