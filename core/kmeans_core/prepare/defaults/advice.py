"""The set-up that an expert would start from, with the reason for each choice."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import listed, percent
from kmeans_core.prepare.columns import known_values
from kmeans_core.prepare.defaults.missing_codes import codes_on_a_scale, likely_code
from kmeans_core.prepare.defaults.roles import Role, added_by_export, role_of
from kmeans_core.prepare.defaults.tails import transform_for
from kmeans_core.recipe.recipe import ColumnChoice, Recipe, Transform
from kmeans_core.tables.table import Column, Table, numbers_of

SAMPLE_ROWS = 20_000
MOST_MISSING, MOST_FILLED = 0.2, 0.4
LEAST_ROWS_KEPT = 2 / 3

_REASONS = {
    "category": "It holds categories. Tick it to cluster on it; otherwise it describes clusters.",
    "date": "It holds dates, which say when and not what.",
    "text": "It holds free text or ids.",
    "measurement": "It is a measurement or a count.",
    "flag": "It holds a yes/no flag or one of two codes, and would split the rows by itself.",
    "label": "It looks like a class label: its numbers are names, not amounts.",
    "outcome": "It looks like an outcome, which tests the clusters only if it had no say in them.",
    "year": "It holds years, which say when and not what.",
    "time": "It is a date or a time of day, written as a number.",
    "survey": "It describes how the survey was sampled, not who answered.",
    "code": "It looks like a code: its numbers are names, not amounts.",
    "id": "It looks like an id: near numbers do not mean similar rows.",
}
NAMING_ROLES = ("id", "code")
ROLES_WITHOUT_A_MEAN = (*NAMING_ROLES, "survey")


@dataclass(frozen=True)
class Advice:
    """The default for one column, and why."""

    use: bool
    use_reason: str
    role: Role | None = None  # of a number column that varies
    transform: Transform = "none"
    transform_reason: str = ""
    missing_values: tuple[str, ...] = ()
    fillable: bool = False  # left out for its gaps, yet known well enough to fill them


def advise(table: Table, progress: Progress = SILENT) -> dict[str, Advice]:
    """Advice for every column, by name."""
    sample = sample_rows(table.n_rows, SAMPLE_ROWS)
    advice = {}
    for index, column in enumerate(table.columns):
        progress.report("Looking at the columns", index / len(table.columns))
        advice[column.name] = advise_alone(column, sample)

    def chosen() -> list[Column]:
        used = (column for column in table.columns if advice[column.name].use)
        return [column.reread(None, advice[column.name].missing_values) for column in used]

    for name, reason in _copies(chosen(), sample).items():
        advice[name] = replace(advice[name], use=False, use_reason=reason)
    for name, reason in _too_sparse(chosen(), table.n_rows).items():
        fillable = table.column(name).missing <= MOST_FILLED * table.n_rows
        advice[name] = replace(advice[name], use=False, use_reason=reason, fillable=fillable)
    if not chosen():
        varying = [name for name, entry in advice.items() if entry.role]
        reason = "No column is clearly a measurement, so the number columns that vary are used."
        for name in [name for name in varying if advice[name].role not in NAMING_ROLES] or varying:
            advice[name] = replace(advice[name], use=True, use_reason=reason)
    return advice


def advise_alone(column: Column, sample: Ints | None = None) -> Advice:
    """Without regard to the other columns."""
    if added_by_export(column.name):
        return Advice(False, "It holds the result of an earlier clustering.")
    if column.kind != "number":
        return Advice(False, _REASONS[column.kind])
    n_rows = len(column.cells)
    if column.missing == n_rows:
        return Advice(False, "It is empty.")
    values = known_values(column, sample_rows(n_rows, SAMPLE_ROWS) if sample is None else sample)
    if len(values) < 2 or values.min() == values.max():
        values = known_values(column)  # a sample can miss the few rows that differ
    if values.min() == values.max():
        return Advice(False, "It has the same value in every row.")
    codes = codes_on_a_scale(values)
    values = values[~np.isin(values, [float(code) for code in codes])]
    role = role_of(column.name, values, n_rows - column.missing)
    if role != "measurement":
        return Advice(False, _REASONS[role], role)
    return Advice(True, _REASONS[role], role, *transform_for(_without_likely_code(values)), codes)


def default_recipe(advice: dict[str, Advice]) -> Recipe:
    return Recipe(
        tuple(
            ColumnChoice(name, entry.use, entry.transform, missing_values=entry.missing_values)
            for name, entry in advice.items()
        )
    )


def carried_over(recipe: Recipe, advice: dict[str, Advice], defaults: Recipe) -> Recipe:
    """The `defaults` of a table that was read again, with what the user changed in `recipe`."""
    untouched = set(default_recipe(advice).columns)
    changed = {choice.name: choice for choice in recipe.columns if choice not in untouched}
    columns = tuple(changed.get(choice.name, choice) for choice in defaults.columns)
    return replace(recipe, columns=columns, excluded_rows=())


def check_defaults(advice: dict[str, Advice], recipe: Recipe) -> Iterator[Notice]:
    """Speaks up where gaps cost half of the measurements, until the user has chosen columns."""
    sparse = [name for name, entry in advice.items() if entry.fillable]
    used = [choice.name for choice in recipe.used]
    if len(sparse) >= len(used) > 0 and used == [
        name for name, entry in advice.items() if entry.use
    ]:
        changes = {"columns": recipe.with_columns(*sparse, used=True).columns, "missing": "fill"}
        fix = Fix("Use and fill", "recipe", changes)
        yield Notice("sparse-columns", f"Not used, for having many gaps: {listed(sparse)}.", (fix,))


def _without_likely_code(values: Floats) -> Floats:
    code = likely_code(values)
    return values if code is None else values[values != code]


def _copies(columns: list[Column], sample: Ints) -> dict[str, str]:
    reasons = {}
    originals: dict[int, Column] = {}
    for column in columns:
        first = originals.setdefault(hash(numbers_of(column)[sample].tobytes()), column)
        if first is not column and np.array_equal(
            numbers_of(first), numbers_of(column), equal_nan=True
        ):
            reasons[column.name] = f"It is an exact copy of {first.name}, and would count twice."
    return reasons


def _too_sparse(columns: list[Column], n_rows: int) -> dict[str, str]:
    """The columns whose gaps would cost too many rows. The fullest always stays."""
    reasons = {}
    fullest_first = sorted(columns, key=lambda column: column.missing)
    has_full = bool(columns) and fullest_first[0].missing <= MOST_MISSING * n_rows
    complete = np.ones(n_rows, bool)
    for column in fullest_first:
        if not column.missing:
            continue
        still_complete = complete & ~np.isnan(numbers_of(column))
        share = column.missing / n_rows
        if has_full and share > MOST_MISSING:
            reasons[column.name] = f"{percent(share)} of it is missing; those rows would be lost."
        elif column is not fullest_first[0] and still_complete.mean() < LEAST_ROWS_KEPT:
            reasons[column.name] = "With its gaps too, over a third of the rows would be lost."
        else:
            complete = still_complete
    return reasons
