"""Finds how an xls sheet looks from its records, as laid out in the specification [MS-XLS]."""

from collections.abc import Iterator
from pathlib import Path
from struct import Struct, unpack_from

import olefile

_BOF, _EOF, _SHEET, _FORMAT, _XF, _ROW, _MULRK = 0x809, 0x0A, 0x85, 0x41E, 0xE0, 0x208, 0xBD
_NUMBER_CELLS = 0x203, 0x27E, 0x06  # the xls records that hold numbers: Number, RK and Formula
# The xls records that hold other cells: LabelSst, Label and BoolErr.
_TEXT_CELLS = 0xFD, 0x204, 0x205
_HIDDEN = 0x20  # the bit of a row's flags that hides it
_HEAD, _CELL = Struct("<HH"), Struct("<HHH")


def xls_records(
    path: Path, sheet: str
) -> tuple[list[int], list[int], dict[int, str], list[int]] | None:
    """Return a sheet's cells, styles, formats and hidden rows, or None before Excel 97.

    The cells are a flat list of row, column and style (-1 for text). The styles are format numbers,
    and the formats the file's own codes by number. No NumPy is used, since the child process has
    none.
    """
    with olefile.OleFileIO(str(path)) as container:
        if not container.exists("Workbook"):
            return None
        data = container.openstream("Workbook").read()
    numbers, codes, start = [], {}, len(data)
    for kind, at in _records(data, 0):
        if kind == _XF:
            numbers.append(unpack_from("<H", data, at + 2)[0])
        elif kind == _FORMAT:
            number, length = _HEAD.unpack_from(data, at)
            codes[number] = _text(data, at + 4, length)
        elif kind == _SHEET and _text(data, at + 7, data[at + 6]) == sheet:
            (start,) = unpack_from("<I", data, at)
    cells: list[int] = []
    hidden = []
    for kind, at in _records(data, start):
        if kind in _NUMBER_CELLS:
            cells += _CELL.unpack_from(data, at)
        elif kind in _TEXT_CELLS:
            cells += (*_HEAD.unpack_from(data, at), -1)
        elif kind == _MULRK:  # this record holds adjacent numbers, each a style and a 4-byte value
            size, row, first = _CELL.unpack_from(data, at - 2)
            for column, style in enumerate(
                unpack_from("<" + "H4x" * (size // 6 - 1), data, at + 4)
            ):
                cells += (row, first + column, style)
        elif kind == _ROW and data[at + 12] & _HIDDEN:
            hidden.append(_HEAD.unpack_from(data, at)[0])
    return cells, numbers, codes, hidden


def _records(data: bytes, at: int) -> Iterator[tuple[int, int]]:
    """Yield the type and offset of each record of one sheet, skipping those of its charts."""
    depth = 0
    while at + _HEAD.size <= len(data):
        kind, size = _HEAD.unpack_from(data, at)
        depth += (kind == _BOF) - (kind == _EOF)
        if not depth:
            return
        if depth == 1:
            yield kind, at + _HEAD.size
        at += _HEAD.size + size


def _text(data: bytes, at: int, length: int) -> str:
    is_wide = data[at] & 1
    characters = data[at + 1 : at + 1 + (length << is_wide)]
    return characters.decode("utf-16-le" if is_wide else "latin-1", "replace")
