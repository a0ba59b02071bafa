"""Works out what to read from a user's argument: a file, several files, a folder or a database."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeGuard

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import natural_key
from kmeans_core.tables.formats.catalog import FOLDER_SUFFIXES
from kmeans_core.tables.inputs import DatabaseInput, FileInput, Files, Input, StackedInput
from kmeans_core.tables.options import ReadOptions

_DATABASE_URL = re.compile(r"(postgres(ql)?|odbc):", re.IGNORECASE)


def names_input(given: object) -> TypeGuard[Input | Files]:
    """Return whether an argument names files or a database, and is not rows in memory."""
    if isinstance(given, list | tuple):
        return all(isinstance(each, str | PathLike) for each in given)
    return isinstance(given, Input | str | PathLike)


def input_of(given: Input | Files, options: ReadOptions | None = None) -> Input:
    """Return what to read for a user's argument. Several files, or a folder's, become one table."""
    if isinstance(given, DatabaseInput) and options and options.sheet is None:
        # Keep the chosen table when other options change.
        options = replace(options, sheet=given.options.sheet)
    if isinstance(given, Input):
        return given.with_options(options)
    paths = [Path(each) for each in ([given] if isinstance(given, str | PathLike) else given)]
    # Refuse a database URL without repeating it, since it may hold a password.
    if any(_DATABASE_URL.match(str(path)) for path in paths):
        raise UserError("A database's address is no file. Give it with --database or database().")
    if len(paths) == 1 and not paths[0].is_dir():
        return FileInput(paths[0]).with_options(options)
    files: dict[str, Path] = {}
    for path in paths:
        for file in _tables_in(path) if path.is_dir() else [path]:
            if files.setdefault(os.path.realpath(file), file) is not file:
                raise UserError(f"{file.name} is given twice. Give each file once.")
    if not files:
        raise UserError("The list of files is empty. Give at least one.")
    return StackedInput(tuple(files.values())).with_options(options)


def in_name_order(paths: Iterable[Path]) -> list[Path]:
    """Return the paths sorted as a file manager does, with "week 2" before "week 10"."""
    return sorted(paths, key=lambda path: natural_key(str(path)))


def _tables_in(folder: Path) -> list[Path]:
    """Return a folder's own tables, without hidden files and the lock files of open workbooks."""
    try:
        found = [
            path
            for path in folder.iterdir()
            if path.name.lower().endswith(FOLDER_SUFFIXES)
            and not path.name.startswith((".", "~$"))
            and path.is_file()
        ]
    except OSError as error:
        raise UserError(f"The folder {folder.name} cannot be read: {error.strerror}.") from None
    if not found:
        raise UserError(f"The folder {folder.name or folder} holds no table. Choose a file.")
    return in_name_order(found)
