"""The whole job in one call. The command line builds its recipe here too."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import listed
from kmeans_core.prepare.defaults.advice import advise, default_recipe
from kmeans_core.prepare.fitting import revised
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.run.clusterer import run
from kmeans_core.run.result import Result
from kmeans_core.tables.options import Kind, ReadOptions
from kmeans_core.tables.read import from_dataframe, read_table
from kmeans_core.tables.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame


def cluster(
    data: "str | PathLike[str] | DataFrame",
    k: int | None = None,
    *,
    reading: ReadOptions | None = None,
    progress: Progress = SILENT,
    **settings: Any,
) -> Result:
    """Read, prepare and cluster a file or a data frame. `settings` are those of `recipe_for`."""
    if isinstance(data, str | PathLike):
        table = read_table(Path(data), reading or ReadOptions(), progress)
    else:
        from pandas import DataFrame

        try:
            frame = data if isinstance(data, DataFrame) else DataFrame(data)
        except (TypeError, ValueError):
            raise UserError("Give a file's path, a data frame or an array of rows.") from None
        table = from_dataframe(frame)
    return run(table, recipe_for(table, k=k, progress=progress, **settings), progress)


def recipe_for(
    table: Table,
    *,
    columns: Sequence[str] | None = None,
    log: Sequence[str] | None = None,
    sqrt: Sequence[str] = (),
    weights: Mapping[str, float] | None = None,
    kinds: Mapping[str, Kind] | None = None,
    missing_values: Mapping[str, Sequence[str]] | None = None,
    excluded_rows: Iterable[int] = (),
    progress: Progress = SILENT,
    **settings: Any,
) -> Recipe:
    """The window's defaults, with what is given in their place.

    `log=[]` asks for no logs. `settings` are fields of `Recipe`, such as `k` and `scale`.
    """
    reading = Recipe(tuple(ColumnChoice(column.name) for column in table.columns))
    for name, kind in (kinds or {}).items():
        reading = reading.with_columns(find_column(table, name), kind=kind)
    marked = {}
    for name, values in (missing_values or {}).items():
        found = find_column(table, name)
        marked[found] = tuple(filter(None, map(str, _several(values))))
        reading = reading.with_columns(found, missing_values=marked[found])
    table = revised(table, reading)

    defaults = default_recipe(advise(table, progress)).columns
    choices = (
        replace(
            default, kind=read.kind, missing_values=marked.get(read.name, default.missing_values)
        )
        for default, read in zip(defaults, reading.columns, strict=True)
    )
    recipe = Recipe(
        tuple(choices), excluded_rows=tuple(sorted({*map(int, excluded_rows)})), **settings
    )
    everything = [column.name for column in table.columns]
    if columns is not None:
        recipe = recipe.with_columns(*everything, used=False)
        recipe = recipe.with_columns(
            *(find_column(table, name) for name in _several(columns)), used=True
        )
    if log is not None:
        recipe = recipe.with_columns(*everything, transform="none")
        recipe = recipe.with_columns(*_used(table, recipe, log, numbers=True), transform="log")
    recipe = recipe.with_columns(*_used(table, recipe, sqrt, numbers=True), transform="sqrt")
    for name, weight in (weights or {}).items():
        change: dict[str, Any] = {"weight": weight} if weight != 0 else {"used": False}
        recipe = recipe.with_columns(*_used(table, recipe, [name], numbers=False), **change)
    if not all(0 <= row < table.n_rows for row in recipe.excluded_rows):
        raise UserError(f"A row to set aside is not among the table's {table.n_rows:,} rows.")
    return recipe


def _several(values: Any) -> Iterable[Any]:
    """One name or number counts as a list of one; a string would fall into its letters."""
    return [values] if isinstance(values, str | int | float) else values


def find_column(table: Table, name: str) -> str:
    """The column that the user means by `name`, forgiving letter case and outer spaces."""
    names = [column.name for column in table.columns]
    if name in names:
        return name
    alike = [known for known in names if known.strip().casefold() == str(name).strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    close = alike or get_close_matches(str(name), names)
    hint = f"Did you mean {listed(close, last='or')}?" if close else f"It has {listed(names, 12)}."
    if "," in str(name) and str(name).split(",")[0] in names:
        hint = "Give each name apart, with spaces between them on the command line."
    raise UserError(f'{table.name} has no column "{name}". {hint}')


def _used(table: Table, recipe: Recipe, names: Iterable[str], *, numbers: bool) -> list[str]:
    found = [find_column(table, name) for name in _several(names)]
    for name in found:
        if not recipe.choice(name).used:
            raise UserError(f"{name} is not among the columns to cluster on. Add it to them.")
        if numbers and table.column(name).kind != "number":
            raise UserError(f"{name} does not hold numbers, so it cannot be transformed.")
    return found
