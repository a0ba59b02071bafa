"""Finds tags and attributes in a sheet's XML with NumPy.

The workbook library gives the values but not how they are shown. An XML parser would make a Python
call for each of millions of cells, and take several times as long as the library itself. In XML
a `<` can only begin a tag, so tags are found by their bytes.
"""

from collections.abc import Iterator
from typing import IO

import numpy as np

from kmeans_core.base.arrays import Ints, Mask

_PORTION_BYTES = 1 << 20
_PADDING = bytes(64)  # longer than any name that is looked for
_MOST_DIGITS = 9


def portions(stream: IO[bytes], ending: bytes) -> Iterator[bytes]:
    """The stream in parts that each stop after an `ending`, such as a row's closing tag."""
    held: list[bytes] = []
    while more := stream.read(_PORTION_BYTES):
        before, found, after = more.rpartition(ending)
        if found:
            yield b"".join([*held, before, found])
            held.clear()
        held.append(after)
    yield b"".join(held)


class Tags:
    """The tags of some XML. A tag is known by the position of its `<`."""

    def __init__(self, xml: bytes) -> None:
        self.xml = xml
        self.bytes = np.frombuffer(xml + _PADDING, np.uint8)
        self._starts = np.flatnonzero(self.bytes == ord("<"))
        self._initials = self.bytes[self._starts + 1]
        self._equals = np.flatnonzero(self.bytes == ord("="))
        self._finals = self.bytes[self._equals - 1]
        self._asked: Ints = self._starts[:0]
        self._places = self._asked

    def named(self, name: bytes) -> Ints:
        """The opening tags of this name."""
        found = self._starts[self._initials == name[0]]
        # From the last letter back, since many names begin alike.
        for offset in range(len(name), 1, -1):
            found = found[self.bytes[found + offset] == name[offset - 1]]
        after = self.bytes[found + len(name) + 1]
        return found[(after <= ord(" ")) | (after == ord(">")) | (after == ord("/"))]

    def attribute(self, tags: Ints, name: bytes) -> Ints:
        """Where each tag's value of it begins, or -1. The tags must hold no text of their own."""
        found = self._equals[self._finals == name[-1]]
        found = found[self.bytes.take(found - len(name) - 1, mode="clip") <= ord(" ")]
        for offset, byte in enumerate(name[-2::-1] if len(found) else b"", 2):
            found = found[self.bytes[found - offset] == byte]
        if not len(found):
            return np.full(len(tags), -1)
        by_tag = np.full(len(self._starts) + 1, -1)
        by_tag[np.searchsorted(self._starts, found)] = found + 2
        if tags is not self._asked:  # several attributes of the same tags are asked for in turn
            self._asked, self._places = tags, np.searchsorted(self._starts, tags) + 1
        return by_tag[self._places]

    def begins(self, values: Ints, text: bytes) -> Mask:
        return np.all([self.bytes[values + at] == byte for at, byte in enumerate(text)], axis=0)

    def integers(self, values: Ints, default: int) -> Ints:
        return np.where(values < 0, default, self._counted(values, ord("0"), 10, 0))

    def column_numbers(self, values: Ints) -> Ints:
        """From references such as AB12: 1 for column A, and 0 where there is no reference."""
        return self._counted(values, ord("A"), 26, 1)

    def texts(self, values: Ints) -> tuple[list[bytes], Ints]:
        """The different values of an attribute that has few and short ones, and which each is."""
        window = self.bytes[values[:, None] + np.arange(len(_PADDING) // 2) * (values[:, None] > 0)]
        window[np.maximum.accumulate(window == self.bytes[values - 1][:, None], axis=1)] = 0
        distinct, which = np.unique(window.view(f"S{window.shape[1]}").ravel(), return_inverse=True)
        return distinct.tolist(), which

    def _counted(self, values: Ints, first_symbol: int, base: int, least: int) -> Ints:
        totals, going = np.zeros(len(values), np.int64), np.ones(len(values), bool)
        for offset in range(_MOST_DIGITS):
            digits = self.bytes[values + offset * going] - np.uint8(first_symbol)
            going &= digits < base
            if not going.any():
                break
            totals = np.where(going, totals * base + digits + least, totals)
        return totals
