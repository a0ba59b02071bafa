"""Writes settings back as `kmeans-cli` options."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from kmeans_core.base.notices import Fix
from kmeans_core.prepare.defaults.missing_codes import certain_codes
from kmeans_core.present.shell_quoting import command_line, shell_join
from kmeans_core.recipe.edits import Split
from kmeans_core.recipe.recipe import SETTINGS, Recipe
from kmeans_core.recipe.setting import CommandOption
from kmeans_core.run.baseline import within_columns
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import joined_columns, names_of
from kmeans_core.shape.id_notices import ID_BUTTONS
from kmeans_core.shape.mentions import columns_read, joined_columns_read
from kmeans_core.tables.table import Table

_MOST_WORDS_IN_HINT = 21


def command_for(result: Result, *, with_folder: bool = True, saved_as: Path | None = None) -> str:
    """Return the command that reproduces a result, with every automatic choice spelled out.

    If the clusters come from an earlier file, the command names a project file, such as `saved_as`.
    """
    table, recipe = result.table, result.recipe
    needs_project = command_needs_project(recipe)
    paths = table.input.appended_files if needs_project else None
    paths = table.input.files if paths is None else paths
    files = [_path_text(file, with_folder) for file in paths] or [table.name]
    rows = _database_words(table, with_folder) or [*map(_as_file, files)]
    if needs_project:
        project = project_with_clusters(result) or saved_as or Path("PROJECT.kmeans")
        return _refresh_command(result, project, rows, with_folder)
    options = [
        *(_lock_options(result) if recipe.locked_on else _fit_options(result)),
        *(("--name", [f"{i + 1}={name}"]) for i, name in result.given_names.items()),
        *_options_of(table),
    ]
    options = [_with_joined_file(option, result, with_folder) for option in options]
    start = ["cluster", *rows]
    return command_line("kmeans-cli", [*start, *_words(options)])


def _database_words(table: Table, with_address: bool) -> list[str]:
    """Return the words that name a table's database, if it has one.

    A command that is handed over, as in a report, shows neither the server nor the query.
    """
    if not (input := table.input.database):
        return []
    rows = ("--query", [input.query if with_address else "QUERY"])
    rows = rows if input.query else ("--table", [table.name])
    return _words([("--database", [input.url if with_address else "URL"]), rows])


def _options_of(table: Table) -> Iterator[CommandOption]:
    """Yield the options with which a table was read, except for a database's table."""
    options = replace(table.options, sheet=None) if table.input.database else table.options
    return _reading_options(asdict(options))


def _with_joined_file(option: CommandOption, result: Result, with_folder: bool) -> CommandOption:
    """Return a command-line option, with a --join table's name replaced by its file's path."""
    flag, values = option
    table = result.working_tables.joined.get(values[0]) if flag == "--join" else None
    if table and table.input.database:
        return flag, [table.name]
    if not (table and (path := _joined_path(table))):
        return option
    return flag, [_path_text(path, with_folder)]


def _joined_path(table: Table) -> Path | None:
    """Return the file that a joined table was read from, or the folder of its stacked files."""
    first = next(iter(table.input.files), None)
    return first.parent if first and table.input.is_stack else first


def options_to_reach(result: Result, other: Recipe) -> list[str]:
    """Return the options to append to a result's command so that it runs with other settings.

    Those may differ in k, the method and the distance, and may use fewer columns.
    """
    recipe = result.recipe
    options = [*_recipe_options({"k": other.k, "distance": other.distance})]
    if other.method != recipe.method:
        options += _recipe_options({"method": other.method})
    # A second --columns would add to the first, but a weight of 0 always takes a column out.
    dropped = [f"{choice.name}=0" for choice in recipe.used if not other.choice(choice.name).used]
    options += [("--weight", [entry]) for entry in dropped]
    is_mixture = recipe.algorithm.maximizes_likelihood or other.algorithm.maximizes_likelihood
    # State the scaling wherever Auto might choose a different one for the changed command.
    if dropped or is_mixture or recipe.scale != "clipped":
        # --scale together with --columns turns the automatic defaults off, so state those too.
        settings = ["scale", *("batteries", "rating_level", "one_answer") * bool(recipe.batteries)]
        settings += ("series", "series_by") * bool(recipe.series)
        options += _recipe_options({name: getattr(recipe, name) for name in settings})
        options += [o for o in _column_options(result) if o[0] in ("--missing-value", "--order")]
    return _words(options)


def command_needs_project(recipe: Recipe) -> bool:
    """Return whether only a saved project, and no options, can reproduce these frozen clusters.

    That is so if they come from another file, or were split after `--lock` froze them.
    """
    if fitted := recipe.locked_on:
        return any(isinstance(edit, Split) for edit in recipe.edits[fitted.n_edits :])
    return bool(recipe.kept_from)


def _fit_options(result: Result) -> list[CommandOption]:
    recipe = result.recipe
    settings = {
        name: getattr(recipe, name)
        for name, setting in SETTINGS.items()
        if setting.place == "basic" or getattr(recipe, name) != getattr(Recipe, name)
    }
    known = {*names_of(result.source), *(n for step in recipe.steps for n in step.new_columns())}
    settings["formats"] = [pair for pair in recipe.formats if pair[0] in known]
    if result.suggestion:
        settings["k"] = result.suggestion.k
    return [*_column_options(result), *_recipe_options(settings)]


