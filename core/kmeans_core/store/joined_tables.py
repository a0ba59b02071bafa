"""Gets the tables that a model joins: which it needs, which file is which, and how to read them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names
from kmeans_core.run.joined_files import read_to_join
from kmeans_core.run.working_table import names_of
from kmeans_core.shape.steps import joins_in
from kmeans_core.store.matching.columns import ModelReader, doubts_settled
from kmeans_core.store.needed_joins import needed_tables
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.column_names import find_columns, names_alike
from kmeans_core.tables.formats.catalog import format_named
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import File, Input
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.table import Table

if TYPE_CHECKING:
    from kmeans_core.shape.lookup import Lookup

# The files to join: one, several, or a mapping from table names to files. A text may be NAME=FILE.
JoinedFiles = File | Sequence[File] | Mapping[str, File] | None


def by_table(given: JoinedFiles, names: Sequence[str]) -> list[tuple[str | None, str]]:
    """Pair each `--join` argument with the model's joined table that it names, or with None."""

    def named(text: str) -> str | None:
        alike = (n for n in names if names_alike(text, [n, PurePath(n).stem]))
        return text if text in names else next(alike, None)

    def split(text: str) -> tuple[str | None, str]:
        name, sign, value = text.partition("=")
        return (found, value) if sign and (found := named(name)) else (named(Path(text).name), text)

    if given and not names:
        raise UserError("These clusters use no joined table. Leave --join out.")
    if not isinstance(given, Mapping):
        several = [given] if isinstance(given, str | PathLike) else given or ()
        return [split(fspath(each)) for each in several]
    if unknown := [name for name in given if not named(name)]:
        raise UserError(f"No joined table is called {unknown[0]}. There is {join_names(names, 9)}.")
    return [(named(name), fspath(value)) for name, value in given.items()]


def read_joined(
    saved: SavedModel, given: JoinedFiles, progress: Progress = SILENT
) -> dict[str, Table]:
    """Read new files for the tables that a model joins, and return them by those tables' names.

    A file whose name matches no table stands for the one table whose columns it has.
    """
    names = [*dict.fromkeys(step.table for step in joins_in(saved.shaping.steps))]
    pairs, tables = by_table(given, names), dict[str, Table]()
    for name, file in pairs:
        spare = [n for n in names if n not in tables and n not in dict(pairs)]
        found, errors = {}, []
        for each in [name] if name else spare:
            try:
                found[each] = _read_like(saved, each, input_of(file), progress)
            except UserError as error:
                errors.append(error)
        if len(errors) == 1 and not found:
            raise errors[0]
        if len(found) != 1 or tables.keys() & found.keys():
            raise UserError(
                f"It is unclear which of {join_names(names, 9)} the file {Path(file).name} stands "
                f'for. Say so, as in --join "{names[0]}={Path(file).name}".'
            )
        tables |= found
    return tables


def read_joined_again(
    saved: SavedModel,
    held: Mapping[str, Table],
    source: Input,
    given: JoinedFiles,
    progress: Progress = SILENT,
) -> dict[str, Table]:
    """Return the new versions of the joined tables, to go with the new rows of `source`.

    These are the `given` files. If `source` is a database, its tables are read again too.
    """
    tables = read_joined(saved, given, progress) if given else {}
    names = dict.fromkeys(step.table for step in joins_in(saved.shaping.steps))
    for name in names if source.database else ():
        old = held.get(name)
        is_table = old.input.database if old else not format_named(Path(name))
        if name not in tables and is_table and (old or name in needed_tables(saved)):
            input = source.other_sheet((old and old.options.sheet) or name)
            tables[name] = _read_like(saved, name, input, progress)
    return tables


def _read_like(saved: SavedModel, name: str, input: Input, progress: Progress) -> Table:
    """Read a new version of a joined table, with the fit's column names and ambiguous cells."""
    steps = joins_in(saved.shaping.steps)
    places = [place for place, step in enumerate(steps) if step.table == name]
    table = read_to_join(input, progress)
    if (sheet := steps[places[0]].sheet) in table.sheets and sheet != table.reading.sheet:
        table = read_to_join(input := input.with_options(ReadOptions(sheet=sheet)), progress)
    if (settled := doubts_settled(saved.of_joined(places[0]), table)) != table.options:
        table = read_to_join(input.with_options(settled), progress)
    needed = [column.name for place in places for column in saved.joined[place].inputs]
    needed += [c.theirs for p in places if steps[p].summaries is None for c in steps[p].columns]
    found = find_columns(table, [*dict.fromkeys(needed)], f"the join with {name}")
    renamed = {new: old for old, new in found.items() if new != old}
    columns = (replace(c, name=renamed[c.name]) if c.name in renamed else c for c in table.columns)
    return replace(table, columns=tuple(columns))


def tables_to_apply(
    saved: SavedModel,
    held: Mapping[str, Table],
    source: Input,
    given: JoinedFiles,
    progress: Progress = SILENT,
) -> tuple[dict[str, Table], list[Notice]]:
    """Return the tables to join when applying a model, and a notice for each old one reused."""
    new = read_joined_again(saved, held, source, given, progress)
    old = [name for name in needed_tables(saved) if name in held and name not in new]
    return {**held, **new}, notices_of_old_tables(old)


def notices_of_old_tables(names: Iterable[str]) -> list[Notice]:
    """Return a notice for each joined table that is reused from the project, and not read anew."""
    return [
        Notice("joined-as-before", f"{name} is joined as the project holds it.") for name in names
    ]


def lookups_for(
    saved: SavedModel, tables: Mapping[str, Table], progress: Progress
) -> list["Lookup"]:
    """Return the tables that a model joins, read as in the fit and with one row for each key."""
    from kmeans_core.shape.joining import make_lookup  # imported late because it loads DuckDB

    lookups = []
    for place, step in enumerate(joins_in(saved.shaping.steps)):
        table, added = tables[step.table], saved.joined[place].added
        inputs = ModelReader(saved.of_joined(place), progress)
        outputs = ModelReader(replace(saved, source_columns=added), progress)
        read = inputs.source_columns_of(table)
        others = (column for column in table.columns if column.name not in names_of(read))
        lookup = make_lookup(
            step,
            replace(table, columns=(*read.columns, *others)),
            outputs.source_columns_of,
            progress,
            kept=saved.shaping.joins[place],
        )
        lookups.append(
            replace(lookup, notices=(*lookup.notices, *inputs.notices, *outputs.notices))
        )
    return lookups
