"""Traces each computed column back to the file's columns that it was computed from."""

from collections.abc import Iterable, Sequence

from kmeans_core.shape.formula.syntax import names_in
from kmeans_core.shape.steps import Step
from kmeans_core.tables.column_names import names_alike


def source_columns(steps: Sequence[Step], source_names: Sequence[str]) -> dict[str, set[str]]:
    """Return, for each column after the steps, the file's columns that it was computed from."""
    sources = {name: {name} for name in source_names}

    def behind(typed_names: Iterable[str]) -> set[str]:
        names = (name for typed in typed_names for name in names_alike(typed, [*sources]))
        return {each for name in names for each in sources[name]}

    for step in steps:
        formulas = step.column_formulas()
        added = {
            name: behind(names_in(formulas[name]) if name in formulas else step.columns_named())
            for name in step.new_columns()
        }
        if step.join:  # a joined column is a measurement of its own, and not made from the key
            added = {name: {name} for name in added}
        key = step.group_key
        sources = ({key.column: behind([key.column])} if key else sources) | added
    return sources
