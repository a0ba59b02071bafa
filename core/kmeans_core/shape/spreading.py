"""Lists the values that a pivot makes columns for, once, so that later files get the same ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.shape.formula.compiler import RowCompiler
from kmeans_core.shape.formula.fields import Field, is_percent
from kmeans_core.shape.formula.terms import as_value
from kmeans_core.shape.formula.tokens import written_name, written_number, written_text
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.steps import Aggregate, Compute, Step, Summarise
from kmeans_core.shape.steps.spread import MAX_VALUES, NEW_VALUES, Spread
from kmeans_core.tables.column_names import free_name
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.display import day_text

# A function that runs further steps, on the whole file if the table is a sample.
RunSteps = Callable[[Sequence[Step]], Frame]

# Rows count as repeated measurements if there are at most this many for each id and time, which
# allows for a few entered twice, and they fill this share of the table of ids by times. Both are
# judgements, not tuned.
_MOST_REPEATS, _LEAST_FILLED = 1.05, 0.5


def with_spread_values(step: Step, compiler: RowCompiler, run: RunSteps) -> Step:
    """Return the step with each pivot's values listed, and whether an empty cell is 0 or blank."""
    if not isinstance(step, Summarise) or not step.spreads:
        return step
    spreads = (
        spread if spread.values and spread.empty else _filled_in(spread, step, compiler, run)
        for spread in step.spreads
    )
    return structs.replace(step, spreads=tuple(spreads))


def _filled_in(spread: Spread, step: Summarise, compiler: RowCompiler, run: RunSteps) -> Spread:
    term = compiler.compile(spread.across, as_value)
    across = f"date({spread.across})" if term.kind == "date" else spread.across
    value, rows, ids = _count_rows_by_value(across, step, compiler.fields, run)
    if len(value.cells) > MAX_VALUES and not spread.values:
        hint = "Spread by its week or month" if term.kind == "date" else "Round or combine them"
        raise UserError(
            f"{spread.across} has {len(value.cells):,} values, and a spread may have "
            f"{MAX_VALUES}. {hint}, or filter the rows first."
        )
    if term.kind == "text":
        texts = sorted(filter(None, value.texts(range(len(value.cells)))), key=str.casefold)
        values = [written_text(text) for text in texts]
    elif term.kind == "date":
        values = [written_text(day_text(day)) for day in sorted(numbers_of(value))]
    else:
        values = [
            written_number(n) + "%" * is_percent(term.unit) for n in sorted(numbers_of(value))
        ]
    is_zero = spread.is_count or spread.is_total
    if spread.is_total and term.kind != "text" and rows <= _MOST_REPEATS * ids and not spread.empty:
        # With about one row for each id at most times, the rows are measurements, and an absent one
        # is unknown. Otherwise they are events, such as purchases, and none adds up to 0.
        n_ids = run([Summarise(step.per, (Aggregate("Rows counted", "count()"),), step.ids)]).n_rows
        is_zero = ids < _LEAST_FILLED * n_ids * len(values)
    empty = spread.empty or ("zero" if is_zero else "gap")
    return structs.replace(spread, values=spread.values or tuple(values), empty=empty)


def _count_rows_by_value(
    across: str, step: Summarise, fields: Mapping[str, Field], run: RunSteps
) -> tuple[Column, float, float]:
    """Return a pivot column's values, and the counts of rows and of distinct (id, value)."""
    key, per = free_name("The column to spread across", [*fields]), written_name(step.per)
    rule = "loose" if step.ids == "loose" else "exact"
    summaries = (
        Aggregate("Value", f"only({written_name(key)})"),
        Aggregate("Rows", "count()"),
        Aggregate("Ids", f"distinct({rule}({per}))"),
    )
    probe = Compute(key, f"if({per} is not blank, {across})"), Summarise(key, summaries, "loose")
    try:
        views = run(probe).views
    except UserError as error:
        # In an error message, replace the temporary column's name with that of the user's column.
        raise UserError(str(error).replace(key, across), *error.fixes) from None
    rows, ids = (float(numbers_of(views[name].column).sum()) for name in ("Rows", "Ids"))
    return views["Value"].column, rows, ids


def without_spreads(step: Step) -> Step:
    return structs.replace(step, spreads=()) if isinstance(step, Summarise) else step


def with_new_values_button(notice: Notice, steps: tuple[Step, ...]) -> Notice:
    """Complete the button that adds columns for a pivot's new values, on the notice about them.

    Any other notice is returned as it is.
    """
    if notice.name != NEW_VALUES:
        return notice
    place = notice.fixes[0].changes["step"]
    step = steps[place]
    assert isinstance(step, Summarise)
    spreads = tuple(structs.replace(spread, values=()) for spread in step.spreads)
    changed = (*steps[:place], structs.replace(step, spreads=spreads), *steps[place + 1 :])
    return replace(notice, fixes=(Fix(notice.fixes[0].label, "recipe", {"steps": changed}),))
