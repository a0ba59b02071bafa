"""Finds pivoted and yes-no columns whose names reveal a rare value, to keep them out of outputs."""

from collections.abc import Sequence
from dataclasses import replace

from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import UserError
from kmeans_core.run.result import Result
from kmeans_core.shape.formula.syntax import names_in, parse
from kmeans_core.shape.steps import Step, Summarise, Ticks
from kmeans_core.shape.steps.spread import Spread
from kmeans_core.shape.steps.summarise import spread_columns
from kmeans_core.store.privacy.people import FEWEST_PEOPLE
from kmeans_core.store.privacy.typed_values import telling_in_steps
from kmeans_core.store.saved_model import SavedModel


@memoize
def rare_columns(result: Result) -> dict[str, str]:
    """Map each column that is named after a value that few people hold to that value."""
    steps = [s for s in result.working.steps if isinstance(s, Summarise) and s.spreads]
    has_flags = any(isinstance(step, Ticks) for step in result.working.steps)
    telling = telling_in_steps(result) if steps or has_flags else []
    return _rare_flags(result.working.steps, {word for _, word in telling}) | {
        column.name: parse(value).value
        for step in steps
        for spread, columns in zip(step.spreads, spread_columns(step), strict=True)
        for value, column in zip(spread.values, columns, strict=True)
        if _is_telling(spread, value, telling)
    }


def _rare_flags(steps: Sequence[Step], telling: set[str]) -> dict[str, str]:
    """Map each yes-no column for a rarely ticked answer, or one named after it, to that answer."""
    found: dict[str, str] = {}
    for step in steps:
        if isinstance(step, Ticks):
            flags = zip(step.column_formulas(), step.answers, strict=True)
            found |= {name: option for name, option in flags if option in telling}
        for name, formula in step.column_formulas().items() if found else ():
            for flag in names_in(formula) & found.keys():
                if found[flag] in name:
                    found[name] = found[flag]
    return found


def _is_telling(spread: Spread, written: str, telling: list[tuple[str, str]]) -> bool:
    """Return whether a value is rare. A number that is rare in another column does not count."""
    across, value = parse(spread.across), parse(written)
    names = (across.value,) if across.kind == "name" else (spread.across, spread.subject)
    return any(
        word == value.value and (value.kind == "text" or name in names) for name, word in telling
    )


def refuse_rare_columns(result: Result) -> None:
    """Raise `UserError` if a clustered column is named after a value that few people hold."""
    for name in rare_columns(result):
        if name in result.model.preparation.spans:
            raise UserError(
                f"{name} stands for fewer than {FEWEST_PEOPLE} people, and its name would give "
                "them away. Leave that column out.",
                result.recipe.fix("Leave it out", name, used=False),
            )


def without_rare_columns(saved: SavedModel, result: Result) -> SavedModel:
    """Return the model without the unneeded columns that are named after a rare value."""
    if not (rare := rare_columns(result)):
        return saved
    refuse_rare_columns(result)
    needed, steps = set(saved.model.preparation.spans), []
    for step in reversed(saved.shaping.steps):
        steps.append(step.without_unused(rare, needed) or step)
        needed |= step.columns_named()
    return replace(saved, shaping=replace(saved.shaping, steps=tuple(reversed(steps))))
