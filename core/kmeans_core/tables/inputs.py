"""Says where a table's rows come from. An input is a frozen value; `read` turns it into rows.

Code outside `tables` passes an input along and asks it questions. It never tests which kind it
has, so a new kind needs no change there. This module is light, since the window imports it early.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self, TypeGuard

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import natural_key
from kmeans_core.tables.options import ReadOptions

File = str | PathLike[str]
_DATABASE_URL = re.compile(r"(postgres(ql)?|odbc):", re.IGNORECASE)


@dataclass(frozen=True)
class _BaseInput:
    options: ReadOptions = field(default=ReadOptions(), kw_only=True)  # as the user gave them
    # Whether the rows are stored outside the app, so that they can be read again later.
    is_external: ClassVar[bool] = False

    @property
    def files(self) -> tuple[Path, ...]:
        """Return the files that hold the rows. An export must not replace one of them unasked."""
        return ()

    @property
    def is_stack(self) -> bool:
        """Return whether the rows of several files or sheets are read, one under another."""
        return False

    @property
    def appended_files(self) -> tuple[Path, ...] | None:
        """Return the files whose rows were last put under a project's, or None if none were."""
        return None

    @property
    def database(self) -> "DatabaseInput | None":
        """Return the input if its rows are on a database server, which can then run the steps."""
        return None

    def other_sheet(self, name: str) -> Self:
        """Return another sheet of the same workbook, or another table of the same database."""
        return self.with_options(ReadOptions(sheet=name))

    def can_be_reopened(self) -> bool:
        """Return whether the rows are still where they were read from."""
        return self.is_external and all(file.is_file() for file in self.files)

    def with_options(self, options: ReadOptions | None = None, **changes: Any) -> Self:
        """Return the same input with other options, or with some of its options changed."""
        return replace(self, options=replace(options or self.options, **changes))

    def all_rows(self) -> Self:
        """Return the input that a sample was drawn from."""
        return self.with_options(sample=None)

    def has_same_origin(self, other: "Input") -> bool:
        """Return whether the two differ at most in their options."""
        return other.with_options(self.options) == self


@dataclass(frozen=True)
class FileInput(_BaseInput):
    path: Path
    is_external = True

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path,)

    @property
    def is_stack(self) -> bool:
        return self.options.all_sheets


@dataclass(frozen=True)
class StackedInput(_BaseInput):
    """Names several files, whose rows go one under another in this order."""

    paths: tuple[Path, ...]
    is_external = True

    @property
    def files(self) -> tuple[Path, ...]:
        return self.paths

    @property
    def is_stack(self) -> bool:
        return True


@dataclass(frozen=True)
class AppendedInput(_BaseInput):
    """Marks a project's rows with those of new files under them.

    It is never read again, since the earlier files may be gone, or replaced by the new ones.
    """

    earlier: tuple[Path, ...]
    added: tuple[Path, ...]

    @property
    def files(self) -> tuple[Path, ...]:
        return self.earlier + self.added

    @property
    def appended_files(self) -> tuple[Path, ...]:
        return self.added


@dataclass(frozen=True)
class DatabaseInput(_BaseInput):
    """Names a query on a database server, or else the table that is the option `sheet`.

    `formats.databases.access.database` makes one from what a user gives.
    """

    url: str  # the server's address, which never holds a password
    query: str = ""
    # Whether a large table is read whole, where by default it opens on a sample.
    is_whole: bool = field(default=False, compare=False, kw_only=True)
    is_external = True

    @property
    def database(self) -> Self:
        return self

    def other_sheet(self, name: str) -> Self:
        return replace(super().other_sheet(name), query="")

    def all_rows(self) -> Self:
        return replace(super().all_rows(), is_whole=True)


@dataclass(frozen=True)
class PastedInput(_BaseInput):
    text: str = field(repr=False)


@dataclass(frozen=True)
class MemoryInput(_BaseInput):
    """Marks rows that cannot be read again: a data frame's, or pasted rows saved in a project."""


Input = FileInput | StackedInput | AppendedInput | DatabaseInput | PastedInput | MemoryInput
Files = File | Sequence[File]  # a file, a folder, or several of either


def names_input(given: object) -> TypeGuard[Input | Files]:
    """Return whether `input_of` takes this argument, which may also be rows in memory."""
    if isinstance(given, list | tuple):
        return all(isinstance(each, str | PathLike) for each in given)
    return isinstance(given, Input | str | PathLike)


def input_of(given: Input | Files, options: ReadOptions | None = None) -> Input:
    """Return the input that a user means. Several files, or those in a folder, are stacked."""
    if isinstance(given, DatabaseInput) and options and options.sheet is None:
        options = replace(options, sheet=given.options.sheet)  # other options keep the table
    if isinstance(given, Input):
        return given.with_options(options)
    paths = [Path(each) for each in ([given] if isinstance(given, str | PathLike) else given)]
    if any(_DATABASE_URL.match(str(path)) for path in paths):  # it may hold a password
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
    from kmeans_core.tables.formats.catalog import FOLDER_SUFFIXES  # slow, so not at start-up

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
