"""Gives the defaults for columns that were recoded from others, such as age bands or a score.

Such a column says the same as those it came from, so only one or the other is clustered on.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from kmeans_core.base.wording import join_names
from kmeans_core.prepare.defaults.meaning import Meaning
from kmeans_core.prepare.defaults.one_column import REASONS, Advice
from kmeans_core.shape.formula.syntax import Part, names_in, parse
from kmeans_core.shape.steps import Step
from kmeans_core.shape.steps.base import Recoding
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.table import Table


@dataclass(frozen=True)
class Recoded:
    """Records which columns a column was recoded from, and how: as bands or a score, say."""

    kind: Recoding
    sources: tuple[str, ...]


def find_recoded(table: Table, steps: Sequence[Step]) -> dict[str, Recoded]:
    """Return the columns that the user's formulas recoded from others, in order of creation."""
    names, found = [column.name for column in table.columns], dict[str, Recoded]()
    last_summary = max((at for at, step in enumerate(steps) if step.group_key), default=-1)
    for step in steps[last_summary + 1 :]:
        for typed, formula in step.column_formulas().items():
            read = {name for each in names_in(formula) for name in names_alike(each, names)}
            sources = tuple(name for name in names if name in read)
            for name in names_alike(typed, names) if sources else ():
                if kind := step.recoding or _recoding_by(parse(formula), table, name, sources):
                    found[name] = Recoded(kind, sources)
    return found


def _recoding_by(formula: Part, table: Table, name: str, sources: Sequence[str]) -> Recoding | None:
    """Return how a formula recodes columns: as quantiles, bands or merged levels, or else None."""
    function = formula.value if formula.kind == "call" else ""
    if function == "ntile":
        return "quantiles"
    if function != "if" or len(sources) > 1 or table.column(name).kind != "category":
        return None
    if any(answer.kind == "name" for answer in _answers(formula)):
        return "combined"
    return "bands" if table.column(sources[0]).kind == "number" else None


def _answers(formula: Part) -> Iterator[Part]:
    """Yield the values among which nested `if` calls choose."""
    if (formula.kind, formula.value) == ("call", "if"):
        for branch in formula.arguments[1:]:
            yield from _answers(branch)
    else:
        yield formula


def hidden_from_comparison(recoded: Mapping[str, Recoded]) -> set[str]:
    """Return the columns to skip when comparing columns, since a recoding duplicates them."""
    return {
        hidden
        for name, how in recoded.items()
        for hidden in (how.sources if how.kind == "flag" else [name])
    }


def settle_recoded(advice: dict[str, Advice], recoded: Mapping[str, Recoded]) -> None:
    """Revise the defaults in place, so that no column is used along with its recoded version."""

    def leave_out(names: Sequence[str], reason: str) -> None:
        for name in names:
            advice[name] = replace(advice[name], use=False, use_reason=reason, too_sparse=False)

    for name, how in recoded.items():
        sources, own = how.sources, advice[name]
        meaning = replace(own.meaning, sources=sources)
        match how.kind:
            case "score":
                reason = f"It is the scale score of {join_names(sources)}, and takes their place."
                own = Advice(Meaning("amount", sources=sources), True, reason)
                leave_out(sources, f"It is an item of {name}, which takes its place.")
            case "combined" if advice[sources[0]].use:
                reason = f"It combines values of {sources[0]}, and takes its place."
                own = Advice(meaning, True, reason)
                leave_out(sources, f"{name} takes its place.")
            case "combined":
                own = Advice(meaning, False, REASONS["category"])
            case "bands":
                reason = f"It puts {sources[0]} in bands, which describe the clusters."
                own = Advice(meaning, False, reason)
            case "quantiles":
                own = Advice(Meaning("rank", sources=sources), False, REASONS["rank"])
            case "flag":
                own = replace(own, meaning=meaning)
                leave_out(sources, "It lists several ticked answers, and each option has a flag.")
            case _:
                assert_never(how.kind)
        advice[name] = replace(own, recoding=how.kind)
    _take_out_of_sets(advice, {n for how in recoded.values() for n in how.sources})


def _take_out_of_sets(advice: dict[str, Advice], sources: set[str]) -> None:
    """Remove columns that a recoding replaced from their sets of ratings and their time series."""
    gone = {name for name in sources if not advice[name].use}

    def rest(members: tuple[str, ...], name: str) -> tuple[str, ...]:
        left = tuple(member for member in members if member not in gone)
        return left if name in left and len(left) > 1 else ()

    for battery in {entry.battery for entry in advice.values() if entry.battery}:
        smaller = replace(battery, names=tuple(n for n in battery.names if n not in gone))
        for name in battery.names:
            stays = rest(battery.names, name)
            advice[name] = replace(advice[name], battery=smaller if stays else None)
    for name, entry in advice.items():
        if gone.intersection(entry.series):
            advice[name] = replace(entry, series=rest(entry.series, name))
