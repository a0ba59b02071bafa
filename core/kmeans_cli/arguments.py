"""Defines the command line's commands and options."""

import argparse
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn, get_args

from kmeans_cli.typing_tool import add_typing_options
from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.shape.steps.summarise import id_rule
from kmeans_core.store.export.write import ExportOptions
from kmeans_core.store.view_state import TableStyle
from kmeans_core.tables.formats.catalog import WRITE_SUFFIXES
from kmeans_core.tables.formats.databases.access import PASSWORD_VARIABLE, database
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.options import SEPARATORS, Kind, ReadOptions

_SEPARATOR_NAMES = {name.lower(): mark for mark, name in SEPARATORS.items()} | {
    "\\t": "\t",
    "space": " ",
}

_PASSWORD_IN_URL = re.compile(r"(?<=://).*@|(?<=password=).*", re.DOTALL)

# The settings that can be given both before and after --lock.
AFTER_THE_LOCK = ("steps", "excluded_rows", "edits", "moves")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = _PASSWORD_IN_URL.sub("…", message)
        raise UserError(f"{message[:1].upper()}{message[1:]}. See {self.prog} --help.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        # Look the version up only when asked, since this import is slow and argparse's own action
        # needs it at start-up.
        from importlib.metadata import version

        print(version("kmeans-studio"))
        parser.exit()


class _Lock(argparse.Action):
    """Handles `--lock`: steps and edits given before it shape the fit, and later ones do not."""

    def __call__(self, parser: argparse.ArgumentParser, *given: Any, **_: Any) -> None:
        options = given[0]
        if options.lock is not None:
            parser.error("--lock can be given once")
        options.lock = {name: getattr(options, name) for name in AFTER_THE_LOCK}
        for name in AFTER_THE_LOCK:
            setattr(options, name, None)


def parser() -> argparse.ArgumentParser:
    top = _Parser("kmeans-cli", description="Find the groups in a table, without a window.")
    top.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=about, description=about, allow_abbrev=False)

    inspect = command("inspect", "Show how a file is read, and which columns would be used.")
    _add_files(inspect)
    _add_json(inspect)
    _add_reading(inspect)

    cluster = command("cluster", "Cluster a table. What is left out takes the window's default.")
    _add_files(cluster)
    _add_output(cluster, required=False)
    _add_lists(cluster)
    _add_report(cluster)
    _add_row_scores(cluster)
    _add_save(cluster)
    cluster.add_argument(
        "--save-model",
        type=_ending(".kmodel"),
        metavar="MODEL.kmodel",
        help="save the model without the table",
    )
    add_typing_options(cluster, _ending(".xlsx"))
    _add_json(cluster)
    cluster.add_argument(
        "--details",
        action="store_true",
        help="with --json, add stability, sums of squares, tests and other ways to group the rows",
    )
    cluster.add_argument(
        "--replicate",
        nargs="?",
        const="half",
        metavar="COLUMN=VALUE",
        help="fit on the rows with this value, or on a random half, and test on the rest",
    )
    cluster.add_argument(
        "--fit-table",
        action="store_true",
        help="for latent classes or a mixture, show the fit of every k up to --k-max",
    )
    cluster.add_argument(
        "--bootstrap-test",
        action="store_true",
        help="add the bootstrap likelihood-ratio test to that table, also in a report",
    )
    _add_recipe(cluster)
    _add_reading(cluster)

    apply = command("apply", "Label the rows of a file of any size with a saved model.")
    apply.add_argument("model", type=Path, metavar="PROJECT_OR_MODEL")
    _add_files(apply)
    _add_join(apply, "FILE", "a table that the model joins; a project has the earlier one")
    _add_output(apply, required=True)
    _add_reading(apply, sample=False)

    refresh = command("refresh", "Take a project to a new file, and show who moved.")
    refresh.add_argument("project", type=Path, metavar="PROJECT")
    _add_files(refresh)
    refresh.add_argument("--id", metavar="COLUMN", help="what matches the rows of the two files")
    refresh.add_argument(
        "--ids",
        metavar="RULE",
        type=id_rule,
        help="when two ids are the same: exact, number or loose",
    )
    refresh.add_argument("--append", action="store_true", help="keep the earlier rows too")
    refresh.add_argument("--refit", action="store_true", help="find the clusters again")
    _add_join(refresh, "FILE", "a new version of a table that the project joins")
    _add_output(refresh, required=False)
    _add_row_scores(refresh)
    refresh.add_argument("--only-moved", action="store_true", help="write only those who moved")
    _add_report(refresh)
    # A report reads the option --replicate, which only the `cluster` command has.
    refresh.set_defaults(replicate=None)
    _add_save(refresh)
    _add_json(refresh)
    _add_reading(refresh)

    sql = command("sql", "Print a model as one SELECT.")
    sql.add_argument("model", type=Path, metavar="PROJECT_OR_MODEL")
    sql.add_argument("--table", metavar="NAME", help="the table to score (default: the one read)")
    sql.add_argument("--view", metavar="NAME", help="write a CREATE VIEW of this name")
    _add_join(sql, "TABLE", "a joined table in the database (default: as its file is called)")
    sql.add_argument("--dialect", help="the kind of database (default: the one read, or duckdb)")
    sql.add_argument(
        "--label-column", metavar="NAME", help="what to call the new column (default: cluster)"
    )
    sql.add_argument(
        "--private", action="store_true", help="let the query show rare values and small clusters"
    )
    return top


