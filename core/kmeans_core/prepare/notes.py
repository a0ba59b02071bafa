"""Keeps the note that an export gives a row: why it has no cluster, or what was assumed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Mask


@dataclass(frozen=True)
class RowNote:
    words: str
    left_out: bool = False

    @property
    def text(self) -> str:
        return f"Left out: {self.words}" if self.left_out else self.words


class RowNotes:
    """Holds at most one note for each row. The first note that a row gets is kept."""

    def __init__(self, n_rows: int) -> None:
        self.codes = np.full(n_rows, -1, np.int32)  # each row's index into `notes`, or -1
        self.notes: list[RowNote] = []

    @property
    def texts(self) -> list[str]:
        return [note.text for note in self.notes]

    def text(self, row: int) -> str:
        return self.notes[self.codes[row]].text if self.codes[row] >= 0 else ""

    def saying(self, words: str) -> Mask:
        """Return which rows have this note."""
        return np.isin(self.codes, [at for at, n in enumerate(self.notes) if n.words == words])

    def add(self, rows: Mask, words: str, *, left_out: bool = False) -> None:
        """Give the note to those of `rows` that have none yet."""
        fresh = rows & (self.codes < 0) if rows.any() else rows
        if fresh.any():
            self.codes[fresh] = len(self.notes)
            self.notes.append(RowNote(words, left_out))

    def leave_out(self, rows: Mask, reason: str) -> None:
        self.add(rows, reason, left_out=True)

    def cleared(self, rows: Mask) -> Self:
        """Return a copy in which these rows have no note."""
        copy = type(self)(0)
        copy.codes, copy.notes = np.where(rows, np.int32(-1), self.codes), [*self.notes]
        return copy
