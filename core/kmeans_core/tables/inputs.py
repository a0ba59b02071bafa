"""Says where a table's rows come from. An input is a frozen value; `read` turns it into rows.

Code outside `tables` passes an input along and asks it questions. It never tests which kind it
has, so a new kind needs no change there. This module is light, since the window imports it early.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self, TypeGuard

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import natural_key
from kmeans_core.tables.options import ReadOptions

File = str | PathLike[str]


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
class PastedInput(_BaseInput):
    text: str = field(repr=False)


@dataclass(frozen=True)
class MemoryInput(_BaseInput):
    """Marks rows that cannot be read again: a data frame's, or pasted rows saved in a project."""


Input = FileInput | StackedInput | AppendedInput | PastedInput | MemoryInput
Files = File | Sequence[File]  # a file, a folder, or several of either


def names_input(given: object) -> TypeGuard[Input | Files]:
    """Return whether `input_of` takes this argument, which may also be rows in memory."""
    if isinstance(given, list | tuple):
        return all(isinstance(each, str | PathLike) for each in given)
    return isinstance(given, Input | str | PathLike)


def input_of(given: Input | Files, options: ReadOptions | None = None) -> Input:
    """Return the input that a user means. Several files, or those in a folder, are stacked."""
    if isinstance(given, Input):
        return given.with_options(options)
    paths = [Path(each) for each in ([given] if isinstance(given, str | PathLike) else given)]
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
    from kmeans_core.tables.formats.catalog import READ_SUFFIXES  # slow, so not at start-up

    try:
        found = [
            path
            for path in folder.iterdir()
            if path.name.lower().endswith(READ_SUFFIXES)
            and not path.name.startswith((".", "~$"))
            and path.is_file()
        ]
    except OSError as error:
        raise UserError(f"The folder {folder.name} cannot be read: {error.strerror}.") from None
    if not found:
        raise UserError(f"The folder {folder.name or folder} holds no table. Choose a file.")
    return in_name_order(found)