def given_input(options: argparse.Namespace) -> Input:
    """Return the files or database table that the arguments name, with the options for reading."""
    given = vars(options)
    reading = {f.name: given[f.name] for f in fields(ReadOptions) if f.name in given}
    if bool(options.files) == bool(options.database):
        raise UserError("Give either a FILE or --database URL.")
    if options.query and not options.database:
        raise UserError("--query needs --database. In a database file, choose a --table.")
    rows = options.files or database(options.database, options.sheet, query=options.query)
    return input_of(rows, ReadOptions(**reading))


def export_options(options: argparse.Namespace) -> ExportOptions:
    """Return the export options. Raise `UserError` if they select or split rows without `-o`."""
    given = vars(options)
    wanted = ExportOptions(
        **{f.name: given[f.name] for f in fields(ExportOptions) if f.name in given}
    )
    is_split = wanted.split_by_cluster or wanted.separate_files
    if options.output is None and (wanted.only_cluster or wanted.keep_columns or is_split):
        raise UserError("A list needs a file to go to. Add -o OUT.")
    return wanted


def _add_join(command: argparse.ArgumentParser, value: str, about: str) -> None:
    command.add_argument("--join", action="append", metavar=f"[NAME=]{value}", help=about)


def _add_files(command: argparse.ArgumentParser) -> None:
    about = "several files, or those in a folder, are stacked"
    files = command.add_argument("files", type=Path, nargs="+", metavar="FILE", help=about)
    # With nargs="*", Python 3.11 would refuse a FILE that follows an option.
    files.required, files.default = False, []
    add = command.add_argument_group("a database, in place of FILE").add_argument
    forms = f"postgresql://user@host/name or odbc://user@SOURCE; set {PASSWORD_VARIABLE}"
    add("--database", metavar="URL", help=forms)
    add("--table", dest="sheet", metavar="NAME", help="a table or view, also of a database file")
    add("--query", metavar="SQL", help="a SELECT, in place of --table")


def _add_save(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--save", type=_ending(".kmeans"), metavar="PROJECT.kmeans", help="save a project"
    )


def _add_row_scores(command: argparse.ArgumentParser) -> None:
    about = "add each row's separation and second-nearest cluster to OUT"
    command.add_argument("--row-scores", action="store_true", help=about)


def _add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print JSON in place of a table")


def _add_output(command: argparse.ArgumentParser, *, required: bool) -> None:
    add = command.add_argument
    add(
        "-o",
        "--output",
        type=Path,
        required=required,
        metavar="OUT",
        help=f"the labelled table: {join_names(WRITE_SUFFIXES, 9, 'or')}",
    )
    add(
        "--no-formula-guard",
        dest="guard_formulas",
        action="store_false",
        help="write CSV cells that a spreadsheet would run as they are",
    )
    add(
        "--label-source",
        action="store_true",
        help="after filters or --per, write every row of FILE with its cluster or why it has none",
    )
    add(
        "--overwrite-source",
        action="store_true",
        help="allow an output to replace FILE, the project, or the project's own file",
    )


