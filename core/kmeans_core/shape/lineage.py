"""Traces each column of a working table back to the source columns that it was computed from."""

from collections.abc import Sequence
from typing import assert_never

from kmeans_core.shape.mentions import parts_of
from kmeans_core.shape.steps import Compute, Filter, Step, Summarise
from kmeans_core.tables.column_names import names_alike


def source_columns(steps: Sequence[Step], source_names: Sequence[str]) -> dict[str, set[str]]:
    """Return, for each column that the steps leave, the source columns behind its values."""
    sources = {name: {name} for name in source_names}

    def behind(typed_name: str) -> set[str]:
        return {each for name in names_alike(typed_name, [*sources]) for each in sources[name]}

    def read_by(step: Compute) -> set[str]:
        typed = (part.value for part in parts_of(step) if part.kind == "name")
        return {each for name in typed for each in behind(name)}

    for step in steps:
        match step:
            case Filter():
                pass
            case Compute():
                sources[step.name] = read_by(step)
            case Summarise():
                made = {s.name: read_by(Compute(s.name, s.formula)) for s in step.summaries}
                sources = {step.per: behind(step.per), **made}
            case _:
                assert_never(step)
    return sources
