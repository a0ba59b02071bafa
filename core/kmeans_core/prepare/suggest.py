"""The set-up that an expert would start from, with the reason for each choice."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.prepare.columns import numbers_of
from kmeans_core.prepare.roles import LOOKS_LIKE_ID, added_by_export, why_no_measurement
from kmeans_core.prepare.transforms import FORMS, form_for
from kmeans_core.progress import SILENT, Progress
from kmeans_core.recipe import ColumnChoice, Recipe
from kmeans_core.tables.table import Column, Table
from kmeans_core.wording import percent

SAMPLE_ROWS = 20_000
MOST_MISSING = 0.2
LEAST_ROWS_KEPT = 2 / 3
MOST_ZEROS_FOR_LOG = 0.25

_OTHER_KINDS = {
    "category": "It holds categories. Tick it to cluster on it; otherwise it describes clusters.",
    "date": "It holds dates, which say when and not what.",
    "text": "It holds free text or ids.",
}


@dataclass(frozen=True)
class Advice:
    """The default for one column, and why."""

    use: bool
    use_reason: str
    log: bool = False
    log_reason: str = ""
    varies: bool = False  # whether it is a number column that could be clustered at all


def advise(table: Table, progress: Progress = SILENT) -> dict[str, Advice]:
    """Advice for every column, by name."""
    sample = sample_rows(table.n_rows, SAMPLE_ROWS)
    advice = {}
    for index, column in enumerate(table.columns):
        progress.report("Looking at the columns", index / len(table.columns))
        advice[column.name] = _advise_alone(column, sample)

    def chosen() -> list[Column]:
        return [column for column in table.columns if advice[column.name].use]

    def drop(reasons: dict[str, str]) -> None:
        for name, reason in reasons.items():
            advice[name] = replace(advice[name], use=False, use_reason=reason)

    drop(_copies(chosen(), sample))
    drop(_too_sparse(chosen(), table.n_rows))
    if not chosen():
        reason = "No column is clearly a measurement, so every number column that varies is used."
        for name, entry in advice.items():
            if entry.varies:
                advice[name] = replace(entry, use=True, use_reason=reason)
    return advice


def is_id(column: Column) -> bool:
    sample = sample_rows(len(column.cells), SAMPLE_ROWS)
    return column.kind == "number" and _advise_alone(column, sample).use_reason == LOOKS_LIKE_ID


def default_recipe(advice: dict[str, Advice]) -> Recipe:
    return Recipe(
        tuple(
            ColumnChoice(name, entry.use, "log" if entry.log else "none")
            for name, entry in advice.items()
        )
    )


def _advise_alone(column: Column, sample: Ints) -> Advice:
    if added_by_export(column.name):
        return Advice(False, "It holds the result of an earlier clustering.")
    numbers = column.numbers
    if numbers is not None and column.missing == len(numbers):
        return Advice(False, "It is empty.")
    if numbers is None or column.kind != "number":
        return Advice(False, _OTHER_KINDS[column.kind])
    values = _known(numbers[sample])
    if len(values) < 2 or values.min() == values.max():
        values = _known(numbers)  # a sample can miss the few rows that differ
    if values.min() == values.max():
        return Advice(False, "It has the same value in every row.")
    objection = why_no_measurement(column.name, values, len(numbers) - column.missing)
    if objection:
        return Advice(False, objection, varies=True)
    return Advice(True, "It is a measurement or a count.", *_advise_log(values), varies=True)


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _skew_and_kurtosis(values: Floats) -> tuple[float, float]:
    scaled = values / np.abs(values).max()  # so that the fourth power cannot overflow
    scaled -= scaled.mean()
    scaled /= scaled.std() or 1.0
    squares = scaled * scaled
    return float((squares * scaled).mean()), float((squares * squares).mean() - 3)


def _advise_log(values: Floats) -> tuple[bool, str]:
    """Whether a log would tame a heavy tail, and why."""
    no_tail = False, "It has no heavy tail that a log would tame."
    skew, kurtosis = _skew_and_kurtosis(values)
    two_tails = values.min() < 0 < values.max() and kurtosis > 6
    if abs(skew) < 1 and not two_tails:
        return no_tail
    # A mild skew counts only where the large values dwarf the usual one.
    usual, large = np.quantile(np.abs(values), [0.5, 0.99])
    if abs(skew) < 1.5 and not two_tails and large < 5 * usual:
        return no_tail
    zeros = float((values == 0).mean())
    if zeros > MOST_ZEROS_FOR_LOG:
        return False, f"{percent(zeros)} of it is zero: a log would only split zero from non-zero."
    new_skew, new_kurtosis = _skew_and_kurtosis(FORMS[form_for("log", values)].apply(values))
    if abs(new_skew) < 0.75 * abs(skew) or (two_tails and new_kurtosis < kurtosis / 2):
        return True, "It has a heavy tail. Without a log, its few largest values would decide all."
    return no_tail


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
