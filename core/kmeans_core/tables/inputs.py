"""Says where a table's rows come from. An input is a frozen value; `read` turns it into rows.

Code outside `tables` passes an input along and asks it questions. It never tests which kind it
has, so a new kind needs no change there. This module is light, since the window imports it early.
"""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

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


@dataclass(frozen=True)
class PastedInput(_BaseInput):
    text: str = field(repr=False)


@dataclass(frozen=True)
class MemoryInput(_BaseInput):
    """Marks rows that cannot be read again: a data frame's, or pasted rows saved in a project."""


Input = FileInput | PastedInput | MemoryInput


def input_of(given: Input | File, options: ReadOptions | None = None) -> Input:
    """Return the input that a user means by an argument of a command or a function."""
    found = FileInput(Path(given)) if isinstance(given, str | PathLike) else given
    return found.with_options(options)