def _add_report(command: argparse.ArgumentParser) -> None:
    add, suffixes = command.add_argument_group("report").add_argument, ".pdf .pptx .xlsx .html"
    add("--report", type=_ending(*suffixes.split()), metavar="FILE", help=f"one of {suffixes}")
    add("--title", default="", metavar="TEXT", help="the report's title")
    add("--sections", nargs="+", metavar="NAME", help="all, or some: overview clusters")
    add("--template", type=Path, metavar="FILE", help="a .pptx or .potx whose design slides take")
    add("--outcome", metavar="COLUMN", help="a column whose rate or mean the report leads with")
    add(
        "--table-style",
        choices=get_args(TableStyle),
        default="plain",
        help="mean and median give the table of a paper, with spreads and tests",
    )
    add("--table-rows", nargs="+", metavar="NAME", help="the table's columns, in this order")


def _add_lists(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("lists for colleagues (with -o)").add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("--only-cluster", **several, type=int, metavar="N", help="write only these clusters' rows")
    add("--keep-columns", **several, metavar="NAME", help="write only these, and the cluster")
    for flag, about in {
        "--split-by-cluster": "a sheet for each cluster in a workbook, or else a file for each",
        "--separate-files": "a file for each cluster, also where OUT is a workbook",
        "--overwrite-lists": "allow the files that are named after clusters to replace old ones",
    }.items():
        add(flag, action="store_true", help=about)


def _add_recipe(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("set-up")
    add = group.add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    names: dict[str, Any] = several | {"metavar": "NAME"}
    add("--columns", **names, help="the columns to cluster on")
    logs = group.add_mutually_exclusive_group()
    logs.add_argument("--log", **names, help="take the log of these columns and no others")
    logs.add_argument("--no-log", dest="log", action="store_const", const=[], help="take no logs")
    add("--sqrt", **names, default=[], help="take the square root of these columns")
    for flag, shape, value, about in (
        ("--weight", "NAME=W", float, "multiply a scaled column"),
        ("--kind", "NAME=KIND", _kind, f"read a column as {' or '.join(get_args(Kind))}"),
        ("--missing-value", "NAME=VALUE", str, "a value that stands for unknown, as in Insulin=0"),
    ):
        add(flag, **several, metavar=shape, type=_pair(shape, value), default=[], help=about)
    add(
        "--order",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "LEVEL"),
        help="read a column's levels, given from low to high, as 1, 2, 3 and so on",
    )
    naming = "a cluster's name, by its number after any edits"
    add("--name", action="append", default=[], metavar="N=NAME", type=_numbered, help=naming)
    for name, setting in SETTINGS.items():
        for flag, argument in setting.arguments().items():
            add(flag, dest=name, **argument)
    locking = (
        "lock the clusters found so far, and place all rows, or those of the steps that follow"
    )
    add("--lock", action=_Lock, nargs=0, help=locking)


def _add_reading(command: argparse.ArgumentParser, *, sample: bool = True) -> None:
    add = command.add_argument_group("reading the file (found out where not given)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--all-sheets", action="store_true", help="stack all sheets of a workbook")
    add("--header-row", type=int, metavar="N", help="counted from 1; 0 for no header")
    add(
        "--separator",
        type=lambda mark: _SEPARATOR_NAMES.get(mark.lower(), mark),
        metavar="MARK",
        help="such as ; or tab",
    )
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    add("--day-first", action="store_true", default=None, help="03/04 is 3 April")
    add(
        "--month-first",
        dest="day_first",
        action="store_false",
        default=None,
        help="03/04 is March 4",
    )
    add("--keep-all", action="store_true", help="keep blank rows, totals and notes as rows")
    if sample:
        add("--sample", type=int, metavar="N", help="read a seeded random sample of N rows")


def _pair(shape: str, read: Callable[[str], object]) -> Callable[[str], tuple[str, object]]:
    def split(words: str) -> tuple[str, object]:
        name, sign, value = words.rpartition("=")
        try:
            if sign:
                return name, read(value)
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f'"{words}" is not {shape}')

    return split


def _numbered(words: str) -> tuple[int, str]:
    number, sign, name = words.partition("=")
    if not (sign and number.strip().isdecimal()):
        raise argparse.ArgumentTypeError(f'"{words}" is not written as in 2=Lapsed')
    return int(number), name


def _kind(word: str) -> str:
    if word.lower() not in get_args(Kind):
        raise ValueError(word)
    return word.lower()


def _ending(*suffixes: str) -> Callable[[str], Path]:
    def check(name: str) -> Path:
        if not name.lower().endswith(suffixes):
            raise argparse.ArgumentTypeError(f'"{name}" does not end in {" or ".join(suffixes)}')
        return Path(name)

    return check
