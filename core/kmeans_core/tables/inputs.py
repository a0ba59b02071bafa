"""Says where a table's rows come from. An input is a frozen value; `read` turns it into rows.

Code outside `tables` passes an input along and asks it questions. It never tests which kind it
has, so a new kind needs no change there. This module is light, since the window imports it early.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

from kmeans_core.tables.options import ReadOptions

File = str | PathLike[str]


@dataclass(frozen=True)
class _BaseInput:
    # The reading options as the user gave them.
    options: ReadOptions = field(default=ReadOptions(), kw_only=True)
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
        """Return the files that were last appended to a project's rows, or None if none were."""
        return None

    @property
    def database(self) -> "DatabaseInput | None":
        """Return this input if its rows are on a database server, and otherwise None."""
        return None

    def other_sheet(self, name: str) -> Self:
        """Return another sheet of the same workbook, or another table of the same database."""
        return self.with_options(ReadOptions(sheet=name))

    def can_be_reopened(self) -> bool:
        """Return whether the rows are still where they were read from."""
        return self.is_external and all(file.is_file() for file in self.files)

    def with_options(self, options: ReadOptions | None = None, **changes: Any) -> Self:
        """Return the same file or database with other options for reading it."""
        return replace(self, options=replace(options or self.options, **changes))

    def all_rows(self) -> Self:
        """Return the same file or database with sampling turned off, so that all rows are read."""
        return self.with_options(sample=None)

    def has_same_origin(self, other: "Input") -> bool:
        """Return whether both read the same files or database, whatever their reading options."""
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
    """Records that a project's rows are those of earlier files with new files appended.

    The files are never read again, since the earlier ones may be gone, or replaced by the new.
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
    """Names a query or a table on a database server. The option `sheet` holds a table's name.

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
