"""Describes how a typing tool asks for each column: its wording, choices and number format."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.prepare.steps import UNMARKED, CategoryStep, ColumnStep
from kmeans_core.run.model_columns import ModelColumn
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.people import WITHHELD, shared_range
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.table import numbers_of
from kmeans_core.tables.values.display import DATE_FORMAT, DURATION_FORMAT

# The widest scale of whole numbers, such as 0 to 10, that gets a drop-down list.
_LONGEST_SCALE = 10
# A typed amount gets a warning if it lies this many times the usual range's width outside that
# range. Long tails seldom reach so far, and a change of unit by 100 or 1,000 does.
_FAR_WIDTHS = 10


@dataclass(frozen=True)
class Question:
    """Says how the workbook asks for one column."""

    name: str
    wording: str
    hint: str  # the hint that tells the user what to type
    choices: tuple[str | int, ...] = ()  # the answers in the question's drop-down list
    cell_format: str = "General"
    # The range outside which a typed number gets a warning.
    plausible: tuple[float, float] | None = None


def questions_of(result: Result, saved: SavedModel) -> list[Question]:
    """Return a question for each column of a model that has passed the privacy checks."""
    pairs = zip(saved.columns, saved.model.preparation.steps, strict=True)
    return [_question(result, column, step) for column, step in pairs]


def _question(result: Result, column: ModelColumn, step: ColumnStep) -> Question:
    own = result.table.column(column.name)
    names = column.name, own.label or own.style.description or column.name
    if isinstance(step, CategoryStep) or column.order:
        levels = tuple(level for level in column.levels_under(step) if level not in ("", WITHHELD))
        hint = "Choose, or leave empty for no" if step.fill == UNMARKED else "Choose from the list"
        return Question(*names, hint, levels, "@")
    if column.written_as == "yes_no":
        return Question(*names, "Yes or No", ("Yes", "No"))
    if column.kind == "date":
        return Question(*names, "A date", cell_format=DATE_FORMAT)
    values, plausible = numbers_of(own), None
    known, ends = values[~np.isnan(values)], shared_range(result, values)
    is_whole = not (column.duration or column.unit) and bool((known == np.round(known)).all())
    if is_whole and ends and 0 < ends[1] - ends[0] <= _LONGEST_SCALE:
        low, high = map(int, ends)
        return Question(*names, f"{low} to {high}", tuple(range(low, high + 1)), plausible=ends)
    usually = ""
    if column.usual_range:
        bottom, top = column.usual_range
        usually = f", usually {own.format.text(bottom)} to {own.format.text(top)}"
        margin = _FAR_WIDTHS * (top - bottom)
        plausible = (bottom - margin, top + margin) if margin else None
    if column.duration:
        return Question(*names, f"A time as h:mm:ss{usually}", (), DURATION_FORMAT, plausible)
    if column.unit == "%" or own.format.shift:
        return Question(*names, f"A percentage{usually}", (), "0.0%", plausible)
    if own.format.kind == "percent":  # the column holds 72 for 72%, so the user must type 72 too
        return Question(*names, f"A number without the % sign{usually}", plausible=plausible)
    return Question(*names, f"A number{usually}", plausible=plausible)
