"""Supports editing steps: completes names, previews a step, and finds which steps need a column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.wording import join_names, shortened
from kmeans_core.shape.form.recognise import FORM_NOTICE
from kmeans_core.shape.formula.catalog import CATALOG
from kmeans_core.shape.formula.fields import is_percent
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.join_notices import Matches
from kmeans_core.shape.learned import CutPoints
from kmeans_core.shape.mentions import columns_read
from kmeans_core.shape.steps import Step
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.values.display import day_text

if TYPE_CHECKING:
    from kmeans_core.shape.state import ShapeState

_BEING_TYPED = re.compile(
    r"""'[^']*'|"[^"]*"|\[[^\]]*\]|(?P<text>['"].*)|(?P<name>\[.*|\w+$)""", re.S
)


@dataclass(frozen=True)
class Completion:
    """A suggestion while typing a formula. `text` replaces all from `start` to the cursor."""

    start: int
    text: str
    label: str
    tip: str = ""


def completions(
    before_cursor: str, names: Sequence[str], *, in_summary: bool = False
) -> list[Completion]:
    """Return the columns and functions whose names contain the word being typed, best first."""
    last = [None, *_BEING_TYPED.finditer(before_cursor)][-1]
    if last is None or not last["name"] or last["name"].isdigit():
        return []
    typed = last["name"].lstrip("[").casefold()
    found = [Completion(last.start(), written_name(name), name) for name in names]
    if not last["name"].startswith("["):
        usable = (f for f in CATALOG.values() if in_summary or not f.summary_only)
        found += [Completion(last.start(), f"{f.name}(", f.usage, f.meaning) for f in usable]
    matching = (each for each in found if typed in each.text.casefold())
    return sorted(matching, key=lambda each: not each.label.casefold().startswith(typed))


@dataclass(frozen=True)
class Preview:
    """What a step would do, for its dialog to show."""

    rows_before: int
    rows_after: int
    columns: dict[str, list[str]]  # the first cells of each column that the step makes
    blanks: dict[str, int]
    notes: tuple[str, ...]  # remarks on the step, such as the day that "since" counts to
    step: Step  # the step, with its defaults filled in
    notices: tuple[Notice, ...]


def preview_step(before: "ShapeState", after: "ShapeState", *, rows: int = 8) -> Preview:
    """Return what one step did to the table, with the first `rows` cells that it made."""
    views = list(after.frame.views.values())
    made = views if after.plan.stages[-1].grouping else views[len(before.frame.views) :]
    step, notices = after.plan.steps[-1], after.notices[len(before.notices) :]
    shown, columns = np.arange(min(rows, after.frame.n_rows)), {}
    if join := step.join:  # show rows that found a match, beside their keys
        first = next(notice.first_matched for notice in notices if isinstance(notice, Matches))
        shown = np.array(first[:rows], np.intp)
        for key in (after.frame.views[key.column] for key in join.on):
            columns[key.column.name] = key.column.shown(key.cells_at(shown)).to_pylist()
    for column in (view.column for view in made):
        columns[column.name] = column.texts(shown)
        if column.kind == "number" and column.style.computed:
            values = column.numbers[shown]  # type: ignore[index]
            columns[column.name] = [column.format.text(value) for value in values]
    counted_to = after.plan.dates_counted_to(after.plan.stages[-1:])
    notes = [
        f"Counted to {day_text(period.last)}, the last {period.column} in the file."
        for period in after.periods
        if period.column in counted_to
    ]
    notes += [
        notice.text
        for notice in after.notices[len(before.notices) :]
        if notice.name not in ("counted-to", FORM_NOTICE)
    ]
    notes += _cut_point_notes(before, after)
    blanks = {view.column.name: view.column.missing for view in made}
    return Preview(
        before.frame.n_rows,
        after.frame.n_rows,
        columns,
        blanks,
        tuple(notes),
        step,
        notices,
    )


def _cut_point_notes(before: "ShapeState", after: "ShapeState") -> Iterator[str]:
    """Yield sentences on where the step's `ntile` calls cut their columns."""
    calls = zip(after.plan.context.scalings, after.scales, strict=False)
    for call, points in [*calls][len(before.plan.context.scalings) :]:
        if not isinstance(points, CutPoints):
            continue
        if (field := call.column) and field.kind != "text" and points.cuts:
            column = before.frame.views[field.name].column
            write = day_text if field.kind == "date" else column.format.text
            cuts = [write(cut * (100 if is_percent(field.unit) else 1)) for cut in points.cuts]
            yield f"{field.name} is cut at {join_names(cuts, 9)}."
        if len(points.bands) < call.n_bands:
            yield f"Equal values share a band, so {len(points.bands)} of {call.n_bands} have rows."


def step_needing(name: str, steps: Sequence[Step]) -> Step | None:
    """Return the first of `steps` that reads the column `name`, if any does."""
    counts = range(1, len(steps) + 1)
    return next((steps[n - 1] for n in counts if columns_read(steps[:n], [name])), None)


def replaced(steps: Sequence[Step], place: int, new: Step | None) -> tuple[Step, ...]:
    """Return the steps with one replaced, or removed if `new` is None.

    Raise `UserError` if a later step needs a column that would disappear.
    """
    kept = new.new_columns() if new else []
    for name in (name for name in steps[place].new_columns() if not names_alike(name, kept)):
        if later := step_needing(name, steps[place + 1 :]):
            raise UserError(
                f"The step “{shortened(later.label(), 60)}” needs {name}. "
                "Change or remove that step first."
            )
    return (*steps[:place], *([new] if new else []), *steps[place + 1 :])