def _lock_options(result: Result) -> list[CommandOption]:
    """Return the options that fit the clusters, `--lock`, and those that choose rows to label."""
    recipe, fitted = result.recipe, result.recipe.locked_on
    assert fitted is not None
    then, now = (
        {n for s in steps for n in s.new_columns()} for steps in (fitted.steps, recipe.steps)
    )
    columns = tuple(choice for choice in recipe.columns if choice.name not in now - then)
    fit = replace(
        within_columns(recipe, [choice.name for choice in columns]),
        columns=columns,
        steps=fitted.steps,
        excluded_rows=fitted.excluded_rows,
        edits=recipe.edits[: fitted.n_edits],
        moves=(),
    )
    later = {name: getattr(recipe, name) for name in ("steps", "excluded_rows", "moves")}
    later["edits"] = recipe.edits[fitted.n_edits :]
    return [*_fit_options(replace(result, recipe=fit)), ("--lock", []), *_recipe_options(later)]


def project_with_clusters(result: Result) -> Path | None:
    """Return the earlier file's project, if `refresh` on it would reproduce this result."""
    earlier = result.earlier
    return earlier.project if earlier and earlier.recipe == result.recipe else None


def _refresh_command(result: Result, project: Path, rows: list[str], with_folder: bool) -> str:
    name = result.earlier.id_column if result.earlier else None
    matching = (
        _words([("--id", [name]), ("--ids", [result.recipe.match_ids])]) if name else ["--id="]
    )
    reading = _words(_options_of(result.source))
    tables = result.working_tables.joined_by(result.recipe).values()
    joins = [("--join", [_path_text(p, with_folder)]) for p in map(_joined_path, tables) if p]
    start = ["refresh", _as_file(_path_text(project, with_folder)), *rows]
    start += ["--append"] * (result.source.input.appended_files is not None)
    return command_line("kmeans-cli", [*start, *matching, *_words(joins), *reading])


def _path_text(path: Path, with_folder: bool) -> str:
    return str(path) if with_folder else path.name


def _as_file(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def option_words(fix: Fix) -> str:
    """Return the command-line options for a warning's suggested fix, or "" if no short ones do."""
    if fix.option:
        return shell_join(_words([(fix.option[0], [*fix.option[1:]])]))
    if "kept_from" in fix.changes:
        return "--refit"
    for rule, label in ID_BUTTONS.items():
        if fix.label == label:
            return f"--ids {rule}"
    if fix.target == "action" or "columns" in fix.changes:
        return ""
    words = _words((_recipe_options if fix.target == "recipe" else _reading_options)(fix.changes))
    return shell_join(words) if len(words) <= _MOST_WORDS_IN_HINT else ""


def _column_options(result: Result) -> Iterator[CommandOption]:
    recipe = result.recipe
    named = columns_read(recipe.steps, names_of(result.source))
    read = {name: result.source.column(name) for name in named}
    joined = joined_columns_read(recipe.steps)
    read |= {c.name: c for c in joined_columns(result.working) if c.name in joined}
    read |= {c.name: result.table.column(c.name) for c in recipe.used}
    unmarked = (column for name, column in read.items() if not recipe.choice(name).missing_values)
    marks = [f"{c.name}={value}" for c in recipe.columns for value in c.missing_values]
    lists = {
        "--columns": [choice.name for choice in recipe.used],
        "--log": [c.name for c in recipe.used if c.transform == "log"],
        "--sqrt": [c.name for c in recipe.used if c.transform == "sqrt"],
        "--weight": [f"{c.name}={c.weight!r}" for c in recipe.used if c.weight != 1],
        "--kind": [f"{c.name}={c.kind}" for c in recipe.columns if c.kind],
        "--missing-value": marks + [f"{c.name}=" for c in unmarked if certain_codes(c)],
    }
    for flag, values in lists.items():
        if any(value.startswith("-") for value in values):
            yield from ((flag, [value]) for value in values)
        elif values or flag == "--log":
            yield (flag, values) if values else ("--no-log", [])
    yield from (("--order", [c.name, *c.order]) for c in map(recipe.choice, read) if c.order)


def _recipe_options(settings: Mapping[str, Any]) -> Iterator[CommandOption]:
    for name, value in settings.items():
        yield from SETTINGS[name].options(value)


def _reading_options(reading: Mapping[str, Any]) -> Iterator[CommandOption]:
    for name, value in reading.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            yield flag, []
        elif value is False and name == "day_first":
            yield "--month-first", []
        elif value is not None and value is not False:
            yield flag, ["tab" if value == "\t" else str(value)]


def _words(options: Iterable[CommandOption]) -> list[str]:
    """Flatten options into words, protecting values that start with a dash.

    A single such value is joined to its flag with "=". In a list it gets a leading space, which
    names and levels ignore.
    """
    words = []
    for flag, values in options:
        if len(values) == 1 and values[0].startswith("-"):
            words.append(f"{flag}={values[0]}")
        else:
            words += [flag, *(f" {value}" if value.startswith("-") else value for value in values)]
    return words
