"""Chooses the steps that a table gets by default: yes/no columns for multiple-choice answers."""

from collections.abc import Sequence
from itertools import takewhile

from kmeans_core.base.progress import Progress
from kmeans_core.prepare.defaults.advice import advise
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.working_table import WorkingTables, names_of
from kmeans_core.shape.steps import Step, Ticks
from kmeans_core.shape.suggest import repeating_id
from kmeans_core.shape.ticks import find_options
from kmeans_core.tables.column_names import names_alike


def default_steps(tables: WorkingTables, progress: Progress) -> tuple[Step, ...]:
    """Return a step that makes yes/no columns for each multiple-choice column worth clustering.

    A table in which a customer's id repeats gets none. It is yet to be summarised, and an option
    that many of its rows list may belong to one person.
    """
    steps, taken = [], names_of(tables.source)
    for column in tables.source.columns:
        progress.check()
        if found := find_options(column, only_certain=True):
            step = Ticks(column.name, found.separator, tuple(found.rows))
            # Skip the step if its columns exist already, as in the export of an earlier run.
            if not any(names_alike(name, taken) for name in step.new_columns()):
                steps.append(step)
                taken += step.new_columns()
    if not steps or repeating_id(tables.source, progress):
        return ()
    advice = advise(tables.get(Recipe((), steps=tuple(steps)), progress).table, progress, steps)
    steps = [step for step in steps if any(advice[name].use for name in step.new_columns())]
    # Find the options again in the whole file, which may have others than its sample.
    if steps and tables.source.source_rows:
        unfilled = tuple(Ticks(step.column, step.separator) for step in steps)
        return tables.get(Recipe((), steps=unfilled), progress).steps
    return tuple(steps)


def with_flags_of(others: Sequence[Step], steps: Sequence[Step]) -> tuple[Step, ...]:
    """Return `steps`, preceded by any steps at the start of `others` that make yes/no columns.

    One is skipped if `steps` expand the same multiple-choice column.
    """
    flagged = [name for step in steps if step.recoding == "flag" for name in step.columns_named()]
    leading = takewhile(lambda step: step.recoding == "flag", others)
    wanted = (
        step
        for step in leading
        if not any(names_alike(name, flagged) for name in step.columns_named())
    )
    return (*wanted, *steps)
